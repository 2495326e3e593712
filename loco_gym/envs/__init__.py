"""Gridworlds, their maps and benchmark MDPs. Importing this registers the `LOCO/…` IDs."""

from loco_gym.envs.benchmarks import BENCHMARKS
from loco_gym.envs.generators import hybrid, maze, room, rooms
from loco_gym.envs.gridworld import GridWorld
from loco_gym.envs.hard import DeepSea, RiverSwim
from loco_gym.envs.layout import Layout, MapError, load_layout
from loco_gym.envs.registration import WORLDS, make_gridworld, register_gridworld
from loco_gym.envs.tabular import TabularEnv
from loco_gym.envs.vector import TabularVectorEnv

__all__ = [
    "BENCHMARKS",
    "WORLDS",
    "DeepSea",
    "GridWorld",
    "Layout",
    "MapError",
    "RiverSwim",
    "TabularEnv",
    "TabularVectorEnv",
    "hybrid",
    "load_layout",
    "make_gridworld",
    "maze",
    "register_gridworld",
    "room",
    "rooms",
]
