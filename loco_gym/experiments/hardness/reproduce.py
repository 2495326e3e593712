"""Run every experiment, and write its figure and data."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from loco_gym import checks
from loco_gym.envs import benchmarks
from loco_gym.experiments.hardness import bounds, measures
from loco_gym.experiments.output import save, save_table
from loco_gym.mdp import TabularMDP

_STAGES = len(benchmarks.BENCHMARKS) + 2


class HardnessResults(NamedTuple):
    """What `reproduce_hardness` measured."""

    table: pd.DataFrame
    """Table 1, with a row for each MDP. The paper's columns begin with `paper_`."""
    gains: pd.DataFrame
    """Figure 1 as ratios of Weissman's bound to the dual norm's, for each MDP and policy."""


def reproduce_hardness(
    out: str | Path,
    *,
    samples: int = 10_000,
    seed: int = 0,
    progress: Callable[[int, int], object] | None = None,
) -> HardnessResults:
    """Write the paper's Table 1 and Figure 1, in files whose names begin with `hardness_`.

    Args:
        out: The folder to write to.
        samples: The steps behind each state and action of the two sampled models.
        seed: Draws the policy that Figure 1's policy iteration starts from.
        progress: Called with the number of stages done, and the number in all.
    """
    samples = checks.integer("samples", samples, 100)
    seed = checks.integer("seed", seed)
    folder = Path(out)
    folder.mkdir(parents=True, exist_ok=True)
    stages = count(1)

    def advance() -> None:
        if progress is not None:
            progress(next(stages), _STAGES)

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
    return HardnessResults(table, gains)


def _model(name: str, samples: int) -> TabularMDP:
    task = getattr(benchmarks, name)
    is_sampled = issubclass(task, benchmarks.ContinuousEnv)
    return TabularMDP.from_env(task(samples=samples) if is_sampled else task())
