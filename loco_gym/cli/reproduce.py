"""`loco-gym reproduce`."""

from pathlib import Path
from typing import Annotated

from rich import box
from rich.table import Table
from rich.text import Text
from typer import Option

from loco_gym.cli.terminal import console, progress_bar


def reproduce(
    out: Annotated[Path, Option(help="The folder to write to.", file_okay=False)] = Path("results"),
    trials: Annotated[int, Option(help="Runs behind each point of Figures 3 and 6.")] = 200,
    seed: Annotated[int, Option(help="Seeds every experiment.")] = 0,
) -> None:
    """Redraw the LOCO paper's Figures 1 to 10, and test its claims."""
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
    print(f"Figures and data are in {out}")
