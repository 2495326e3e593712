"""What our agents share: a compilable core on indices, behind the environment's own spaces."""

from abc import ABC, abstractmethod
from typing import Any, SupportsFloat

import numpy as np

from loco_gym import stack
from loco_gym.agents.q_table import QTable
from loco_gym.arrays import Floats, Ints
from loco_gym.exploration import Explorer, StateDict
from loco_gym.jit import bind
from loco_gym.spaces import Indexer
from loco_gym.states import StateFn, states_of
from loco_gym.wrappers import Explore


class TabularAgent(ABC):
    """An agent that `train` can compile and `save` can store.

    Attributes:
        default_explorer: What `train` explores with if it is given no explorer or wrapper. An
            explorer that `train` is given takes its place.
    """

    core: Any
    default_explorer: Explorer
    grows = False

    def __init__(self, env: stack.Env, state_fn: StateFn | None) -> None:
        self.state_fn = inherited_state_fn(env) if state_fn is None else state_fn
        self.states = states_of(env, self.state_fn)
        self.actions = Indexer(env.action_space, "action")

    @property
    @abstractmethod
    def q(self) -> Floats:
        """Action values, [S, A], indexed from 0 whatever the spaces start at."""

    @property
    def keys(self) -> Ints:
        """The key of the state in each row of `q`."""
        return np.arange(self.states.size or 0)

    @property
    def policy(self) -> Ints:
        """The first greedy action for each row of `q`."""
        return np.asarray(self.q.argmax(axis=1) + self.actions.start)

    def act(self, observation: Any) -> int:
        """Return the action to take."""
        return self.act_on_key(self.states.recall(observation)) + self.actions.start

    def learn(
        self,
        observation: Any,
        action: int,
        reward: SupportsFloat,
        next_observation: Any,
        terminated: bool,
    ) -> None:
        """Learn from a transition. `action` must be the one that was executed."""
        state, next_state = self.states.recall_step(observation, next_observation)
        reward = self.states.timeless(float(reward))
        self.learn_on_keys(state, self.actions.index(action), reward, next_state, terminated)

    def act_on_key(self, state: int) -> int:
        """`act`, for a key and an index. For `train`: nothing is checked."""
        return int(self._bound.act(state))

    def learn_on_keys(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """`learn`, for keys and an index. For `train`: nothing is checked."""
        self._bound.learn(state, action, reward, next_state, terminated)

    @abstractmethod
    def greedy_core(self) -> QTable:
        """Return the core that `evaluate` acts by."""

    @abstractmethod
    def seed(self, seed: int | None) -> None:
        """Reseed the agent's own choices. What it has learned stays."""

    @abstractmethod
    def state_dict(self) -> StateDict:
        """Return the agent as plain data, but for any buffer and its default explorer."""

    def _spaces(self) -> str:
        actions = self.actions
        return f"the states {self.states} and {actions.size} actions from {actions.start}"

    def _check_spaces(self, saved: str) -> None:
        if saved != self._spaces():
            raise ValueError(
                f"the agent was saved with {saved}, but here it has {self._spaces()}: "
                "pass the environment, and any state_fn, that it was trained with"
            )

    def _use(self, core: Any) -> None:
        self.core, self._bound = core, bind(core)


def inherited_state_fn(env: stack.Env) -> StateFn | None:
    """Return the `state_fn` of an exploring wrapper that sees the same observations as `env`."""
    for layer in stack.layers(env):
        if isinstance(layer, Explore):
            return layer.state_fn
        if stack.remaps_spaces(layer):
            break
    return None
