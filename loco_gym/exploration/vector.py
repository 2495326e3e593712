"""Connect an explorer to a Gymnasium vector environment."""

from typing import TYPE_CHECKING, Any, TypeAlias

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from loco_gym import stack
from loco_gym.arrays import Bools, Ints
from loco_gym.exploration.actions import BoxActions
from loco_gym.exploration.copies import CopiesLink
from loco_gym.exploration.core import NOWHERE
from loco_gym.exploration.protocols import Choice
from loco_gym.states import StateFn

if TYPE_CHECKING:
    from loco_gym.exploration.explorer import Explorer

VectorEnv: TypeAlias = gym.vector.VectorEnv[Any, Any, Any]


class _NotedReset:
    """Stands in for an environment's `reset`, which cancels the autoresets that were due.

    Observations cannot show that, since an episode may start in the state where the last ended.
    """

    def __init__(self, reset: Any) -> None:
        self._reset = reset
        self.ended_in: list[Ints] = []  # arrays and not links, so a copied env brings no explorer

    def __call__(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        copies = (options or {}).get("reset_mask", slice(None))  # the environment may pop it
        result = self._reset(seed=seed, options=options)
        for each in self.ended_in:
            each[copies] = NOWHERE
        return result


class VectorLink(CopiesLink):
    """Serves all copies at once, in compiled loops, and knows the autoreset mode."""

    def __init__(self, explorer: "Explorer", env: VectorEnv, state_fn: StateFn | None) -> None:
        base: Any = env.unwrapped
        # Gymnasium 1.1's copies share one `metadata`, so the attribute is the safer source.
        mode = getattr(base, "autoreset_mode", env.metadata.get("autoreset_mode"))
        self.mode = AutoresetMode(mode or AutoresetMode.NEXT_STEP)
        spaces = env.single_observation_space, env.single_action_space
        super().__init__(explorer, *spaces, env.num_envs, getattr(base, "envs", [base]), state_fn)
        self._is_nested = isinstance(spaces[0], gym.spaces.Dict | gym.spaces.Tuple)
        self._batched_space = env.observation_space
        self._chosen_in = np.full(self.copies, NOWHERE)
        self._ended_in = np.full(self.copies, NOWHERE)
        if self.mode is AutoresetMode.NEXT_STEP:
            if not isinstance(base.reset, _NotedReset):
                base.reset = _NotedReset(base.reset)
            base.reset.ended_in.append(self._ended_in)

    def keys(self, observations: Any) -> Ints:
        """Return the key of each copy's latest observation."""
        if self._readers:
            return np.array([reader.key() for reader in self._readers])
        if self._is_nested:
            observations = gym.vector.utils.iterate(self._batched_space, observations)
        return self._one_each("observations", self.states.keys(observations))

    def decide(self, states: Ints, proposals: Any, masks: Any, active: Bools) -> Choice:
        """Return the actions to execute, in a new array. Only `active` copies may explore."""
        bound, core, actions = self.bound, self.core, self.actions
        core.actions[:] = self._one_each("actions", actions.indices(proposals))
        core.states[:], core.active[:] = states, active
        bound.choose_all(actions.size)
        if isinstance(actions, BoxActions):
            executed = np.array(proposals, actions.space.dtype)
        else:
            executed = core.actions + actions.start
        if isinstance(actions, BoxActions) or masks is not None:
            for copy in np.flatnonzero(core.explored):
                mask = None if masks is None else masks[copy]
                executed[copy] = self.exploring_action(core.actions[copy], mask)
        return Choice(executed, core.explored.copy(), core.epsilons.copy())

    def record(
        self,
        states: Ints,
        actions: Any,
        rewards: Any,
        next_states: Ints,
        terminated: Any,
        truncated: Any,
        active: Bools,
    ) -> None:
        """Pass on the steps that the `active` copies executed."""
        bound, core = self.bound, self.core
        core.actions[:] = self._one_each("actions", self.actions.indices(actions))
        core.states[:], core.rewards[:], core.next_states[:] = states, rewards, next_states
        core.terminated[:], core.truncated[:], core.active[:] = terminated, truncated, active
        bound.observe_all()

    def choose(self, observations: Any, actions: Any, masks: Any) -> Choice:
        """See `Explorer.choose`."""
        self._chosen_in = self.keys(observations)
        return self.decide(self._chosen_in, actions, masks, self._chosen_in != self._ended_in)

    def observe(
        self,
        observations: Any,
        actions: Any,
        rewards: Any,
        next_observations: Any,
        terminated: Any,
        truncated: Any,
    ) -> None:
        """See `Explorer.observe`."""
        states = self._chosen_in if self._readers else self.keys(observations)
        next_states, ended = self.keys(next_observations), np.logical_or(terminated, truncated)
        if self._readers and self.mode is AutoresetMode.SAME_STEP:
            next_states[ended] = self.states.final_key(None)
        # A step that leaves the state where an episode ended is that copy's autoreset.
        is_step = (states != self._ended_in) & (states != NOWHERE)
        self.record(states, actions, rewards, next_states, terminated, truncated, is_step)
        if self.mode is AutoresetMode.NEXT_STEP:
            self._ended_in[:] = np.where(ended, next_states, NOWHERE)

    def _one_each(self, name: str, values: Ints) -> Ints:
        if len(values) != self.copies:
            raise ValueError(f"expected {self.copies} {name}, one for each copy, got {len(values)}")
        return values


def refuse_second_explorer(env: VectorEnv) -> None:
    """Refuse a vector environment that has an exploring wrapper, or whose copies have."""
    stack.refuse_second_explorer(env)  # type: ignore[arg-type]
    call = getattr(env.unwrapped, "call", None)
    if call is not None and any(call("has_wrapper_attr", stack.EXPLORING_MARK)):
        raise stack.already_explores("a wrapper on its copies")
