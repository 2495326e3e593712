"""Experiments that write their figures and tables to a folder."""

from loco_gym.experiments.hardness import HardnessResults, reproduce_hardness
from loco_gym.experiments.loco import Claim, reproduce_loco
from loco_gym.experiments.training_report import write_training_report

__all__ = [
    "Claim",
    "HardnessResults",
    "reproduce_hardness",
    "reproduce_loco",
    "write_training_report",
]
