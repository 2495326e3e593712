"""The two places where exploring can happen: beside the model, or in its environment."""

from collections.abc import Callable
from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv

from loco_gym import stack
from loco_gym.exploration import Choice, Explorer, StateDict
from loco_gym.exploration.batch import BatchLink
from loco_gym.states import StateFn
from loco_gym.wrappers.explore import PUT_EXPLORER_OUTSIDE, check_actions_pass

Sampled: TypeAlias = tuple[NDArray[Any], NDArray[Any]]  # actions to execute, and to store


class OwnExplorer:
    """Replaces actions before they reach a plain environment."""

    def __init__(self, model: Any, explorer: Explorer, state_fn: StateFn | None) -> None:
        self.explorer, self._model, space = explorer, model, model.action_space
        spaces = model.observation_space, space
        self._link = BatchLink(explorer, *spaces, model.n_envs, local_envs(model.env), state_fn)
        explorer.offer_seed(model.seed)
        lowest = space.low if isinstance(space, gym.spaces.Box) else space.start
        self._unused = np.array([lowest] * model.n_envs)

    def start(self) -> None:
        """Take note of a reset."""
        self._states = self._link.keys(self._original(self._model._last_obs))
        self._link.start_episodes()

    def sample(self, propose: Callable[[], Sampled]) -> Sampled:
        """Return the actions. The network is not asked if all of them would be replaced."""
        needs_proposals = not all(self._link.decide(self._states).explored.tolist())
        actions, stored = propose() if needs_proposals else (self._unused, self._unused.copy())
        self._choice = self._link.apply(actions)
        relabel(self._model, stored, self._choice)
        return self._choice.action, stored

    def after_step(self, step: dict[str, Any]) -> Choice:
        """Report the step to the explorer, and return what it had decided."""
        states, dones = self._states, step["dones"]
        next_states = self._states = self._link.keys(self._original(step["new_obs"]))
        terminated = dones
        if any(dones.tolist()):
            infos, normalizer = step["infos"], self._model.get_vec_normalize_env()
            finals = [infos[copy]["terminal_observation"] for copy in np.flatnonzero(dones)]
            finals = [normalizer.unnormalize_obs(each) for each in finals] if normalizer else finals
            next_states = next_states.copy()
            next_states[dones] = self._link.final_keys(finals)
            terminated = dones & ~np.array(
                [each.get("TimeLimit.truncated", False) for each in infos]
            )
        rewards = step["rewards"]
        self._link.record(states, self._choice.action, rewards, next_states, terminated, dones)
        return self._choice

    def pause(self) -> None:
        """Do nothing: no other use of the environment meets the explorer."""

    def state_dicts(self) -> list[StateDict]:
        """Return the explorer as plain data."""
        return [self.explorer.state_dict(keep_foreign=True)]

    def _original(self, observations: Any) -> Any:
        normalizer = self._model.get_vec_normalize_env()
        return observations if normalizer is None else normalizer.get_original_obs()


class WrapperExplorers:
    """Lets the environments' wrappers explore while the model collects, and only then."""

    def __init__(self, model: Any, saved: list[StateDict]) -> None:
        self._model, self._env = model, model.env
        for env in local_envs(self._env):
            check_actions_pass(env)
        for copy, state in enumerate(saved[: model.n_envs]):
            self._env.env_method("restore_explorer", state, indices=copy)
        if model.seed is not None:  # SB3's seeded reset comes while the wrappers are paused
            for copy in range(model.n_envs):
                self._env.env_method("set_exploring", True, model.seed + copy, indices=copy)
        self._is_exploring, self._is_proposing = True, False
        self.pause()

    def start(self) -> None:
        """Do nothing: the wrappers have seen the reset."""

    def sample(self, propose: Callable[[], Sampled]) -> Sampled:
        """Return the model's own actions."""
        if not self._is_exploring:
            self._env.env_method("set_exploring", True)
            self._is_exploring = True
        self._is_proposing = True
        try:
            return propose()
        finally:
            self._is_proposing = False

    def after_step(self, step: dict[str, Any]) -> Choice:
        """Put the executed actions where the replay buffer will read them."""
        try:
            rows = [
                (each["executed_action"], each["explored"], each["epsilon"])
                for each in step["infos"]
            ]
        except KeyError as error:
            raise ValueError(f"a wrapper dropped info[{error}]. {PUT_EXPLORER_OUTSIDE}") from None
        choice = Choice._make(map(np.array, zip(*rows, strict=True)))
        proposed, kept = step["actions"], ~choice.explored
        if choice.action.shape != proposed.shape or (
            (abs(choice.action - proposed)[kept] > 1e-5 * (1 + abs(proposed[kept]))).any()
        ):
            raise ValueError(f"a wrapper changes actions. {PUT_EXPLORER_OUTSIDE}")
        relabel(self._model, step["buffer_actions"], choice)
        return choice

    def pause(self) -> None:
        """Stop exploring, since someone other than the collector wants actions."""
        if self._is_exploring and not self._is_proposing:
            self._env.env_method("set_exploring", False)
            self._is_exploring = False

    def state_dicts(self) -> list[StateDict]:
        """Return each copy's explorer as plain data."""
        return self._env.env_method("explorer_state")  # type: ignore[no-any-return]


def relabel(model: Any, stored: NDArray[Any], choice: Choice) -> None:
    """Write the explorer's actions into `stored`, in which SB3 scales continuous ones to ±1."""
    is_box = isinstance(model.action_space, gym.spaces.Box)
    if is_box:
        stored[choice.explored] = model.policy.scale_action(choice.action[choice.explored])
    else:
        stored[:] = choice.action


def local_envs(env: VecEnv) -> list[stack.Env]:
    """Return the copies, unless they are in subprocesses."""
    return list(vars(env.unwrapped).get("envs", []))


def has_wrappers(env: VecEnv) -> bool:
    """Say whether the copies have exploring wrappers. Either all or none must."""
    try:
        marks = env.env_method("has_wrapper_attr", stack.EXPLORING_MARK)
    except (AttributeError, NotImplementedError):  # a VecEnv that is not made of Gymnasium's
        return False
    if any(marks) != all(marks):
        raise ValueError("only some copies of the environment have an exploring wrapper: wrap all")
    return any(marks)
