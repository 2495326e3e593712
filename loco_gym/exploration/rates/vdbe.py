"""A rate for each state that follows how much its values still change."""

import math
from typing import Self

import numpy as np

from loco_gym import checks
from loco_gym.arrays import Floats, Ints
from loco_gym.exploration.protocols import Basic, StateDict, Transition
from loco_gym.jit import compilable

_SLOTS = 1_048_573  # a prime; states beyond this many share their rates


@compilable
class VDBE(Basic):
    """Value-difference based exploration (Tokic, 2010).

    From 1, ε(s) ← δ·tanh(|α·TD|/2σ) + (1 − δ)·ε(s) after each update in s, with δ = 1/A. It needs
    the agent's updates: see `Basic.listen`.

    Args:
        sigma: The size σ of an update that keeps the rate near ½.
    """

    sigma: float
    calm: Floats  # 1 − ε
    latest: Ints  # the slot of the state whose update is awaited, plus 1; and whether it listens

    def __init__(self, sigma: float = 0.1) -> None:
        self.sigma = checks.real("sigma", sigma, 1e-300)
        self.calm, self.latest = np.zeros(_SLOTS), np.zeros(2, np.int64)

    def __repr__(self) -> str:
        return f"VDBE({self.sigma})"

    def listen(self, values: Floats, change: float) -> None:
        """Update the rate of the state just left."""
        if self.latest[0]:
            slot, target = self.latest[0] - 1, 1 - math.tanh(abs(change) / (2 * self.sigma))
            self.calm[slot] += (target - self.calm[slot]) / len(values)
        self.latest[0], self.latest[1] = 0, 1

    def epsilon(self, state: int) -> float:
        """Return the state's rate."""
        if not self.latest[1]:
            raise ValueError(
                "VDBE needs the agent's updates before each step: use it with QLearning in train, "
                "or call explorer.listen(values, change)"
            )
        return float(1 - self.calm[state % _SLOTS])

    def observe(self, transition: Transition) -> None:
        """Await the update that the transition brings."""
        self.latest[0], self.latest[1] = transition.state % _SLOTS + 1, 0

    def reset(self) -> None:
        """Put every rate back to 1."""
        self.calm[np.flatnonzero(self.calm)], self.latest[:] = 0, 0

    def state_dict(self) -> StateDict:
        """Return the rate as plain data."""
        slots = np.flatnonzero(self.calm)
        return {
            "sigma": self.sigma,
            "slots": slots,
            "calm": self.calm[slots],
            "latest": self.latest,
        }

    @classmethod
    def from_state_dict(cls, state: StateDict) -> Self:
        """Rebuild a rate."""
        rate = cls(state["sigma"])
        rate.calm[state["slots"]], rate.latest[:] = state["calm"], state["latest"]
        checks.integer("latest", rate.latest[0], 0, _SLOTS)
        return rate
