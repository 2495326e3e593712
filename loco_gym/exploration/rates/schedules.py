"""Rates that depend on nothing but time."""

from typing import Self

import numpy as np

from loco_gym import checks
from loco_gym.arrays import Ints
from loco_gym.exploration.protocols import Basic, StateDict, Transition
from loco_gym.jit import compilable

DEFAULT_EPSILON = 0.1
DEFAULT_DECAY_STEPS = 10_000


@compilable
class Constant(Basic):
    """Explores with the same chance at every step: ε-greedy."""

    value: float

    def __init__(self, epsilon: float = DEFAULT_EPSILON) -> None:
        self.value = checks.probability("epsilon", epsilon)

    def __repr__(self) -> str:
        return f"Constant({self.value})"

    def epsilon(self, state: int) -> float:
        """Return ε."""
        return self.value

    def state_dict(self) -> StateDict:
        """Return the rate as plain data."""
        return {"epsilon": self.value}

    @classmethod
    def from_state_dict(cls, state: StateDict) -> Self:
        """Rebuild a rate."""
        return cls(state["epsilon"])


@compilable
class Decay(Basic):
    """Moves ε in a straight line from `start` to `end` over `steps` transitions, then holds it."""

    start: float
    end: float
    steps: int
    elapsed: Ints

    def __init__(
        self, start: float = 1.0, end: float = DEFAULT_EPSILON, steps: int = DEFAULT_DECAY_STEPS
    ) -> None:
        self.start = checks.probability("start", start)
        self.end = checks.probability("end", end)
        self.steps = checks.integer("steps", steps)
        self.elapsed = np.zeros(1, np.int64)

    def __repr__(self) -> str:
        return f"Decay({self.start}, {self.end}, steps={self.steps})"

    def epsilon(self, state: int) -> float:
        """Return ε at this point of the schedule."""
        if self.elapsed[0] >= self.steps:
            return self.end
        return self.start + (self.end - self.start) * float(self.elapsed[0] / self.steps)

    def observe(self, transition: Transition) -> None:
        """Advance the schedule."""
        self.elapsed[0] += 1

    def reset(self) -> None:
        """Rewind the schedule."""
        self.elapsed[0] = 0

    def state_dict(self) -> StateDict:
        """Return the rate as plain data."""
        elapsed = int(self.elapsed[0])
        return {"start": self.start, "end": self.end, "steps": self.steps, "elapsed": elapsed}

    @classmethod
    def from_state_dict(cls, state: StateDict) -> Self:
        """Rebuild a rate."""
        rate = cls(state["start"], state["end"], state["steps"])
        rate.elapsed[0] = checks.integer("elapsed", state["elapsed"])
        return rate
