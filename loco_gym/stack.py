"""Read an environment's stack of wrappers, to learn what can be assumed about it."""

from typing import Any, TypeAlias, TypeVar

import gymnasium as gym
from gymnasium import wrappers

Env: TypeAlias = gym.Env[Any, Any]
WrapperT = TypeVar("WrapperT", bound=type)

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


def faithful(wrapper: WrapperT) -> WrapperT:
    """Declare that a wrapper class reports the transitions beneath it as they happened."""
    _FAITHFUL.add(wrapper)
    return wrapper


def layers(env: Env) -> list[Env]:
    """Return the wrappers from the outside in, and then the environment itself."""
    stack = [env]
    while isinstance(env, gym.Wrapper):
        env = env.env
        stack.append(env)
    return stack


def is_faithful(layer: Env) -> bool:
    """Say whether a layer is known to leave states, actions, rewards and termination alone.

    The innermost layer counts as long as it does not override its parent class's `step` or `reset`.
    """
    for method in ("step", "reset"):
        owners = [
            owner
            for owner in (layer, *type(layer).__mro__)  # an instance can be patched too
            if method in vars(owner) and owner is not gym.Env
        ]
        known = owners[0] in _FAITHFUL if isinstance(layer, gym.Wrapper) else len(owners) == 1
        if not known:
            return False
    return True


def remaps_actions(layer: Env) -> bool:
    """Say whether a layer is known to change what actions mean."""
    return isinstance(layer, gym.ActionWrapper) or (
        isinstance(layer, gym.Wrapper) and _differ(layer.action_space, layer.env.action_space)
    )


def remaps_spaces(layer: Env) -> bool:
    """Say whether a layer is known to change what observations or actions mean."""
    return (
        remaps_actions(layer)
        or isinstance(layer, gym.ObservationWrapper)
        or (
            isinstance(layer, gym.Wrapper)
            and _differ(layer.observation_space, layer.env.observation_space)
        )
    )


def _differ(space: gym.Space[Any], other: gym.Space[Any]) -> bool:
    return space is not other and space != other  # comparing spaces is slow


def time_limits(env: Env) -> list[wrappers.TimeLimit[Any, Any]]:
    """Return the stack's `TimeLimit` wrappers."""
    return [layer for layer in layers(env) if isinstance(layer, wrappers.TimeLimit)]
