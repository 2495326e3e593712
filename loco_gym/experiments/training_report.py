"""The figures and tables of one training run."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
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
    board = plots.board_of(env)
    states = pd.DataFrame({"state": np.arange(agent.states.size) + agent.states.start})
    if board is not None:
        states[["row", "column"]] = board.cells

    figure = new_figure(f"Learning curve: {title}", 7, 4)
    plots.learning_curve(figure.subplots(), result.returns)
    episodes = {
        "episode": np.arange(1, len(result.returns) + 1),
        "return": result.returns,
        "length": result.lengths,
        "mean_epsilon": result.epsilons,
        "terminated": result.terminated,
    }
    save(folder, "learning_curve", figure, pd.DataFrame(episodes))

    figure = new_figure(f"Visits: {title}", 7, _height(board))
    visits = np.where(result.visits > 0, result.visits, np.nan)
    scale = LogNorm(1, max(10, result.visits.max()))
    if board is None:
        _state_grid(figure, visits, "visits", norm=scale)
    else:
        figure.colorbar(plots.heat_map(figure.subplots(), env, visits, norm=scale), label="visits")
    save(folder, "visits", figure, states.assign(visits=result.visits))

    figure = new_figure(f"Greedy policy: {title}", 7, _height(board))
    if board is None:
        actions = np.where(np.ptp(agent.q, axis=1) > 0, agent.policy, np.nan)
        _state_grid(figure, actions, "greedy action", cmap="turbo")
    else:
        figure.colorbar(plots.policy_map(figure.subplots(), env, agent.q), label="max Q")
    values = {f"q_{agent.actions.start + index}": column for index, column in enumerate(agent.q.T)}
    save(folder, "policy", figure, states.assign(action=agent.policy).join(pd.DataFrame(values)))


def _height(board: plots.Board | None) -> float:
    aspect = 0.8 if board is None else board.letters.shape[0] / board.letters.shape[1]
    return float(np.clip(5.8 * aspect + 0.5, 2.5, 7))


def _state_grid(figure: Figure, values: Floats, label: str, **style: Any) -> None:
    """Show one value a state for an environment with no map, in rows of consecutive states."""
    width = max(_STRIP_WIDTH, math.isqrt(len(values)))
    rows = np.pad(values, (0, -len(values) % width), constant_values=np.nan).reshape(-1, width)
    axes = figure.subplots()
    image = axes.imshow(rows, aspect="auto", interpolation="nearest", **style)
    axes.set(xlabel=f"state mod {width}", ylabel=f"state ÷ {width}")
    axes.locator_params(integer=True, min_n_ticks=1)
    figure.colorbar(
        image, label=label, ticks=None if "norm" in style else MaxNLocator(integer=True)
    )
