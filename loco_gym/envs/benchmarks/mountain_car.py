"""Sutton and Barto's mountain car, with the paper's noise."""

import math

import numpy as np

from loco_gym.arrays import Floats
from loco_gym.envs.benchmarks.cells import Grid, System
from loco_gym.envs.benchmarks.continuous import ContinuousEnv
from loco_gym.jit import compilable
from loco_gym.streams import Stream, uniform

_LEFT, _GOAL, _TOP_SPEED = -1.2, 0.5, 0.07
_FORCE, _GRAVITY = 0.001, 0.0025
_COLUMNS, _SPEEDS = 15, 10
_RIGHT = _GOAL + (_GOAL - _LEFT) / (_COLUMNS - 1)  # so that the last column is just the goal


class NoisyMountainCar(ContinuousEnv):
    """Rock a weak car out of a valley (Sutton and Barto, 1998).

    ## Action Space
    `Discrete(3)`: 0 push left, 1 coast, 2 push right. The car then moves by its velocity times
    0.93, 1 or 1.07, each as likely.

    ## Observation Space
    `Discrete(150)`: the cell of `point`, which is (position, velocity), in a 15 × 10 grid.

    ## Rewards
    1 for each step at a position of 0.5 or more, where the car stays; else 0.

    ## Starting State
    At rest, uniformly between −0.6 and −0.4.

    ## Episode End
    Never.

    ## Arguments
    - `samples`: the steps behind each state and action of `mdp`.
    """

    def __init__(self, samples: int = 10_000, render_mode: None = None) -> None:
        super().__init__(samples, render_mode)

    @staticmethod
    def new_system() -> System:
        """Return the task's dynamics, cells and rewards."""
        grid = Grid((_COLUMNS, _SPEEDS), (_LEFT, -_TOP_SPEED), (_RIGHT, _TOP_SPEED))
        goals = np.arange(_COLUMNS).repeat(_SPEEDS) == _COLUMNS - 1
        return System(Car(), grid, goals, np.outer(goals, np.ones(3)))


@compilable
class Car:
    """The physics of (position, velocity)."""

    def start(self, stream: Stream) -> tuple[float, float]:
        """Draw a place near the valley's floor."""
        return -0.6 + 0.2 * uniform(stream), 0.0

    def noise(self, stream: Stream) -> float:
        """Draw the paper's X from −0.07, 0 and 0.07."""
        return _TOP_SPEED * (int(3 * uniform(stream)) - 1)

    def move(self, point: Floats, action: int, noise: float) -> tuple[float, float]:
        """Return where a step leads. The left end stops the car dead."""
        velocity = point[1] + _FORCE * (action - 1) - _GRAVITY * math.cos(3 * point[0])
        velocity = min(max(velocity, -_TOP_SPEED), _TOP_SPEED)
        position = point[0] + velocity * (1 + noise)
        return (position, velocity) if position > _LEFT else (_LEFT, 0.0)

    def allows(self, point: Floats) -> bool:
        """Say whether a point is within bounds."""
        return bool(_LEFT <= point[0] <= _RIGHT and abs(point[1]) <= _TOP_SPEED)
