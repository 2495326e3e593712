import gymnasium as gym
import models
import numpy as np
import pytest
import quantecon
from hypothesis import given
from hypothesis import strategies as st

import loco_gym as lg

METHODS = ["auto", "value_iteration", "policy_iteration"]


def quantecon_values(mdp, gamma):
    states, actions = np.divmod(np.arange(mdp.rewards.size), mdp.n_actions)
    problem = quantecon.markov.DiscreteDP(
        mdp.rewards.ravel(), mdp.transitions.copy(), gamma, states, actions
    )
    return problem.solve("modified_policy_iteration", epsilon=1e-9, max_iter=10**5).v


@given(models.mdps(), st.sampled_from([0, 0.5, 0.99]), st.sampled_from(METHODS))
def test_values_are_the_best_of_every_policys(mdp, gamma, method):
    identity = np.eye(mdp.n_states)
    best = np.max(
        [np.linalg.solve(identity - gamma * p, r) for p, r in models.every_policy(mdp)], 0
    )
    values, q, policy = lg.solve(mdp, gamma, method=method)
    assert values == pytest.approx(best, abs=1e-9)
    assert q == pytest.approx(mdp.rewards + gamma * models.dense(mdp) @ best, abs=1e-9)
    assert lg.mdp.policy_values(mdp, policy, gamma) == pytest.approx(best, abs=1e-7)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "make",
    [
        lambda: gym.make("FrozenLake8x8-v1"),
        lambda: gym.make("CliffWalking-v1"),
        lambda: gym.make("LOCO/NoisyTaxi-v0"),
        lambda: lg.envs.make_gridworld(lg.envs.maze(61), slip=0.3),
        lambda: models.river_swim(25),
        lambda: lg.TabularMDP.from_arrays(
            models.expander(2000, rows=6000), np.random.default_rng(0).normal(size=(2000, 3))
        ),
    ],
)
def test_values_match_quantecon(make, method):
    source = make()
    expected = quantecon_values(lg.mdp.model.as_mdp(source), 0.99)
    assert lg.solve(source, 0.99, method=method).values == pytest.approx(expected, abs=1e-7)


@given(models.mdps())
def test_values_tend_to_the_gain_as_gamma_nears_1(mdp):
    values = lg.solve(mdp, 1 - 1e-9).values
    assert values * 1e-9 == pytest.approx(lg.solve_average(mdp).gain, abs=1e-5)


@given(models.mdps(5))
def test_gain_and_bias_are_the_best_of_every_policys(mdp):
    gains, biases = np.swapaxes(
        [models.gain_and_bias(*each) for each in models.every_policy(mdp)], 0, 1
    )
    is_gain_optimal = (gains > gains.max(axis=0) - 1e-9).all(axis=1)
    gain, bias, policy = lg.solve_average(mdp)
    assert gain == pytest.approx(gains.max(axis=0), abs=1e-9)
    assert bias == pytest.approx(biases[is_gain_optimal].max(axis=0), abs=1e-8)
    np.testing.assert_allclose(lg.mdp.policy_gain_and_bias(mdp, policy), (gain, bias))


@given(models.mdps(), models.seeds)
def test_a_stochastic_policy_mixes_its_actions(mdp, seed):
    policy = models.random_rows(np.random.default_rng(seed), mdp.rewards.shape, 2)
    chain, rewards = (
        np.einsum("sa,sat->st", policy, models.dense(mdp)),
        (policy * mdp.rewards).sum(1),
    )
    values = np.linalg.solve(np.eye(mdp.n_states) - 0.9 * chain, rewards)
    assert lg.mdp.policy_values(mdp, policy, 0.9) == pytest.approx(values)
    expected = models.gain_and_bias(chain, rewards)
    np.testing.assert_allclose(lg.mdp.policy_gain_and_bias(mdp, policy), expected, atol=1e-9)


@pytest.mark.parametrize(("size", "gain"), [(6, 0.42862), (25, 0.42857)])
def test_river_swim_gain(size, gain):
    assert lg.solve_average(models.river_swim(size)).gain == pytest.approx(gain, abs=5e-6)


def test_an_episodic_task_restarts_with_no_step_in_between():
    corridor = lg.envs.make_gridworld("S...G")
    assert lg.solve_average(corridor).gain == pytest.approx(1 / 4)
    assert lg.solve(corridor, 0.5).values.tolist() == [1 / 8, 1 / 4, 1 / 2, 1, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda mdp: lg.solve(mdp, 1), "below 1.*gain"),
        (lambda mdp: lg.solve(mdp, 1.5), "gamma"),
        (lambda mdp: lg.solve(mdp, method="magic"), "method"),
        (lambda mdp: lg.mdp.policy_values(mdp, [0, 2, 0]), "takes 2 in state 1"),
        (lambda mdp: lg.mdp.policy_values(mdp, [0, 1]), "policy must have shape"),
        (lambda mdp: lg.mdp.policy_values(mdp, [[1, 0], [1, 0], [1, 1]]), "policy row 2 sums to 2"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(models.river_swim(3))
