"""Read an environment's stack of wrappers, to learn what can be assumed about it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

import gymnasium as gym
from gymnasium import wrappers

from loco_gym.checks import LARGEST_INTEGER

Env: TypeAlias = gym.Env[Any, Any]
WrapperT = TypeVar("WrapperT", bound=type)

# The class attribute of our wrappers. Unlike their type, it can be asked for in a subprocess.
EXPLORING_MARK = "explores_with_loco_gym"

_WRAPPERS = (gym.Wrapper, gym.vector.VectorWrapper)
_FAITHFUL: set[type] = {
    gym.Wrapper,
    wrappers.HumanRendering,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
    wrappers.TimeLimit,
}


def check_env_type(env: Env) -> Env:
    """Return `env`, which must be a single Gymnasium environment."""
    if isinstance(env, gym.vector.VectorEnv):
        raise TypeError(
            f"env must be a single environment, got {env!r}: the wrappers for vector environments "
            "are in loco_gym.vector"
        )
    if not isinstance(env, gym.Env):
        raise TypeError(f"env must be a gymnasium.Env, such as gym.make() returns, got {env!r}")
    return env


def faithful(wrapper: WrapperT) -> WrapperT:
    """Declare that a wrapper class reports the transitions beneath it as they happened."""
    _FAITHFUL.add(wrapper)
    return wrapper


def layers(env: Env) -> list[Env]:
    """Return the wrappers from the outside in, and then the environment itself."""
    stack = [env]
    while isinstance(env, _WRAPPERS):
        env = env.env
        stack.append(env)
    return stack


def is_faithful(layer: Env, *trusted: type) -> bool:
    """Say whether a layer is known to leave states, actions, rewards and termination alone.

    The innermost layer counts as long as it does not override its parent class's `step` or `reset`.
    So does a wrapper that runs those of a `trusted` class.
    """
    for method in ("step", "reset"):
        owners = [
            owner
            for owner in (layer, *type(layer).__mro__)  # an instance can be patched too
            if method in vars(owner) and owner is not gym.Env
        ]
        if isinstance(layer, gym.Wrapper):
            known = owners[0] in _FAITHFUL or owners[0] in trusted
        else:
            known = len(owners) == 1
        if not known:
            return False
    return True


def pinned_seeds(env: Env) -> list[int]:
    """Return the seeds that MiniGrid's `ReseedWrapper` keeps a stack to, if it has one."""
    return [seed for layer in filter(pins_seeds, layers(env)) for seed in vars(layer)["seeds"]]


def usable_seed(env: Env, seed: int | None) -> int | None:
    """Return `seed`, or None for a stack that would ignore it with a warning."""
    return None if pinned_seeds(env) else seed


def pins_seeds(layer: Env) -> bool:
    """Say whether a layer is MiniGrid's `ReseedWrapper`, without importing MiniGrid."""
    return (type(layer).__module__, type(layer).__name__) == ("minigrid.wrappers", "ReseedWrapper")


def refuse_second_explorer(env: Env) -> None:
    """Refuse an environment, single or vector, that has an exploring wrapper."""
    for layer in layers(env):
        if getattr(type(layer), EXPLORING_MARK, False):
            raise already_explores(type(layer).__name__)


def already_explores(through: str) -> ValueError:
    """Return the error for stacking two explorers."""
    return ValueError(
        f"env already explores through {through}, and two explorers would add up: "
        "use one or the other"
    )


def remaps_actions(layer: Env) -> bool:
    """Say whether a layer is known to change what actions mean."""
    return isinstance(layer, gym.ActionWrapper | gym.vector.VectorActionWrapper) or (
        isinstance(layer, _WRAPPERS) and _differ(layer.action_space, layer.env.action_space)
    )


def remaps_spaces(layer: Env) -> bool:
    """Say whether a layer is known to change what observations or actions mean."""
    return (
        remaps_actions(layer)
        or isinstance(layer, gym.ObservationWrapper | gym.vector.VectorObservationWrapper)
        or (
            isinstance(layer, _WRAPPERS)
            and _differ(layer.observation_space, layer.env.observation_space)
        )
    )


def check_keeps_spaces(env: Env, remaps: Callable[[Env], bool] = remaps_spaces) -> None:
    """Refuse a stack to which the innermost environment's model does not apply."""
    for layer in filter(remaps, layers(env)):
        raise ValueError(
            f"{type(layer).__name__} changes observations or actions, so the environment's "
            "table does not describe the task"
        )


def _differ(space: gym.Space[Any], other: gym.Space[Any]) -> bool:
    return space is not other and space != other  # comparing spaces is slow


def time_limits(env: Env) -> list[wrappers.TimeLimit[Any, Any]]:
    """Return the stack's `TimeLimit` wrappers."""
    return [layer for layer in layers(env) if isinstance(layer, wrappers.TimeLimit)]


@contextmanager
def time_limits_lifted(env: Env) -> Iterator[None]:
    """Let episodes run on for the length of a `with` block."""
    limits = {limit: limit._max_episode_steps for limit in time_limits(env)}
    try:
        for limit in limits:
            limit._max_episode_steps = LARGEST_INTEGER
        yield
    finally:
        for limit, steps in limits.items():
            limit._max_episode_steps = steps


def episode_limit(env: Env) -> int | None:
    """Return the most steps that an episode can take, by a `TimeLimit` or by MiniGrid's own."""
    limits = [limit._max_episode_steps for limit in time_limits(env)]
    own = getattr(env.unwrapped, "max_steps", None)
    return min([*limits, own] if isinstance(own, int) else limits, default=None)
