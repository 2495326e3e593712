import gymnasium as gym
import numpy as np
import pytest
import reference

import loco_gym as lg


def test_updates_worked_out_on_paper():
    agent = lg.QLearning(reference.Corridor(), alpha=0.5, gamma=0.9)
    agent.q = [[0, 0], [0, 0], [0, 0], [8, 8]]
    agent.learn(12, 0, 1, 13, True)  # 0.5 · 1: no bootstrap past the end
    agent.learn(11, 0, 2, 12, False)  # 0.5 · (2 + 0.9 · 0.5)
    agent.alpha, agent.gamma = 1, 0.5
    agent.learn(10, -1, 0, 13, False)  # 0.5 · 8
    assert agent.q.tolist() == [[4, 0], [0, 1.225], [0, 0.5], [8, 8]]
    assert [agent.act(state) for state in (10, 11)] == agent.policy[:2].tolist() == [-1, 0]


@pytest.mark.parametrize(
    "values", [[0] * 6, [1, 0, 1, 0, 0, 1], [-3, -2, -1, -1, -9, -9], [0, 0, 0, 0, 0, 1]]
)
def test_ties_break_uniformly(values):
    agent = lg.QLearning(gym.make("Taxi-v4"), seed=0)
    agent.q[7] = values
    shares = np.bincount([agent.act(7) for _ in range(20_000)], minlength=6) / 20_000
    best = np.equal(values, max(values))
    assert shares == pytest.approx(best / best.sum(), abs=0.012)
    assert not shares[~best].any()


@pytest.mark.parametrize("wrapper", [lg.EpsilonLOCO, lg.MemoryLOCO])
@pytest.mark.parametrize("seed", range(5))
def test_finds_the_cliff_edge_path_at_default_settings(wrapper, seed):
    env = wrapper(gym.make("CliffWalking-v1"))
    agent = lg.QLearning(env)
    lg.train(env, agent, episodes=300, seed=seed)
    assert lg.evaluate(env, agent, seed=seed).returns.tolist() == [-13] * 10


def test_converges_to_value_iteration():
    env = gym.make("LOCO/FourRooms-v0")
    agent, mdp = lg.QLearning(env, gamma=0.9), lg.TabularMDP.from_env(env)
    lg.train(env, agent, steps=3_000_000, explorer=lg.Explorer(1), seed=0)
    optimal = np.zeros_like(agent.q)
    for _ in range(300):
        optimal = mdp.rewards + 0.9 * (mdp.transitions @ optimal.max(axis=1)).reshape(optimal.shape)
    np.testing.assert_allclose(agent.q, optimal, atol=1e-8)


@pytest.mark.parametrize("shared", [False, True])
def test_replay_learns_the_route_from_far_fewer_episodes(shared):
    env = lg.MemoryLOCO(gym.make("LOCO/FourRooms-v0"))
    plain = lg.QLearning(env)
    replaying = lg.QLearning(env, replay=20, buffer=env.buffer if shared else None)
    lg.train(env, plain, episodes=30, seed=0)
    result = lg.train(env, replaying, episodes=30, seed=0)
    assert len(replaying.core.buffer) == result.steps  # each step is stored once
    assert lg.evaluate(env, replaying, seed=0).lengths.max() <= 22
    assert lg.evaluate(env, plain, seed=0).lengths.mean() > 40


def test_replay_reads_what_the_wrapper_stored_earlier():
    env = lg.MemoryLOCO(reference.Corridor(), epsilon=0, eta=0)
    reference.play(env, 3)
    agent = lg.QLearning(env, alpha=1, gamma=0.5, replay=200, buffer=env.buffer, seed=0)
    agent.learn(10, -1, 0, 10, False)
    assert agent.q[:3, 1].tolist() == [0.25, 0.5, 1]


@pytest.mark.parametrize(
    "options", [{"alpha": 2}, {"gamma": np.nan}, {"replay": -1}, {"buffer": lg.ReplayBuffer()}]
)
def test_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        lg.QLearning(reference.Corridor(), **options)


def test_bad_input_leaves_the_table_alone():
    agent = lg.QLearning(reference.Corridor())
    for transition, message in [
        ((9, 0, 1, 10, False), "observation 9"),
        ((10, 0, 1, 14, False), "observation 14"),
        ((10, 1, 1, 10, False), "action 1"),
        ((10, 0, np.nan, 10, False), "reward"),
    ]:
        with pytest.raises(ValueError, match=message):
            agent.learn(*transition)
    with pytest.raises(ValueError, match="shape"):
        agent.q = np.ones((2, 2))
    assert not agent.q.any()


def test_a_buffer_from_a_larger_world_is_refused():
    buffer = lg.ReplayBuffer()
    buffer.add(10**9, 0, 0, 0, False)
    agent = lg.QLearning(reference.Corridor(), replay=50, buffer=buffer, seed=0)
    with pytest.raises(ValueError, match="outside the agent's spaces"):
        agent.learn(10, 0, 0, 11, False)
