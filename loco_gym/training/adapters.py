"""Present environments and agents to the loop, which speaks in indices from 0."""

from dataclasses import dataclass

import gymnasium as gym

from loco_gym.agents import Agent
from loco_gym.envs.tabular import Simulator
from loco_gym.exploration import Explorer
from loco_gym.exploration.core import ExplorerCore
from loco_gym.jit import compilable
from loco_gym.spaces import indexers
from loco_gym.stack import Env
from loco_gym.wrappers import Explore

PUT_EXPLORER_OUTSIDE = (
    "The agent must learn from the executed action, so apply the exploring wrapper last, "
    "outside that one."
)


class TemporaryExplore(Explore):
    """Explores an unwrapped environment for one call, without copying the explorer into a spec."""

    def __init__(self, env: Env, explorer: Explorer) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)  # only the first record counts
        super().__init__(env, explorer)


@compilable
@dataclass(eq=False)
class SimulatedWorld:
    """One of our environments with an explorer, for the compiled loop."""

    simulator: Simulator
    explorer: ExplorerCore

    def reset(self) -> int:
        """Begin an episode, and return its first state."""
        self.explorer.start_episode()
        return self.simulator.reset()

    def step(self, state: int, proposal: int) -> tuple[int, float, int, float, bool, bool]:
        """Return the executed action, ε, the next state, the reward, terminated and truncated."""
        action, _, epsilon = self.explorer.choose(state, proposal, self.simulator.n_actions)
        next_state, reward, terminated = self.simulator.step(action)
        self.explorer.observe(state, action, reward, next_state, terminated)
        return action, epsilon, next_state, reward, terminated, False


class GymWorld:
    """Any environment with an exploring wrapper in its stack, stepped through every wrapper."""

    def __init__(self, env: Env, learning: bool) -> None:
        self._env, self._learning = env, learning
        self._states, self._actions = indexers(env)

    def reset(self) -> int:
        """Begin an episode, and return its first state."""
        return self._states.index(self._env.reset()[0])

    def step(self, state: int, proposal: int) -> tuple[int, float, int, float, bool, bool]:
        """Return the executed action, ε, the next state, the reward, terminated and truncated."""
        start = self._actions.start
        observation, reward, terminated, truncated, info = self._env.step(proposal + start)
        try:
            action, epsilon = info["executed_action"] - start, info["epsilon"]
            remapped = action != proposal and not info["explored"]
        except KeyError as error:
            raise ValueError(f"a wrapper dropped info[{error}]. {PUT_EXPLORER_OUTSIDE}") from None
        if remapped and self._learning:
            raise ValueError(f"a wrapper changes actions. {PUT_EXPLORER_OUTSIDE}")
        next_state = self._states.index(observation)
        return action, epsilon, next_state, float(reward), terminated, truncated


class IndexedAgent:
    """A user's agent, which sees the environment's own observations and actions."""

    def __init__(self, agent: Agent, env: Env) -> None:
        self._agent = agent
        self._states, self._actions = indexers(env)

    def act(self, state: int) -> int:
        """Return the agent's action."""
        return self._actions.index(self._agent.act(state + self._states.start))

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """Pass a transition on to the agent."""
        start = self._states.start
        action += self._actions.start
        self._agent.learn(state + start, action, reward, next_state + start, terminated)
