"""The experiment that the paper leaves out: its UCRL's regret, beside that of other agents."""

from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import pandas as pd
from matplotlib.figure import Figure

from loco_gym import agents, hardness, plots
from loco_gym.exploration import Explorer
from loco_gym.plots.figures import new_figure
from loco_gym.stack import Env
from loco_gym.training import Regret, regret

# The other benchmarks have traps, or one episode that is soon over, or no exact model.
TASKS: dict[str, tuple[str, dict[str, Any]]] = {
    "RiverSwim, 6 states": ("LOCO/RiverSwim-v0", {"size": 6}),
    "RiverSwim, 12 states": ("LOCO/RiverSwim-v0", {"size": 12}),
    "Bottleneck": ("LOCO/Bottleneck-v0", {}),
    "Inventory": ("LOCO/Inventory-v0", {}),
}
_Q_LEARNING = "Q-learning, ε = 0.1"
AGENTS: dict[str, Callable[[Env], agents.Agent]] = {
    "UCRL2": agents.UCRL2,
    "Distribution-norm UCRL": lambda env: agents.DistributionNormUCRL(
        env, hardness.smallest_probability(env)
    ),
    "KL-UCRL": agents.KLUCRL,
    "PSRL": agents.PSRL,
    "R-MAX": agents.RMax,
    _Q_LEARNING: agents.QLearning,
}

Runs = dict[tuple[str, str], list[Regret]]


def runs(steps: int, seeds: range) -> Iterator[tuple[tuple[str, str], list[Regret]]]:
    """Yield each task and agent, with its runs."""
    for task, (name, options) in TASKS.items():
        env = gym.make(name, **options)
        for label, make in AGENTS.items():
            explorer = Explorer(0.1 if label == _Q_LEARNING else 0.0)
            each = [regret(env, make(env), steps=steps, seed=n, explorer=explorer) for n in seeds]
            yield (task, label), each


def table(results: Runs) -> pd.DataFrame:
    """Return a row for each run and time."""
    return pd.concat(
        pd.DataFrame({"task": task, "agent": agent, "trial": trial, "steps": run.steps}).assign(
            regret=run.values, realised=run.realised
        )
        for (task, agent), each in results.items()
        for trial, run in enumerate(each)
    )


def orders(steps: int) -> pd.DataFrame:
    """Return each task's orders of growth."""
    return pd.DataFrame(
        {"task": task, **hardness.regret_orders(gym.make(name, **options), steps)._asdict()}
        for task, (name, options) in TASKS.items()
    )


def figure(results: Runs) -> Figure:
    """Return a panel for each task."""
    picture = new_figure("Regret: means with 95% intervals", 11, 7.5)
    for axes, task in zip(picture.subplots(2, 2).ravel(), TASKS, strict=True):
        for agent in AGENTS:
            plots.regret_curve(axes, results[task, agent], label=agent)
        axes.set(title=task, yscale="log")
    picture.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return picture
