"""Rates: when to explore."""

from loco_gym.exploration.rates.memory import Memory
from loco_gym.exploration.rates.mixture import DEFAULT_ETA, DEFAULT_TAU
from loco_gym.exploration.rates.oracle import Oracle
from loco_gym.exploration.rates.schedules import (
    DEFAULT_DECAY_STEPS,
    DEFAULT_EPSILON,
    Constant,
    Decay,
)

__all__ = [
    "DEFAULT_DECAY_STEPS",
    "DEFAULT_EPSILON",
    "DEFAULT_ETA",
    "DEFAULT_TAU",
    "Constant",
    "Decay",
    "Memory",
    "Oracle",
]
