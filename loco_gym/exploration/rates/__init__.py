"""Rates: when to explore."""

from loco_gym.exploration.rates.expeditions import Expeditions
from loco_gym.exploration.rates.memory import Memory
from loco_gym.exploration.rates.mixture import DEFAULT_ETA, DEFAULT_TAU
from loco_gym.exploration.rates.oracle import Oracle
from loco_gym.exploration.rates.schedules import (
    DEFAULT_DECAY_STEPS,
    DEFAULT_EPSILON,
    Constant,
    Decay,
)
from loco_gym.exploration.rates.vdbe import VDBE

__all__ = [
    "DEFAULT_DECAY_STEPS",
    "DEFAULT_EPSILON",
    "DEFAULT_ETA",
    "DEFAULT_TAU",
    "VDBE",
    "Constant",
    "Decay",
    "Expeditions",
    "Memory",
    "Oracle",
]
