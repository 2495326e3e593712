"""Connect an explorer to several copies of an environment, whatever framework steps them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from loco_gym import stack
from loco_gym.arrays import Bools, Ints
from loco_gym.exploration.actions import BoxActions, actions_of, keep_legal
from loco_gym.exploration.core import NOWHERE, BatchCore
from loco_gym.exploration.protocols import Choice
from loco_gym.jit import bind
from loco_gym.mdp import layout_of
from loco_gym.states import MiniGridStates, StateFn, for_space, is_minigrid

if TYPE_CHECKING:
    from loco_gym.exploration.explorer import Explorer


class BatchLink:
    """Translates batches of observations and actions, with one entry for each copy.

    Args:
        explorer: Serves every copy, with one memory for each.
        observation_space: That of one copy.
        action_space: Likewise.
        copies: How many there are.
        envs: Those that live in this process, to read layouts and MiniGrid's true states from.
        state_fn: Names the state of an observation.
    """

    def __init__(
        self,
        explorer: "Explorer",
        observation_space: gym.Space[Any],
        action_space: gym.Space[Any],
        copies: int,
        envs: Sequence[stack.Env],
        state_fn: StateFn | None,
    ) -> None:
        self._explorer, self.copies = explorer, copies
        self.actions = actions_of(action_space)
        has_true_states = (
            state_fn is None
            and len(envs) == copies
            and all(map(is_minigrid, envs))
            and not isinstance(observation_space, gym.spaces.Discrete)
        )
        self._readers = [MiniGridStates(env) for env in envs] if has_true_states else []
        self.states = self._readers[0] if self._readers else for_space(observation_space, state_fn)
        self.layouts = {layout_of(env) for env in envs if not is_minigrid(env)}
        self._nested_space = None
        if isinstance(observation_space, gym.spaces.Dict | gym.spaces.Tuple):
            self._nested_space = gym.vector.utils.batch_space(observation_space, copies)
        explorer.check_fit(self)
        self._connect()

    @property
    def reads_envs(self) -> bool:
        """Whether keys come from the environments' present states, and not from observations."""
        return bool(self._readers)

    def keys(self, observations: Any) -> Ints:
        """Return the key of each copy's latest observation."""
        if self._readers:
            return np.array([reader.key() for reader in self._readers])
        if self._nested_space is not None:
            observations = gym.vector.utils.iterate(self._nested_space, observations)
        return self._one_each("observations", self.states.keys(observations))

    def keys_of_some(self, copies: Ints, observations: Sequence[Any]) -> Ints:
        """Return the keys of some copies' latest observations, which are listed one by one."""
        if self._readers:
            return np.array([self._readers[copy].key() for copy in copies])
        return self.states.keys(observations)

    def final_keys(self, observations: Sequence[Any]) -> Ints:
        """Return the keys of episodes' last observations, once the next episodes have begun."""
        return np.array([self.states.final_key(each) for each in observations], np.int64)

    def decide(self, states: Ints, active: Bools | bool = True) -> BatchCore:
        """Decide which of the `active` copies explore. The answer stands in the returned arrays."""
        if self._core.explorer is not self._explorer.core:  # its rules were replaced
            self._connect()
        self._core.states[:], self._core.active[:] = states, active
        self._bound.choose(self.actions.size)
        return self._core

    def apply(self, proposals: Any, masks: Any = None) -> Choice:
        """Put the latest decision's actions in place of the proposals, in a new array."""
        core, actions, stream = self._core, self.actions, self._explorer.core.stream
        indices = self._one_each("actions", actions.indices(proposals))
        if masks is not None:
            for copy in np.flatnonzero(core.explored):
                core.actions[copy] = keep_legal(core.actions[copy], masks[copy], actions, stream)
        if isinstance(actions, BoxActions):
            executed = np.array(proposals, actions.space.dtype)
            executed[core.explored] = actions.draw(stream, int(core.explored.sum()))
        else:
            executed = np.where(core.explored, core.actions, indices) + actions.start
        return Choice(executed, core.explored.copy(), core.epsilons.copy())

    def record(
        self,
        states: Ints,
        actions: Any,
        rewards: Any,
        next_states: Ints,
        terminated: Any,
        truncated: Any,
        active: Bools | bool = True,
    ) -> None:
        """Pass on the steps that the `active` copies executed."""
        if self._core.explorer is not self._explorer.core:
            self._connect()
        core = self._core
        core.actions[:] = self._one_each("actions", self.actions.indices(actions))
        core.states[:], core.rewards[:], core.next_states[:] = states, rewards, next_states
        core.terminated[:], core.truncated[:], core.active[:] = terminated, truncated, active
        self._bound.observe()

    def start_episodes(self, copies: Any = slice(None)) -> None:
        """Note that these copies' next transitions do not continue from their last."""
        self._core.positions[copies] = NOWHERE

    def _connect(self) -> None:
        selectors = self._explorer.spread(self.copies)
        self._core = BatchCore(self._explorer.core, *selectors, self.copies)
        self._bound = bind(self._core)

    def _one_each(self, name: str, values: Ints) -> Ints:
        if len(values) != self.copies:
            raise ValueError(f"expected {self.copies} {name}, one for each copy, got {len(values)}")
        return values
