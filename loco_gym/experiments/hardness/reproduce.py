"""Run every experiment, and write its figure and data."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from loco_gym import checks
from loco_gym.envs import benchmarks
from loco_gym.experiments.hardness import bounds, measures, regret
from loco_gym.experiments.output import make_folder, save, save_table, stage_counter
from loco_gym.experiments.statistics import summarise
from loco_gym.mdp import TabularMDP

_STAGES = len(benchmarks.BENCHMARKS) + 2 + len(regret.TASKS) * len(regret.AGENTS)


class HardnessResults(NamedTuple):
    """What `reproduce_hardness` measured."""

    table: pd.DataFrame
    """Table 1, with a row for each MDP. The paper's columns begin with `paper_`."""
    gains: pd.DataFrame
    """Figure 1 as ratios of Weissman's bound to the dual norm's, for each MDP and policy."""
    regret: pd.DataFrame
    """The mean regret of each agent on each task, with its interval, at each time."""
    orders: pd.DataFrame
    """The regret bounds' orders of growth for each task."""


def reproduce_hardness(
    out: str | Path,
    *,
    samples: int = 10_000,
    steps: int = 1_000_000,
    trials: int = 20,
    seed: int = 0,
    progress: Callable[[int, int], object] | None = None,
) -> HardnessResults:
    """Write the paper's Table 1 and Figure 1, and regret curves, in files named `hardness_…`.

    Args:
        out: The folder to write to.
        samples: The steps behind each state and action of the two sampled models.
        steps: The length of each run for regret.
        trials: The runs of each agent on each task.
        seed: Seeds those, and the policy that Figure 1's policy iteration starts from.
        progress: Called with the number of stages done, and the number in all.
    """
    samples = checks.integer("samples", samples, 100)
    seed = checks.integer("seed", seed)
    steps, trials = checks.integer("steps", steps, 10), checks.integer("trials", trials, 2, 10_000)
    folder, advance = make_folder(out), stage_counter(progress, _STAGES)

    models = {}
    for name in benchmarks.BENCHMARKS:
        models[name] = _model(name, samples)
        advance()

    table = measures.table(models)
    save_table(folder / "hardness_table1.csv", table)
    advance()

    curves = bounds.curves(models, seed)
    gains = bounds.gains(curves)
    save(folder, "hardness_figure1", bounds.figure(curves), curves)
    save_table(folder / "hardness_figure1_gains.csv", gains)
    advance()

    runs = {}
    for key, each in regret.runs(steps, range(seed * trials, (seed + 1) * trials)):
        runs[key] = each
        advance()
    means = summarise(regret.table(runs), ["task", "agent", "steps"], ["regret", "realised"])
    save(folder, "hardness_regret", regret.figure(runs), means)
    save_table(folder / "hardness_regret_orders.csv", orders := regret.orders(steps))
    return HardnessResults(table, gains, means, orders)


def _model(name: str, samples: int) -> TabularMDP:
    task = getattr(benchmarks, name)
    is_sampled = issubclass(task, benchmarks.ContinuousEnv)
    return TabularMDP.from_env(task(samples=samples) if is_sampled else task())
