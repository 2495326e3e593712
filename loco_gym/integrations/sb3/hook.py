"""Join a source of exploration to a model's `learn`, in a way that survives `save` and `load`.

SB3 saves a model's attributes, and a loaded attribute is not told of its new model. So the one
lasting attribute stands in for `_init_callback`, and its callback learns the model from `learn`.
Saved models name `revive` in this module.
"""

import operator
from collections.abc import Iterator
from functools import partial
from typing import Any

from stable_baselines3.common.buffers import NStepReplayBuffer
from stable_baselines3.common.callbacks import BaseCallback, CallbackList
from stable_baselines3.common.utils import ConstantSchedule

from loco_gym import stack
from loco_gym.checkpoints import archive
from loco_gym.exploration import Explorer, StateDict, check_explorer
from loco_gym.integrations.sb3.sources import (
    OwnExplorer,
    Sampled,
    WrapperExplorers,
    has_wrappers,
    local_envs,
)
from loco_gym.states import StateFn

_WHILE_LEARNING = ["_sample_action", "predict", "_excluded_save_params"]


class Hook:
    """What a wrapped model keeps. A loaded one has only `saved`, until it is connected."""

    def __init__(self, saved: StateDict | None = None) -> None:
        self.saved = saved or {"explorers": [], "in_wrappers": False, "state_fn": None}
        self.source: OwnExplorer | WrapperExplorers | None = None
        self._env: Any = None
        self._is_learning = False
        self._observations: list[Any] = []  # the model's, before and after the latest step
        self._watched: list[Any] = []
        self._resets: list[Any] = []

    def __call__(self, callback: Any, progress_bar: bool = False) -> BaseCallback:
        """Stand in for the model's `_init_callback`."""
        return _Callback(self, callback, progress_bar)

    def __reduce__(self) -> tuple[Any, ...]:
        # After `learn`, wrappers in subprocesses may be gone: `finish` has taken their state.
        if self._is_learning or isinstance(self.source, OwnExplorer):
            self._take_state()
        return revive, (archive.VERSION, self.saved)

    def connect(self, model: Any, explorer: Explorer | None, state_fn: StateFn | None) -> None:
        """Find or make the explorers for the model's environment, and switch off its own ε."""
        if model.env is None:
            raise ValueError("model has no environment: call model.set_env(env) first")
        saved, state_fn = self.saved["explorers"], state_fn or self.saved["state_fn"]
        if in_wrappers := has_wrappers(model.env):
            if explorer is not None or (saved and not self.saved["in_wrappers"]):
                raise stack.already_explores("a wrapper")
            if state_fn is not None:
                raise ValueError("env has an exploring wrapper: give state_fn to that")
            self.source = WrapperExplorers(model, saved)
        else:
            if explorer is None and saved:
                explorer = Explorer.from_state_dict(saved[0])
            self.source = OwnExplorer(model, check_explorer(explorer), state_fn)
        self.saved = {"explorers": saved, "in_wrappers": in_wrappers, "state_fn": state_fn}
        self._env, self._observations = model.env, []
        model._init_callback = self
        if hasattr(model, "exploration_schedule"):
            model.exploration_initial_eps = model.exploration_final_eps = 0.0
            model.exploration_schedule, model.exploration_rate = ConstantSchedule(0.0), 0.0

    def begin(self, model: Any, callback: BaseCallback) -> None:
        """Take over the model's choice of actions, at the start of `learn`."""
        if model.env is not self._env:  # after `load` or `set_env`
            self.connect(model, getattr(self.source, "explorer", None), None)
        self._is_learning = True
        model._sample_action = partial(self._sample_action, model)
        model.predict = partial(self._predict, model)
        model._excluded_save_params = partial(_excluded_save_params, model)

        is_unmoved = _are_same(_resets(self._watched), self._resets)
        own = {id(env.unwrapped) for env in local_envs(model.env)}
        self._watched = [model.env.unwrapped]
        for env in _evaluation_envs(callback):
            if env is model.env or own & {id(each.unwrapped) for each in local_envs(env)}:
                self._watched.append(env.unwrapped)
            elif has_wrappers(env):
                env.env_method("set_exploring", False)
        self._resets = _resets(self._watched) if is_unmoved else []
        if not any(model._last_obs is each for each in self._observations):  # `learn` has reset
            self._start(model)

    def after_step(self, model: Any, step: dict[str, Any]) -> None:
        """Deal with a step, before any other callback can move the environment."""
        assert self.source is not None
        _, explored, epsilons = self.source.after_step(step)
        self._observations, self._resets = (
            [model._last_obs, step["new_obs"]],
            _resets(self._watched),
        )
        model.logger.record_mean("exploration/epsilon", sum(epsilons.tolist()) / model.n_envs)
        model.logger.record_mean("exploration/explored", sum(explored.tolist()) / model.n_envs)

    def finish(self, model: Any) -> None:
        """Give the model its own methods back."""
        for name in _WHILE_LEARNING:
            vars(model).pop(name, None)
        if isinstance(self.source, WrapperExplorers):
            self.source.pause()
            self._take_state()
        self._is_learning = False

    def _sample_action(self, model: Any, *args: Any, **kwargs: Any) -> Sampled:
        assert self.source is not None
        resets = _resets(self._watched)
        if model._last_obs is not self._observations[-1] or not _are_same(resets, self._resets):
            # An evaluation has moved the environment, or a callback has stopped SB3 from noting
            # the last step. Going on from the stale observation would store a false transition.
            model._last_obs = model.env.reset()
            if (normalizer := model.get_vec_normalize_env()) is not None:
                model._last_original_obs = normalizer.get_original_obs()
            self._start(model)
        return self.source.sample(partial(type(model)._sample_action, model, *args, **kwargs))

    def _predict(self, model: Any, *args: Any, **kwargs: Any) -> Any:
        if self.source is not None:
            self.source.pause()
        return type(model).predict(model, *args, **kwargs)

    def _start(self, model: Any) -> None:
        """Take note of a reset that was no episode's end."""
        assert self.source is not None
        self.source.start()
        self._observations, self._resets = [model._last_obs], _resets(self._watched)
        if isinstance(buffer := model.replay_buffer, NStepReplayBuffer) and buffer.size():
            last = buffer.pos - 1  # an n-step return must not run on across the reset
            buffer.timeouts[last, buffer.dones[last] == 0] = 1

    def _take_state(self) -> None:
        if self.source is not None:
            self.saved = {**self.saved, "explorers": self.source.state_dicts()}


class _Callback(CallbackList):
    """Runs the hook, and then the user's callback."""

    def __init__(self, hook: Hook, callback: Any, progress_bar: bool) -> None:
        super().__init__([])
        self._hook, self._arguments = hook, (callback, progress_bar)

    def on_training_start(self, locals_: dict[str, Any], globals_: dict[str, Any]) -> None:
        model = locals_["self"]
        self.init_callback(model)
        self.callbacks.append(type(model)._init_callback(model, *self._arguments))
        self._hook.begin(model, self)
        super().on_training_start(locals_, globals_)

    def _on_step(self) -> bool:
        self._hook.after_step(self.model, self.locals)
        return super()._on_step()

    def _on_training_end(self) -> None:
        self._hook.finish(self.model)
        super()._on_training_end()


def hook_of(model: object) -> Hook | None:
    """Return the hook of a wrapped or loaded model."""
    hook = vars(model).get("_init_callback")
    return hook if isinstance(hook, Hook) else None


def revive(version: int, saved: StateDict) -> Hook:
    """Rebuild the hook of a saved model."""
    archive.check_version(version, "the model's explorer")
    return Hook(saved)


def _excluded_save_params(model: Any) -> list[str]:
    return [*type(model)._excluded_save_params(model), *_WHILE_LEARNING]


def _evaluation_envs(callback: Any) -> Iterator[Any]:
    if (env := getattr(callback, "eval_env", None)) is not None and hasattr(env, "env_method"):
        yield env
    for child in [*getattr(callback, "callbacks", []), getattr(callback, "callback", None)]:
        if isinstance(child, BaseCallback):
            yield from _evaluation_envs(child)


def _resets(envs: list[Any]) -> list[Any]:
    """Return objects that SB3 replaces at each reset, and so give one away."""
    return [info for env in envs for info in env.reset_infos]


def _are_same(objects: list[Any], others: list[Any]) -> bool:
    return len(objects) == len(others) and all(map(operator.is_, objects, others))
