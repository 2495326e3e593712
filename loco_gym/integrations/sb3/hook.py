"""Join a source of exploration to a model's `learn`, in a way that survives `save` and `load`.

SB3 saves a model's attributes, and a loaded attribute is not told of its new model. So the one
lasting attribute stands in for `_init_callback`, and its callback learns the model from `learn`.
Saved models name `revive` in this module.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from stable_baselines3.common.buffers import NStepReplayBuffer
from stable_baselines3.common.callbacks import BaseCallback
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

_WHILE_LEARNING = ["_sample_action", "predict", "dump_logs", "_excluded_save_params"]


@dataclass(slots=True)
class _Tally:
    """Sums since the last log."""

    steps: int = 0
    explored: int = 0
    epsilon: float = 0.0


class Hook:
    """What a wrapped model keeps. A loaded one has only `saved`, until it is connected."""

    def __init__(self, saved: StateDict | None = None) -> None:
        self.saved = saved or {"explorers": [], "in_wrappers": False, "state_fn": None}
        self.source: OwnExplorer | WrapperExplorers | None = None
        self._env: Any = None
        self._is_learning = False
        self._observations: list[Any] = []  # the model's, before and after the latest step
        self._marks: list[list[Any]] = []  # an environment, and its latest `reset_infos[0]`
        self._tally = _Tally()

    def __call__(self, callback: Any, progress_bar: bool = False) -> "_Callback":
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
            self.source = OwnExplorer(model, check_explorer(explorer, model.action_space), state_fn)
        self.saved = {"explorers": saved, "in_wrappers": in_wrappers, "state_fn": state_fn}
        self._env, self._observations = model.env, []
        model._init_callback = self
        if hasattr(model, "exploration_schedule"):
            model.exploration_initial_eps = model.exploration_final_eps = 0.0
            model.exploration_schedule, model.exploration_rate = ConstantSchedule(0.0), 0.0

    def follow(self, model: Any) -> bool:
        """Connect to the environment that `load` or `set_env` gave. Say whether there was one."""
        if is_new := model.env is not self._env:
            self.connect(model, getattr(self.source, "explorer", None), None)
        return is_new

    def begin(self, model: Any, callback: BaseCallback) -> None:
        """Take over the model's choice of actions, at the start of `learn`."""
        self.follow(model)
        self._is_learning = True
        model._sample_action = partial(self._sample_action, model)
        if isinstance(self.source, WrapperExplorers):
            model.predict = self.source.predict
        model.dump_logs = partial(self._dump_logs, model)
        model._excluded_save_params = partial(_excluded_save_params, model)

        was_moved = self._is_moved()
        own = {id(env.unwrapped) for env in local_envs(model.env)}
        watched = [model.env.unwrapped]
        for env in _evaluation_envs(callback):
            if env is model.env or own & {id(each.unwrapped) for each in local_envs(env)}:
                watched.append(env.unwrapped)
            elif has_wrappers(env):
                env.env_method("set_exploring", False)
        self._marks = [[env, None if was_moved else env.reset_infos[0]] for env in watched]
        if not any(model._last_obs is each for each in self._observations):  # `learn` has reset
            self._start(model)

    def after_step(self, model: Any, step: dict[str, Any]) -> bool:
        """Deal with a step, before any other callback can move the environment. Return True."""
        assert self.source is not None
        tally = self._tally
        for _, explored, epsilon in self.source.after_step(step):
            tally.steps += 1
            tally.explored += explored
            tally.epsilon += epsilon
        self._observations = [model._last_obs, step["new_obs"]]
        self._mark()
        return True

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
        if model._last_obs is not self._observations[-1] or self._is_moved():
            # An evaluation has moved the environment, or a callback has stopped SB3 from noting
            # the last step. Going on from the stale observation would store a false transition.
            model._last_obs = model.env.reset()
            if (normalizer := model.get_vec_normalize_env()) is not None:
                model._last_original_obs = normalizer.get_original_obs()
            self._start(model)
        return self.source.sample(args, kwargs)

    def _dump_logs(self, model: Any) -> None:
        tally, self._tally = self._tally, _Tally()
        if tally.steps:
            model.logger.record("exploration/epsilon", tally.epsilon / tally.steps)
            model.logger.record("exploration/explored", tally.explored / tally.steps)
        type(model).dump_logs(model)

    def _mark(self) -> None:
        """Note the objects that SB3 replaces at each reset, and that so give one away."""
        for mark in self._marks:
            mark[1] = mark[0].reset_infos[0]

    def _is_moved(self) -> bool:
        for env, info in self._marks:  # noqa: SIM110 (a generator is slower, at every step)
            if env.reset_infos[0] is not info:
                return True
        return False

    def _start(self, model: Any) -> None:
        """Take note of a reset that was no episode's end."""
        assert self.source is not None
        self.source.start()
        self._observations = [model._last_obs]
        self._mark()
        if isinstance(buffer := model.replay_buffer, NStepReplayBuffer) and buffer.size():
            last = buffer.pos - 1  # an n-step return must not run on across the reset
            buffer.timeouts[last, buffer.dones[last] == 0] = 1

    def _take_state(self) -> None:
        if self.source is not None:
            self.saved = {**self.saved, "explorers": self.source.state_dicts()}


class _Callback:
    """Runs the hook, and then the user's callback, with as few calls in between as can be."""

    def __init__(self, hook: Hook, callback: Any, progress_bar: bool) -> None:
        self._hook, self._arguments = hook, (callback, progress_bar)

    def on_training_start(self, locals_: dict[str, Any], globals_: dict[str, Any]) -> None:
        self._model = model = locals_["self"]
        self._inner = inner = type(model)._init_callback(model, *self._arguments)
        self.on_rollout_start, self.on_rollout_end = inner.on_rollout_start, inner.on_rollout_end
        self._after_step = partial(self._hook.after_step, model, locals_)  # SB3 updates it in place
        self.update_locals = inner.update_locals
        self._step, self._normalizer = locals_, model.get_vec_normalize_env()
        self.on_step: Callable[[], bool] = (
            self._run_both if self._normalizer is None else self._run_both_normalized
        )
        if not any(self._arguments):  # SB3's stand-in for a callback does nothing, slowly
            self.update_locals, self.on_step = locals_.update, self._after_step
        self._hook.begin(model, inner)
        inner.on_training_start(locals_, globals_)

    def _run_both(self) -> bool:
        self._after_step()
        return bool(self._inner.on_step())

    def _run_both_normalized(self) -> bool:
        """Also undo an evaluation's marks on the normaliser, from which SB3 then reads the step."""
        normalizer, last = self._normalizer, "terminal_observation"
        observations, rewards = normalizer.old_obs, normalizer.old_reward
        ends = [
            (info, normalizer.unnormalize_obs(info[last]))
            for info in self._step["infos"]
            if last in info
        ]
        goes_on = self._run_both()
        if normalizer.old_obs is not observations:
            normalizer.old_obs, normalizer.old_reward = observations, rewards
            for info, original in ends:  # the statistics have moved too
                info[last] = normalizer.normalize_obs(original)
        return goes_on

    def on_training_end(self) -> None:
        self._hook.finish(self._model)
        self._inner.on_training_end()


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
