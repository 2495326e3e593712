"""`loco-gym reproduce`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from rich import box
from rich.table import Column, Table
from rich.text import Text
from typer import Argument, Option

from loco_gym.cli.terminal import console, progress_bar

_TRIALS = 200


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
        Option(help="Runs behind each point of LOCO's Figures 3 and 6.", show_default=str(_TRIALS)),
    ] = None,
    seed: Annotated[int, Option(help="Seeds every experiment.")] = 0,
) -> None:
    """Redraw a paper's figures and tables, and test its claims."""
    if paper is Paper.LOCO:
        _loco(out, _TRIALS if trials is None else trials, seed)
    elif trials is not None:
        raise ValueError("--trials applies only to loco: hardness repeats no runs, so leave it out")
    else:
        _hardness(out, seed)
    print(f"Figures and data are in {out}")


def _loco(out: Path, trials: int, seed: int) -> None:
    from loco_gym.experiments import reproduce_loco  # slow to import, so not for --help

    with progress_bar("Reproducing LOCO") as update:
        claims = reproduce_loco(out, trials=trials, seed=seed, progress=update)
    table = Table("Source", "Claim", "Measured", "Holds", box=box.HORIZONTALS, show_lines=True)
    for source, statement, measured, holds in claims:
        verdict = Text("yes", "green") if holds else Text("no", "red")
        table.add_row(source, statement, measured.replace("; ", "\n"), verdict)
    console().print(table)
    console().print(
        "± gives 95% intervals. One method beats another if, at its best η, the interval of the "
        "difference is above 0 in all three worlds."
    )


def _hardness(out: Path, seed: int) -> None:
    from loco_gym.experiments import reproduce_hardness

    with progress_bar('Reproducing "How hard is my MDP?"') as update:
        results = reproduce_hardness(out, seed=seed, progress=update)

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


def _numbers(title: str, label: str, *headings: str) -> Table:
    numbers = (Column(each, justify="right") for each in headings)
    return Table("MDP", label, *numbers, title=title, box=box.HORIZONTALS)
