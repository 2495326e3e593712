"""Give each observation the key of its state: an integer from 0 that every run agrees on.

Checkpoints store keys, so how a key is computed is part of their format.
"""

from loco_gym.states.base import StateFn, States
from loco_gym.states.defaults import for_space, states_of
from loco_gym.states.exact import Composite, Computed, DiscreteStates, IntegerArrays
from loco_gym.states.minigrid import MiniGridStates, is_minigrid
from loco_gym.states.tiles import ProjectedTiles, Tiles

__all__ = [
    "Composite",
    "Computed",
    "DiscreteStates",
    "IntegerArrays",
    "MiniGridStates",
    "ProjectedTiles",
    "StateFn",
    "States",
    "Tiles",
    "for_space",
    "is_minigrid",
    "states_of",
]
