"""What a run reports."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from loco_gym.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What happened in one call of `train` or `evaluate`.

    The first four arrays have one entry for each episode, an unfinished last one included. An
    episode that an earlier call began counts from its own first step.
    """

    returns: Floats
    """The undiscounted sum of rewards."""
    lengths: Ints
    """The number of steps."""
    epsilons: Floats
    """The mean chance of exploring."""
    terminated: Bools
    """Whether the episode ended in a terminal state, and not by a limit."""
    unfinished: bool
    """Whether `steps` cut the last episode short."""
    visits: Ints
    """How often each state was occupied."""
    keys: Ints | None
    """The key of the state that each entry of `visits` is for. None if they are 0 … S − 1."""
    n_reachable: int | None
    """How many states can be reached. With no model, how many there are, if that is known."""
    steps: int
    """The number of steps taken."""
    compiled: bool
    """Whether the compiled loop ran. If not, every step went through `env.step`."""
    first_reward: int | None = None
    """The first step, counted from 1, that paid more than 0. None if none did."""

    @property
    def coverage(self) -> float:
        """The share of `n_reachable` visited, or NaN if that is unknown."""
        return np.count_nonzero(self.visits) / self.n_reachable if self.n_reachable else math.nan

    @property
    def mean_return(self) -> float:
        """The mean of `returns`."""
        return float(self.returns.mean())

    @property
    def mean_epsilon(self) -> float:
        """The chance of exploring, averaged over steps."""
        return float(np.average(self.epsilons, weights=self.lengths))

    def then(self, later: "Result") -> "Result":
        """Join the result of the call that continued this one."""
        is_continued = self.unfinished and later.lengths.sum() > later.steps
        kept = len(self.returns) - is_continued
        episodes: dict[str, Any] = {
            name: np.append(getattr(self, name)[:kept], getattr(later, name))
            for name in ("returns", "lengths", "epsilons", "terminated")
        }
        if self.keys is None or later.keys is None:
            keys, visits = None, self.visits + later.visits
        else:
            keys, places = np.unique(np.append(self.keys, later.keys), return_inverse=True)
            visits = np.bincount(places, np.append(self.visits, later.visits)).astype(np.int64)
        return replace(
            later,
            **episodes,
            visits=visits,
            keys=keys,
            n_reachable=self.n_reachable and later.n_reachable,
            steps=self.steps + later.steps,
            first_reward=self.first_reward
            or (later.first_reward and self.steps + later.first_reward),
        )

    def __repr__(self) -> str:
        seen = f"{np.count_nonzero(self.visits):,} states"
        return (
            f"Result({len(self.returns):,} episodes, {self.steps:,} steps, "
            f"mean return {self.mean_return:.4g}, "
            f"{f'coverage {self.coverage:.0%}' if self.n_reachable else seen}, "
            f"{'compiled' if self.compiled else 'step by step'})"
        )
