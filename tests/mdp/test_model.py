import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from scipy import sparse

import loco_gym as lg

P = np.array([[[1, 0, 0], [0.5, 0.5, 0]], [[1, 0, 0], [0, 0.25, 0.75]], [[0, 0, 1], [1, 0, 0]]])
R = np.arange(6.0).reshape(3, 2)


@pytest.mark.parametrize(
    ("name", "states", "reachable", "terminal"),
    [
        ("FrozenLake-v1", 16, 11, 5),
        ("CliffWalking-v1", 48, 37, 1),
        ("CliffWalkingSlippery-v1", 48, 37, 1),
        ("Taxi-v4", 500, 400, 4),
    ],
)
def test_toy_text_tables(name, states, reachable, terminal):
    env = gym.make(name)
    mdp = lg.TabularMDP.from_env(env)
    assert mdp.n_states == states
    assert (mdp.reachable & ~mdp.terminal).sum() == reachable
    assert mdp.terminal.sum() == terminal
    assert mdp.initial == pytest.approx(env.unwrapped.initial_state_distrib)
    p, r = np.zeros((states, mdp.n_actions, states)), np.zeros((states, mdp.n_actions))
    for state, action in np.ndindex(r.shape):
        absorbing = [(1, state, 0, True)]
        for chance, successor, reward, _ in (
            absorbing if mdp.terminal[state] else env.unwrapped.P[state][action]
        ):
            p[state, action, successor] += chance
            r[state, action] += chance * reward
    np.testing.assert_allclose(mdp.transitions.toarray().reshape(p.shape), p)
    np.testing.assert_allclose(mdp.rewards, r)
    assert (mdp.transitions.data > 0).all()


@pytest.mark.parametrize("p", [P, P.tolist(), P.reshape(6, 3), sparse.coo_matrix(P.reshape(6, 3))])
def test_from_arrays(p):
    mdp = lg.TabularMDP.from_arrays(p, R)
    np.testing.assert_array_equal(mdp.transitions.toarray(), P.reshape(6, 3))
    np.testing.assert_array_equal(mdp.rewards, R)
    np.testing.assert_array_equal(mdp.uniform_chain().toarray(), P.mean(axis=1))


def test_terminal_states_absorb_but_restart_in_the_uniform_chain():
    p = P * [[[1]], [[1]], [[0]]]
    mdp = lg.TabularMDP.from_arrays(p, R, initial=[0.25, 0.75, 0], terminal=[False, False, True])
    assert mdp.transitions.toarray()[4:].tolist() == [[0, 0, 1]] * 2
    assert mdp.rewards[2].tolist() == [0, 0]
    assert mdp.uniform_chain().toarray()[2].tolist() == [0.25, 0.75, 0]


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_is_immutable_even_when_copied(clone):
    p = P.copy()
    mdp = clone(lg.TabularMDP.from_arrays(p, R))
    p[:] = 0
    assert mdp.transitions.sum() == 6
    for array in (mdp.transitions.data, mdp.rewards, mdp.initial, mdp.terminal, mdp.reachable):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    with pytest.raises(AttributeError):
        mdp.initial = None


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"p": P * [[[1]], [[1.8]], [[1]]]}, r"row 2 \(state 1, action 0\) sums to 1.8"),
        ({"p": P[:, :, :2]}, "p must have shape"),
        ({"r": R.T}, "p must have shape"),
        ({"r": R.ravel()}, "r must have shape"),
        ({"r": np.where(R == 3, np.nan, R)}, "r is not finite at state 1, action 1"),
        ({"initial": [1, 1, 0]}, "initial sums to 2"),
        ({"initial": [1]}, "initial must have shape"),
        ({"terminal": [2]}, "terminal must be 3 booleans"),
    ],
)
def test_bad_arrays(changes, message):
    with pytest.raises(ValueError, match=message):
        lg.TabularMDP.from_arrays(**{"p": P, "r": R, **changes})


class Windy(lg.envs.GridWorld):
    def step(self, action):
        return super().step(0)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gym.make("Taxi-v4", fickle_passenger=True), "fickle_passenger"),
        (lambda: gym.make("CartPole-v1"), "CartPoleEnv has no model"),
        (lambda: gym.wrappers.ClipReward(gym.make("Taxi-v4"), 0, 1), "ClipReward.*env.unwrapped"),
        (lambda: gym.wrappers.StickyAction(gym.make("Taxi-v4"), 0.5), "StickyAction changes"),
        (Windy, "Windy has its own step"),
    ],
)
def test_tables_that_may_be_untrue_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        lg.TabularMDP.from_env(make())


def test_bookkeeping_wrappers_keep_the_model():
    env = gym.wrappers.RecordEpisodeStatistics(lg.MemoryLOCO(gym.make("LOCO/Maze-v0")))
    assert lg.TabularMDP.from_env(env) is env.unwrapped.mdp


def test_a_state_that_only_sometimes_terminates_is_refused():
    env = gym.make("FrozenLake-v1", is_slippery=False)
    env.unwrapped.P[0][0] = [(1.0, 1, 0, True)]
    with pytest.raises(ValueError, match="state 1 is entered both with and without"):
        lg.TabularMDP.from_env(env)


def test_the_constructor_refuses_what_would_crash_compiled_code():
    with pytest.raises(ValueError, match="from_arrays"):
        lg.TabularMDP(sparse.csr_array((8, 2)), np.zeros(0), np.array([1.0, 0]), np.zeros(2, bool))


def test_arrays_as_people_lay_them_out():
    p, r = np.full((3, 2, 3), 1 / 3), np.arange(18).reshape(3, 2, 3)
    mdp = lg.TabularMDP.from_arrays(p, r, terminal=[0, 0, 1])
    assert mdp.rewards == pytest.approx(np.array([[1, 4], [7, 10], [0, 0]]))
    with pytest.raises(ValueError, match=r"pass p.swapaxes"):
        lg.TabularMDP.from_arrays(p.swapaxes(0, 1), r[..., 0])
    with pytest.raises(ValueError, match=r"pass r.T"):
        lg.TabularMDP.from_arrays(p, r[..., 0].T)
