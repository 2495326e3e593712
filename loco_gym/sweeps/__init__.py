"""Compare ways of exploring, over environments, options and seeds."""

from loco_gym.recipes.suite import generated_worlds, suite
from loco_gym.sweeps.entries import MAX_RUNS
from loco_gym.sweeps.figure import plot
from loco_gym.sweeps.settings import read_settings
from loco_gym.sweeps.statistics import improvement, metrics_of, summary
from loco_gym.sweeps.sweep import compare

__all__ = [
    "MAX_RUNS",
    "compare",
    "generated_worlds",
    "improvement",
    "metrics_of",
    "plot",
    "read_settings",
    "suite",
    "summary",
]
