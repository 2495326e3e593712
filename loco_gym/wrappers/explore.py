"""The wrapper that runs any explorer."""

from contextlib import AbstractContextManager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self, SupportsFloat

import gymnasium as gym

from loco_gym import stack
from loco_gym.exploration import Explorer, default_explorer
from loco_gym.jit import bind
from loco_gym.spaces import indexers


@dataclass(frozen=True)
class _Snapshot:
    """An explorer as kept in a spec. Each environment made from that spec gets its own copy."""

    explorer: Explorer


@stack.faithful
class Explore(gym.Wrapper[int, int, int, int], gym.utils.RecordConstructorArgs):
    """Replaces some of the agent's actions with an explorer's.

    The agent should act greedily, and **learn from `info["executed_action"]`**. Each step's `info`
    also has "explored", and "epsilon", the chance of exploring in the state before the step.

    Args:
        env: An environment whose observation and action spaces are `Discrete`.
        explorer: The explorer. By default, `default_explorer()`.
        seed: Seeds the explorer. Without it, the first seeded `reset` does.
    """

    def __init__(
        self, env: stack.Env, explorer: Explorer | None = None, *, seed: int | None = None
    ) -> None:
        if isinstance(explorer, _Snapshot):
            explorer = deepcopy(explorer.explorer)
        if not isinstance(explorer, Explorer | None):
            raise TypeError(f"explorer must be an Explorer, like Explorer(0.1), got {explorer!r}")
        self._states, self._actions = indexers(env)
        if (inner := find_wrapper(env)) is not None:
            raise ValueError(
                f"env already explores through {type(inner).__name__}, and two explorers would "
                "add up: use one or the other"
            )
        gym.utils.RecordConstructorArgs.__init__(
            self, explorer=explorer and _Snapshot(explorer), seed=seed
        )
        super().__init__(env)
        self._explorer = (explorer or default_explorer()).attach(env)
        if seed is not None:
            self._explorer.seed(seed)
        self._bound = bind(self._explorer.core)
        self._state: int | None = None
        self._autoresets = any(
            isinstance(each, gym.wrappers.Autoreset) for each in stack.layers(env)
        )
        self._will_autoreset = False

    @property
    def explorer(self) -> Explorer:
        """The explorer."""
        return self._explorer

    @property
    def observation(self) -> int | None:
        """The latest observation, or None before the first `reset`."""
        return None if self._state is None else self._state + self._states.start

    def catch_up(self, observation: int) -> None:
        """Take note of the latest observation, after steps that did not pass through here."""
        self._state = self._states.index(observation)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        """Begin an episode. The explorer's memory and schedule carry on."""
        observation, info = self.env.reset(seed=seed, options=options)
        self._state, self._will_autoreset = self._states.index(observation), False
        self._explorer.offer_seed(seed)
        self._explorer.core.start_episode()
        return observation, info

    def step(self, action: int) -> tuple[int, SupportsFloat, bool, bool, dict[str, Any]]:
        """Execute the agent's action, or the explorer's in its place."""
        state, explorer, actions = self._state, self._bound, self._actions
        if state is None:
            raise gym.error.ResetNeeded("call env.reset() first")
        choice, explored, epsilon = explorer.choose(state, actions.index(action), actions.size)
        executed = choice + actions.start
        observation, reward, terminated, truncated, info = self.env.step(executed)
        self._state = self._states.index(observation)
        if self._will_autoreset:  # that step was a reset, and no transition
            explorer.start_episode()
        else:
            explorer.observe(state, choice, float(reward), self._state, terminated)
        self._will_autoreset = self._autoresets and (terminated or truncated)
        info = {**info, "executed_action": executed, "explored": explored, "epsilon": epsilon}
        return observation, reward, terminated, truncated, info

    def evaluation(self) -> AbstractContextManager[None]:
        """Execute the agent's own actions, with memory and schedule frozen, in a `with` block."""
        return self._explorer.evaluation()

    def eval(self) -> Self:
        """Switch to evaluation mode until `train` is called."""
        return self.train(False)

    def train(self, mode: bool = True) -> Self:
        """Switch exploring back on."""
        self._explorer.training = mode
        return self


def find_wrapper(env: stack.Env) -> Explore | None:
    """Return the exploring wrapper in an environment's stack, if it has one."""
    return next((layer for layer in stack.layers(env) if isinstance(layer, Explore)), None)
