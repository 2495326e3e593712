import math

import models
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loco_gym import hardness

DISTRIBUTIONS = {
    "uniform": [0.5, 0.5],
    "uniform on 10": [0.1] * 10,
    "near uniform": [0.499, 0.501],
    "skewed": [0.9, 0.09, 0.01],
    "very skewed": [0.999, 0.001, 0],
}
distributions = st.builds(
    lambda size, seed: np.random.default_rng(seed).dirichlet(np.ones(size)),
    st.integers(2, 8),
    models.seeds,
)


def errors(p, n):
    p = np.array(p)[np.nonzero(p)]
    return np.random.default_rng(0).multinomial(n, p, size=20_000) / n - p, p


def failure_rate(bound, p, n, delta):
    error, support = errors(p, n)
    return np.mean(np.sqrt((error**2 / support).sum(axis=1)) > bound(p, n=n, delta=delta) + 1e-12)


@pytest.mark.parametrize("p", DISTRIBUTIONS.values(), ids=DISTRIBUTIONS)
def test_the_default_and_weissmans_bound_hold_at_their_rates(p):
    for n in (1, 10, 100, 10_000):
        for delta in (0.5, 0.05, 0.01):
            assert failure_rate(hardness.dual_norm_bound, p, n, delta) <= delta
            distances = np.abs(errors(p, n)[0]).sum(axis=1)
            assert np.mean(distances > hardness.weissman_bound(p, n, delta)) <= delta


@pytest.mark.parametrize("name", ["uniform", "uniform on 10", "near uniform"])
def test_theorem_1_as_printed_fails_near_uniform(name):
    assert failure_rate(hardness.printed_dual_norm_bound, DISTRIBUTIONS[name], 1000, 0.05) > 0.12


@given(distributions, st.integers(1, 10**6))
def test_the_printed_bound_follows_from_ours_away_from_uniform(p, n):
    is_implied = hardness.printed_dual_norm_bound(p, n) >= hardness.dual_norm_bound(p, n)
    assert is_implied or p.min() / p.max() > 0.75


def test_values_worked_out_on_paper():
    p, delta = [0.25, 0, 0.75], math.exp(-4)
    assert hardness.dual_norm_bound(p, n=100, delta=delta) == pytest.approx(0.1 + 0.4)
    assert hardness.dual_norm_bound(p, n=1, delta=delta) == pytest.approx(math.sqrt(3))
    printed = 0.1 + 2 * math.sqrt(199 * 4 * (4 - 4 / 3)) / 100
    assert hardness.printed_dual_norm_bound(p, 100, delta) == pytest.approx(printed)
    assert hardness.weissman_bound(p, 2, delta) == pytest.approx(math.sqrt(4 + math.log(2)))
    wide = hardness.weissman_bound(np.full(5000, 1 / 5000), 2, delta)
    assert wide == pytest.approx(math.sqrt(4 + 5000 * math.log(2)))
    assert hardness.dual_norm_bound([1], 5) == hardness.weissman_bound([1], 5) == 0


@given(distributions, models.seeds)
def test_the_dual_norm_is_the_best_constant_in_holders_inequality(p, seed):
    rng = np.random.default_rng(seed)
    q, f = rng.dirichlet(np.ones(len(p))), rng.normal(size=len(p))
    dual = hardness.dual_norm(q, p)
    assert dual == pytest.approx(math.sqrt(((q**2 - p**2) / p).sum()))  # Lemma 1
    assert hardness.distribution_norm(f, p) == pytest.approx(np.cov(f, aweights=p, ddof=0) ** 0.5)
    assert abs((q - p) @ f) <= dual * hardness.distribution_norm(f, p) * (1 + 1e-9)
    assert (q - p) @ (q / p) == pytest.approx(dual * hardness.distribution_norm(q / p, p))


def test_edges_of_the_norms():
    assert hardness.dual_norm([0.5, 0.5], [1, 0]) == math.inf
    assert hardness.dual_norm([0.5, 0.5], [0.5, 0.5]) == 0
    assert hardness.distribution_norm([1e9 + 1, 1e9 - 1, math.inf], [0.5, 0.5, 0]) == 1


@pytest.mark.parametrize(
    ("p", "n", "delta", "message"),
    [
        ([0.5, 0.6], 1, 0.1, "p sums to 1.1"),
        ([[1.0]], 1, 0.1, "p must be a vector"),
        ([1], 0, 0.1, "n must be at least 1"),
        ([1], 1, 0, "delta must be above 0"),
    ],
)
def test_bad_arguments_are_named(p, n, delta, message):
    with pytest.raises(ValueError, match=message):
        hardness.dual_norm_bound(p, n, delta)
