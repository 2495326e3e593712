"""Save figures and tables."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from loco_gym.files import atomic


def save_table(path: Path, table: pd.DataFrame) -> None:
    """Write a table as CSV."""
    with atomic(path) as scratch:
        table.to_csv(scratch, index=False)


def save(folder: Path, name: str, figure: Figure, table: pd.DataFrame) -> None:
    """Write a figure as PNG, and its data beside it as CSV."""
    save_table(folder / f"{name}.csv", table)
    with atomic(folder / f"{name}.png") as scratch:
        figure.savefig(scratch)
