"""Wolfer's estimate of κ_gen from observed transitions.

With d distinct states, counts N and smoothing λ, a chain is estimated by the rows

    P[i, k] = (N[i, k] + λ) / (N[i] + dλ).

The estimate is 1 − maxₛ (1 − κ(Pₛ))/s, where Pₛ is counted from every s-th state, for
s = 1 … ⌈√(N_min/d)⌉. The oracle and m-LOCO both run this code, the latter at every step.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from loco_gym import checks
from loco_gym.arrays import Bools, Floats, Ints
from loco_gym.chains.empirical import label_states
from loco_gym.jit import bind, compilable

_END = -1  # of a linked list
_ROUNDING = 1e-13  # rows that tie with the best must not all be searched


def estimate_kappa_gen(
    trajectory: ArrayLike, *, smoothing: float | None = None, max_skip: int | None = None
) -> float:
    """Estimate κ_gen from one trajectory of integer states (Wolfer 2020).

    Args:
        trajectory: The states in the order visited.
        smoothing: λ, added to every count. By default 1/d, for d distinct states.
        max_skip: The largest skip S. By default ⌈√(N_min/d)⌉, for the least visit count N_min.
    """
    states, labels = label_states(trajectory)
    estimator = Estimator(len(labels) - 1, len(states), smoothing, max_skip)
    estimator.sources[:], estimator.targets[:] = labels[:-1], labels[1:]
    return bind(estimator).estimate(len(labels) - 1, len(states))


@compilable
class Estimator:
    """The estimator and its working memory. Fill in the transitions, then call `estimate`."""

    sources: Ints  # states are labelled 0 … d − 1
    targets: Ints
    first: Bools  # marks a transition that does not continue from the one before
    smoothing: float  # negative for the default
    max_skip: int  # 0 for the default
    counts: "_Counts"

    def __init__(
        self,
        max_transitions: int,
        max_states: int,
        smoothing: float | None = None,
        max_skip: int | None = None,
    ) -> None:
        self.sources = np.zeros(max_transitions, np.int64)
        self.targets = np.zeros(max_transitions, np.int64)
        self.first = np.zeros(max_transitions, np.bool_)
        self.smoothing = -1.0 if smoothing is None else checks.real("smoothing", smoothing, 0, 1e9)
        self.max_skip = 0 if max_skip is None else checks.integer("max_skip", max_skip, 1)
        self.counts = _Counts(max_transitions, max_states)

    @property
    def options(self) -> tuple[float | None, int | None]:
        """The smoothing and the largest skip, as they were given."""
        return None if self.smoothing < 0 else self.smoothing, self.max_skip or None

    def estimate(self, n_transitions: int, n_states: int) -> float:
        """Estimate κ_gen from the first `n_transitions`, which cover `n_states` states."""
        if n_states <= 1:
            return 0.0
        smoothing = 1 / n_states if self.smoothing < 0 else self.smoothing
        best, skip, max_skip = 0.0, 1, self.max_skip
        while True:
            self._count(n_transitions, n_states, skip)
            if max_skip == 0:
                fewest = self.counts.fewest_departures(n_states)
                max_skip = 1 if fewest <= n_states else math.ceil(math.sqrt(fewest / n_states))
            best = max(best, (1 - self.counts.dobrushin(n_states, smoothing)) / skip)
            skip += 1
            if skip > max_skip or skip * best >= 1:
                return 1 - best

    def _count(self, n_transitions: int, n_states: int, skip: int) -> None:
        """Count the chain that keeps every `skip`-th state of each unbroken stretch."""
        self.counts.clear(n_states)
        origin, length = 0, 0
        for index in range(n_transitions):
            if length == 0 or self.first[index]:
                origin, length = self.sources[index], 0
            length += 1
            if length == skip:
                self.counts.add(index, origin, self.targets[index])
                length = 0


@compilable
class _Counts:
    """Counted pairs of states, chained into one list for each row and one for each column.

    Time and memory follow the number of pairs, where a dense table would cost d².
    """

    pair_source: Ints
    pair_target: Ints
    pair_count: Floats
    next_in_row: Ints
    next_in_column: Ints
    row_head: Ints
    column_head: Ints
    departures: Floats
    column: Floats
    weight: Floats
    floor: Floats
    excess: Floats

    def __init__(self, max_pairs: int, max_states: int) -> None:
        self.pair_source, self.pair_target, self.next_in_row, self.next_in_column = np.zeros(
            (4, max_pairs), np.int64
        )
        self.pair_count = np.zeros(max_pairs)
        self.row_head, self.column_head = np.zeros((2, max_states), np.int64)
        self.departures, self.column, self.weight, self.floor, self.excess = np.zeros(
            (5, max_states)
        )

    def clear(self, n_states: int) -> None:
        for state in range(n_states):
            self.row_head[state] = self.column_head[state] = _END
            self.departures[state] = 0

    def add(self, pair: int, source: int, target: int) -> None:
        """Count a transition. If it is new, it takes the slot `pair`."""
        self.departures[source] += 1
        known = self.row_head[source]
        while known != _END:
            if self.pair_target[known] == target:
                self.pair_count[known] += 1
                return
            known = self.next_in_row[known]
        self.pair_source[pair], self.pair_target[pair], self.pair_count[pair] = source, target, 1
        self.next_in_row[pair], self.row_head[source] = self.row_head[source], pair
        self.next_in_column[pair], self.column_head[target] = self.column_head[target], pair

    def fewest_departures(self, n_states: int) -> float:
        fewest = math.inf
        for state in range(n_states):
            fewest = min(fewest, self.departures[state])
        return fewest

    def dobrushin(self, n_states: int, smoothing: float) -> float:
        """Return κ of the smoothed rows, P[i, k] = N[i, k]·weight[i] + floor[i].

        Take i as the row of a pair with more departures. It then exceeds the other only where
        N[i, k] > 0, and by at most N[i]·weight[i] in all, so only the busiest rows need a look.
        """
        for state in range(n_states):
            total = self.departures[state] + n_states * smoothing
            self.weight[state] = 1 / total if total > 0 else 0.0
            self.floor[state] = smoothing * self.weight[state] if total > 0 else 1 / n_states
        busiest = 0
        for state in range(1, n_states):
            busiest = state if self.departures[state] > self.departures[busiest] else busiest
        kappa = self._farthest_from(busiest, n_states)
        for state in range(n_states):
            ceiling = self.departures[state] * self.weight[state]
            if (ceiling > kappa + _ROUNDING) & (state != busiest):
                kappa = max(kappa, self._farthest_from(state, n_states))
        return min(kappa, 1.0)

    def _farthest_from(self, source: int, n_states: int) -> float:
        """Return the most by which one row exceeds another, summed over the row's own support."""
        pair = self.row_head[source]
        while pair != _END:
            mass = self.pair_count[pair] * self.weight[source] + self.floor[source]
            self._add_excess(mass, self.pair_target[pair], n_states)
            pair = self.next_in_row[pair]
        farthest = 0.0
        for other in range(n_states):
            farthest = max(farthest, self.excess[other])
            self.excess[other] = 0
        return farthest

    def _add_excess(self, mass: float, target: int, n_states: int) -> None:
        pair = self.column_head[target]
        while pair != _END:
            self.column[self.pair_source[pair]] = self.pair_count[pair]
            pair = self.next_in_column[pair]
        for other in range(n_states):
            other_mass = self.column[other] * self.weight[other] + self.floor[other]
            self.excess[other] += max(0.0, mass - other_mass)
            self.column[other] = 0
