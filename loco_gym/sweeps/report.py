"""Write a sweep's tables, figure and settings."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from loco_gym.experiments.output import save_table
from loco_gym.files import atomic
from loco_gym.recipes.makers import Maker
from loco_gym.recipes.worlds import World
from loco_gym.sweeps.figure import plot
from loco_gym.sweeps.fingerprints import versions
from loco_gym.sweeps.methods import Method
from loco_gym.sweeps.statistics import improvement, metrics_of, summary

_FORMULA = "=", "+", "-", "@", "\t", "\r"
_MOST_PAIRED = 20  # methods, since pairs grow with their square


def write_report(
    folder: Path,
    table: pd.DataFrame,
    settings: dict[str, Any],
    worlds: dict[str, World],
    methods: list[Method],
) -> None:
    """Write runs.csv, sweep.json, summary.csv, improvement.csv and summary.png."""
    _save(folder / "runs.csv", table)
    record = {
        "versions": versions(),
        **settings,
        "envs": {label: _world(world) for label, world in worlds.items()},
        "methods": {
            each.label: {"agent": _maker(each.agent), "explorer": _maker(each.explorer)}
            for each in methods
        },
    }
    with atomic(folder / "sweep.json") as scratch:
        text = json.dumps(record, indent=2, default=repr, skipkeys=True)
        scratch.write_text(text + "\n", encoding="utf-8")

    metrics = metrics_of(table)
    if not metrics:  # every run failed, and an earlier sweep's summary would mislead
        for name in ("summary.csv", "improvement.csv", "summary.png"):
            (folder / name).unlink(missing_ok=True)
        return
    summaries, chances = [summary(table, metric) for metric in metrics], []
    for metric, rows in zip(metrics, summaries, strict=True):
        baseline = rows["method"].iloc[0] if len(rows) > _MOST_PAIRED else None
        chances.append(improvement(table, metric, baseline=baseline))
    _save(folder / "summary.csv", pd.concat(summaries))
    _save(folder / "improvement.csv", pd.concat([each for each in chances if len(each)] or chances))
    with atomic(folder / "summary.png") as scratch:
        plot(table, metrics).savefig(scratch)


def _save(path: Path, table: pd.DataFrame) -> None:
    """Write a table so that a spreadsheet takes no label for a formula."""

    def as_text(cell: str) -> str:
        return f"'{cell}" if cell.startswith(_FORMULA) else cell

    texts = [name for name in table.columns if not pd.api.types.is_numeric_dtype(table[name])]
    save_table(path, table.assign(**{name: table[name].map(as_text) for name in texts}))


def _world(world: World) -> dict[str, Any]:
    return {
        "id": world.spec.id,
        "options": world.spec.kwargs,
        "max_episode_steps": world.spec.max_episode_steps,
        "layout_seed": world.layout_seed,
        "as_model": world.model is not None,
        "exploring_starts": world.exploring_starts,
    }


def _maker(maker: Maker) -> dict[str, Any]:
    return {"label": maker.label, "options": maker.options}
