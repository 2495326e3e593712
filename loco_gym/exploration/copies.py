"""Connect an explorer to several copies of an environment, whatever framework steps them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import gymnasium as gym

from loco_gym import stack
from loco_gym.exploration.actions import actions_of, exploring_action
from loco_gym.exploration.core import NOWHERE, CopiesCore
from loco_gym.jit import bind
from loco_gym.mdp import layout_of
from loco_gym.states import MiniGridStates, StateFn, for_space, is_minigrid

if TYPE_CHECKING:
    from loco_gym.exploration.explorer import Explorer


class CopiesLink:
    """Holds what the explorer needs for each copy. `bound.choose` and `bound.observe` serve one.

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
        explorer.check_fit(self)
        self._connect()

    @property
    def bound(self) -> CopiesCore:
        """The core, for calls from Python."""
        if self.core.explorer is not self._explorer.core:  # its rules were replaced
            self._connect()
        return self._bound

    def key(self, copy: int, observation: Any) -> int:
        """Return the key of a copy's latest observation."""
        return (self._readers[copy] if self._readers else self.states).key(observation)

    def exploring_action(self, index: int, mask: Any = None) -> Any:
        """Return the action to execute for a move's choice."""
        return exploring_action(self.actions, index, mask, self._explorer.core.stream)

    def start_episodes(self, copies: Any = slice(None)) -> None:
        """Note that these copies' next transitions do not continue from their last."""
        self.core.positions[copies] = NOWHERE

    def _connect(self) -> None:
        selectors = self._explorer.spread(self.copies)
        self.core = CopiesCore(self._explorer.core, *selectors, self.copies)
        self._bound = bind(self.core)
