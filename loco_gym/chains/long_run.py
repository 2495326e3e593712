"""Where a chain spends its time in the long run, periodic and reducible chains included."""

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from loco_gym.arrays import Floats
from loco_gym.chains.graph import closed_classes
from loco_gym.chains.linear import Stopped
from loco_gym.chains.matrices import Matrix, as_chain, as_distribution

_RARE = 1e-6  # an anchor with less than this share of the average mass costs digits


def stationary_distribution(matrix: Matrix, initial: ArrayLike | None = None) -> Floats:
    """Return the π with πM = π: the long-run share of time in each state.

    A chain with several closed classes has many, so it needs the start distribution `initial`.
    """
    chain = as_chain(matrix)
    start = None if initial is None else as_distribution("initial", initial, chain.shape[0])
    long_run = LongRun(chain)
    if long_run.n_closed == 1:
        return long_run.masses
    if start is None:
        raise ValueError(
            f"matrix has {long_run.n_closed} closed classes, each with a stationary distribution "
            "of its own: pass initial, the start distribution"
        )
    return long_run.shares(start)


class LongRun:
    """Cuts a chain's path into excursions from one anchor state in each closed class.

    Attributes:
        n_closed: The number of closed classes.
        masses: Each state's stationary mass within its class, and 0 for a transient state.
    """

    def __init__(self, chain: sparse.csr_array) -> None:
        self._chain, size = chain, chain.shape[0]
        self._class_of, self._closed = closed_classes(chain)
        self.n_closed = int(self._closed.sum())
        with suppress(ArithmeticError):
            self._anchor(np.ones(size) @ chain)
            if self.masses[self._anchors].min() > _RARE / size:
                return
        self._anchor(Stopped(chain, np.ones(size, np.bool_), 1 - 1e-10).visits(np.ones(size)))

    def shares(self, start: Floats) -> Floats:
        """Return the long-run share of time in each state, from a start distribution."""
        arrivals = start + self._excursions.visits(start) @ self._chain
        return self._per_class(arrivals * self._anchors) * self.masses

    def gain(self, rewards: Floats) -> Floats:
        """Return the long-run reward a step, from each state."""
        averages = self._per_class(self.masses * rewards)
        if self.n_closed == 1:
            return np.full(len(rewards), averages[self._anchors][0])
        at_anchors = averages * self._anchors
        reached = self._excursions.totals(self._chain @ at_anchors)
        return np.where(self._closed[self._class_of], averages, reached)

    def bias(self, rewards: Floats) -> Floats:
        """Return the expected sum of the rewards' excess over the gain, from each state."""
        relative = self._excursions.totals(rewards - self.gain(rewards))
        return relative - self.gain(relative)

    def _anchor(self, likely_masses: Floats) -> None:
        ranked = np.argsort(-likely_masses)
        heaviest = ranked[np.unique(self._class_of[ranked], return_index=True)[1]]
        self._anchors = np.zeros(len(ranked), np.bool_)
        self._anchors[heaviest[self._closed]] = True
        self._excursions = Stopped(self._chain, ~self._anchors)
        visits = self._anchors + self._excursions.visits(self._anchors @ self._chain)
        visits = np.maximum(visits, 0) * self._closed[self._class_of]
        if not visits[self._closed[self._class_of]].all():
            # Masses that underflow may hide a second basin. The time back from it would overflow.
            self._excursions.totals(np.ones(len(visits)))
        self.masses: Floats = visits / np.maximum(self._per_class(visits), 1)

    def _per_class(self, values: Floats) -> Floats:
        """Give each state the sum over its class."""
        return np.asarray(np.bincount(self._class_of, values)[self._class_of], np.float64)
