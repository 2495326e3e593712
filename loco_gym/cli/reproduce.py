"""`loco-gym reproduce`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from rich import box
from rich.table import Column, Table
from rich.text import Text
from typer import Argument, Option

from loco_gym.cli.terminal import console, progress_bar


class Paper(StrEnum):
    """The papers that can be reproduced."""

    LOCO = "loco"
    HARDNESS = "hardness"


def reproduce(
    paper: Annotated[
        Paper, Argument(help='LOCO\'s Figures 1 to 10, or "How hard is my MDP?".')
    ] = Paper.LOCO,
    out: Annotated[Path, Option(help="The folder to write to.", file_okay=False)] = Path("results"),
    trials: Annotated[
        int | None,
        Option(help="Runs behind each mean. By default 200 for loco, and 20 for hardness."),
    ] = None,
    seed: Annotated[int, Option(help="Seeds every experiment.")] = 0,
) -> None:
    """Redraw a paper's figures and tables, and test its claims."""
    run = _loco if paper is Paper.LOCO else _hardness
    run(out, seed=seed, **({} if trials is None else {"trials": trials}))
    print(f"Figures and data are in {out}")


def _loco(out: Path, **options: Any) -> None:
    from loco_gym.experiments import reproduce_loco  # slow to import, so not for --help

    with progress_bar("Reproducing LOCO") as update:
        claims = reproduce_loco(out, progress=update, **options)
    table = Table("Source", "Claim", "Measured", "Holds", box=box.HORIZONTALS, show_lines=True)
    for source, statement, measured, holds in claims:
        verdict = Text("yes", "green") if holds else Text("no", "red")
        table.add_row(source, statement, measured.replace("; ", "\n"), verdict)
    console().print(table)
    console().print(
        "± gives 95% intervals. One method beats another if, at its best η, the interval of the "
        "difference is above 0 in all three worlds."
    )


def _hardness(out: Path, **options: Any) -> None:
    from loco_gym.experiments import reproduce_hardness

    with progress_bar('Reproducing "How hard is my MDP?"') as update:
        results = reproduce_hardness(out, progress=update, **options)

    title = "Table 1. The optimal policy, at γ = 0.95"
    table = _numbers(title, "", "S", "A", "V_max", "Span", "C", "p0")
    for row in results.table.to_dict("records"):
        for prefix, name, source in (("", row["mdp"], "ours"), ("paper_", "", "paper")):
            sizes = (str(row[prefix + each]) for each in ("states", "actions"))
            values = (f"{row[prefix + each]:.3f}" for each in ("v_max", "span", "norm"))
            p0 = row["paper_p0"] if prefix else f"{row['p0']:.3g}"
            table.add_row(name, source, *sizes, *values, p0)
        table.add_section()
    console().print(table)

    title = "Figure 1. How many times tighter the distribution norm is"
    table = _numbers(title, "Policy", "C", "Paper's", "All states", "Fair")
    for name, rows in results.gains.groupby("mdp", sort=False):
        for index, (_, policy, norm, *ratios) in enumerate(rows.to_numpy()):
            cells = (f"{ratio:,.2f}" for ratio in ratios)
            table.add_row("" if index else str(name), policy, f"{norm:.3f}", *cells)
    console().print(table)
    console().print(
        "Below 1, Weissman's bound is the tighter.\n"
        "Paper's: Weissman × V_max, over Theorem 1 as printed × C.\n"
        "All states: the same, with Weissman on all S states in place of the support.\n"
        "Fair: Weissman × span/2, over the valid bound × C."
    )

    steps = results.regret["steps"].max()
    table = _numbers(f"Regret after {steps:,} steps", "Agent", "Mean", "± 95%")
    for name, rows in results.regret[results.regret["steps"] == steps].groupby("task", sort=False):
        for index, row in enumerate(rows.to_dict("records")):
            cells = (f"{each:,.0f}" for each in (row["regret"], row["regret_high"] - row["regret"]))
            table.add_row("" if index else str(name), row["agent"], *cells)
        table.add_section()
    console().print(table)


def _numbers(title: str, label: str, *headings: str) -> Table:
    numbers = (Column(each, justify="right") for each in headings)
    return Table("MDP", label, *numbers, title=title, box=box.HORIZONTALS)
