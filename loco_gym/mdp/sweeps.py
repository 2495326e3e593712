"""Bellman sweeps: v(s) ← maxₐ r(s, a) + γ·Σ p(s′ | s, a)·v(s′)."""

import math

import numpy as np

from loco_gym.arrays import Floats, Ints
from loco_gym.jit import compilable, kernel, unsigned
from loco_gym.mdp.model import TabularMDP


@compilable
class Sweeper:
    """Updates `values`, and notes in `chosen` the row s·A + a of each state's best action.

    A plain sweep reads only the values from before it. One `in_place` (Gauss–Seidel) reads each
    new value at once, so it carries news across the whole model if `order` follows the news.
    """

    n_actions: int
    in_place: bool
    offsets: Ints
    successors: Ints
    weights: Floats
    rewards: Floats
    order: Ints
    chosen: Ints
    values: Floats
    results: Floats

    def __init__(self, mdp: TabularMDP, rewards: Floats, gamma: float, in_place: bool) -> None:
        table, size = mdp.transitions, mdp.n_states
        self.n_actions, self.in_place = mdp.n_actions, in_place
        self.offsets, self.successors = table.indptr, table.indices
        self.weights, self.rewards = gamma * table.data, rewards.flatten()
        self.order, self.chosen = np.arange(size, dtype=np.int32), np.zeros(size, np.int32)
        self.values = np.zeros(size)
        self.results = self.values if in_place else np.zeros(size)
        if in_place:
            _skip_waiting(
                self.offsets, self.successors, self.weights, self.rewards, self.n_actions, gamma
            )

    def improve(self, first: int) -> tuple[float, float]:
        """Sweep `order[first:]` with the best actions. Return the least and the greatest change."""
        least, most = math.inf, -math.inf
        for position in range(first, len(self.order)):
            state = unsigned(self.order[unsigned(position)])
            best, best_row = -math.inf, 0
            for row in range(int(state) * self.n_actions, (int(state) + 1) * self.n_actions):
                value = self._backup(row)
                best_row = row if value > best else best_row
                best = max(best, value)
            change = best - self.values[state]
            least, most = min(least, change), max(most, change)
            self.results[state], self.chosen[state] = best, best_row
        self._publish()
        return least, most

    def follow(self, first: int) -> tuple[float, float]:
        """Sweep likewise with the actions last chosen, which is A times quicker."""
        least, most = math.inf, -math.inf
        for position in range(first, len(self.order)):
            state = unsigned(self.order[unsigned(position)])
            value = self._backup(self.chosen[state])
            change = value - self.values[state]
            least, most = min(least, change), max(most, change)
            self.results[state] = value
        self._publish()
        return least, most

    def _backup(self, row: int) -> float:
        value = self.rewards[unsigned(row)]
        entry = unsigned(self.offsets[unsigned(row)])
        end = unsigned(self.offsets[unsigned(row + 1)])
        while entry < end:
            value += self.weights[entry] * self.values[unsigned(self.successors[entry])]
            entry += unsigned(1)
        return float(value)

    def _publish(self) -> None:
        if not self.in_place:
            for state in range(len(self.values)):
                self.values[state] = self.results[state]


@kernel
def _skip_waiting(
    offsets: Ints, successors: Ints, weights: Floats, rewards: Floats, n_actions: int, gamma: float
) -> None:
    """Make each action repeat until the state changes, which leaves the best values as they are."""
    for row in range(len(rewards)):
        leaving, waits = 1 - gamma, False
        for entry in range(offsets[row], offsets[row + 1]):
            if successors[entry] == row // n_actions:
                weights[entry], waits = 0, True
            leaving += weights[entry]
        if waits:
            rewards[row] /= leaving
            for entry in range(offsets[row], offsets[row + 1]):
                weights[entry] = weights[entry] / leaving if leaving else 0.0
