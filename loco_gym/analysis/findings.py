"""One line of a report."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, TypeVar

from loco_gym.analysis.subject import Subject

FinderT = TypeVar("FinderT", bound=Callable[[Subject], "Finding"])


class Kind(StrEnum):
    """How far a figure can be trusted."""

    EXACT = "exact"
    ESTIMATED = "estimated"
    LOWER_BOUND = "lower bound"
    UPPER_BOUND = "upper bound"
    LEFT_OUT = "left out"


class Finding(NamedTuple):
    """What a measure's function returns."""

    value: float
    kind: Kind = Kind.EXACT
    note: str = ""
    interval: tuple[float, float] | None = None


def left_out(reason: str) -> Finding:
    """Return the finding of a measure that has no figure."""
    return Finding(math.nan, Kind.LEFT_OUT, reason)


@dataclass(frozen=True)
class Measure:
    """A figure with its meaning. `float()` gives the value, which is NaN if it was left out."""

    section: str
    label: str
    meaning: str
    value: float
    kind: Kind
    note: str
    """Why the figure is infinite, a bound or left out, or what else there is to know of it."""
    interval: tuple[float, float] | None
    """A 95% confidence interval, for a simulated figure."""

    def __float__(self) -> float:
        return float(self.value)

    def __str__(self) -> str:
        if self.kind is Kind.LEFT_OUT:
            return "—"
        sign = {Kind.LOWER_BOUND: "≥ ", Kind.UPPER_BOUND: "≤ "}.get(self.kind, "")
        margin = self.interval and (self.interval[1] - self.interval[0]) / 2 / self.value
        return f"{sign}{number(self.value)}{f' ± {max(margin, 0.01):.0%}' if margin else ''}"


def number(value: float) -> str:
    """Write four digits, or as many as tell a value just below 1 from 1."""
    if math.isinf(value):
        return "∞"
    if 1_000 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    nines = min(12, int(-math.log10(1 - value))) if 0.99 < value < 1 else 0
    return f"{value + 0:.{max(4, nines + 3)}g}"


class Section:
    """A titled group of measures. As a decorator, it adds a function under the function's name."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.entries: list[tuple[str, str, Callable[[Subject], Finding]]] = []

    def __call__(self, label: str, meaning: str) -> Callable[[FinderT], FinderT]:
        """Return a decorator that adds a measure."""

        def add(find: FinderT) -> FinderT:
            self.entries.append((label, meaning, find))
            return find

        return add
