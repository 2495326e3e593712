"""Where an environment's states lie on a grid, for those that have one."""

from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from numpy.typing import ArrayLike, NDArray

from loco_gym import checks
from loco_gym.arrays import Floats, Ints
from loco_gym.envs import DeepSea, GridWorld, Layout
from loco_gym.envs.benchmarks import NoisyTaxi, Rooms, taxi
from loco_gym.envs.gridworld import MOVES
from loco_gym.mdp import dynamics
from loco_gym.mdp.minigrid import fresh_copy
from loco_gym.stack import Env
from loco_gym.states import MiniGridStates, is_minigrid, states_of

Combine: TypeAlias = Literal["mean", "max", "sum"]

_MINIGRID_LETTERS = {"wall": "#", "goal": "G", "lava": "H", "door": "D", "key": "K"}
_STATES_A_TAXI_SQUARE = 20


class Board(NamedTuple):
    """A grid to draw on."""

    letters: NDArray[np.bytes_]
    """One a square: `#` wall, `S` start, `G` goal, `H` hazard, `D` door, `K` key, or floor."""
    cells: Ints
    """The (row, column) of each state, or (−1, −1) for one that has no square."""
    moves: tuple[tuple[int, int], ...] = ()
    """The (row, column) direction of each action. Empty where states share squares."""
    fences: tuple[tuple[int, int], ...] = ()
    """The squares with a thin wall on their right."""

    def image(self, values: ArrayLike, combine: Combine = "mean") -> Floats:
        """Lay out one value a state, and combine those that share a square. NaN is left out."""
        values = checks.floats("values", values)
        if values.shape != (len(self.cells),):
            raise ValueError(f"values must have shape {(len(self.cells),)}, got {values.shape}")
        known = ~np.isnan(values) & (self.cells[:, 0] >= 0)
        squares = tuple(self.cells[known].T)
        is_max = checks.choice("combine", combine, get_args(Combine)) == "max"
        counts = np.zeros(self.letters.shape)
        image = np.full(counts.shape, -np.inf if is_max else 0.0)
        np.add.at(counts, squares, 1)
        (np.maximum if is_max else np.add).at(image, squares, values[known])
        return np.where(counts > 0, image / np.maximum(counts * (combine == "mean"), 1), np.nan)


World: TypeAlias = Env | Layout | Board


def board_of(source: World, keys: Ints | None = None) -> Board | None:
    """Return the grid of a map, of one of our worlds, or of a toy-text or MiniGrid task, or None.

    Args:
        source: The world.
        keys: For MiniGrid, the states to place. By default those of its model.
    """
    world = getattr(source, "unwrapped", source)
    if isinstance(world, Board):
        return world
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
    if isinstance(world, DeepSea):
        letters = np.full((world.size, world.size), b".")
        letters[0, 0], letters[-1, -1] = b"S", b"G"
        return Board(letters, np.vstack([np.argwhere(letters), [-1, -1]]))
    if isinstance(world, TaxiEnv | NoisyTaxi):
        letters = np.full((taxi.SIDE, taxi.SIDE), b".")
        cells = np.argwhere(letters).repeat(_STATES_A_TAXI_SQUARE, axis=0)
        return Board(letters, cells, fences=tuple(taxi.WALLS))
    if isinstance(source, Board | Layout) or not is_minigrid(source):
        return None
    return _minigrid_board(source, keys) if isinstance(states_of(source), MiniGridStates) else None


def _minigrid_board(env: Env, keys: Ints | None) -> Board:
    world = fresh_copy(env)
    kinds = [_MINIGRID_LETTERS.get(thing and thing.type, ".") for thing in world.grid.grid]
    letters = np.array(kinds, "S1").reshape(world.height, world.width)
    for column, row in getattr(world, "start_positions", [world.agent_pos]):
        letters[row, column] = b"S"
    keys = np.asarray(dynamics(env).keys if keys is None else keys)
    squares = MiniGridStates(world).poses(keys)[:, :2]
    return Board(letters, np.where(keys[:, np.newaxis] < 0, -1, squares))
