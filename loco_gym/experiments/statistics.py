"""Means with their uncertainty."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit


class Estimate(NamedTuple):
    """A mean and its 95% confidence interval."""

    mean: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.mean:{spec}} ± {self.high - self.mean:{spec.lstrip('+')}}"


def estimate(samples: ArrayLike) -> Estimate:
    """Return the mean of independent samples, with Student's interval."""
    values = np.asarray(samples, np.float64)
    margin = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return Estimate(values.mean(), values.mean() - margin, values.mean() + margin)


def summarise(trials: pd.DataFrame, keys: list[str], measures: list[str]) -> pd.DataFrame:
    """Return a row for each value of `keys`, with each measure's mean, `_low` and `_high`."""
    rows = []
    for values, group in trials.groupby(keys, sort=False):
        row: dict[str, object] = dict(zip(keys, values, strict=True), trials=len(group))
        for name in measures:
            row[name], row[f"{name}_low"], row[f"{name}_high"] = estimate(group[name])
        rows.append(row)
    return pd.DataFrame(rows)
