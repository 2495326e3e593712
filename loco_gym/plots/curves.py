"""Line plots."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from loco_gym import checks
from loco_gym.training import Regret

_MAX_POINTS = 100


def band(
    axes: Axes, x: ArrayLike, mean: ArrayLike, low: ArrayLike, high: ArrayLike, **style: Any
) -> None:
    """Draw a line with a shaded range around it. `style` goes to `plot`."""
    (line,) = axes.plot(x, mean, **style)
    axes.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)


def learning_curve(axes: Axes, returns: ArrayLike) -> None:
    """Plot the return of each episode, or of each block of episodes in a long run."""
    returns = checks.floats("returns", returns)
    size = max(1, -(-len(returns) // _MAX_POINTS))
    starts = np.arange(0, len(returns) - size + 1, size)  # the last block takes any remainder
    counts = np.diff(starts, append=len(returns))
    axes.plot(starts + (counts + 1) / 2, np.add.reduceat(returns, starts) / counts, marker=".")
    axes.set(
        xlabel="episode", ylabel="return" if size == 1 else f"mean return of {size:,} episodes"
    )
    axes.grid(alpha=0.3)


def regret_curve(axes: Axes, runs: Regret | Sequence[Regret], **style: Any) -> None:
    """Plot the mean regret of runs of one length, with a 95% interval. `style` goes to `plot`."""
    runs = [runs] if isinstance(runs, Regret) else runs
    if not runs or any(not np.array_equal(run.steps, runs[0].steps) for run in runs):
        raise ValueError("runs must be one or more results of regret, with the same steps")
    values = np.array([run.values for run in runs])
    mean, margin = values.mean(axis=0), 0.0
    if len(runs) > 1:
        margin = stdtrit(len(runs) - 1, 0.975) * values.std(axis=0, ddof=1) / len(runs) ** 0.5
    band(axes, runs[0].steps, mean, mean - margin, mean + margin, **style)
    axes.set(xlabel="steps", ylabel="regret")
    axes.grid(True, alpha=0.3)
