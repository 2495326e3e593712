"""Where an environment's states lie on a grid, for those that have one."""

from typing import NamedTuple

import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv
from numpy.typing import NDArray

from loco_gym.arrays import Ints
from loco_gym.envs import GridWorld, Layout
from loco_gym.envs.benchmarks import Rooms
from loco_gym.envs.gridworld import MOVES
from loco_gym.stack import Env


class Board(NamedTuple):
    """A grid to draw on."""

    letters: NDArray[np.bytes_]
    """One a square: `#` wall, `S` start, `G` goal, `H` hazard, and anything else for floor."""
    cells: Ints
    """The (row, column) of each state."""
    moves: tuple[tuple[int, int], ...]
    """The (row, column) direction of each action."""


def board_of(source: Env | Layout) -> Board | None:
    """Return the grid of a gridworld, a map, FrozenLake or CliffWalking. Others have none."""
    world = getattr(source, "unwrapped", source)
    if isinstance(world, GridWorld | Layout):
        layout = world.layout if isinstance(world, GridWorld) else world
        return Board(layout.grid, layout.cells, MOVES)
    if isinstance(world, Rooms):  # Bottleneck and RedHerring, whose walls are states too
        return Board(world.letters, np.argwhere(world.letters), MOVES)
    if isinstance(world, FrozenLakeEnv):  # its actions are left, down, right, up
        letters = np.asarray(world.desc)
        return Board(letters, np.argwhere(letters), MOVES[::-1])
    if isinstance(world, CliffWalkingEnv):
        letters = np.full(world.shape, b".")
        letters[-1] = b"H"
        letters[-1, 0], letters[-1, -1] = b"S", b"G"
        return Board(letters, np.argwhere(letters), MOVES)
    return None
