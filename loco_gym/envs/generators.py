"""Seeded maps of any size, as text, with the start top left and the goal bottom right.

Heights and widths count the squares inside the border.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from loco_gym import checks
from loco_gym.arrays import Bools
from loco_gym.envs.layout import FLOOR, GOAL, START, WALL, Layout, check_size


def room(height: int, width: int | None = None) -> str:
    """Return one open room. It is square unless `width` is given."""
    return _as_map(np.ones(_shape(height, width), np.bool_))


def rooms(rows: int, columns: int | None = None, *, size: int = 5, seed: int | None = 0) -> str:
    """Return a grid of `size` × `size` rooms, with a door at random in every shared wall."""
    size = checks.integer("size", size, 1)
    pitch = size + 1
    rows = checks.integer("rows", rows, 1)
    columns = rows if columns is None else checks.integer("columns", columns, 1)
    floor = np.ones(_shape(rows * pitch - 1, columns * pitch - 1), np.bool_)
    floor[pitch - 1 :: pitch] = floor[:, pitch - 1 :: pitch] = False
    random = np.random.default_rng(checks.seed(seed))
    for view, n_walls, n_doors in ((floor, rows - 1, columns), (floor.T, columns - 1, rows)):
        wall, door = np.indices((n_walls, n_doors))
        view[(wall + 1) * pitch - 1, door * pitch + random.integers(size, size=door.shape)] = True
    return _as_map(floor)


def maze(height: int, width: int | None = None, *, seed: int | None = 0) -> str:
    """Return a perfect maze: exactly one path joins any two cells."""
    return _as_map(_carve(*_shape(height, width), np.random.default_rng(checks.seed(seed))))


def hybrid(height: int, width: int | None = None, *, seed: int | None = 0) -> str:
    """Return an open room on the left, joined by one door to a perfect maze on the right.

    By default both halves are square.
    """
    height = checks.integer("height", height, 1)
    height, width = _shape(height, 2 * height + 1 if width is None else width)
    wall = (checks.integer("width", width, 3) - 1) // 2
    random = np.random.default_rng(checks.seed(seed))
    floor = np.ones((height, width), np.bool_)
    floor[:, wall + 1 :] = _carve(height, width - wall - 1, random)
    floor[:, wall] = False
    floor[random.choice(np.flatnonzero(floor[:, wall + 1])), wall] = True
    return _as_map(floor)


def _shape(height: int, width: int | None) -> tuple[int, int]:
    height = checks.integer("height", height, 1)
    width = height if width is None else checks.integer("width", width, 1)
    check_size(height + 2, width + 2)
    return height, width


def _carve(height: int, width: int, random: np.random.Generator) -> Bools:
    """Dig by randomised depth-first search, which makes long corridors."""
    if min(height, width) <= 2:  # no room for a wall between two corridors
        floor = np.zeros((height, width), np.bool_)
        floor[0] = floor[:, -1] = True
        return floor
    floor = np.zeros(((height - 1) | 1, (width - 1) | 1), np.bool_)
    undug = set(product(range(0, floor.shape[0], 2), range(0, floor.shape[1], 2)))
    path = [(0, 0)]
    undug.remove((0, 0))
    while path:
        row, column = path[-1]
        around = [(row - 2, column), (row, column + 2), (row + 2, column), (row, column - 2)]
        options = [junction for junction in around if junction in undug]
        if not options:
            floor[path.pop()] = True
            continue
        chosen = options[int(random.random() * len(options))]
        floor[(row + chosen[0]) // 2, (column + chosen[1]) // 2] = True
        undug.remove(chosen)
        path.append(chosen)
    # Corridors and walls alternate, so an even side is reached by thickening one wall.
    for axis, side in enumerate((height, width)):
        if side % 2 == 0:
            floor = np.insert(floor, 1, floor.take(1, axis), axis)
    return floor[::-1, ::-1]  # the search's root is a dead end: put the goal there, hiding no cell


def _as_map(floor: Bools) -> str:
    grid: NDArray[np.bytes_] = np.where(np.pad(floor, 1), FLOOR, WALL)
    grid[-2, -2] = GOAL
    grid[1, 1] = START
    return str(Layout(grid))
