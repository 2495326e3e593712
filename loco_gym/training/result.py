"""What a run reports."""

from dataclasses import dataclass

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
    coverage: float
    """The share of reachable states visited. With no model, all states count as reachable."""
    steps: int
    """The number of steps taken."""
    compiled: bool
    """Whether the compiled loop ran. If not, every step went through `env.step`."""

    @property
    def mean_return(self) -> float:
        """The mean of `returns`."""
        return float(self.returns.mean())

    @property
    def mean_epsilon(self) -> float:
        """The chance of exploring, averaged over steps."""
        return float(np.average(self.epsilons, weights=self.lengths))

    def __repr__(self) -> str:
        return (
            f"Result({len(self.returns):,} episodes, {self.steps:,} steps, "
            f"mean return {self.mean_return:.4g}, coverage {self.coverage:.0%}, "
            f"{'compiled' if self.compiled else 'step by step'})"
        )
