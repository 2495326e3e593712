"""Present environments and agents to the loop, which speaks in keys and indices."""

from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from loco_gym import stack
from loco_gym.agents import Agent, QLearning
from loco_gym.arrays import Ints
from loco_gym.envs.tabular import Simulator
from loco_gym.exploration import Explorer
from loco_gym.exploration.core import ExplorerCore
from loco_gym.jit import compilable
from loco_gym.spaces import Indexer
from loco_gym.states import StateFn, States
from loco_gym.training.pauses import RESET, Trail
from loco_gym.wrappers import Explore
from loco_gym.wrappers.explore import PUT_EXPLORER_OUTSIDE

_SHORT_TRAIL = 200


class TemporaryExplore(Explore):
    """Explores an unwrapped environment for one call, without copying the explorer into a spec."""

    def __init__(self, env: stack.Env, explorer: Explorer, state_fn: StateFn | None) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)  # only the first record counts
        super().__init__(env, explorer, state_fn=state_fn)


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
    """Any environment with an exploring `wrapper` in its stack, stepped through every layer."""

    def __init__(self, env: stack.Env, wrapper: Explore, states: States, learning: bool) -> None:
        self._env, self._base, self._wrapper, self._learning = env, env.unwrapped, wrapper, learning
        self.actions = Indexer(env.action_space, "action")
        self._key = states.key
        self._is_direct = env is wrapper and states is wrapper.states and stack.is_faithful(env)
        self.observation: Any = None
        self.previous_observation: Any = None
        self.trail = Trail.unknown()

    def reset(self, seed: int | None = None) -> int:
        """Begin an episode, and return its first state."""
        if seed is None and 0 < len(self.trail.actions) < _SHORT_TRAIL and self.trail.is_known:
            self.trail.actions.append(RESET)  # starting one afresh takes as long as a step
        else:
            self.trail = Trail.before_reset(self._base, seed)
        self.observation, _ = self._env.reset(seed=seed)
        return self._key(self.observation)

    def step(self, state: int, proposal: int) -> tuple[int, float, int, float, bool, bool]:
        """Return the executed action, ε, the next state, the reward, terminated and truncated."""
        start, self.previous_observation = self.actions.start, self.observation
        if self._is_direct:  # nothing stands between, so the wrapper's work need not be redone
            step, (_, action, _, epsilon), next_state = self._wrapper.advance(proposal + start)
            self.observation, reward, terminated, truncated, _ = step
        else:
            self.observation, reward, terminated, truncated, info = self._env.step(proposal + start)
            action, epsilon = self._read(info, proposal)
            next_state = self._key(self.observation)
        self.trail.actions.append(action)
        return action, epsilon, next_state, float(reward), terminated, truncated

    def _read(self, info: dict[str, Any], proposal: int) -> tuple[int, float]:
        try:
            action, epsilon = info["executed_action"] - self.actions.start, info["epsilon"]
            remapped = action != proposal and not info["explored"]
        except KeyError as error:
            raise ValueError(f"a wrapper dropped info[{error}]. {PUT_EXPLORER_OUTSIDE}") from None
        if remapped and self._learning:
            raise ValueError(f"a wrapper changes actions. {PUT_EXPLORER_OUTSIDE}")
        return action if self._learning else proposal, epsilon


class ObservingAgent:
    """A user's agent, which sees the environment's own observations and actions."""

    def __init__(self, agent: Agent, world: GymWorld) -> None:
        self._agent, self._world = agent, world

    def act(self, state: int) -> int:
        """Return the agent's action."""
        return self._world.actions.index(self._agent.act(self._world.observation))

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """Pass the latest transition on to the agent."""
        world = self._world
        action += world.actions.start
        self._agent.learn(world.previous_observation, action, reward, world.observation, terminated)


class KeyedAgent:
    """Q-learning with a table that grows."""

    def __init__(self, agent: QLearning, states: States) -> None:
        self.act, self.tell, self.change = agent.act_on_key, agent.tell, agent.change
        self._learn, self._timeless = agent.learn_on_keys, states.timeless

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """Pass a transition on to the agent."""
        self._learn(state, action, self._timeless(reward), next_state, terminated)


@compilable
@dataclass(eq=False)
class CountingAgent:
    """Counts the actions that another agent learns from."""

    agent: Agent
    counts: Ints

    def act(self, state: int) -> int:
        """Return the agent's action."""
        return self.agent.act(state)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """Count a transition, and pass it on."""
        self.counts[state, action] += 1
        self.agent.learn(state, action, reward, next_state, terminated)


@compilable
@dataclass(eq=False)
class TellingAgent:
    """Q-learning that tells a rule its values and its updates."""

    agent: Any
    rule: Any

    def act(self, state: int) -> int:
        """Return the agent's action."""
        self.agent.tell(self.rule, state, 0.0)
        return int(self.agent.act(state))

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """Pass a transition on to the agent."""
        change = self.agent.change(state, action, reward, next_state, terminated)
        self.agent.learn(state, action, reward, next_state, terminated)
        self.agent.tell(self.rule, next_state, change)

    def tell(self, rule: Any, state: int, change: float) -> None:
        """Serve a second rule."""
        self.agent.tell(rule, state, change)

    def change(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> Any:
        """Return the agent's update, for a second rule."""
        return self.agent.change(state, action, reward, next_state, terminated)
