"""Bellman sweeps: v(s) ← maxₐ r(s, a) + γ·Σ p(s′ | s, a)·v(s′)."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from loco_gym.arrays import Floats, Ints
from loco_gym.jit import compilable, kernel, pack, unsigned


@compilable
@dataclass(eq=False)
class Rows:
    """A sparse table of chances, and the reward of each row."""

    offsets: Ints
    successors: Ints
    chances: Floats
    rewards: Floats

    def __len__(self) -> int:
        return len(self.rewards)

    @classmethod
    def blank(cls, n_rows: int, capacity: int) -> Self:
        """Return a table to be filled, row after row, by `begin` and `add`."""
        indices = np.zeros(n_rows + 1, np.int32), np.zeros(capacity, np.int32)
        return cls(*indices, np.zeros(capacity), np.zeros(n_rows))

    def begin(self, row: int, reward: float) -> None:
        """Start an empty row, right after the one before."""
        self.offsets[row + 1], self.rewards[row] = self.offsets[row], reward

    def add(self, row: int, successor: int, chance: float) -> None:
        """Add an entry to the latest row."""
        entry = unsigned(self.offsets[row + 1])
        self.successors[entry], self.chances[entry] = successor, chance
        self.offsets[row + 1] += 1

    def backup(self, row: int, values: Floats, gamma: float) -> float:
        """Return the row's reward, plus γ times its expected value."""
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
    rows: Rows
    chosen: Rows  # the policy's rows, packed together
    order: Ints
    policy: Ints
    values: Floats
    results: Floats

    def __init__(self, rows: Rows, n_actions: int, gamma: float, in_place: bool) -> None:
        self.rows, self.n_actions, self.gamma, self.in_place = rows, n_actions, gamma, in_place
        size = len(rows) // n_actions
        self.chosen = Rows.blank(size, len(rows.chances))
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


def sweeper_for(table: sparse.csr_array, rewards: Floats, gamma: float, in_place: bool) -> Sweeper:
    """Return a sweeper for a model's transitions and its rewards [S, A]."""
    chances = table.data.copy() if in_place else table.data
    rows = Rows(table.indptr, table.indices, chances, rewards.flatten())
    if in_place:
        _skip_waiting(pack(rows), rewards.shape[1], gamma)
    return Sweeper(rows, rewards.shape[1], gamma, in_place)


@kernel
def _skip_waiting(rows: Rows, n_actions: int, gamma: float) -> None:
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
