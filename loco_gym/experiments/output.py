"""Save figures and tables, and report progress."""

import os
from collections.abc import Callable
from itertools import count
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from loco_gym.files import atomic


def make_folder(out: str | os.PathLike[str]) -> Path:
    """Make sure of the folder to write to, so that a bad one fails before the work."""
    folder = Path(out).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def stage_counter(
    progress: Callable[[int, int], object] | None, total: int
) -> Callable[[], object]:
    """Return a function to call as each stage ends."""
    stages = count(1)
    return lambda: progress and progress(next(stages), total)


def save_table(path: Path, table: pd.DataFrame) -> None:
    """Write a table as CSV."""
    with atomic(path) as scratch:
        table.to_csv(scratch, index=False)


def save(folder: Path, name: str, figure: Figure, table: pd.DataFrame) -> None:
    """Write a figure as PNG, and its data beside it as CSV."""
    save_table(folder / f"{name}.csv", table)
    with atomic(folder / f"{name}.png") as scratch:
        figure.savefig(scratch)
