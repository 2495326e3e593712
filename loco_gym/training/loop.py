"""The one interaction loop. It runs compiled on compilable objects, and as Python on others."""

from typing import NamedTuple, Protocol

from loco_gym.agents import Agent
from loco_gym.arrays import Bools, Floats, Ints
from loco_gym.jit import kernel

BETWEEN_EPISODES = -1


class World(Protocol):
    """An environment and its explorer, on indices from 0."""

    def reset(self) -> int:
        """Begin an episode, and return its first state."""

    def step(self, state: int, proposal: int) -> tuple[int, float, int, float, bool, bool]:
        """Return the executed action, ε, the next state, the reward, terminated and truncated."""


class Episode(NamedTuple):
    """An episode so far."""

    state: int = BETWEEN_EPISODES
    length: int = 0
    total_reward: float = 0.0
    total_epsilon: float = 0.0


class Log(NamedTuple):
    """One entry for each episode."""

    returns: Floats
    lengths: Ints
    total_epsilons: Floats
    terminated: Bools


@kernel
def interact(
    world: World,
    agent: Agent,
    learning: bool,
    episode: Episode,
    max_steps: int,
    time_limit: int,
    log: Log,
    visits: Ints,
) -> tuple[int, int, int, tuple[int, int, float, float]]:
    """Carry on from `episode` until `max_steps` are taken or the log is full.

    Returns the numbers of steps taken and of episodes logged, the first step (from 1) that paid
    above 0 or else 0, and the episode under way.
    """
    state, length, total_reward, total_epsilon = episode
    n_steps = n_episodes = first_reward = 0
    while n_steps < max_steps and n_episodes < len(log.returns):
        if state == BETWEEN_EPISODES:
            state = world.reset()
            visits[state] += 1
        action, epsilon, next_state, reward, terminated, truncated = world.step(
            state, agent.act(state)
        )
        if learning:
            agent.learn(state, action, reward, next_state, terminated)
        state = next_state
        visits[state] += 1
        n_steps += 1
        if first_reward == 0 and reward > 0:
            first_reward = n_steps
        length += 1
        total_reward += reward
        total_epsilon += epsilon
        if terminated or truncated or length >= time_limit:
            log.returns[n_episodes], log.lengths[n_episodes] = total_reward, length
            log.total_epsilons[n_episodes], log.terminated[n_episodes] = total_epsilon, terminated
            n_episodes += 1
            state, length, total_reward, total_epsilon = BETWEEN_EPISODES, 0, 0.0, 0.0
    # A plain tuple: building a named one runs Python, where a pending Ctrl-C would crash numba.
    return n_steps, n_episodes, first_reward, (state, length, total_reward, total_epsilon)
