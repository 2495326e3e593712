"""The wrapper that runs any explorer."""

import warnings
from contextlib import AbstractContextManager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self, SupportsFloat, cast

import gymnasium as gym

from loco_gym import stack
from loco_gym.exploration import Explorer, StateDict, check_explorer, rates
from loco_gym.exploration.actions import mask_in
from loco_gym.exploration.single import SingleLink
from loco_gym.states import MiniGridStates, StateFn, States
from loco_gym.wrappers.callers import Caller, find_caller

PUT_EXPLORER_OUTSIDE = (
    "The agent must learn from the executed action, so apply the exploring wrapper last, "
    "outside that one."
)
_WRONG_ACTIONS = "would learn from its own actions, and not those that the wrapper executed"


class HoldsExplorer:
    """What the single and the vector wrappers share."""

    explores_with_loco_gym = True  # stack.EXPLORING_MARK
    _explorer: Explorer
    is_lent = False
    """Whether an integration switches exploring on and off. `train` and `eval` take that back."""

    @property
    def explorer(self) -> Explorer:
        """The explorer."""
        return self._explorer

    def evaluation(self) -> AbstractContextManager[None]:
        """Execute the agent's own actions, with memory and schedule frozen, in a `with` block."""
        return self._explorer.evaluation()

    def eval(self) -> Self:
        """Switch to evaluation mode until `train` is called."""
        return self.train(False)

    def train(self, mode: bool = True) -> Self:
        """Switch exploring back on."""
        self._explorer.training, self.is_lent = mode, False
        return self


@dataclass(frozen=True)
class _Snapshot:
    """An explorer as kept in a spec. Each environment made from that spec gets its own copy."""

    explorer: Explorer


@stack.faithful
class Explore(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs, HoldsExplorer):
    """Replaces some of the agent's actions with an explorer's.

    The agent should act greedily, and **learn from `info["executed_action"]`**. Each step's `info`
    also has "explored", and "epsilon", the chance of exploring in the state before the step.

    Args:
        env: An environment whose actions are `Discrete`, or in a bounded `Box`.
        explorer: The explorer. By default, `default_explorer()`.
        seed: Seeds the explorer. Without it, the first seeded `reset` does.
        state_fn: Names the state of an observation. See `loco_gym.states` for the defaults.
        use_action_mask: Whether to explore only among the actions of `info["action_mask"]`.
    """

    def __init__(
        self,
        env: stack.Env,
        explorer: Explorer | None = None,
        *,
        seed: int | None = None,
        state_fn: StateFn | None = None,
        use_action_mask: bool = False,
    ) -> None:
        if isinstance(explorer, _Snapshot):
            explorer = deepcopy(explorer.explorer)
        self._explorer = check_explorer(explorer, stack.check_env_type(env).action_space)
        gym.utils.RecordConstructorArgs.__init__(
            self,
            explorer=explorer and _Snapshot(explorer),
            seed=seed,
            state_fn=state_fn,
            use_action_mask=use_action_mask,
        )
        super().__init__(env)
        self._link = cast(SingleLink, self._explorer.attach(env, state_fn).link)
        if seed is not None:
            self._explorer.seed(seed)
        self._state_fn, self._use_action_mask = state_fn, use_action_mask
        self._key = self._link.states.key
        self._state: int | None = None
        self._mask = None
        self._autoresets = any(
            isinstance(each, gym.wrappers.Autoreset) for each in stack.layers(env)
        )
        self._will_autoreset = False

    @property
    def states(self) -> States:
        """Gives each observation its key."""
        return self._link.states

    @property
    def state_fn(self) -> StateFn | None:
        """The `state_fn` that was passed."""
        return self._state_fn

    @property
    def use_action_mask(self) -> bool:
        """Whether exploring keeps to `info["action_mask"]`."""
        return self._use_action_mask

    @property
    def state_key(self) -> int | None:
        """The key of the latest observation, or None before the first `reset`."""
        return self._state

    def catch_up(self, state_key: int) -> None:
        """Take note of the latest state, after steps that did not pass through here."""
        self._state = state_key

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode. The explorer's memory and schedule carry on."""
        if self._explorer.training != self.is_lent:  # else a user chose eval, or all is in hand
            self._check_caller()
        observation, info = self.env.reset(seed=seed, options=options)
        self._state, self._will_autoreset = self._key(observation), False
        if self._use_action_mask:
            self._mask = mask_in(info)
        self._explorer.offer_seed(seed)
        self._explorer.engine.bound.start_episode()
        if type(states := self._link.states) is MiniGridStates:
            self._enter_layout(states.grid_key())
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        """Execute the agent's action, or the explorer's in its place."""
        step, (executed, _, explored, epsilon), _ = self.advance(action)
        observation, reward, terminated, truncated, info = step
        info = {**info, "executed_action": executed, "explored": explored, "epsilon": epsilon}
        return observation, reward, terminated, truncated, info

    def advance(self, action: Any) -> tuple[Any, tuple[Any, int, bool, float], int]:
        """Step, and return the inner step's result, the explorer's decision and the new key."""
        state = self._state
        if state is None:
            raise gym.error.ResetNeeded("call env.reset() first")
        if self._will_autoreset:  # this step is a reset, and no transition
            self._will_autoreset = False
            with self.evaluation():
                return self.advance(action)
        executed, index, _, _ = decision = self._link.decide(state, action, self._mask)
        observation, reward, terminated, truncated, info = step = self.env.step(executed)
        self._state = next_state = self._key(observation)
        self._explorer.engine.bound.observe(state, index, float(reward), next_state, terminated)
        self._will_autoreset = self._autoresets and (terminated or truncated)
        if self._use_action_mask and not terminated:
            self._mask = mask_in(info)
        return step, decision, next_state

    # The next three take and return plain data, for frameworks that call into a subprocess.

    def set_exploring(self, exploring: bool, seed: int | None = None) -> None:
        """Leave or enter evaluation mode for an integration, and offer the explorer a seed."""
        self.train(exploring).explorer.offer_seed(seed)
        self.is_lent = True

    def explorer_state(self) -> StateDict:
        """Return the explorer's `state_dict`, with any rules of a user's as they are."""
        return self._explorer.state_dict(keep_foreign=True)

    def restore_explorer(self, state: StateDict) -> None:
        """Carry on from what `explorer_state` returned."""
        self._explorer.take_over(Explorer.from_state_dict(state))

    def _check_caller(self) -> None:
        """Keep a framework that knows nothing of this wrapper from being misled by it."""
        caller = find_caller()
        if caller is Caller.SB3_UNWRAPPED_MODEL:
            raise ValueError(
                f"the model {_WRONG_ACTIONS}: call loco_gym.integrations.sb3.wrap(model) before "
                "learn. For PPO and A2C, use lg.ExploringStarts instead"
            )
        if caller is None or self.is_lent:
            return
        if caller is Caller.SB3_EVALUATION:
            self.set_exploring(False)
        elif caller is Caller.TIANSHOU_COLLECTOR:
            raise ValueError(
                f"the collector's policy {_WRONG_ACTIONS}: call loco_gym.integrations.tianshou."
                "wrap(collector), with test_collector= if that has exploring wrappers too"
            )
        elif self._state is not None:  # a loaded model resets once before it finds its wrappers
            warnings.warn(
                f'an agent that does not read info["executed_action"] {_WRONG_ACTIONS}, and '
                "evaluation would explore: call sb3.wrap(model), or use plain environments and "
                "tianshou.wrap(collector, explorer)",
                stacklevel=1,
            )

    def _enter_layout(self, layout: int) -> None:
        if self._explorer.training and isinstance(self._explorer.rate, rates.Oracle):
            self._explorer.rate.check_layout(layout)


def find_wrapper(env: stack.Env) -> Explore | None:
    """Return the exploring wrapper in an environment's stack, if it has one."""
    return next((layer for layer in stack.layers(env) if isinstance(layer, Explore)), None)


def check_actions_pass(env: stack.Env) -> None:
    """Refuse a wrapper, outside the exploring one, that is known to change actions."""
    for layer in stack.layers(env):
        if isinstance(layer, Explore):
            return
        if stack.remaps_actions(layer):
            raise ValueError(f"{type(layer).__name__} changes actions. {PUT_EXPLORER_OUTSIDE}")
