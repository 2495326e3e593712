"""`compare`."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd

from loco_gym import checks
from loco_gym.options import unknown
from loco_gym.recipes.worlds import find_world
from loco_gym.sweeps.entries import Named, check_count, check_distinct, entries
from loco_gym.sweeps.methods import find_methods
from loco_gym.sweeps.plan import Cell, check_cell, check_seeds
from loco_gym.sweeps.report import write_report
from loco_gym.sweeps.run import MEASURES, Job, Outcome
from loco_gym.sweeps.statistics import STEP_METRICS
from loco_gym.sweeps.store import Store
from loco_gym.sweeps.workers import Backend, backend

_COLUMNS = "env", "method", "agent", "explorer", "seed", "budget", *MEASURES, "error"
_MATCHED = " (matched)"


def compare(
    envs: Named | Iterable[Named],
    agents: Named | Iterable[Named] | None = None,
    explorers: Named | Iterable[Named] | None = None,
    *,
    methods: Mapping[str, Any] | None = None,
    seeds: int | Iterable[int] = 10,
    steps: int = 100_000,
    until: str | None = None,
    matched: bool = False,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    progress: Callable[[int, int], object] | None = None,
) -> pd.DataFrame:
    """Run environments × agents × explorers × seeds, and return a table with a row for each run.

    Name each thing by `"name,key=value"` or by a dict with the key `name`. An agent or an explorer
    may also be a function of the environment, and an explorer an `Explorer`, which each run copies.
    An option whose value is a list stands for alternatives.

    All is checked before the first run starts, and a run that fails later has its reason in the
    column `error`. A sweep may have 100,000 runs.

    Args:
        envs: Gymnasium IDs, maps, or generators such as `"maze,size=31,seed=3"`.
        agents: By default "q-learning". A planning agent runs once, with the explorer "none".
        explorers: By default "default".
        methods: Pairs (agent, explorer) by label. If neither `agents` nor `explorers` is given,
            only these run.
        seeds: A count, or the seeds themselves.
        steps: Each run's budget.
        until: "first_reward" or "solved" ends a run at the first check after that.
        matched: For each run whose rate is not constant, add one with the same seed and kind of
            move, and a constant ε equal to that run's mean.
        out: A folder for tables, a figure and finished runs, from which a sweep resumes.
        workers: How many processes. By default one for each core. With 1, this one does the work.
        scheduler: The address of a Dask scheduler, or a `distributed.Client`, to run on instead.
        progress: Called with the runs done and their total.
    """
    seeds, steps = check_seeds(seeds), checks.integer("steps", steps, 1)
    workers = None if workers is None else checks.integer("workers", workers, 1, 1024)
    until = until.replace("-", "_") if isinstance(until, str) else until
    _check_settings(until, matched, out, progress)
    if workers is not None and scheduler is not None:
        raise ValueError("a scheduler brings its own workers: give workers or scheduler")

    named = entries("environment", envs)
    check_count(len(named) * len(seeds))
    check_distinct("environment", (each.label for each in named))
    worlds = {each.label: find_world(each.name, each.options) for each in named}
    with closing(worlds[named[0].label].make()) as env:
        compared = find_methods(agents, explorers, methods, env)
    check_count(len(worlds) * len(compared) * len(seeds))
    cells = [
        check_cell(label, Job(world, method, seeds[0], steps, until))
        for label, world in worlds.items()
        for method in compared
    ]
    controlled = [matched and not cell.is_constant for cell in cells]
    check_count(total := (len(cells) + sum(controlled)) * len(seeds))
    if matched:
        labels = [method.label + end for method in compared for end in ("", _MATCHED)]
        check_distinct("method", labels)

    folder = None if out is None else Path(out).expanduser()
    with backend(workers, scheduler) as work:
        tally = _Tally(work, Store(folder), total, progress)
        rows = _rows(cells, controlled, seeds, tally)
    table = pd.DataFrame(rows, columns=list(_COLUMNS))
    table = table.astype({**dict.fromkeys(MEASURES, float), "steps": "Int64", "checked": bool})
    if folder is not None:
        settings = {"seeds": seeds, "steps": steps, "until": until, "matched": matched}
        write_report(folder, table, settings, worlds, compared)
    return table


def _check_settings(until: Any, matched: Any, out: Any, progress: Any) -> None:
    if until is not None and until not in STEP_METRICS:
        raise unknown("value of until", until, STEP_METRICS)
    if not isinstance(matched, bool):
        raise TypeError(f"matched must be true or false, got {matched!r}")
    if not isinstance(out, str | os.PathLike | None):
        raise TypeError(f"out must be a folder's path, got {out!r}")
    if progress is not None and not callable(progress):
        raise TypeError(f"progress must be a function of (done, total), got {progress!r}")


class _Tally:
    """Gets outcomes from the store or else from workers, and counts them."""

    def __init__(
        self, work: Backend, store: Store, total: int, progress: Callable[[int, int], object] | None
    ) -> None:
        self._work, self._store, self._progress = work, store, progress
        self._done, self._total = 0, total

    def count(self, runs: int) -> None:
        self._done += runs
        if self._progress is not None and runs:
            self._progress(self._done, self._total)

    def outcomes(self, jobs: list[tuple[str, Job]]) -> list[Outcome]:
        found = {key: kept for key, _ in jobs if (kept := self._store.get(key)) is not None}
        missing = {key: job for key, job in jobs if key not in found}

        def report(key: str, outcome: Outcome) -> None:
            found[key] = outcome
            self._store.put(key, outcome)
            self.count(1)

        self.count(len(jobs) - len(missing))
        self._work(missing, report)
        return [found[key] for key, _ in jobs]


def _rows(
    cells: list[Cell], controlled: list[bool], seeds: list[int], tally: _Tally
) -> list[dict[str, Any]]:
    places = [(index, seed) for index in range(len(cells)) for seed in seeds]
    outcomes = tally.outcomes([cells[index].job(seed) for index, seed in places])
    originals = dict(zip(places, outcomes, strict=True))
    jobs = {
        (index, seed): cells[index].job(seed, outcome["mean_rate"])
        for (index, seed), outcome in originals.items()
        if controlled[index] and "error" not in outcome
    }
    controls = dict(zip(jobs, tally.outcomes(list(jobs.values())), strict=True))
    tally.count(sum(controlled) * len(seeds) - len(jobs))

    rows = []
    for index, cell in enumerate(cells):
        rows += [_row(cell, seed, "", originals[index, seed]) for seed in seeds]
        for seed in seeds if controlled[index] else ():
            outcome = controls.get((index, seed), {"error": "the run that it matches failed"})
            rows.append(_row(cell, seed, _MATCHED, outcome))
    return rows


def _row(cell: Cell, seed: int, suffix: str, outcome: Outcome) -> dict[str, Any]:
    method = cell.template.method
    return {
        "env": cell.env,
        "method": method.label + suffix,
        "agent": method.agent.label,
        "explorer": method.explorer.label + suffix,
        "seed": seed,
        "budget": cell.template.steps,
        "checked": False,
        "error": "",
        **outcome,
    }
