import gymnasium as gym
import numpy as np
import pytest
import reference
from gymnasium.utils.env_checker import check_env

import loco_gym as lg


class Counted(gym.Wrapper):
    steps = 0

    def step(self, action):
        self.steps += 1
        return super().step(action)


def test_the_agent_sees_only_its_own_true_transitions_and_walks_are_reported():
    env = lg.ExploringStarts(inner := Counted(gym.make("CliffWalking-v1", 30)), seed=0)
    random, seen, walked = np.random.default_rng(0), [], 0
    for _ in range(60):
        (state, info), done = env.reset(), False
        walked += info["walked"]
        while not done:
            action = random.integers(4)
            successor, reward, terminated, truncated, _ = env.step(action)
            seen.append((state, action, reward, successor))
            state, done = successor, terminated or truncated
    assert reference.contradictions(gym.make("CliffWalking-v1"), *np.array(seen).T) == 0
    assert 0 < walked == env.walked == inner.steps - len(seen)


@pytest.mark.parametrize("wrap", [lg.ExploringStarts, lambda env: env])
def test_under_a_stubborn_agent_deep_seas_treasure_is_found_only_with_them(wrap):
    env = wrap(gym.make("LOCO/DeepSea-v0", size=20))
    env.reset(seed=0)
    best = 0
    for _ in range(10_000):
        _, reward, terminated, _, _ = env.step(0)
        best = max(best, reward)
        if terminated:
            env.reset()
    is_found = best > 0.9 or getattr(env, "first_reward", None) is not None
    assert is_found == isinstance(env, lg.ExploringStarts)


def test_with_no_chance_of_a_walk_nothing_changes():
    env = lg.ExploringStarts(gym.make("LOCO/Maze-v0"), chance=0)
    lg.train(env, lg.QLearning(env), episodes=5, seed=0)
    assert env.walked == 0


def test_it_is_rebuilt_from_its_spec_and_refuses_box_actions():
    env = lg.ExploringStarts(gym.make("LOCO/Maze-v0"), 0.5, max_steps=7, seed=1)
    assert isinstance(gym.make(env.spec), lg.ExploringStarts)
    with pytest.raises((TypeError, ValueError), match="Discrete"):
        lg.ExploringStarts(gym.make("Pendulum-v1"))


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_evaluation_never_walks_and_a_seed_starts_afresh():
    env, returns = lg.ExploringStarts(gym.make("CliffWalking-v1")), []
    for _ in range(2):
        agent = lg.QLearning(env, replay=8)
        returns.append(lg.train(env, agent, episodes=150, seed=0).returns.tolist())
    assert returns[0] == returns[1]
    assert lg.evaluate(env, agent).mean_return == -13
    with env.evaluation():
        check_env(env, skip_render_check=True)
    with pytest.raises(ValueError, match="wrap it once"):
        lg.ExploringStarts(env)


def test_walks_keep_to_a_mask():
    env = lg.ExploringStarts(inner := Counted(gym.make("Taxi-v4")), 1, use_action_mask=True)
    inner.step = lambda action: legal_step(inner.env, action)
    for seed in range(2000):
        env.reset(seed=seed % 3)
        env.step(int(env.unwrapped.action_mask(env.unwrapped.s).argmax()))
    assert env.walked > 100


def legal_step(env, action):
    assert env.unwrapped.action_mask(env.unwrapped.s)[action]
    return env.step(action)


@pytest.mark.filterwarnings("ignore:the environment did not repeat")
def test_a_checkpoint_keeps_the_frontier(tmp_path):
    env, fresh = (lg.ExploringStarts(gym.make("LOCO/Maze-v0")) for _ in range(2))
    lg.train(env, agent := lg.QLearning(env), episodes=5, seed=0)
    lg.save(tmp_path / "run.npz", env, agent)
    resumed = lg.load(tmp_path / "run.npz", fresh).agent
    lg.train(env, agent, episodes=5), lg.train(fresh, resumed, episodes=5)
    assert fresh.walked == env.walked > 0
    assert np.array_equal(agent.q, resumed.q)
