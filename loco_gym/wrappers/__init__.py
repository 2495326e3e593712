"""Adapters that put an explorer between an agent and its environment."""

from loco_gym.wrappers.buffers import wrap_buffer
from loco_gym.wrappers.explore import Explore, find_wrapper
from loco_gym.wrappers.loco import EpsilonLOCO, MemoryLOCO
from loco_gym.wrappers.policies import wrap_agent, wrap_policy
from loco_gym.wrappers.starts import ExploringStarts

__all__ = [
    "EpsilonLOCO",
    "Explore",
    "ExploringStarts",
    "MemoryLOCO",
    "find_wrapper",
    "wrap_agent",
    "wrap_buffer",
    "wrap_policy",
]
