"""Pictures of values and policies on a grid."""

from typing import Any

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike

from loco_gym import checks
from loco_gym.envs import Layout
from loco_gym.envs.rendering import PALETTE
from loco_gym.plots.boards import Board, board_of
from loco_gym.stack import Env

_MAX_MARKS = 200  # letters beyond this many would be unreadable
_MAX_ARROW_CELLS = 20_000
_VALUE_COLOURS = LinearSegmentedColormap.from_list("value", ["#fff3cf", "#f0803c"])
_ARROW_STYLE: dict[str, Any] = {
    **dict.fromkeys(("angles", "scale_units", "units"), "xy"),  # measured in squares
    **dict.fromkeys(("headwidth", "headlength", "headaxislength"), 4),
    "scale": 2.2,
    "width": 0.06,
}


def draw_map(axes: Axes, world: Env | Layout) -> Board:
    """Draw a world's walls, and letter its starts, goals and hazards."""
    board = board_of(world)
    if board is None:
        raise ValueError(
            f"world must be a gridworld, a map, FrozenLake or CliffWalking; {world} has no grid"
        )
    axes.imshow(PALETTE[board.letters.view(np.uint8)], interpolation="nearest")
    axes.set(xticks=[], yticks=[])
    marks = np.argwhere(np.isin(board.letters, [b"S", b"G", b"H"]))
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


def heat_map(axes: Axes, world: Env | Layout, values: ArrayLike, **style: Any) -> AxesImage:
    """Colour each state by its value, leaving NaN blank. `style` goes to `imshow`."""
    board = draw_map(axes, world)
    values = checks.floats("values", values)
    if values.shape != (len(board.cells),):
        raise ValueError(f"values must have shape {(len(board.cells),)}, got {values.shape}")
    image = np.full(board.letters.shape, np.nan)
    image[tuple(board.cells.T)] = values
    return axes.imshow(image, **{"interpolation": "nearest", **style})


def policy_map(axes: Axes, world: Env | Layout, q: ArrayLike) -> AxesImage:
    """Colour each state by its value under a Q-table, with an arrow for each greedy action.

    A state whose actions all tie is left blank. Past 20,000 cells, arrows are too small to draw.
    """
    q = checks.floats("q", q)
    greedy = q == q.max(axis=1, keepdims=True)
    decided = ~greedy.all(axis=1)
    values = np.where(decided, q.max(axis=1), np.nan)
    image = heat_map(axes, world, values, cmap=_VALUE_COLOURS)
    if not np.nan_to_num(values).any():  # nothing has been found yet
        image.set_clim(0, 1)
    board = board_of(world)
    if board is not None and decided.any() and len(board.cells) <= _MAX_ARROW_CELLS:
        states, actions = np.nonzero(greedy & decided[:, np.newaxis])
        (rows, columns), (down, right) = board.cells[states].T, np.array(board.moves)[actions].T
        axes.quiver(columns, rows, right, down, **_ARROW_STYLE)
    return image
