"""The figures and tables of one training run."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from loco_gym import plots, stack
from loco_gym.agents import TabularAgent
from loco_gym.experiments.output import save
from loco_gym.plots.figures import new_figure
from loco_gym.plots.maps import figure_size
from loco_gym.states import MiniGridStates
from loco_gym.training import Result


def write_training_report(
    out: str | Path, title: str, env: stack.Env, agent: TabularAgent, result: Result
) -> None:
    """Write `learning_curve`, `visits` and `policy` to the folder `out`, each as PNG and CSV."""
    folder = Path(out)
    folder.mkdir(parents=True, exist_ok=True)
    save(folder, "learning_curve", *_learning_curve(title, result))

    board = _board(env, agent)
    counts = pd.Series(result.visits, result.keys).reindex(agent.keys, fill_value=0).to_numpy()
    states = pd.DataFrame({"state": agent.keys + getattr(agent.states, "start", 0)})
    if board is None or agent.grows:
        coordinates = pd.DataFrame(agent.states.describe(agent.keys))
        coordinates = coordinates.drop(columns="observation", errors="ignore")  # that is `state`
    else:
        coordinates = pd.DataFrame(board.cells, columns=["row", "column"])
    states, size = states.join(coordinates), figure_size(board) if board else (7, 5)

    figure = new_figure(f"Visits: {title}", *size)
    visits = np.where(counts > 0, counts, np.nan)
    if board is None:
        _chart(figure, coordinates, pd.Series(visits, name="visits").dropna(), "sum", norm="log")
    else:
        scale = LogNorm(1, max(10, np.nanmax(board.image(counts, "sum"))))
        image = plots.heat_map(figure.subplots(), board, visits, "sum", norm=scale)
        figure.colorbar(image, label="visits (blank: none)")
    save(folder, "visits", figure, states.assign(visits=counts))

    figure = new_figure(f"Greedy policy: {title}", *size)
    if board is None:
        decided = pd.Series(agent.policy, name="greedy action")[np.ptp(agent.q, axis=1) > 0]
        low, count = agent.actions.start - 0.5, agent.actions.size
        style = {"cmap": colormaps["viridis"].resampled(count), "vmin": low, "vmax": low + count}
        _chart(figure, coordinates, decided.iloc[counts[decided.index].argsort()], "last", **style)
    else:
        image = plots.policy_map(figure.subplots(), board, agent.q)
        figure.colorbar(image, label="max Q (blank: all actions tie)")
    values = {f"q_{agent.actions.start + index}": column for index, column in enumerate(agent.q.T)}
    save(folder, "policy", figure, states.assign(action=agent.policy).join(pd.DataFrame(values)))


def _learning_curve(title: str, result: Result) -> tuple[Figure, pd.DataFrame]:
    figure = new_figure(f"Returns while exploring: {title}", 7, 4)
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
    return figure, pd.DataFrame(episodes)


def _board(env: stack.Env, agent: TabularAgent) -> plots.Board | None:
    """Return the one map that all of the agent's states lie on, if there is one."""
    if not isinstance(agent.states, MiniGridStates):
        return None if agent.grows else plots.board_of(env)
    is_fixed = len(stack.pinned_seeds(env)) == 1 or hasattr(env.unwrapped, "start_positions")
    return plots.board_of(env, agent.keys) if is_fixed else None


def _chart(
    figure: Figure, coordinates: pd.DataFrame, values: "pd.Series[Any]", how: str, **style: Any
) -> None:
    """Show values over the states' first two coordinates, or else along the Q-table's rows.

    `how` is "sum", or "last" for values that are sorted with the most visited state last.
    """
    axes, label = figure.subplots(), str(values.name)
    if coordinates.shape[1] < 2 or values.empty:
        axes.plot(values.index, values, ".")
        axes.set(xlabel="row of the Q-table", ylabel=label, yscale=style.get("norm", "linear"))
        return
    down, across = (coordinates.loc[values.index, name] for name in coordinates.columns[:2])
    table = values.groupby([down, across]).agg(how).unstack().sort_index().sort_index(axis=1)
    origin: Any = "upper" if down.name == "row" else "lower"
    image = axes.imshow(table.to_numpy(np.float64), aspect="auto", origin=origin, **style)
    axes.set(xlabel=across.name, ylabel=down.name)
    for axis, seen in ((axes.xaxis, table.columns), (axes.yaxis, table.index)):
        places = range(0, len(seen), 1 + len(seen) // 12)
        axis.set_ticks(places, seen[places])
    if coordinates.shape[1] > 2:
        label += ", over all other coordinates" if how == "sum" else " of the most visited state"
    ticks = None if how == "sum" else MaxNLocator(integer=True)
    figure.colorbar(image, label=f"{label} (blank: none)", ticks=ticks)
