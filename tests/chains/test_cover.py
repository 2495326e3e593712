import math
from functools import cache

import models
import numpy as np
import pytest
import reference
from hypothesis import given

import loco_gym as lg
from loco_gym import chains


def exact_cover_time(matrix):
    @cache
    def remaining(seen):
        """The time left from each state of `seen`."""
        unseen = [state for state in range(len(matrix)) if state not in seen]
        if not unseen:
            return dict.fromkeys(seen, 0)
        after = [remaining(seen | {state})[state] for state in unseen]
        inside = sorted(seen)
        staying = np.eye(len(inside)) - matrix[np.ix_(inside, inside)]
        times = np.linalg.solve(staying, 1 + matrix[np.ix_(inside, unseen)] @ after)
        return dict(zip(inside, times, strict=True))

    return max(remaining(frozenset([state]))[state] for state in range(len(matrix)))


def second_eigenvalue_gap(matrix):
    return 1 - np.sort(np.linalg.eigvals(matrix).real)[-2]


def random_cover(size, seed):
    """Arcs of a path that overlap, and one subset at random."""
    rng = np.random.default_rng(seed)
    cut = rng.integers(size)
    return [range(cut + 1), range(cut, size), rng.integers(size, size=3)]


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        (models.ring(20), 20 * 19 / 2),
        (np.full((30, 30), 1 / 30), 30 * sum(1 / k for k in range(1, 30))),
        (models.birth_death([1] + [0.5] * 19, [0.5] * 19 + [1]), 5 * 20**2 / 4),  # from the middle
    ],
)
def test_closed_forms(matrix, expected):
    estimate = chains.cover_time(matrix, seed=0)
    assert float(estimate) == pytest.approx(expected, rel=0.03)
    assert 0.01 < (estimate.high - estimate.value) / estimate.value <= 0.02
    assert estimate == chains.cover_time(matrix, seed=0)


def test_the_interval_holds_the_exact_time_at_its_rate():
    hits = []
    for seed in range(100):
        matrix = reference.ergodic_chain(6, 0.3, seed)
        estimate = chains.cover_time(matrix, seed, precision=0.04)
        hits.append(estimate.low <= exact_cover_time(matrix) <= estimate.high)
    assert 88 <= sum(hits) < 100


def test_certain_and_impossible_covers():
    assert chains.cover_time(models.ring(7, forward=1)) == chains.Estimate(6, 6, 6)
    assert float(chains.cover_time([[1]])) == 0
    assert float(chains.cover_time([[0.5, 0.5], [0, 1]])) == math.inf


def test_few_steps_widen_the_interval_and_too_few_are_refused():
    estimate = chains.cover_time(models.ring(40), max_steps=100_000)
    assert estimate.low < 780 < estimate.high
    assert estimate.high > 1.05 * estimate.value
    with pytest.raises(ValueError, match=r"at least .*e\+4\d steps"):
        chains.cover_time(models.birth_death([0.1] * 49, [0.9] * 49))


@given(models.reversible_chains(), models.seeds)
def test_bounds_that_claim_to_hold_do(matrix, seed):
    parts = chains.Decomposition(matrix, random_cover(len(matrix), seed))
    cover_time, bounds = exact_cover_time(matrix), [chains.broder_karlin_bound(matrix)]
    for gap in ("spectral", "dobrushin", "kappa_gen"):
        assert float(parts.gap_bound(gap)) <= second_eigenvalue_gap(matrix) + 1e-9
        if (absolute := parts.gap_bound(gap, absolute=True)).holds:
            assert float(absolute) <= chains.spectral_gap(matrix) + 1e-9
        bounds.append(parts.cover_time_bound(gap))
    assert all(cover_time <= float(bound) for bound in bounds if bound.holds)


def test_a_worked_decomposition():
    parts = chains.Decomposition(models.ring(4, holding=0.5), [{0, 1, 2}, {2, 3, 0}])
    assert parts.overlap == 2
    assert parts.projection.toarray() == pytest.approx(np.array([[2, 1], [1, 2]]) / 3)
    assert parts.restricted[0].toarray() * 4 == pytest.approx(
        np.array([[3, 1, 0], [1, 2, 1], [0, 1, 3]])
    )
    assert float(parts.gap_bound(absolute=True)) == pytest.approx(2 / 3 * 1 / 4 / 2**2)
    assert float(parts.cover_time_bound()) == pytest.approx(24 * 16 * math.log(4))
    assert float(chains.broder_karlin_bound(models.ring(4))) == pytest.approx(16 * math.log(4))


def test_lemma_3_fails_for_the_absolute_gap_of_a_chain_that_is_not_lazy():
    matrix = models.ring(4, holding=0.01)
    bound = chains.Decomposition(matrix, [[0, 1, 2], [2, 3, 0]]).gap_bound(absolute=True)
    assert (chains.spectral_gap(matrix), bound.formula) == pytest.approx((0.02, 0.0825))
    with pytest.raises(ValueError, match="no bound, since the chain holds with a chance under"):
        float(bound)


def test_broder_karlin_is_withheld_where_it_fails():
    drift = models.birth_death([0.1] * 7, [0.9] * 7).toarray()
    bound = chains.broder_karlin_bound(drift)
    assert bound.formula < exact_cover_time(drift)
    assert bound.unmet == ("its rarest states are too rare",)
    assert chains.broder_karlin_bound(models.ring(5, 0.9)).unmet == ("the chain is not reversible",)
    assert chains.broder_karlin_bound(np.eye(2)).unmet == ("the chain is reducible",)


def test_locos_own_cover_decomposes_a_world():
    world = lg.envs.GridWorld(lg.envs.load_layout(lg.envs.room(6)).without_goal())
    chain, cover = world.mdp.uniform_chain(), lg.complexity.static_cover(world, tau=10, seed=0)
    assert (
        0
        < float(chains.Decomposition(chain, cover.subsets).gap_bound())
        < chains.spectral_gap(chain)
    )


def test_a_cover_must_cover():
    with pytest.raises(ValueError, match="miss 2"):
        chains.Decomposition(models.ring(3), [[0, 1]])
    with pytest.raises(ValueError, match=r"subsets\[1\] holds 3"):
        chains.Decomposition(models.ring(3), [[0, 1], [2, 3]])
