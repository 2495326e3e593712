from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import reference

import loco_gym as lg


@pytest.fixture(params=[lg.EpsilonLOCO, lg.MemoryLOCO])
def wrapper(request):
    return partial(request.param, epsilon=0.5, eta=0.5)


def maze(**options):
    return gym.make("LOCO/Maze-v0", **options)


def noise(env, steps=60, seed=0):
    return [info["executed_action"] for *_, info in reference.play(env, steps, seed=seed)]


def test_epsilon_loco_mixes_the_oracle_of_the_state_before_the_step():
    oracle = lg.local_complexity(maze(), 7, "monte_carlo", seed=4)
    env = lg.EpsilonLOCO(maze(), 7, epsilon=0.4, eta=0.75, cover="monte_carlo", seed=4)
    assert np.array_equal(env.oracle, oracle)
    for state, *_, info in reference.play(env, 300):
        assert info["epsilon"] == pytest.approx(0.25 * 0.4 + 0.75 * oracle[state])


@pytest.mark.parametrize("name", ["LOCO/Maze-v0", "FrozenLake-v1"])
def test_memory_loco_follows_algorithm_6_across_episodes(name):
    env = lg.MemoryLOCO(gym.make(name, max_episode_steps=7), tau=10, epsilon=0.4, eta=0.75)
    episodes = [[]]
    for state, _, next_state, done, info in reference.play(env, 600):
        recent = reference.last_transitions(episodes, 10)
        assert info["epsilon"] == pytest.approx(
            0.1 + 0.75 * (reference.estimate(recent) if recent else 0.4)
        )
        episodes[-1] = [*(episodes[-1] or [state]), next_state]
        if done:
            episodes.append([])


def test_the_buffer_holds_the_latest_executed_transitions():
    env = lg.MemoryLOCO(gym.make("CliffWalking-v1"), epsilon=0.9, capacity=50)
    rows = reference.play(env, 400)[-50:]
    stored = list(zip(*env.buffer.last(), strict=True))
    assert stored == [(s, info["executed_action"], r, s2, done) for s, r, s2, done, info in rows]
    for state, action, *outcome in stored:
        _, next_state, reward, terminated = env.unwrapped.P[state][action][0]
        assert outcome == [reward, next_state, terminated]


def test_info_holds_python_values_and_keeps_the_environments(wrapper):
    for *_, info in reference.play(wrapper(gym.make("Taxi-v4")), 50, action=np.int64(1)):
        assert [type(info[key]) for key in ("executed_action", "explored", "epsilon")] == [
            int,
            bool,
            float,
        ]
        assert info["explored"] or info["executed_action"] == 1
        assert "action_mask" in info


@pytest.mark.parametrize("wrap", [lg.MemoryLOCO, partial(lg.EpsilonLOCO, oracle=[0, 0.2, 0.4, 1])])
def test_spaces_that_do_not_start_at_zero(wrap):
    env = wrap(reference.Corridor(), epsilon=0.8)
    executed = noise(env)
    assert executed == env.unwrapped.history
    assert set(executed) == {-1, 0}


def test_evaluation_is_noise_free_and_leaves_no_trace(wrapper):
    env, twin = (wrapper(maze(), epsilon=lg.rates.Decay(1, 0, 200)) for _ in range(2))
    assert noise(env) == noise(twin)
    with gym.wrappers.RecordEpisodeStatistics(env).get_wrapper_attr("evaluation")():
        infos = [info for *_, info in reference.play(env, 50, action=1)]
    assert infos == [{"executed_action": 1, "explored": False, "epsilon": 0.0}] * 50
    assert reference.play(env, 60) == reference.play(twin, 60)
    assert set(noise(env.eval())) == {0} != set(noise(env.train()))


def test_the_first_seeded_reset_seeds_and_later_ones_do_not_rewind():
    env, twin, other = (lg.Explore(maze(), lg.Explorer(1)) for _ in range(3))
    first = noise(env)
    assert first == noise(twin) != noise(other, seed=1)
    assert noise(env) != first
    env.explorer.reset(0)
    assert noise(env) == first


def test_the_wrappers_own_seed_takes_precedence(wrapper):
    assert noise(wrapper(maze(), seed=5), seed=0) == noise(wrapper(maze(), seed=5), seed=1)
    assert noise(wrapper(maze(), seed=5)) != noise(wrapper(maze(), seed=6))


@pytest.mark.parametrize("make", [partial(gym.make, "FrozenLake-v1"), partial(maze, slip=0.5)])
def test_the_environments_randomness_is_left_alone(make, wrapper):
    wrapped = reference.play(wrapper(make(), epsilon=0, eta=0), 200)
    assert [row[:4] for row in wrapped] == [row[:4] for row in reference.play(make(), 200)]


def test_the_defaults_never_stop_exploring():
    rows = reference.play(lg.MemoryLOCO(gym.make("LOCO/GridWorld-v0", layout="S")), 50)
    assert min(info["epsilon"] for *_, info in rows) == pytest.approx(0.09)


def test_an_autoreset_is_no_transition():
    env = lg.MemoryLOCO(gym.wrappers.Autoreset(reference.Corridor()), epsilon=0, eta=0)
    env.reset()
    for _ in range(7):
        env.step(0)
    assert env.buffer.last().states.tolist() == [0, 1, 2, 0, 1, 2]


@pytest.mark.parametrize("name", ["tau", "epsilon", "eta", "seed"])
@pytest.mark.parametrize("value", [-1, 1.5, np.nan, np.inf, "1", True])
def test_bad_parameters(wrapper, name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        wrapper(maze(), **{name: value})


@pytest.mark.parametrize(
    ("oracle", "message"),
    [
        (np.zeros(96), "oracle has length 96, but the environment has 97 states"),
        (np.zeros((97, 1)), "oracle must hold one value a state"),
        ([0.5] * 96 + [np.nan], r"oracle\[96\]"),
        ([2] * 97, r"oracle\[0\] must be between 0 and 1"),
    ],
)
def test_bad_oracles(oracle, message):
    with pytest.raises(ValueError, match=message):
        lg.EpsilonLOCO(maze(), oracle=oracle)


def test_a_bad_action_is_refused_even_if_it_would_be_replaced(wrapper):
    env = wrapper(maze(), epsilon=1, eta=0)
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)
    env.reset()
    with pytest.raises(ValueError, match="action 4 is outside"):
        env.step(4)


def test_unsuitable_environments(wrapper):
    with pytest.raises(TypeError, match=r"in loco_gym\.vector"):
        wrapper(gym.make_vec("LOCO/Maze-v0", 2))
    with pytest.raises(ValueError, match="already explores through MemoryLOCO"):
        wrapper(gym.wrappers.TimeLimit(lg.MemoryLOCO(maze()), 5))
    with pytest.raises(ValueError, match=r"Corridor has no model.*oracle="):
        lg.EpsilonLOCO(reference.Corridor())


def test_parameters_can_be_read_but_not_silently_reassigned(wrapper):
    env = wrapper(maze())
    assert (env.tau, env.epsilon, env.eta) == (10, 0.5, 0.5)
    with pytest.raises(AttributeError, match="to anneal"):
        env.epsilon = 0.9
