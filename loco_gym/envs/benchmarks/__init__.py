"""The six MDPs of "How hard is my MDP?" (Maillard, Mann and Mannor, 2014, section 3.2).

All are continuing tasks with rewards in [0, 1]. A goal absorbs, and pays for each step spent in it.
"""

from loco_gym.envs.benchmarks.continuous import ContinuousEnv
from loco_gym.envs.benchmarks.inventory import Inventory
from loco_gym.envs.benchmarks.mountain_car import NoisyMountainCar
from loco_gym.envs.benchmarks.pinball import Pinball
from loco_gym.envs.benchmarks.rooms import Bottleneck, RedHerring, Rooms
from loco_gym.envs.benchmarks.taxi import NoisyTaxi

BENCHMARKS = ("Bottleneck", "RedHerring", "NoisyTaxi", "Inventory", "NoisyMountainCar", "Pinball")
"""The names in the paper's order, each registered as `LOCO/<name>-v0`."""

__all__ = [
    "BENCHMARKS",
    "Bottleneck",
    "ContinuousEnv",
    "Inventory",
    "NoisyMountainCar",
    "NoisyTaxi",
    "Pinball",
    "RedHerring",
    "Rooms",
]
