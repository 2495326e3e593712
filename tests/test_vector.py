from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import reference
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import loco_gym as lg

WORLD = {"layout": "S.#S\n...G", "slip": 0.3, "max_episode_steps": 6}
COPIES = 3


def make(kind, mode):
    if kind == "native":
        return gym.make_vec("LOCO/GridWorld-v0", COPIES, autoreset_mode=mode, **WORLD)
    if kind == "tuples":
        return gym.make_vec("Blackjack-v1", COPIES, "sync", {"autoreset_mode": mode})
    return gym.make_vec("LOCO/GridWorld-v0", COPIES, kind, {"autoreset_mode": mode}, **WORLD)


def split(observations):
    if isinstance(observations, tuple):
        return list(zip(*observations, strict=True))
    return list(observations)


def roll_out(env, steps):
    """Return each copy's episodes of observations, and its ε before each real step."""
    mode = env.metadata["autoreset_mode"]
    episodes = [[[each]] for each in split(env.reset(seed=0)[0])]
    epsilons, ended = [[] for _ in range(COPIES)], np.zeros(COPIES, bool)
    for _ in range(steps):
        was_reset = ended & (mode is AutoresetMode.NEXT_STEP)
        observations, _, terminated, truncated, info = env.step(np.ones(COPIES, int))
        ended = terminated | truncated
        assert np.array_equal(info["_executed_action"], ~was_reset)
        assert not info["explored"][was_reset].any()
        assert (info["explored"] | (info["executed_action"] == 1)).all()
        for copy, observation in enumerate(split(observations)):
            if was_reset[copy]:
                episodes[copy].append([observation])
                continue
            epsilons[copy].append(info["epsilon"][copy])
            if ended[copy] and mode is AutoresetMode.SAME_STEP:
                episodes[copy][-1].append(info["final_obs"][copy])
                episodes[copy].append([])
            episodes[copy][-1].append(observation)
        if mode is AutoresetMode.DISABLED and ended.any():
            starts = split(env.reset(options={"reset_mask": ended})[0])
            for copy in np.flatnonzero(ended):
                episodes[copy].append([starts[copy]])
    env.close()
    return episodes, epsilons


@pytest.mark.parametrize("kind", ["native", "sync", "async", "tuples"])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_each_copy_follows_algorithm_6_on_its_own_memory(kind, mode):
    env = lg.vector.MemoryLOCO(make(kind, mode), tau=7, epsilon=0.4, eta=0.6)
    for episodes, epsilons in zip(*roll_out(env, 60), strict=True):
        assert len(episodes) > 5
        assert epsilons == pytest.approx(reference.memory_rates(episodes, 7, 0.4, 0.6))


@pytest.mark.parametrize("kind", ["native", "sync", "async"])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_oracle_is_read_in_each_copys_state_before_the_step(kind, mode):
    oracle = lg.local_complexity(gym.make("LOCO/GridWorld-v0", **WORLD), 4)
    env = lg.vector.EpsilonLOCO(make(kind, mode), 4, epsilon=0, eta=1)
    for episodes, epsilons in zip(*roll_out(env, 40), strict=True):
        assert epsilons == [oracle[state] for episode in episodes for state in episode[:-1]]


@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_buffer_holds_just_the_true_transitions(mode):
    single = partial(gym.make, "CliffWalking-v1", 9)
    env = lg.vector.MemoryLOCO(SyncVectorEnv([single] * COPIES, autoreset_mode=mode), epsilon=0.7)
    _, epsilons = roll_out(env, 100)
    assert len(env.buffer) == sum(map(len, epsilons))
    assert reference.contradictions(single(), *env.buffer.last()[:4]) == 0


def test_a_schedule_counts_all_copies_and_stands_still_in_evaluation():
    env = lg.vector.Explore(gym.make_vec("LOCO/Maze-v0", 4), lg.Explorer(lg.rates.Decay(1, 0, 16)))
    env.reset()
    rates = [env.step([0] * 4)[4]["epsilon"][0] for _ in range(2)]
    with env.evaluation():
        assert not env.step([0] * 4)[4]["explored"].any()
    assert [*rates, env.step([0] * 4)[4]["epsilon"][0]] == [1, 0.75, 0.5]


def test_seeding_follows_the_single_wrappers_rules():
    def noise(env, seed):
        env.reset(seed=seed)
        return env.step([0] * 50)[4]["executed_action"].tolist()

    first, twin, other = (
        lg.vector.Explore(gym.make_vec("LOCO/Maze-v0", 50), lg.Explorer(1)) for _ in range(3)
    )
    assert (drawn := noise(first, 0)) == noise(twin, 0) != noise(other, 1)
    assert noise(first, 0) != drawn
    assert set(drawn) == {0, 1, 2, 3}


def test_a_users_rule_is_duplicated_for_each_copy():
    class Counting:
        steps = 0

        def epsilon(self, state):
            return 1 / (1 + self.steps)

        def observe(self, transition):
            self.steps += 1

        def reset(self):
            self.steps = 0

    env = lg.vector.Explore(gym.make_vec("LOCO/Maze-v0", 3), lg.Explorer(Counting()))
    env.reset()
    assert [env.step([0] * 3)[4]["epsilon"].tolist() for _ in range(2)] == [[1] * 3, [0.5] * 3]
    env.explorer.reset()
    assert env.step([0] * 3)[4]["epsilon"].tolist() == [1] * 3


@pytest.mark.parametrize("mode", AutoresetMode)
def test_action_masks_are_honoured(mode):
    env = gym.make_vec("Taxi-v4", COPIES, "sync", {"autoreset_mode": mode}, max_episode_steps=7)
    env = lg.vector.MemoryLOCO(env, epsilon=1, eta=0, use_action_mask=True)
    roll_out(env, 100)
    states, actions, *_ = env.buffer.last()
    allowed = gym.make("Taxi-v4").unwrapped.action_mask
    assert all(allowed(state)[action] for state, action in zip(states, actions, strict=True))


def test_continuous_actions_minigrid_and_another_native_environment():
    env = lg.vector.Explore(gym.make_vec("Pendulum-v1", 200), lg.Explorer(0.5), seed=0)
    env.reset()
    info = env.step(np.zeros((200, 1), np.float32))[4]
    assert np.array_equal(info["executed_action"][:, 0] != 0, info["explored"])
    assert info["executed_action"] in env.action_space

    env = lg.vector.MemoryLOCO(gym.make_vec("CartPole-v1", 20))
    env.reset(seed=0)
    assert np.ptp([env.step(np.ones(20, int))[4]["epsilon"] for _ in range(30)]) > 0

    env = lg.vector.EpsilonLOCO(SyncVectorEnv([reference.door_key] * 2), epsilon=0, eta=1)
    env.reset()
    model = lg.TabularMDP.from_env(reference.door_key())
    assert env.step([0, 0])[4]["epsilon"].tolist() == [env.oracle[model.initial.argmax()]] * 2


def test_ones_own_loop_takes_batches_and_skips_autoresets():
    env = gym.make_vec("CliffWalking-v1", COPIES, max_episode_steps=5)
    explorer = lg.Explorer(lg.rates.Memory(epsilon=0.8), seed=0).attach(env)
    states, _ = env.reset()
    for _ in range(60):
        actions = explorer.choose(states, [0] * COPIES).action
        next_states, rewards, terminated, truncated, _ = env.step(actions)
        explorer.observe(states, actions, rewards, next_states, terminated, truncated)
        states = next_states
    assert len(explorer.rate.buffer) == 50 * COPIES
    assert not reference.contradictions(env.envs[0], *explorer.rate.buffer.last()[:4])


@pytest.mark.parametrize("kind", ["vector_entry_point", "sync", "async"])
def test_a_reset_by_hand_to_the_final_state_costs_no_step(kind):
    env = gym.make_vec("LOCO/GridWorld-v0", 2, kind, layout="S", max_episode_steps=1)
    explorer = lg.Explorer(lg.rates.Memory()).attach(env)
    for _ in range(3):
        states, _ = env.reset()
        actions, _, epsilons = explorer.choose(states, [0, 0])
        next_states, rewards, terminated, truncated, _ = env.step(actions)
        explorer.observe(states, actions, rewards, next_states, terminated, truncated)
        assert epsilons.all()
    env.close()
    assert len(explorer.rate.buffer) == 6


@pytest.mark.parametrize("kind", ["sync", "async"])
def test_stacked_explorers_and_mixed_layouts_are_refused(kind):
    wrapped = gym.make_vec("LOCO/Maze-v0", 2, kind, wrappers=[lg.MemoryLOCO])
    for env in (wrapped, lg.vector.MemoryLOCO(gym.make_vec("LOCO/Maze-v0", 2))):
        with pytest.raises(ValueError, match="two explorers would add up"):
            lg.vector.MemoryLOCO(env)
    mazes = [partial(lg.envs.make_gridworld, lg.envs.maze(9, seed=seed)) for seed in (0, 1)]
    mixed = type(wrapped)(mazes)
    with pytest.raises(ValueError, match="another layout"):
        lg.vector.EpsilonLOCO(mixed)
    wrapped.close()
    mixed.close()
    with pytest.raises(TypeError, match="must be a vector environment"):
        lg.vector.MemoryLOCO(gym.make("LOCO/Maze-v0"))
