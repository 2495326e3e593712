"""What ties a model to its environment, so that it is never applied to another."""

from typing import Any, NamedTuple

import numpy as np

from loco_gym.stack import Env
from loco_gym.states import MiniGridStates, is_minigrid
from loco_gym.states.hashing import digest

UNKNOWN_LAYOUT = 0


class Origin(NamedTuple):
    """Where a model's states come from. An empty field says nothing."""

    states: str = ""
    """The description of the `States` that gave them their keys."""
    layout: int = UNKNOWN_LAYOUT
    """A hash of the map."""


def layout_of(env: Env) -> int:
    """Return a hash of an environment's map. MiniGrid has one only just after a reset."""
    world: Any = env.unwrapped
    if is_minigrid(env):
        is_fresh = getattr(world, "step_count", None) == 0
        return MiniGridStates(env).grid_key() if is_fresh else UNKNOWN_LAYOUT
    if isinstance(origin := getattr(getattr(world, "mdp", None), "origin", None), Origin):
        return origin.layout
    if isinstance(getattr(world, "desc", None), np.ndarray):  # toy text
        return digest(ascii(world.desc.tolist()).encode())
    return UNKNOWN_LAYOUT
