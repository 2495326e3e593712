"""Explorers around a user's own policy, agent and replay buffer."""

import random
from collections import deque, namedtuple
from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import pytest
import reference
import torch

import loco_gym as lg

Step = namedtuple("Step", "obs next_obs act rew done")


@dataclass
class Experience:
    state: int
    action: int
    reward: float
    done: bool
    new_state: int


class Named(list):
    def add(self, obs, next_obs, action, reward, done, infos=None):
        self.append(obs)


class Starred(list):
    def push(self, *args):
        self.append(args)


BUFFERS = {
    "deque": (lambda: deque(maxlen=99), None, lambda b, *step: b.append(step)),
    "list of dicts": (
        list,
        None,
        lambda b, s, a, r, s2, d: b.append({"s": s, "a": a, "r": r, "s2": s2, "done": d}),
    ),
    "named tuples": (deque, None, lambda b, s, a, r, s2, d: b.append(Step(s, s2, a, r, d))),
    "data classes": (deque, None, lambda b, s, a, r, s2, d: b.append(Experience(s, a, r, d, s2))),
    "named arguments": (Named, None, lambda b, s, a, r, s2, d: b.add(s, s2, a, r, done=d)),
    "batches of one": (
        Named,
        None,
        lambda b, s, a, r, s2, d: b.add(*(np.array([each]) for each in (s, s2, a, r, d))),
    ),
    "given order": (
        Starred,
        "state action next_state reward done",
        lambda b, s, a, r, s2, d: b.push(s, a, s2, r, d),
    ),
}


def cliff():
    return gym.make("CliffWalking-v1", max_episode_steps=20)


def memory(env):
    return lg.Explorer(lg.rates.Memory(epsilon=0.5, eta=0.5), seed=0).attach(env)


@pytest.mark.parametrize(("make", "fields", "add"), BUFFERS.values(), ids=BUFFERS)
def test_a_wrapped_policy_and_buffer_equal_the_environment_wrapper(make, fields, add):
    env = cliff()
    explorer = memory(env)
    policy = lg.wrap_policy(lambda state: 0, explorer)
    buffer = lg.wrap_buffer(make(), explorer, fields=fields)
    state, choices = env.reset()[0], []
    for _ in range(90):
        action = policy(state)
        next_state, reward, terminated, truncated, _ = env.step(action)
        add(buffer, state, action, reward, next_state, terminated)
        state = env.reset()[0] if terminated or truncated else next_state
        choices.append(policy.choice)
    wrapped = lg.MemoryLOCO(cliff(), epsilon=0.5, eta=0.5, seed=0)
    assert choices == [tuple(info.values())[1:] for *_, info in reference.play(wrapped, 90)]
    np.testing.assert_equal(explorer.rate.buffer.last(), wrapped.buffer.last())
    assert isinstance(buffer, type(make()))
    assert len(random.sample(buffer, 90)) == 90


@pytest.mark.parametrize(
    ("name", "proposal"),
    [
        ("CartPole-v1", torch.tensor([[1]])),
        ("CartPole-v1", np.int32(1)),
        ("CartPole-v1", np.array(1)),
        ("Pendulum-v1", torch.zeros(1, 1)),
        ("Pendulum-v1", np.zeros((1, 1))),
    ],
)
def test_a_wrapped_policy_returns_its_own_type_and_shape(name, proposal):
    env = gym.make(name)
    policy, state = lg.wrap_policy(lambda _: proposal, memory(env)), env.reset()[0]
    for _ in range(20):
        action = policy(state)
        assert type(action) is type(proposal)
        assert (action.shape, action.dtype) == (proposal.shape, proposal.dtype)
        assert action.item() == np.asarray(policy.choice.action).item()


def test_a_buffer_that_cannot_be_read_says_how_and_stores_nothing():
    explorer = memory(cliff())
    buffer = lg.wrap_buffer(Starred(), explorer)
    with pytest.raises(TypeError, match="fields="):
        buffer.push(36, 0, 24, -1)
    assert not buffer
    with pytest.raises(ValueError, match="wrapped already"):
        lg.wrap_buffer(buffer, explorer)
    with pytest.raises(TypeError, match="name the right one with method="):
        lg.wrap_buffer(Experience(0, 0, 0, 0, 0), explorer)
    with pytest.raises(ValueError, match="attach"):
        lg.wrap_buffer(deque(), lg.Explorer())


@pytest.mark.parametrize("name", ["FrozenLake-v1", "Taxi-v4", "CartPole-v1", "Blackjack-v1"])
@pytest.mark.parametrize("order", [(0, 1, 3, 2, 4), (0, 1, 2, 4, 3)], ids=["s2 r", "done s2"])
def test_unnamed_parts_in_another_order_are_refused(name, order):
    def fill(order):
        env, rng = gym.make(name), np.random.default_rng(0)
        buffer, state = lg.wrap_buffer(deque(), memory(env)), env.reset(seed=0)[0]
        for action in rng.integers(env.action_space.n, size=50):
            next_state, reward, done, _, _ = env.step(action)
            buffer.append([(state, action, reward, next_state, done)[at] for at in order])
            state = env.reset()[0] if done else next_state

    fill(range(5))
    with pytest.raises(ValueError, match="fields="):
        fill(order)


class Tutorial:
    """An agent with an ε of its own, and its own order of arguments."""

    def __init__(self):
        self.epsilon, self.memory, self.rng = 0.3, deque(), np.random.default_rng(0)

    def get_action(self, obs):
        return self.rng.integers(4) if self.rng.random() < self.epsilon else 0

    def update(self, obs, action, reward, terminated, next_obs):
        self.memory.append((obs, action, reward, next_obs, terminated))


@pytest.mark.parametrize("wraps_buffer_too", [False, True])
def test_a_wrapped_agent_has_one_source_of_noise_and_reports_each_step_once(wraps_buffer_too):
    env = cliff()
    explorer = lg.Explorer(lg.rates.Memory(epsilon=0.3, eta=0), seed=0).attach(env)
    agent = lg.wrap_agent(Tutorial(), explorer)
    if wraps_buffer_too:
        agent.memory = lg.wrap_buffer(agent.memory, explorer)
    state, _ = env.reset()
    for _ in range(8000):
        next_state, reward, terminated, truncated, _ = env.step(action := agent.get_action(state))
        agent.update(state, action, reward, terminated, next_state)
        state = env.reset()[0] if terminated or truncated else next_state
    stored = explorer.rate.buffer.last()
    assert list(zip(*stored, strict=True)) == list(agent.unwrapped.memory)
    assert (stored.actions != 0).mean() == pytest.approx(0.3 * 3 / 4, abs=0.015)
    assert agent.epsilon == 0.3


@pytest.mark.parametrize("epsilon", [0.3, property(lambda _: 0.3)], ids=["class", "property"])
def test_an_epsilon_of_the_agents_class_is_off_while_it_acts(epsilon):
    class Agent(type("Base", (), {"epsilon": epsilon})):
        def act(self, state):
            return int(self.epsilon > 0)

    agent = lg.wrap_agent(Agent(), lg.Explorer(0).attach(cliff()))
    assert (agent.act(36), agent.epsilon, Agent().act(36)) == (0, 0.3, 1)


def test_two_explorers_are_refused():
    env = cliff()
    agent = lg.wrap_agent(lg.QLearning(env), memory(env))
    for stack in [
        lambda: lg.train(env, agent, steps=1),
        lambda: lg.wrap_agent(agent, memory(env)),
        lambda: lg.wrap_policy(agent.act, memory(env)),
        lambda: memory(lg.MemoryLOCO(env)),
    ]:
        with pytest.raises(ValueError, match="two explorers would add up"):
            stack()


def test_an_explorer_that_hears_of_no_step_warns():
    policy = lg.wrap_policy(lambda state: 0, memory(cliff()))
    with pytest.warns(UserWarning, match="never told what happens"):
        list(map(policy, [0] * 1000))


def test_learning_from_the_executed_action_is_what_finds_the_best_route():
    returns = {}
    for learns_executed in (True, False):
        env = lg.Explore(gym.make("CliffWalking-v1"), lg.Explorer(0.3), seed=0)
        agent = lg.QLearning(env, alpha=0.1, gamma=1, seed=0)
        state, _ = env.reset()
        for _ in range(60_000):
            next_state, reward, terminated, _, info = env.step(proposal := agent.act(state))
            action = info["executed_action"] if learns_executed else proposal
            agent.learn(state, action, reward, next_state, terminated)
            state = env.reset()[0] if terminated else next_state
        returns[learns_executed] = lg.evaluate(env, agent, seed=0).mean_return
    assert returns[True] == -13 > returns[False]


def test_masked_exploring_is_uniform_over_the_allowed_actions():
    explorer = lg.Explorer(1, seed=0).attach(gym.make("Taxi-v4"))
    actions = [explorer.choose(0, 0, [0, 1, 0, 1, 1, 0]).action for _ in range(9000)]
    assert np.bincount(actions) / 3000 == pytest.approx([0, 1, 0, 1, 1], abs=0.05)
    with pytest.raises(ValueError, match="allows no action"):
        explorer.choose(0, 0, [0] * 6)


@pytest.mark.parametrize("wrap", [lg.EpsilonLOCO, lg.MemoryLOCO])
def test_a_wrapper_honours_the_action_mask_when_asked_to(wrap):
    for asked in (True, False):
        env = wrap(gym.make("Taxi-v4"), epsilon=1, eta=0, use_action_mask=asked)
        rows = reference.play(env, 500)
        allowed = [env.unwrapped.action_mask(s)[info["executed_action"]] for s, *_, info in rows]
        assert all(allowed) == asked
    with pytest.raises(ValueError, match="gave no info"):
        wrap(cliff(), use_action_mask=True).reset()


def test_continuous_actions_are_drawn_uniformly_from_their_box():
    env = gym.make("Pendulum-v1")
    env.action_space = gym.spaces.Box(np.float32([-2, 5]), np.float32([0, 6]))
    explorer, proposal = lg.Explorer(0.5, seed=0).attach(env), np.float32([-1, 5])
    choices = [explorer.choose([0, 0, 0], proposal) for _ in range(6000)]
    assert all(choice.action is proposal for choice in choices if not choice.explored)
    drawn = np.array([choice.action for choice in choices if choice.explored])
    assert all(action in env.action_space for action in drawn[:50])
    quartiles = np.quantile(drawn, [0, 0.25, 0.5, 0.75, 1], axis=0)
    assert quartiles == pytest.approx(np.linspace([-2, 5], [0, 6], 5), abs=0.05)
