"""Bellman sweeps: v(s) ← maxₐ r(s, a) + γ·Σ p(s′ | s, a)·v(s′)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from loco_gym.arrays import Floats, Ints
from loco_gym.jit import compilable, kernel, pack, unsigned


@compilable
@dataclass(eq=False)
class _Rows:
    """A sparse table of chances, and the reward of each row."""

    offsets: Ints
    successors: Ints
    chances: Floats
    rewards: Floats

    def backup(self, row: int, values: Floats, gamma: float) -> float:
        total, end = 0.0, unsigned(self.offsets[unsigned(row + 1)])
        for entry in range(unsigned(self.offsets[unsigned(row)]), end):
            total += self.chances[entry] * values[unsigned(self.successors[entry])]
        return float(self.rewards[unsigned(row)] + gamma * total)


@compilable
class Sweeper:
    """Updates the `values` of the states in `order`, and notes their best actions in `policy`.

    A plain sweep reads only the values from before it. One `in_place` (Gauss–Seidel) reads each
    new value at once, so it carries news across the whole model if `order` follows the news.
    """

    n_actions: int
    gamma: float
    in_place: bool
    rows: _Rows
    chosen: _Rows  # the policy's rows, packed together
    order: Ints
    policy: Ints
    values: Floats
    results: Floats

    def __init__(
        self, table: sparse.csr_array, rewards: Floats, gamma: float, in_place: bool
    ) -> None:
        size, self.n_actions = rewards.shape
        self.gamma, self.in_place = gamma, in_place
        chances = table.data.copy() if in_place else table.data
        self.rows = _Rows(table.indptr, table.indices, chances, rewards.flatten())
        if in_place:
            _skip_waiting(pack(self.rows), self.n_actions, gamma)
        self.chosen = _Rows(
            np.zeros(size + 1, np.int32),
            np.empty(table.nnz, np.int32),
            np.empty(table.nnz),
            np.empty(size),
        )
        self.order, self.policy = np.arange(size, dtype=np.int32), np.zeros(size, np.int32)
        self.values = np.zeros(size)
        self.results = self.values if in_place else np.zeros(size)

    def improve(self, first: int) -> tuple[float, float]:
        """Sweep `order[first:]` with the best actions. Return the least and the greatest change."""
        least, most = math.inf, -math.inf
        for place in range(first, len(self.order)):
            state = int(self.order[unsigned(place)])
            best, best_action = -math.inf, 0
            for action in range(self.n_actions):
                value = self.rows.backup(state * self.n_actions + action, self.values, self.gamma)
                best_action = action if value > best else best_action
                best = max(best, value)
            change = best - self.values[unsigned(state)]
            least, most = min(least, change), max(most, change)
            self.results[unsigned(state)], self.policy[unsigned(state)] = best, best_action
        self._publish()
        return least, most

    def follow(self, sweeps: int, enough: float) -> float:
        """Sweep all states with the policy, until the changes span at most `enough`."""
        self._pack_policy()
        spread = math.inf
        for _ in range(sweeps):
            least, most = math.inf, -math.inf
            for state in range(len(self.values)):
                value = self.chosen.backup(state, self.values, self.gamma)
                change = value - self.values[unsigned(state)]
                least, most = min(least, change), max(most, change)
                self.results[unsigned(state)] = value
            self._publish()
            spread = most - least
            if spread <= enough:
                break
        return spread

    def _pack_policy(self) -> None:
        rows, chosen, filled = self.rows, self.chosen, unsigned(0)
        for state in range(len(self.values)):
            row = state * self.n_actions + self.policy[state]
            for entry in range(unsigned(rows.offsets[row]), unsigned(rows.offsets[row + 1])):
                chosen.successors[filled] = rows.successors[entry]
                chosen.chances[filled] = rows.chances[entry]
                filled += unsigned(rows.chances[entry] > 0)
            chosen.offsets[state + 1], chosen.rewards[state] = filled, rows.rewards[row]

    def _publish(self) -> None:
        if not self.in_place:
            for state in range(len(self.values)):
                self.values[state] = self.results[state]


@kernel
def _skip_waiting(rows: _Rows, n_actions: int, gamma: float) -> None:
    """Make each action repeat until the state changes, which leaves the best values as they are."""
    for state in range(len(rows.rewards) // n_actions):
        for row in range(state * n_actions, (state + 1) * n_actions):
            leaving = 0.0
            for entry in range(rows.offsets[row], rows.offsets[row + 1]):
                rows.chances[entry] *= rows.successors[entry] != state
                leaving += rows.chances[entry]
            ending = 1 - gamma + gamma * leaving
            rows.rewards[row] /= ending
            for entry in range(rows.offsets[row], rows.offsets[row + 1]):
                rows.chances[entry] /= ending or 1.0
