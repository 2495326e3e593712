"""Gymnasium wrappers that put an explorer between an agent and its environment."""

from loco_gym.wrappers.explore import Explore, find_wrapper
from loco_gym.wrappers.loco import EpsilonLOCO, MemoryLOCO

__all__ = ["EpsilonLOCO", "Explore", "MemoryLOCO", "find_wrapper"]
