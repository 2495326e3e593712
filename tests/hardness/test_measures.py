import math

import gymnasium as gym
import models
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph

import loco_gym as lg
from loco_gym import hardness


def deviations(mdp, values):
    p = models.dense(mdp)
    return np.sqrt((p * (values - (p @ values)[..., np.newaxis]) ** 2).sum(axis=2))


def slow_diameter(mdp):
    p, times = models.dense(mdp), np.zeros((mdp.n_states, mdp.n_states))
    if csgraph.connected_components(p.sum(axis=1), connection="strong")[0] > 1:
        return math.inf
    while True:
        previous, times = times, (1 + (p @ times).min(axis=1)) * (1 - np.eye(mdp.n_states))
        if np.abs(times - previous).max() < 1e-12:
            return times.max()


def perturbed(mdp, size, seed):
    rng = np.random.default_rng(seed)
    p = models.dense(mdp)
    p = models.stochastic(p * np.exp(size * rng.normal(size=p.shape)))
    return lg.TabularMDP.from_arrays(
        p, mdp.rewards + seed % 2 * size * rng.normal(size=p.shape[:2])
    )


def goalless(text, slip=0.0):
    return lg.envs.GridWorld(lg.envs.load_layout(text).without_goal(), slip=slip).mdp


def test_taxi_matches_table_1():
    taxi = gym.make("LOCO/NoisyTaxi-v0")
    row = lg.solve(taxi, 0.95).values.max(), hardness.span(taxi), hardness.environmental_norm(taxi)
    assert row == pytest.approx((7.333, 0.885, 0.055), abs=5e-4)


@given(models.mdps(), models.seeds)
def test_the_norm_is_the_deviation_of_the_next_value(mdp, seed):
    policy = np.random.default_rng(seed).integers(mdp.n_actions, size=mdp.n_states)
    for gamma, chosen, values in [
        (0.9, None, lg.solve(mdp, 0.9).values),
        (0.9, policy, lg.mdp.policy_values(mdp, policy, 0.9)),
        (1, None, lg.solve_average(mdp).bias),
        (1, policy, lg.mdp.policy_gain_and_bias(mdp, policy)[1]),
    ]:
        norms = hardness.environmental_norm_map(mdp, gamma, chosen)
        assert norms == pytest.approx(deviations(mdp, values), abs=1e-9)
        assert hardness.span(mdp, gamma, chosen) == np.ptp(values)
        assert hardness.environmental_norm(mdp, gamma, chosen) <= np.ptp(values) / 2 + 1e-12


def test_determinism_and_noise_between_equal_values_are_both_easy():
    assert hardness.environmental_norm(gym.make("LOCO/Maze-v0")) == 0
    noise = lg.TabularMDP.from_arrays(np.full((5, 2, 5), 0.2), np.ones((5, 2)))
    assert hardness.environmental_norm(noise) == pytest.approx(0, abs=1e-12)


def test_action_gaps_and_p0():
    gaps = hardness.action_gaps(lg.envs.make_gridworld("S.G"), 0.5)
    assert gaps == pytest.approx(np.array([[1.25, 0, 1.25, 1.25], [1.5, 0, 1.5, 0.75], [0] * 4]))
    assert hardness.smallest_probability(models.river_swim(6)) == pytest.approx(0.05)


@given(models.mdps(7))
def test_the_diameter_matches_iteration_on_all_targets(mdp):
    assert hardness.diameter(mdp) == pytest.approx(slow_diameter(mdp), rel=1e-8)


@given(st.integers(2, 60), models.seeds)
def test_a_deterministic_diameter_is_the_longest_shortest_path(size, seed):
    jumps = np.random.default_rng(seed).integers(size, size=size)
    p = np.stack([models.ring(size, forward=1), np.eye(size)[jumps]], axis=1)
    mdp = lg.TabularMDP.from_arrays(p, np.zeros((size, 2)))
    assert hardness.diameter(mdp) == csgraph.shortest_path(p.sum(axis=1), unweighted=True).max()


def test_reference_diameters():
    assert hardness.diameter(models.river_swim(6)) == pytest.approx(14.7223, abs=5e-5)
    assert hardness.diameter(models.river_swim(25)) == pytest.approx(78.056, abs=5e-4)
    assert hardness.diameter(goalless(lg.envs.WORLDS["FourRooms"])) == 20
    assert hardness.diameter(goalless(lg.envs.room(150))) == 298
    slippery = goalless(lg.envs.WORLDS["FourRooms"], 0.3)
    assert hardness.diameter(slippery) == pytest.approx(slow_diameter(slippery), rel=1e-8)
    assert hardness.diameter(lg.envs.make_gridworld("S...G")) == 3


def test_a_diameter_too_long_for_iteration():
    chains = [models.birth_death([up] * 19, [0.6] * 19).toarray() for up in (0.1, 0.2)]
    mdp = lg.TabularMDP.from_arrays(np.stack(chains, axis=1), np.zeros((20, 2)))
    masses = 3.0 ** -np.arange(20)
    climb = (np.cumsum(masses) / (0.2 * masses))[:-1].sum()
    assert hardness.diameter(mdp) == pytest.approx(climb, rel=1e-9)


def test_a_diameter_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="analyze gives a lower bound"):
        hardness.diameter(goalless(lg.envs.room(220), 0.1))


@given(models.mdps(), st.sampled_from([0.01, 0.3]), models.seeds)
def test_the_guarantees_hold(mdp, size, seed):
    estimate = perturbed(mdp, size, seed)
    policy = lg.solve(estimate, 0.8).policy
    values = [lg.mdp.policy_values(each, policy, 0.8) for each in (mdp, estimate)]
    bound = hardness.simulation_bound(mdp, estimate, 0.8, policy) + 1e-9
    assert np.abs(values[0] - values[1]).max() <= bound
    if seed % 2 == 0:  # Proposition 1 itself, where rewards are known
        next_values = mdp.transitions @ values[0], estimate.transitions @ values[1]
        assert np.abs(np.subtract(*next_values)).max() <= bound
    norm = hardness.environmental_norm(mdp, 0.8, policy)
    assert norm <= hardness.near_optimal_norm_bound(mdp, estimate, 0.8) + 1e-9
    if (bound := hardness.gain_bound(mdp, estimate)).holds:
        difference = lg.solve_average(mdp).gain - lg.solve_average(estimate).gain
        assert np.abs(difference).max() <= float(bound) + 1e-9


def test_lemma_4_fails_with_the_lesser_norm():
    model = lg.TabularMDP.from_arrays([[[0.5, 0.5]], [[1, 0]]], [[1], [0]])
    cycle = lg.TabularMDP.from_arrays([[[0, 1]], [[1, 0]]], [[1], [0]])
    assert hardness.model_error(model, cycle) == (0, 1)
    assert hardness.environmental_norm(cycle, gamma=1) == 0
    assert lg.solve_average(model).gain - lg.solve_average(cycle).gain == pytest.approx(1 / 6)
    assert float(hardness.gain_bound(model, cycle)) == pytest.approx(1 / 3)
    apart = lg.TabularMDP.from_arrays(np.eye(2), [[1], [0]])
    assert not hardness.gain_bound(apart, apart).holds


def test_section_3_1s_bound_on_a_near_optimal_policy_fails_as_printed():
    def model(escape, bonus):
        """From state 0, action 0 leads to state 2 for free, and action 1 to state 1 at a cost."""
        p = [[[0, 0, 1], [1 - escape, escape, 0]], [[0, 1, 0]] * 2, [[0, 0, 1]] * 2]
        return lg.TabularMDP.from_arrays(p, [[0, -0.19], [bonus] * 2, [-bonus] * 2])

    true, estimate = model(0.05, 0), model(0.5, 0.01)
    norm, error = hardness.environmental_norm(true), hardness.model_error(true, estimate)
    printed = norm + (error.transitions * norm + error.rewards) / (1 - 0.95)
    actual = hardness.environmental_norm(true, policy=lg.solve(estimate).policy)
    assert (printed, actual) == pytest.approx((0.2, 0.42), abs=0.005)
    assert hardness.near_optimal_norm_bound(true, estimate) == math.inf


def test_sample_sizes_are_enough():
    mdp = models.river_swim(6)
    values, _, policy = lg.solve(mdp, 0.9)
    sizes, rng = hardness.sample_sizes(mdp, 0.5, 0.9, delta=0.1), np.random.default_rng(0)
    rate = math.sqrt(2) + math.sqrt(math.log(12 / 0.1) / 0.05)
    assert sizes.distribution_norm == math.ceil((deviations(mdp, values).max() * rate / 0.05) ** 2)
    for n in sizes:
        estimate = lg.TabularMDP.from_arrays(rng.multinomial(n, models.dense(mdp)) / n, mdp.rewards)
        assert lg.mdp.policy_values(estimate, policy, 0.9) == pytest.approx(values, abs=0.5)
    assert hardness.sample_sizes(gym.make("LOCO/Maze-v0"), 0.01) == (1, 1)
