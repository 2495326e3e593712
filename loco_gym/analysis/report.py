"""The result of `analyze`."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from loco_gym.analysis.findings import Measure
from loco_gym.arrays import Floats
from loco_gym.envs.boards import Board
from loco_gym.mdp import TabularMDP

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.console import RenderableType


@dataclass(frozen=True, eq=False, repr=False)
class Report(Mapping[str, Measure]):
    """Measures by name, as in `report["diameter"].value`. Print it, or show it in a notebook."""

    title: str
    gamma: float
    notes: list[str]
    """What to know of the model."""
    measures: dict[str, Measure]
    maps: dict[str, Floats]
    """One value for each state of `mdp`, by name. States that cannot be reached have NaN."""
    mdp: TabularMDP
    board: Board | None
    """The grid that the states lie on, if there is one."""

    def __getitem__(self, name: str) -> Measure:
        if name not in self.measures:
            raise KeyError(f"{name} is none of the measures: {', '.join(self.measures)}")
        return self.measures[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.measures)

    def __len__(self) -> int:
        return len(self.measures)

    def to_json(self) -> str:
        """Return the measures as strict JSON: infinity is "Infinity", and no figure is null."""
        measures = {
            name: {**asdict(measure), "value": _for_json(measure.value)}
            for name, measure in self.items()
        }
        header = {"title": self.title, "gamma": self.gamma, "notes": self.notes}
        return json.dumps({**header, "measures": measures}, indent=2)

    def plot(self) -> "Figure":
        """Return a figure of the heat maps, for a world that is laid out on a grid."""
        from loco_gym.analysis.heat_maps import figure_of  # Matplotlib is slow to import

        if self.board is None:
            raise ValueError(f"{self.title} is not laid out on a grid: its values are in .maps")
        return figure_of(self.title, self.board, self.maps)

    def __rich__(self) -> "RenderableType":
        from loco_gym.analysis.display import as_table

        return as_table(self)

    def __repr__(self) -> str:
        from loco_gym.analysis.display import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from loco_gym.analysis.display import as_html

        return as_html(self)


def _for_json(value: float) -> Any:
    return None if math.isnan(value) else "Infinity" if math.isinf(value) else value
