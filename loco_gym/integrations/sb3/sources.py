"""The two places where exploring can happen: beside the model, or in its environment."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.dqn.policies import DQNPolicy

from loco_gym import stack
from loco_gym.exploration import Explorer, StateDict
from loco_gym.exploration.copies import CopiesLink
from loco_gym.states import StateFn
from loco_gym.wrappers.explore import PUT_EXPLORER_OUTSIDE, check_actions_pass

Sampled: TypeAlias = tuple[NDArray[Any], NDArray[Any]]  # actions to execute, and to store
Decision: TypeAlias = tuple[Any, bool, float]  # an action, whether it explores, and ε

_CHOICE_IN_INFO = itemgetter("executed_action", "explored", "epsilon")


class OwnExplorer:
    """Replaces actions before they reach a plain environment.

    It goes copy by copy, as SB3 does: for a few copies, that is quicker than array operations.
    """

    def __init__(self, model: Any, explorer: Explorer, state_fn: StateFn | None) -> None:
        self.explorer, self._model, space = explorer, model, model.action_space
        spaces = model.observation_space, space
        self._link = CopiesLink(explorer, *spaces, model.n_envs, local_envs(model.env), state_fn)
        self._normalizer = model.get_vec_normalize_env()
        self._blank = np.zeros((model.n_envs, *space.shape), space.dtype)
        self._choices: list[Decision] = []
        self._is_stock_dqn = (
            type(model).predict is DQN.predict
            and type(model)._sample_action is DQN._sample_action
            and type(model.policy).predict is DQNPolicy.predict
        )
        explorer.offer_seed(model.seed)

    def start(self) -> None:
        """Take note of a reset."""
        self._states = self._keys(self._model._last_obs)
        self._link.start_episodes()

    def sample(self, args: Any, kwargs: Any) -> Sampled:
        """Return the actions. The network is not asked if all of them would be replaced."""
        link, model = self._link, self._model
        choose, self._choices, exploring = link.bound.choose, [], []
        for copy, state in enumerate(self._states):
            self._choices.append(choice := choose(copy, state, link.actions.size))
            if choice[1]:
                exploring.append(copy)
        if len(exploring) == link.copies:
            actions, stored = self._blank.copy(), self._blank.copy()
        else:
            actions, stored = self._propose(args, kwargs)
        for copy in exploring:
            actions[copy] = action = link.exploring_action(self._choices[copy][0])
            stored[copy] = as_stored(model, action)
        return actions, stored

    def after_step(self, step: dict[str, Any]) -> Sequence[Decision]:
        """Report the step to the explorer, and return what it had decided."""
        link, observe, states = self._link, self._link.bound.observe, self._states
        self._states = self._keys(step["new_obs"])
        actions, rewards, dones = step["actions"], step["rewards"].tolist(), step["dones"].tolist()
        for copy, done in enumerate(dones):
            next_state, terminated = self._states[copy], False
            if done:
                info = step["infos"][copy]
                final = info["terminal_observation"]
                terminated = not info.get("TimeLimit.truncated")
                final = self._normalizer.unnormalize_obs(final) if self._normalizer else final
                next_state = link.states.final_key(final)
            action = link.actions.index(actions[copy])
            observe(copy, states[copy], action, rewards[copy], next_state, terminated, done)
        return self._choices

    def state_dicts(self) -> list[StateDict]:
        """Return the explorer as plain data."""
        return [self.explorer.state_dict(keep_foreign=True)]

    def _propose(self, args: Any, kwargs: Any) -> Sampled:
        model, policy = self._model, self._model.policy
        if not self._is_stock_dqn or policy.training or model.num_timesteps < model.learning_starts:
            return type(model)._sample_action(model, *args, **kwargs)  # type: ignore[no-any-return]
        # `predict` would toss for an ε of 0, and put each layer in the mode that it is already in.
        with torch.no_grad():
            actions = policy._predict(policy.obs_to_tensor(model._last_obs)[0], False).cpu().numpy()
        return actions, actions

    def _keys(self, batch: Any) -> list[int]:
        batch = self._normalizer.get_original_obs() if self._normalizer else batch
        key, copies = self._link.key, range(self._link.copies)
        if isinstance(batch, dict):
            return [key(copy, {name: batch[name][copy] for name in batch}) for copy in copies]
        return [key(copy, batch[copy]) for copy in copies]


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

    def sample(self, args: Any, kwargs: Any) -> Sampled:
        """Return the model's own actions."""
        if not self._is_exploring:
            self._env.env_method("set_exploring", True)
            self._is_exploring = True
        self._is_proposing = True
        try:
            return type(self._model)._sample_action(self._model, *args, **kwargs)  # type: ignore[no-any-return]
        finally:
            self._is_proposing = False

    def after_step(self, step: dict[str, Any]) -> Sequence[Decision]:
        """Put the executed actions where the replay buffer will read them."""
        try:
            choices = list(map(_CHOICE_IN_INFO, step["infos"]))
        except KeyError as error:
            raise ValueError(f"a wrapper dropped info[{error}]. {PUT_EXPLORER_OUTSIDE}") from None
        for copy, (executed, explored, _) in enumerate(choices):
            if explored:
                step["buffer_actions"][copy] = as_stored(self._model, executed)
            elif not _is_same_action(executed, step["actions"][copy]):
                raise ValueError(f"a wrapper changes actions. {PUT_EXPLORER_OUTSIDE}")
        return choices

    def predict(self, *args: Any, **kwargs: Any) -> Any:
        """Stand in for the model's `predict`, which anyone but the collector calls to evaluate."""
        self.pause()
        return type(self._model).predict(self._model, *args, **kwargs)

    def pause(self) -> None:
        """Stop exploring, unless the collector is at work."""
        if self._is_exploring and not self._is_proposing:
            self._env.env_method("set_exploring", False)
            self._is_exploring = False

    def state_dicts(self) -> list[StateDict]:
        """Return each copy's explorer as plain data."""
        return self._env.env_method("explorer_state")  # type: ignore[no-any-return]


def as_stored(model: Any, action: Any) -> Any:
    """Return an action as the replay buffer holds it: SB3 scales continuous ones to ±1."""
    return model.policy.scale_action(action) if isinstance(action, np.ndarray) else action


def _is_same_action(executed: Any, proposed: Any) -> bool:
    if isinstance(executed, int):
        return proposed.ndim == 0 and bool(executed == proposed)
    return np.shape(executed) == proposed.shape and np.allclose(executed, proposed, atol=1e-6)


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
