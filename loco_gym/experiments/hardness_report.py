"""The files of one hardness report."""

from pathlib import Path

import numpy as np
import pandas as pd

from loco_gym.analysis import Report
from loco_gym.experiments.output import save, save_table
from loco_gym.files import atomic


def write_hardness_report(folder: Path, report: Report) -> None:
    """Write `report.json`, `maps.csv` and, for a world on a grid, `maps.png`."""
    with atomic(folder / "report.json") as scratch:
        scratch.write_text(report.to_json() + "\n", "utf-8")
    table = pd.DataFrame({"state": np.arange(report.mdp.n_states)})
    if report.board is None:
        save_table(folder / "maps.csv", table.assign(**report.maps))
        (folder / "maps.png").unlink(missing_ok=True)  # it would be of another world
    else:
        table[["row", "column"]] = report.board.cells
        save(folder, "maps", report.plot(), table.assign(**report.maps))
