"""Blank figures."""

from matplotlib.figure import Figure


def new_figure(title: str, width: float, height: float) -> Figure:
    """Return an empty figure that needs no display. The title is shown as it is typed."""
    figure = Figure(figsize=(width, height), dpi=110, layout="constrained")
    figure.suptitle(title, parse_math=False)
    return figure
