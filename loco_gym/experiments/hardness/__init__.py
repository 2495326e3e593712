"""The experiments of "How hard is my MDP?" (Maillard, Mann and Mannor, 2014)."""

from loco_gym.experiments.hardness.reproduce import HardnessResults, reproduce_hardness

__all__ = ["HardnessResults", "reproduce_hardness"]
