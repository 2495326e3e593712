"""Draw a report's values on the world's grid."""

import numpy as np
from matplotlib.figure import Figure

from loco_gym.arrays import Floats
from loco_gym.envs.boards import Board
from loco_gym.plots import heat_map
from loco_gym.plots.figures import new_figure

_TITLES = {
    "local_complexity": "Local complexity",
    "hitting_time": "Random steps to the reward",
    "value": "Optimal value",
    "environmental_norm": "Environmental norm",
}
_LETTERS = {b"S": "S start", b"G": "G goal", b"H": "H hazard", b"D": "D door", b"K": "K key"}
_PANEL_INCHES = 4.5


def figure_of(title: str, board: Board, maps: dict[str, Floats]) -> Figure:
    """Return a panel for each map."""
    if len(np.unique(board.cells, axis=0)) < len(board.cells):
        title += " (mean of the states in each square)"
    height, width = np.array(board.letters.shape) / max(board.letters.shape) * _PANEL_INCHES
    figure = new_figure(title, 2 * max(width + 1.2, 3.5), 2 * max(height + 0.5, 1.8) + 0.4)
    for axes, name in zip(figure.subplots(2, 2).ravel(), _TITLES, strict=True):
        values = maps.get(name, np.full(len(board.cells), np.nan))
        finite = np.where(np.isinf(values), np.nan, values)
        known = finite[~np.isnan(finite)]
        is_flat = not len(known) or np.ptp(known) == 0
        image = heat_map(axes, board, finite, cmap="plasma")  # with none of the map's own colours
        if is_flat and len(known):
            image.set_clim(known[0], known[0] + 1 + abs(known[0]))
        if name not in maps:
            remark = ": left out"
        elif np.isinf(values).any():
            remark = " (blank: infinite)"
        else:
            remark = f": {known[0]:.4g} everywhere" if is_flat else ""
        axes.set_title(_TITLES[name] + remark, fontsize="medium")
        figure.colorbar(image, shrink=0.85).ax.set_visible(not is_flat)
    legend = [text for letter, text in _LETTERS.items() if letter in board.letters]
    figure.supxlabel(", ".join([*legend, "the map shows where a measure is undefined"]), size=9)
    return figure
