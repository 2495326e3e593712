import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st

from loco_gym.chains import empirical_chain, estimate_kappa_gen, kappa_gen

trajectories = st.integers(1, 9).flatmap(
    lambda size: st.lists(st.integers(0, size), min_size=1, max_size=90)
)


@pytest.mark.parametrize(
    ("trajectory", "expected"),
    [
        ([0, 1, 2, 3], 0.5),
        ([0, 0, 0, 0], 0),
        ([0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0], 0.708333),
        ([0, 0, 1, 1, 2, 1, 1, 0, 0, 1, 2], 0.322222),
    ],
)
def test_reference_values(trajectory, expected):
    assert estimate_kappa_gen(trajectory) == pytest.approx(expected, abs=5e-7)


@settings(max_examples=400)
@given(trajectories, st.sampled_from([None, 0, 0.01, 1]), st.sampled_from([None, 1, 4]))
def test_matches_the_slow_version(trajectory, smoothing, max_skip):
    estimate = estimate_kappa_gen(trajectory, smoothing=smoothing, max_skip=max_skip)
    assert estimate == pytest.approx(reference.estimate([trajectory], smoothing, max_skip))


@given(trajectories)
def test_names_of_states_do_not_matter(trajectory):
    renamed = 7.0 - 1000 * np.array(trajectory)
    assert estimate_kappa_gen(renamed) == pytest.approx(estimate_kappa_gen(trajectory))


def test_converges_to_the_exact_coefficient():
    matrix, rng, walk = reference.ergodic_chain(4, 0.3, 1), np.random.default_rng(0), [0]
    for draw in rng.random(60_000):
        walk.append(np.searchsorted(matrix[walk[-1]].cumsum(), draw))
    assert estimate_kappa_gen(walk) == pytest.approx(kappa_gen(matrix), abs=0.01)
    assert empirical_chain(walk).matrix.toarray() == pytest.approx(matrix, abs=0.02)


@pytest.mark.parametrize("length", [200_000, 200_001])
def test_many_states_need_no_dense_table(length):
    assert estimate_kappa_gen(np.arange(length)) == pytest.approx(0.5)


def test_empirical_chain():
    states, matrix = empirical_chain([5, 9, 5, 5, 9, 7])
    assert states.tolist() == [5, 7, 9]
    expected = np.array([[1 / 3, 0, 2 / 3], [1 / 3, 1 / 3, 1 / 3], [1 / 2, 1 / 2, 0]])
    assert matrix.toarray() == pytest.approx(expected)


@pytest.mark.parametrize("trajectory", [[], [[0, 1]], [0.5, 1], [0, np.nan], ["a"]])
def test_bad_trajectories(trajectory):
    with pytest.raises((ValueError, TypeError), match="trajectory"):
        estimate_kappa_gen(trajectory)
