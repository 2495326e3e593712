"""Choose how to tell an environment's states apart."""

from typing import Any

import numpy as np
from gymnasium import Space, spaces

from loco_gym.stack import Env, check_env_type
from loco_gym.states.base import StateFn, States
from loco_gym.states.exact import Composite, Computed, DiscreteStates, IntegerArrays
from loco_gym.states.minigrid import MiniGridStates, is_minigrid
from loco_gym.states.tiles import ProjectedTiles, Tiles, is_image

_MOST_TILED_ENTRIES = 8


def states_of(env: Env, state_fn: StateFn | None = None) -> States:
    """Return the states of an environment: MiniGrid's true ones, or else those of its space."""
    space = check_env_type(env).observation_space
    if state_fn is None and is_minigrid(env) and not isinstance(space, spaces.Discrete):
        return MiniGridStates(env)
    return for_space(space, state_fn)


def for_space(space: Space[Any], state_fn: StateFn | None = None) -> States:
    """Return the states that `state_fn` defines, or by default those of an observation space."""
    if isinstance(state_fn, States):
        return state_fn
    if state_fn is not None:
        if isinstance(state_fn, type) or not callable(state_fn):
            raise TypeError(f"state_fn must be a function of an observation, got {state_fn!r}")
        return Computed(state_fn)
    match space:
        case spaces.Discrete():
            return DiscreteStates(space)
        case spaces.MultiDiscrete():
            return IntegerArrays(space.start, space.start.astype(np.int64) + space.nvec - 1)
        case spaces.MultiBinary():
            return IntegerArrays(np.zeros(space.shape, int), np.ones(space.shape, int))
        case spaces.Tuple():
            return Composite(dict(enumerate(map(for_space, space.spaces))))
        case spaces.Dict():
            return Composite({name: for_space(part) for name, part in space.spaces.items()})
        case spaces.Box() if space.low.dtype.kind != "f" and not is_image(space):
            return IntegerArrays(space.low, space.high)
        case spaces.Box():
            return Tiles(space) if space.low.size <= _MOST_TILED_ENTRIES else ProjectedTiles(space)
    if space.dtype == np.dtype(str):
        return Computed(str)
    raise TypeError(
        f"observations in {space} have no default states: pass state_fn=, a function from an "
        "observation to a value that names its state"
    )
