import math

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse import csgraph, linalg

import loco_gym as lg
from loco_gym.chains import dobrushin, kappa_gen, mixing_time, slem, spectral_gap

MEASURES = [dobrushin, kappa_gen, mixing_time, slem]


def test_four_rooms_reference_values():
    chain = reference.uniform_chain(lg.envs.WORLDS["FourRooms"])
    assert chain.shape == (104, 104)
    assert slem(chain) == pytest.approx(0.994274, abs=5e-7)
    assert kappa_gen(chain) == pytest.approx(0.996577, abs=5e-7)
    assert mixing_time(chain) == 164
    assert csgraph.shortest_path(chain, unweighted=True).max() == 20


@pytest.mark.parametrize("side", [2, 5, 15, 32, 120])
def test_open_room_gap(side):
    gap = spectral_gap(reference.uniform_chain(lg.envs.room(side)))
    assert gap == pytest.approx((1 - math.cos(math.pi / side)) / 2, rel=1e-8)


def test_open_room_reference_values():
    chain = reference.uniform_chain(lg.envs.room(32))
    assert mixing_time(chain) == 512
    steps_to_corner = linalg.spsolve(sparse.eye_array(1023) - chain[:-1, :-1], np.ones(1023))
    assert steps_to_corner[0] == pytest.approx(9196.114, abs=5e-4)


@given(reference.chains(), st.sampled_from([np.asarray, sparse.csr_matrix, sparse.coo_array]))
def test_measures_match_slow_versions(matrix, form):
    assert dobrushin(form(matrix)) == pytest.approx(reference.dobrushin(matrix), abs=1e-12)
    assert kappa_gen(form(matrix)) == pytest.approx(reference.kappa_gen(matrix), abs=1e-9)
    assert mixing_time(form(matrix), 0.1) == reference.mixing_time(matrix, 0.1)
    assert slem(form(matrix)) == pytest.approx(np.sort(abs(np.linalg.eigvals(matrix)))[-2])


@given(reference.chains())
def test_lemma_1_spectral_bound(matrix):
    assert slem(matrix) <= kappa_gen(matrix) + 1e-9
    assert kappa_gen(matrix) <= dobrushin(matrix) + 1e-12


@given(reference.chains(st.just(5)), reference.chains(st.just(5)))
def test_lemma_1_submultiplicative(first, second):
    assert dobrushin(first @ second) <= dobrushin(first) * dobrushin(second) + 1e-12


@given(reference.chains(), st.floats(0.001, 0.49))
def test_mixing_time_sandwich(matrix, xi):
    gap = 1 - kappa_gen(matrix)
    assert (1 - 2 * xi) / gap <= mixing_time(matrix, xi) <= (1 + math.log(1 / xi)) / gap


@pytest.mark.parametrize("flip", [0.3, 1e-3, 1e-7])
def test_two_states_however_slow(flip):
    matrix = [[1 - flip, flip], [flip, 1 - flip]]
    assert 1 - kappa_gen(matrix) == pytest.approx(2 * flip, rel=1e-6)
    assert spectral_gap(matrix) == pytest.approx(2 * flip, rel=1e-6)
    assert mixing_time(matrix) == math.ceil(math.log(0.5) / math.log1p(-2 * flip))


@pytest.mark.parametrize(
    "matrix",
    [np.eye(2), np.roll(np.eye(3), 1, axis=1), [[0.5, 0.5, 0], [0, 0, 1], [0, 1, 0]]],
    ids=["two closed classes", "periodic", "periodic behind a transient state"],
)
def test_chains_that_never_mix(matrix):
    assert [measure(matrix) for measure in MEASURES] == [1, 1, math.inf, 1]


def test_transient_states_still_mix():
    matrix = np.array([[0.5, 0.5, 0], [0, 0.25, 0.75], [0, 0, 1]])
    assert slem(matrix) == 0.5
    assert kappa_gen(matrix) == pytest.approx(reference.kappa_gen(matrix))


def test_one_state():
    assert [measure([[1]]) for measure in MEASURES] == [0, 0, 0, 0]


def drift(size, up, down):
    matrix = down * np.eye(size, k=-1) + (1 - (up + down)) * np.eye(size) + up * np.eye(size, k=1)
    matrix[0, 0], matrix[-1, -1] = 1 - up, 1 - down
    return matrix


@pytest.mark.parametrize(("size", "reset"), [(300, 0), (1100, 0), (300, 0.01)])
def test_slem_of_a_drift_where_a_general_eigensolver_goes_wrong(size, reset):
    matrix = (1 - reset) * drift(size, 0.7, 0.1) + reset * np.eye(size)[0]
    expected = (1 - reset) * (0.2 + 2 * math.sqrt(0.7 * 0.1) * math.cos(math.pi / size))
    assert slem(matrix) == pytest.approx(expected, abs=1e-8)


def test_slem_of_the_winning_streak():
    assert slem(0.9 * drift(200, 1, 0) + 0.1 * np.eye(200)[0]) == 0


def test_a_slem_that_rounding_would_decide_is_refused():
    matrix = (drift(200, 0.9, 0.1) + np.linalg.matrix_power(drift(200, 0.9, 0.1), 3)) / 2
    matrix = 0.9 * matrix + 0.1 * drift(200, 1, 0) @ drift(200, 1, 0)
    with pytest.raises(ArithmeticError, match="sensitive to rounding"):
        slem(matrix)


@pytest.mark.parametrize("layout", [lg.envs.room(33), lg.envs.maze(47)], ids=["room", "maze"])
def test_slem_of_a_large_world_whose_goal_makes_it_non_reversible(layout):
    chain = lg.envs.GridWorld(layout).mdp.uniform_chain()
    expected = np.sort(abs(np.linalg.eigvals(chain.toarray())))[-2]
    assert spectral_gap(chain) == pytest.approx(1 - expected, rel=1e-6)


def test_slem_of_a_large_and_nearly_periodic_ring():
    matrix = sum(np.roll(np.eye(1003), jump, axis=1) for jump in (1, 4)) / 2
    assert slem(matrix) == pytest.approx(np.sort(abs(np.fft.fft(matrix[0])))[-2], abs=1e-10)


def test_slem_at_the_negative_end_of_a_large_chain():
    size = 2001
    step = sparse.eye_array(size, k=1) + sparse.eye_array(size, k=1 - size)
    assert slem((step + step.T) / 2) == pytest.approx(math.cos(math.pi / size), abs=1e-10)


def test_large_sparse_chains_stay_sparse():
    chain = reference.uniform_chain(lg.envs.room(300))
    assert dobrushin(chain) == 1
    for measure in (kappa_gen, mixing_time):
        with pytest.raises(ValueError, match="at most 3,000 states"):
            measure(chain)


def test_rounding_is_forgiven_and_input_left_alone():
    matrix = sparse.csr_array(np.full((3, 3), 1 / 3, np.float32))
    assert kappa_gen(matrix) == pytest.approx(0, abs=1e-12)
    assert (matrix.data == np.float32(1 / 3)).all()


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[1, 0], [0.9, 0.9]], "row 1 sums to 1.8"),
        ([[1, 0], [0, 0]], "row 1 sums to 0"),
        ([[1.5, -0.5], [0, 1]], "row 0 holds -0.5"),
        ([[1, 0], [math.nan, 1]], "row 1 holds nan"),
        (sparse.csr_array(([1.0, 1.0], [1, 10**9], [0, 1, 2]), (2, 2)), "indices must be < 2"),
        ([[0.5, 0.5]], "square"),
        ([1], "non-empty matrix"),
        ([[1], [0, 1]], "rectangular"),
        ([["1"]], "real numbers"),
    ],
)
def test_bad_matrices(measure, matrix, message):
    with pytest.raises((ValueError, TypeError), match=message):
        measure(matrix)
