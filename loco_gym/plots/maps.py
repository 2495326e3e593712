"""Pictures of values and policies on a grid."""

from typing import Any

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike

from loco_gym import checks
from loco_gym.envs.boards import Board, Combine, World, board_of
from loco_gym.envs.rendering import PALETTE

_MAX_MARKS = 200  # letters beyond this many would be unreadable
_MAX_ARROW_CELLS = 20_000
_VALUE_COLOURS = LinearSegmentedColormap.from_list("value", ["#fff3cf", "#f0803c"])
_ARROW_STYLE: dict[str, Any] = {
    **dict.fromkeys(("angles", "scale_units", "units"), "xy"),  # measured in squares
    **dict.fromkeys(("headwidth", "headlength", "headaxislength"), 4),
    "scale": 2.2,
    "width": 0.06,
}


def draw_map(axes: Axes, world: World) -> Board:
    """Draw a world's walls, and letter its starts, goals, hazards, doors and keys."""
    board = _board(world)
    axes.imshow(PALETTE[board.letters.view(np.uint8)], interpolation="nearest")
    axes.set(xticks=[], yticks=[])
    for row, column in board.fences:
        axes.vlines(column + 0.5, row - 0.5, row + 0.5, "black", linewidth=4)
    marks = np.argwhere(np.isin(board.letters, [b"S", b"G", b"H", b"D", b"K"]))
    for row, column in marks if len(marks) <= _MAX_MARKS else ():
        axes.text(  # in the square's corner, clear of any arrows
            column - 0.45,
            row - 0.45,
            board.letters[row, column].decode(),
            va="top",
            fontsize=np.clip(100 / max(board.letters.shape), 7, 16),
            fontweight="bold",
            path_effects=[patheffects.withStroke(linewidth=1.5, foreground="white")],
            in_layout=False,
        )
    return board


def heat_map(
    axes: Axes, world: World, values: ArrayLike, combine: Combine = "mean", **style: Any
) -> AxesImage:
    """Colour each state by its value, leaving NaN blank. `style` goes to `imshow`.

    Where states share a square, as in MiniGrid and Taxi, `combine` gives its value.
    """
    image = draw_map(axes, world).image(values, combine)
    return axes.imshow(image, **{"interpolation": "nearest", **style})


def policy_map(axes: Axes, world: World, q: ArrayLike) -> AxesImage:
    """Colour each state by its value under a Q-table, with an arrow for each greedy action.

    A state whose actions all tie is left blank. There are no arrows past 20,000 cells, nor where
    states share a square, which then shows the best of their values.
    """
    q, board = checks.floats("q", q), _board(world)
    greedy = q == q.max(axis=1, keepdims=True)
    decided = ~greedy.all(axis=1)
    values = np.where(decided, q.max(axis=1), np.nan)
    image = heat_map(axes, board, values, "max", cmap=_VALUE_COLOURS)
    if not np.nan_to_num(values).any():  # nothing has been found yet
        image.set_clim(0, 1)
    if board.moves and decided.any() and len(board.cells) <= _MAX_ARROW_CELLS:
        states, actions = np.nonzero(greedy & decided[:, np.newaxis])
        (rows, columns), (down, right) = board.cells[states].T, np.array(board.moves)[actions].T
        axes.quiver(columns, rows, right, down, **_ARROW_STYLE)
    return image


def figure_size(board: Board) -> tuple[float, float]:
    """Return the width and height for a map and its colour bar, so that squares stay legible."""
    shape = np.array(board.letters.shape)
    height, width = shape / shape.max() * np.clip(0.16 * shape.max(), 5.5, 24)
    return max(width + 1.5, 5), max(height + 0.6, 2.5)


def _board(world: World) -> Board:
    if (board := board_of(world)) is None:
        raise ValueError(f"world must be laid out on a grid, and {world} is not")
    return board
