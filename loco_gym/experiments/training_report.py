"""The figures and tables of one training run."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from loco_gym import plots
from loco_gym.agents import QLearning
from loco_gym.arrays import Floats
from loco_gym.experiments.output import new_figure, save
from loco_gym.stack import Env
from loco_gym.training import Result

_STRIP_WIDTH = 25


def write_training_report(
    out: str | Path, title: str, env: Env, agent: QLearning, result: Result
) -> None:
    """Write `learning_curve`, `visits` and `policy` to the folder `out`, each as PNG and CSV."""
    folder = Path(out)
    folder.mkdir(parents=True, exist_ok=True)
    board = None if agent.grows else plots.board_of(env)
    states = pd.DataFrame({"state": agent.keys + getattr(agent.states, "start", 0)})
    if board is not None:
        states[["row", "column"]] = board.cells
    counts = pd.Series(result.visits, result.keys).reindex(agent.keys, fill_value=0).to_numpy()

    figure = new_figure(f"Learning curve: {title}", 7, 4)
    finished = np.arange(len(result.returns)) < len(result.returns) - result.unfinished
    plots.learning_curve(
        figure.subplots(), result.returns[finished] if finished.any() else result.returns
    )
    episodes = {
        "episode": np.arange(1, len(result.returns) + 1),
        "return": result.returns,
        "length": result.lengths,
        "mean_epsilon": result.epsilons,
        "terminated": result.terminated,
        "finished": finished,
    }
    save(folder, "learning_curve", figure, pd.DataFrame(episodes))

    figure = new_figure(f"Visits: {title}", *_size(board))
    visits = np.where(counts > 0, counts, np.nan)
    scale = LogNorm(1, max(10, counts.max()))
    if board is None:
        _state_grid(figure, visits, "visits", norm=scale)
    else:
        figure.colorbar(plots.heat_map(figure.subplots(), env, visits, norm=scale), label="visits")
    save(folder, "visits", figure, states.assign(visits=counts))

    figure = new_figure(f"Greedy policy: {title}", *_size(board))
    if board is None:
        actions = np.where(np.ptp(agent.q, axis=1) > 0, agent.policy, np.nan)
        low, count = agent.actions.start - 0.5, agent.actions.size
        colours = colormaps["turbo"].resampled(count)
        _state_grid(figure, actions, "greedy action", cmap=colours, vmin=low, vmax=low + count)
    else:
        figure.colorbar(plots.policy_map(figure.subplots(), env, agent.q), label="max Q")
    values = {f"q_{agent.actions.start + index}": column for index, column in enumerate(agent.q.T)}
    save(folder, "policy", figure, states.assign(action=agent.policy).join(pd.DataFrame(values)))


def _size(board: plots.Board | None) -> tuple[float, float]:
    """Return a figure's width and height, grown so that a large map's squares stay legible."""
    if board is None:
        return 7, 5
    shape = np.array(board.letters.shape)
    height, width = shape / shape.max() * np.clip(0.16 * shape.max(), 5.5, 24)
    return max(width + 1.5, 5), max(height + 0.6, 2.5)


def _state_grid(figure: Figure, values: Floats, label: str, **style: Any) -> None:
    """Show one value a state for an environment with no map, in the order of the Q-table."""
    width = max(_STRIP_WIDTH, math.isqrt(len(values)))
    rows = np.pad(values, (0, -len(values) % width), constant_values=np.nan).reshape(-1, width)
    axes = figure.subplots()
    image = axes.imshow(rows, aspect="auto", interpolation="nearest", **style)
    axes.set(xlabel=f"row of the Q-table mod {width}", ylabel=f"row ÷ {width}")
    axes.locator_params(integer=True, min_n_ticks=1)
    figure.colorbar(
        image, label=label, ticks=None if "norm" in style else MaxNLocator(integer=True)
    )
