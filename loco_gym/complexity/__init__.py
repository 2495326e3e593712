"""LOCO's local complexity: how hard random exploration is near each state."""

from loco_gym.complexity.covers import Cover, monte_carlo_cover, static_cover
from loco_gym.complexity.oracle import local_complexity, min_max
from loco_gym.complexity.window import recent_complexity

__all__ = [
    "Cover",
    "local_complexity",
    "min_max",
    "monte_carlo_cover",
    "recent_complexity",
    "static_cover",
]
