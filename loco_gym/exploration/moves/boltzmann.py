"""Softmax exploration."""

import math
from typing import Self

import numpy as np

from loco_gym import checks
from loco_gym.arrays import Floats, Ints
from loco_gym.exploration.protocols import Basic, StateDict, Transition
from loco_gym.jit import compilable

_MOST_ACTIONS = 65_536


@compilable
class Boltzmann(Basic):
    """Draws an action with chances ∝ exp(Q/temperature). Pair it with a rate of 1.

    It needs the agent's values: see `Basic.listen`.
    """

    temperature: float
    weights: Floats
    n_heard: Ints  # the number of weights for the coming step

    def __init__(self, temperature: float = 0.1) -> None:
        self.temperature = checks.real("temperature", temperature, 1e-300)
        self.weights, self.n_heard = np.zeros(_MOST_ACTIONS), np.zeros(1, np.int64)

    def __repr__(self) -> str:
        return f"Boltzmann({self.temperature})"

    def listen(self, values: Floats, change: float) -> None:
        """Weigh the actions of the state that the agent is in."""
        if len(values) > _MOST_ACTIONS:
            raise ValueError("Boltzmann takes at most 65,536 actions")
        best, total = -math.inf, 0.0
        for value in values:
            best = max(best, value)
        for action in range(len(values)):
            total += math.exp((values[action] - best) / self.temperature)
            self.weights[action] = total
        self.n_heard[0] = len(values)

    def action(self, state: int, n_actions: int, draw: float) -> int:
        """Return a drawn action."""
        if self.n_heard[0] != n_actions:
            raise ValueError(
                "Boltzmann needs the agent's values before each step: use it with QLearning in "
                "train, or call explorer.listen(values)"
            )
        action = 0
        while action < n_actions - 1 and self.weights[action] <= draw * self.weights[n_actions - 1]:
            action += 1
        return action

    def observe(self, transition: Transition) -> None:
        """Drop the weights, which were for the state just left."""
        self.n_heard[0] = 0

    def reset(self) -> None:
        """Drop the weights."""
        self.n_heard[0] = 0

    def state_dict(self) -> StateDict:
        """Return the move as plain data."""
        return {"temperature": self.temperature}

    @classmethod
    def from_state_dict(cls, state: StateDict) -> Self:
        """Rebuild a move."""
        return cls(state["temperature"])
