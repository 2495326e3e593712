"""Numbers that come with a caveat."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """An estimate and its confidence interval. `float()` gives the value."""

    value: float
    low: float
    high: float

    def __float__(self) -> float:
        return float(self.value)


@dataclass(frozen=True)
class Bound:
    """What a theorem gives. `float()` returns it only where the theorem's conditions hold."""

    formula: float
    """The value of the formula, which bounds nothing if a condition is unmet."""
    unmet: tuple[str, ...] = ()
    """Each condition that fails, in words."""

    @property
    def holds(self) -> bool:
        """Whether every condition is met."""
        return not self.unmet

    def __float__(self) -> float:
        if self.unmet:
            raise ValueError(f"this is no bound, since {' and '.join(self.unmet)}")
        return float(self.formula)


def unmet(conditions: dict[str, bool]) -> tuple[str, ...]:
    """Return the complaint for each condition that is false."""
    return tuple(complaint for complaint, is_met in conditions.items() if not is_met)
