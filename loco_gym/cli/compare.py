"""`loco-gym compare`."""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rich import box
from rich.table import Column, Table
from typer import Argument, Exit, Option

import loco_gym as lg
from loco_gym.agents import AGENTS
from loco_gym.cli.terminal import console, progress_bar
from loco_gym.recipes.explorers import EXPLORERS
from loco_gym.recipes.generated import GENERATORS

if TYPE_CHECKING:
    import pandas as pd

_INTERRUPTED = 130
_ERRORS_SHOWN = 5


def _names(help: str) -> Any:
    return Option(help=f"{help}, with any ,option=value. May be repeated.", metavar="NAME")


def compare(
    file: Annotated[
        Path | None, Argument(help="A TOML file of settings, which flags override.", dir_okay=False)
    ] = None,
    env: Annotated[
        list[str] | None, _names(f"A map file, a Gymnasium ID, suite, {', '.join(GENERATORS)}")
    ] = None,
    agent: Annotated[list[str] | None, _names(f"One of {', '.join(AGENTS)}")] = None,
    explorer: Annotated[list[str] | None, _names(f"One of {', '.join(EXPLORERS)}")] = None,
    seeds: Annotated[
        str | None, Option(help="A count, or seeds such as 7,8,9. By default, 10.", metavar="N")
    ] = None,
    steps: Annotated[float | None, Option(help="Each run's budget. By default, 1e5.")] = None,
    until: Annotated[
        str | None, Option(help="End a run at first_reward, or once it is solved.")
    ] = None,
    matched: Annotated[
        bool | None, Option(help="Add runs with a constant ε, equal to each other run's mean.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            help="The folder to write to and resume from. By default, results.", file_okay=False
        ),
    ] = None,
    workers: Annotated[int | None, Option(help="Processes. By default, one a core.")] = None,
    scheduler: Annotated[
        str | None, Option(help="A Dask scheduler to run on.", metavar="ADDRESS")
    ] = None,
) -> None:
    """Compare agents and explorers over environments, options and seeds."""
    flags = {
        "envs": env or None,
        "agents": agent or None,
        "explorers": explorer or None,
        "seeds": None if seeds is None else _seeds(seeds),
        "steps": steps,
        "until": until,
        "matched": matched,
        "out": out,
        "workers": workers,
        "scheduler": scheduler,
    }
    settings: dict[str, Any] = {"out": "results"}
    if file is not None:
        if file.suffix.lower() != ".toml" and not file.name.lower().endswith(".toml.txt"):
            raise ValueError(f"{file} is no .toml file: name an environment with --env {file}")
        settings |= lg.sweeps.read_settings(file)
    if agent or explorer:
        settings.pop("methods", None)
    if workers is not None or scheduler is not None:  # either overrides both
        settings |= {"workers": None, "scheduler": None}
    settings |= {name: value for name, value in flags.items() if value is not None}
    if "envs" not in settings:
        raise ValueError("name an environment: pass --env, or a TOML file with the key envs")
    try:
        with progress_bar("Comparing") as update:
            table = lg.compare(**settings, progress=update)
    except KeyboardInterrupt:
        print("Stopped. Finished runs are kept: to carry on, run the same command again.")
        raise Exit(_INTERRUPTED) from None
    _show(table)
    print(f"Written to {settings['out']}")
    failed = table[table["error"] != ""]
    if len(failed):
        print(f"Error: {len(failed):,} of {len(table):,} runs failed", file=sys.stderr)
        for row in failed.drop_duplicates("error").head(_ERRORS_SHOWN).to_dict("records"):
            print("{method} on {env}, seed {seed}: {error}".format_map(row), file=sys.stderr)
        raise Exit(1)


def _seeds(text: str) -> int | list[int]:
    try:
        numbers = [int(each) for each in text.strip("[] ").removesuffix(",").split(",")]
    except ValueError:
        raise ValueError(f"--seeds must be a count, or seeds such as 7,8,9, got {text!r}") from None
    return numbers if "," in text or "[" in text else numbers[0]


def _show(runs: "pd.DataFrame") -> None:
    from loco_gym.sweeps.figure import TITLES  # slow to import, so not for --help
    from loco_gym.sweeps.statistics import STEP_METRICS

    metrics = lg.sweeps.metrics_of(runs)
    for metric in metrics:
        rows, is_steps = lg.sweeps.summary(runs, metric), metric in STEP_METRICS
        envs = max(rows["envs"], default=0)
        scale = "" if is_steps or envs == 1 else " (0 worst run, 1 best)"
        headings = "Runs", "IQM", "95% interval", "Median", *(["Cut off"] * is_steps)
        table = Table(
            Column("Method", overflow="fold"),
            *(Column(each, justify="right", no_wrap=True) for each in headings),
            title=TITLES[metric]
            + f", in {envs} environments" * (runs["env"].nunique() > 1)
            + scale,
            box=box.HORIZONTALS,
            padding=(0, 1, 0, 0),
        )
        for row in rows.to_dict("records"):
            iqm, low, high, median = (
                format(row[name], ",.0f" if is_steps else ".2f")
                for name in ("iqm", "iqm_low", "iqm_high", "median")
            )
            cut_off = [] if math.isnan(row["cut_off"]) else [f"{row['cut_off']:.0%}"]
            interval = "one seed" if math.isnan(row["iqm_low"]) else f"{low} to {high}"
            if row["cut_off"] == 1:
                iqm, interval, median = f"over {iqm}", "", f"over {iqm}"
            table.add_row(row["method"], f"{row['runs']:,}", iqm, interval, median, *cut_off)
        console().print(table)
    if metrics:
        print("IQM: the mean of the middle half of runs. Median: each environment's, averaged.")
        print("Steps are averaged on a log scale. A run that is cut off counts as its budget.")
