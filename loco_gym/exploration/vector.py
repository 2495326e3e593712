"""Connect an explorer to a Gymnasium vector environment."""

from typing import TYPE_CHECKING, Any, TypeAlias

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from loco_gym import stack
from loco_gym.exploration.batch import BatchLink
from loco_gym.exploration.core import NOWHERE
from loco_gym.exploration.protocols import Choice
from loco_gym.states import StateFn

if TYPE_CHECKING:
    from loco_gym.exploration.explorer import Explorer

VectorEnv: TypeAlias = gym.vector.VectorEnv[Any, Any, Any]


class VectorLink(BatchLink):
    """Serves `Explorer.choose` and `observe` with batches, and knows the autoreset mode."""

    def __init__(self, explorer: "Explorer", env: VectorEnv, state_fn: StateFn | None) -> None:
        base: Any = env.unwrapped
        # Gymnasium 1.1's copies share one `metadata`, so the attribute is the safer source.
        mode = getattr(base, "autoreset_mode", env.metadata.get("autoreset_mode"))
        self.mode = AutoresetMode(mode or AutoresetMode.NEXT_STEP)
        spaces = env.single_observation_space, env.single_action_space
        super().__init__(explorer, *spaces, env.num_envs, getattr(base, "envs", [base]), state_fn)
        self._chosen_in = np.full(self.copies, NOWHERE)
        self._ended_in = np.full(self.copies, NOWHERE)

    def choose(self, observations: Any, actions: Any, masks: Any) -> Choice:
        """See `Explorer.choose`."""
        self._chosen_in = self.keys(observations)
        self.decide(self._chosen_in, self._chosen_in != self._ended_in)
        return self.apply(actions, masks)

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
        states = self._chosen_in if self.reads_envs else self.keys(observations)
        next_states, ended = self.keys(next_observations), np.logical_or(terminated, truncated)
        if self.reads_envs and self.mode is AutoresetMode.SAME_STEP:
            next_states[ended] = self.states.final_key(None)
        # A step that leaves the state where an episode ended is that copy's autoreset.
        is_step = (states != self._ended_in) & (states != NOWHERE)
        self.record(states, actions, rewards, next_states, terminated, truncated, is_step)
        if self.mode is AutoresetMode.NEXT_STEP:
            self._ended_in = np.where(ended, next_states, NOWHERE)


def refuse_second_explorer(env: VectorEnv) -> None:
    """Refuse a vector environment that has an exploring wrapper, or whose copies have."""
    stack.refuse_second_explorer(env)  # type: ignore[arg-type]
    call = getattr(env.unwrapped, "call", None)
    if call is not None and any(call("has_wrapper_attr", stack.EXPLORING_MARK)):
        raise stack.already_explores("a wrapper on its copies")
