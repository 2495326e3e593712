"""εz-greedy's move."""

from typing import Self

import numpy as np

from loco_gym import checks
from loco_gym.arrays import Floats, Ints
from loco_gym.exploration.protocols import Basic, StateDict
from loco_gym.jit import compilable

_LONGEST = 10_000


@compilable
class Persistent(Basic):
    """Repeats a random action for n steps, drawn with chances ∝ n^−μ (Dabney et al., 2021).

    A run goes on whatever the rate says, and stops with its episode.

    Args:
        mu: The exponent μ. Runs last at most 10,000 steps.
    """

    mu: float
    cumulative: Floats
    runs: Ints  # each copy's action, and its steps left
    copy: Ints

    def __init__(self, mu: float = 2.0) -> None:
        self.mu = checks.real("mu", mu, 0, 100)
        weights = np.cumsum(np.arange(1, _LONGEST + 1) ** -self.mu)
        self.cumulative = weights / weights[-1]
        self.runs, self.copy = np.zeros((1, 2), np.int64), np.zeros(1, np.int64)

    def __repr__(self) -> str:
        return f"Persistent({self.mu})"

    def insists(self) -> bool:
        """Say whether a run is under way."""
        return bool(self.runs[self.copy[0], 1] > 0)

    def action(self, state: int, n_actions: int, draw: float) -> int:
        """Return the run's action, beginning a run if there is none."""
        run = self.runs[self.copy[0]]
        if run[1] <= 0:
            run[0], run[1] = int(draw * n_actions), 1
            while self.cumulative[run[1] - 1] <= draw * n_actions - run[0]:  # the rest of the draw
                run[1] += 1
        run[1] -= 1
        return int(run[0])

    def start_episode(self) -> None:
        """End any run of the episode before."""
        self.runs[self.copy[0], 1] = 0

    def reset(self) -> None:
        """End every run."""
        self.runs[:] = 0

    def spread(self, copies: int) -> Ints:
        """Make sure of a run for each copy, and return the array that selects one."""
        vars(self)["runs"] = np.pad(self.runs, ((0, max(0, copies - len(self.runs))), (0, 0)))
        return self.copy

    def state_dict(self) -> StateDict:
        """Return the move as plain data."""
        return {"mu": self.mu, "runs": self.runs}

    @classmethod
    def from_state_dict(cls, state: StateDict) -> Self:
        """Rebuild a move."""
        move = cls(state["mu"])
        move.spread(len(state["runs"]))
        move.runs[:] = state["runs"]
        return move
