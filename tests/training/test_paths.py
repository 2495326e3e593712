"""The compiled loop and the step-by-step loop must be indistinguishable."""

import copy
import dataclasses

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import TimeLimit, TransformReward

import loco_gym as lg

STACKS = {
    "default": lambda env: env,
    "constant": lambda env: lg.Explore(env, lg.Explorer(0.4)),
    "decay": lambda env: lg.Explore(env, lg.Explorer(lg.rates.Decay(1, 0.1, 3000))),
    "static oracle": lambda env: lg.EpsilonLOCO(env, eta=0.5),
    "monte carlo oracle": lambda env: lg.EpsilonLOCO(env, eta=0.5, cover="monte_carlo"),
    "memory": lambda env: lg.MemoryLOCO(env, eta=0.5),
    "long decaying memory": lambda env: lg.MemoryLOCO(env, 40, lg.rates.Decay(), 0.7, capacity=99),
    "persistent": lambda env: lg.Explore(env, lg.Explorer(0.2, lg.moves.Persistent())),
    "memory, frontier": lambda env: lg.Explore(
        env, lg.Explorer(lg.rates.Memory(eta=0.5), lg.moves.Frontier(capacity=10))
    ),
    "outer time limit": lambda env: TimeLimit(lg.MemoryLOCO(env), 17),
}
_OWN_COMPILE = {"persistent", "memory, frontier"}
EACH_STACK = [
    pytest.param(wrap, id=name, marks=[pytest.mark.slow] * (name in _OWN_COMPILE))
    for name, wrap in STACKS.items()
]


def world():
    layout = "S..#S\n.#...\n...#G"
    return gym.make("LOCO/GridWorld-v0", layout=layout, slip=0.2, max_episode_steps=30)


def assert_same(result, other):
    for field in dataclasses.fields(result):
        if field.name != "compiled":
            assert np.array_equal(getattr(result, field.name), getattr(other, field.name)), field


@pytest.mark.parametrize("replay", [0, 3])
@pytest.mark.parametrize("wrap", EACH_STACK)
def test_both_paths_give_identical_tables_results_and_environments(wrap, replay):
    runs = []
    for compiled in (True, False):
        env = wrap(world())
        agent = lg.QLearning(
            env, replay=replay, buffer=getattr(env, "buffer", None) if replay else None
        )
        result = lg.train(env, agent, steps=6003, seed=7, compiled=compiled)
        assert result.compiled == compiled
        runs.append((agent.q, result, [env.step(0) for _ in range(40)]))
    (q, result, later), (other_q, other_result, other_later) = runs
    assert q.any()
    assert np.array_equal(q, other_q)
    assert_same(result, other_result)
    assert later == other_later


@pytest.mark.parametrize("wrap", EACH_STACK)
def test_both_paths_match_a_loop_written_out(wrap):
    env = wrap(world())
    trained = lg.QLearning(env)
    lg.train(env, trained, episodes=40, seed=3)

    env = wrap(world()) if wrap is not STACKS["default"] else lg.Explore(world())
    agent = lg.QLearning(env, seed=3)
    for episode in range(40):
        state, done = env.reset(seed=None if episode else 3)[0], False
        while not done:
            next_state, reward, terminated, truncated, info = env.step(agent.act(state))
            action, future = info["executed_action"], (not terminated) * agent.q[next_state].max()
            agent.q[state, action] += 0.5 * (reward + 0.99 * future - agent.q[state, action])
            state, done = next_state, terminated or truncated
    assert np.array_equal(trained.q, agent.q)


@pytest.mark.parametrize("make", [world, lambda: gym.make("Taxi-v4")])
@pytest.mark.parametrize("name", ["default", "decay", "memory"])
def test_a_run_in_pieces_equals_a_whole_one(make, name):
    env = STACKS[name](make())
    whole, pieces = lg.QLearning(env), lg.QLearning(env)
    expected = lg.train(env, whole, steps=1000, seed=1)
    lg.train(env, pieces, steps=333, seed=1)
    lg.train(env, pieces, steps=1, compiled=False)
    env, pieces = copy.deepcopy((env, pieces))
    last = lg.train(env, pieces, steps=666)
    assert np.array_equal(whole.q, pieces.q)
    assert np.array_equal(last.returns, expected.returns[-len(last.returns) :])


def plus_ten(state, reward, *rest):
    return state, reward + 10, *rest


class Bonus(gym.Wrapper):
    def step(self, action):
        return plus_ten(*self.env.step(action))


class GenerousWorld(lg.envs.GridWorld):
    def step(self, action):
        return plus_ten(*super().step(action))


class GenerousLOCO(lg.MemoryLOCO):
    def step(self, action):
        return plus_ten(*super().step(action))


def add_ten(env):
    return TransformReward(env, lambda reward: reward + 10)


def patch_step(env):
    step = env.step
    env.step = lambda action: plus_ten(*step(action))
    return env


@pytest.mark.parametrize(
    "make",
    [
        lambda: add_ten(world()),
        lambda: add_ten(lg.MemoryLOCO(world())),
        lambda: lg.EpsilonLOCO(add_ten(world())),
        lambda: lg.EpsilonLOCO(Bonus(world())),
        lambda: TimeLimit(Bonus(world()), 9),
        lambda: GenerousLOCO(world()),
        lambda: patch_step(world()),
        GenerousWorld,
    ],
)
def test_a_users_reward_is_never_skipped(make):
    env = make()
    agent = lg.QLearning(env, alpha=1, gamma=0, replay=2)
    result = lg.train(env, agent, steps=500, seed=0)
    assert not result.compiled
    assert result.returns.sum() >= 9 * 500
    assert set(agent.q[agent.q != 0]) <= {9, 10, 11}


def test_replay_from_beneath_a_reward_wrapper_is_refused():
    inner = lg.MemoryLOCO(world())
    with pytest.raises(ValueError, match="replay would skip TransformReward"):
        lg.train(add_ten(inner), lg.QLearning(inner, replay=1, buffer=inner.buffer), steps=1)


def test_a_subclassed_rate_or_agent_runs_its_own_code():
    class Never(lg.rates.Constant):
        def epsilon(self, state):
            return 0.0

    class Idle(lg.QLearning):
        def learn(self, *transition):
            pass

    result = lg.train(world(), lg.QLearning(world()), steps=50, explorer=lg.Explorer(Never(1)))
    assert (result.compiled, result.mean_epsilon) == (False, 0)
    idle = Idle(world())
    assert not lg.train(world(), idle, steps=50).compiled
    assert not idle.q.any()
