"""A continuous system seen through a grid of cells, for `env.step` and the sampler alike."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

from loco_gym.arrays import Bools, Floats, Ints
from loco_gym.jit import compilable, unsigned
from loco_gym.streams import Stream, uniform

Point: TypeAlias = Floats | tuple[float, ...]

_MOST_TRIES = 2000  # at finding room in a cell, before it counts as solid


class Physics(Protocol):
    """How a point moves. Implementations are `@compilable`, and change nothing of their own."""

    def start(self, stream: Stream) -> tuple[float, ...]:
        """Draw a start point."""

    def noise(self, stream: Stream) -> Any:
        """Draw all that is random in one step."""

    def move(self, point: Floats, action: int, noise: Any) -> tuple[float, ...]:
        """Return where a step leads."""

    def allows(self, point: Floats) -> bool:
        """Say whether the system can be at a point."""


@compilable
class Grid:
    """Equal cells over a box, numbered with the last axis fastest. The outer ones have no end."""

    shape: Ints
    low: Floats
    density: Floats  # cells per unit
    places: Ints  # of each cell along each axis

    def __init__(self, shape: Sequence[int], low: Sequence[float], high: Sequence[float]) -> None:
        self.shape, self.low = np.array(shape), np.array(low, np.float64)
        self.density = self.shape / (np.array(high) - self.low)
        self.places = np.argwhere(np.ones(shape)).copy()

    def cell(self, point: Point) -> int:
        """Return the cell that holds a point."""
        cell = 0
        for axis in range(len(point)):
            place = int((point[axis] - self.low[axis]) * self.density[axis])
            cell = cell * self.shape[axis] + min(max(place, 0), self.shape[axis] - 1)
        return cell

    def scatter(self, stream: Stream, cell: int, point: Floats) -> None:
        """Put `point` anywhere in a cell, uniformly."""
        for axis in range(len(point)):
            place = self.places[unsigned(cell), axis] + uniform(stream)
            point[axis] = self.low[axis] + place / self.density[axis]


@compilable
class System:
    """A point that moves by `physics` until it is in a goal cell, where it stays."""

    physics: Physics
    grid: Grid
    goals: Bools
    rewards: Floats  # [S, A]
    point: Floats
    stream: Stream

    def __init__(self, physics: Physics, grid: Grid, goals: Bools, rewards: Floats) -> None:
        self.physics, self.grid, self.goals, self.rewards = physics, grid, goals, rewards
        self.point, self.stream = np.zeros(len(grid.shape)), np.zeros(1, np.uint64)

    def cell(self) -> int:
        """Return the current cell."""
        return self.grid.cell(self.point)

    def is_allowed(self) -> bool:
        """Say whether the physics allows the current point."""
        return self.physics.allows(self.point)

    def reset(self) -> int:
        """Move to a start point, and return its cell."""
        return self._go(self.physics.start(self.stream))

    def step(self, action: int) -> tuple[int, float]:
        """Take an action, and return the next cell and the reward."""
        cell, noise = self.cell(), self.physics.noise(self.stream)
        reward = self.rewards[cell, action]
        if not self.goals[cell]:
            cell = self._go(self.physics.move(self.point, action, noise))
        return cell, reward

    def tally(self, cell: int, samples: int, counts: Ints) -> None:
        """Count in `counts`, [A, S], where steps lead from uniform points of a cell.

        The actions share their points and noise. That is quicker, and sharpens their comparison.
        """
        if self.goals[cell]:
            for action in range(len(counts)):
                counts[action, cell] += samples
            return
        for _ in range(samples):
            if not self._scatter(cell):
                return
            noise = self.physics.noise(self.stream)
            for action in range(len(counts)):
                successor = self.grid.cell(self.physics.move(self.point, action, noise))
                counts[unsigned(action), unsigned(successor)] += 1

    def _scatter(self, cell: int) -> bool:
        for _ in range(_MOST_TRIES):
            self.grid.scatter(self.stream, cell, self.point)
            if self.is_allowed():
                return True
        return False

    def _go(self, point: tuple[float, ...]) -> int:
        for axis in range(len(point)):
            self.point[axis] = point[axis]
        return self.cell()
