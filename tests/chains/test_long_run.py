import math

import models
import numpy as np
import pytest
import quantecon
import reference
from deeptime.markov.tools import analysis as deeptime
from hypothesis import given
from scipy import sparse

import loco_gym as lg
from loco_gym import chains


@given(models.any_chains())
def test_classes_periods_and_stationary_distributions_match_quantecon(matrix):
    theirs, ours = quantecon.MarkovChain(matrix), chains.communicating_classes(matrix)
    closed = [each.states.tolist() for each in ours if each.closed]
    assert [each.states.tolist() for each in ours] == sorted(
        map(list, theirs.communication_classes)
    )
    assert closed == sorted(map(list, theirs.recurrent_classes))
    assert chains.period(matrix) == theirs.period
    for stationary in theirs.stationary_distributions:
        start = np.eye(len(matrix))[stationary.argmax()]
        assert chains.stationary_distribution(matrix, start) == pytest.approx(stationary, abs=1e-12)


@given(models.any_chains())
def test_each_class_has_the_period_of_its_returns(matrix):
    for states, _, period in chains.communicating_classes(matrix):
        returns = [t for t in range(1, 25) if np.linalg.matrix_power(matrix, t)[(states[0],) * 2]]
        assert period == math.gcd(*returns)


@given(models.any_chains())
def test_a_start_distribution_leads_to_its_limit(matrix):
    start = models.stochastic(np.arange(1.0, len(matrix) + 1))
    expected = start @ models.limit(matrix)
    assert chains.stationary_distribution(matrix, start) == pytest.approx(expected, abs=1e-12)


def test_several_closed_classes_need_a_start():
    with pytest.raises(ValueError, match=r"2 closed classes.*pass initial"):
        chains.stationary_distribution(np.eye(2))


@given(reference.chains())
def test_ergodic_chains_match_deeptime(matrix):
    expected = deeptime.stationary_distribution(matrix)
    assert chains.stationary_distribution(matrix) == pytest.approx(expected, rel=1e-9)
    assert chains.hitting_times(matrix, 1) == pytest.approx(deeptime.mfpt(matrix, 1), rel=1e-9)
    assert chains.is_reversible(matrix) == deeptime.is_reversible(matrix)
    assert chains.slem(matrix) == pytest.approx(abs(deeptime.eigenvalues(matrix)[1]), abs=1e-6)


@given(models.any_chains())
def test_hitting_times_are_sums_of_survival_chances(matrix):
    survival = matrix.copy()
    survival[0] = survival[:, 0] = 0
    total = np.eye(len(matrix))
    for _ in range(40):
        total, survival = total + survival @ total, survival @ survival
    expected = np.where(survival.sum(axis=1) > 1e-9, np.inf, total.sum(axis=1))
    assert chains.hitting_times(matrix, 0) == pytest.approx([0, *expected[1:]], rel=1e-9)


@pytest.mark.parametrize("target", [[0, 5], {0, 5}, np.arange(10) % 5 == 0])
def test_a_set_of_targets_gives_gamblers_ruin(target):
    assert chains.hitting_times(models.ring(10), target) == pytest.approx([0, 4, 6, 6, 4] * 2)


def test_open_room_corner_to_corner():
    times = chains.hitting_times(reference.uniform_chain(lg.envs.room(32)), 1023)
    assert times[0] == pytest.approx(9196.114, abs=5e-4)


@pytest.mark.parametrize("size", [30, 200])
def test_a_drift_keeps_every_digit(size):
    chain = models.birth_death([0.1] * (size - 1), [0.9] * (size - 1))
    masses = models.stochastic(9.0 ** -np.arange(size))
    assert chains.stationary_distribution(chain) == pytest.approx(masses, rel=1e-11, abs=0)
    climb = (np.cumsum(masses) / (0.1 * masses))[:-1].sum()
    assert chains.hitting_times(chain, size - 1)[0] == pytest.approx(climb, rel=1e-11)


def test_masses_may_underflow_but_never_hide_a_basin():
    up = np.full(2000, 0.8)
    assert chains.stationary_distribution(models.birth_death(up, up / 4))[-1] == pytest.approx(0.75)
    up[:1000], up[1000:] = 0.1, 0.4
    with pytest.raises(ArithmeticError, match="too slowly for floating point"):
        chains.stationary_distribution(models.birth_death(up, up[::-1]))


@pytest.mark.parametrize("bridge", [1e-3, 1e-9, 1e-18])
@pytest.mark.parametrize("half", ["room", "expander"])
def test_large_weakly_joined_halves(half, bridge):
    if half == "room":
        part = reference.uniform_chain(lg.envs.room(90))
    else:
        part = (
            sum(
                sparse.eye_array(900).tocsr()[np.random.default_rng(i).permutation(900)]
                for i in range(5)
            )
            / 5
        )
    size, chain = part.shape[0], sparse.block_diag([part / 2, part / 2], "lil")
    chain[0, size], chain[size, 0] = bridge, 3 * bridge
    chain += sparse.diags_array(1 - chain.sum(axis=1))
    expected = np.repeat([0.75, 0.25], size) / size
    assert chains.stationary_distribution(chain) == pytest.approx(expected, rel=1e-7)
    assert chains.hitting_times(chain, size)[0] == pytest.approx(size / bridge, rel=1e-7)


def test_a_large_richly_connected_chain_obeys_kacs_lemma():
    chain = models.expander(20_000)
    masses = chains.stationary_distribution(chain)
    assert masses @ chain == pytest.approx(masses, rel=1e-9)
    assert 1 + (chain @ chains.hitting_times(chain, 7))[7] == pytest.approx(1 / masses[7], rel=1e-8)


@pytest.mark.parametrize("size", [1500, 1501])
def test_slem_of_large_narrow_chains(size):
    drift = models.birth_death([0.2] * (size - 1), [0.8] * (size - 1))
    assert chains.slem(drift) == pytest.approx(0.8 * math.cos(math.pi / size), abs=1e-9)
    ends = np.abs(1e-7 + (1 - 1e-7) * np.cos(2 * np.pi * np.arange(1, size) / size))
    ring = sparse.csr_array(models.ring(size, holding=1e-7))
    assert chains.spectral_gap(ring) == pytest.approx(1 - ends.max(), rel=1e-6)


FUNCTIONS = [
    chains.communicating_classes,
    chains.period,
    chains.is_reversible,
    chains.stationary_distribution,
    chains.cover_time,
    chains.broder_karlin_bound,
    lambda matrix: chains.hitting_times(matrix, 0),
    lambda matrix: chains.Decomposition(matrix, [[0, 1]]),
]


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("row", [[0.5, 0.4], [1.5, -0.5], [np.nan, 1]])
def test_a_bad_row_is_named(function, row):
    with pytest.raises(ValueError, match="row 1"):
        function([[0.5, 0.5], row])
    with pytest.raises(ValueError, match="square"):
        function([[0.5, 0.5]])


@pytest.mark.parametrize("target", [2, -1, [], 0.5, [True], "goal"])
def test_a_bad_target_is_named(target):
    with pytest.raises((TypeError, ValueError), match="target"):
        chains.hitting_times(np.eye(2), target)
