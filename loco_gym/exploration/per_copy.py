"""Give each copy of an environment its own instance of a user's rule."""

import copy
from typing import Any

import numpy as np

from loco_gym.arrays import Ints
from loco_gym.exploration.protocols import Transition


class PerCopy:
    """Stands for a rate or a move that has no `spread`. The first copy has the original."""

    def __init__(self, rules: list[Any]) -> None:
        self.rules = rules
        self._selected = np.zeros(1, np.int64)

    def __repr__(self) -> str:
        return repr(self.rules[0])

    def spread(self, copies: int) -> Ints:
        """Make sure of an instance for each copy, and return the array that selects one."""
        self.rules += [copy.deepcopy(self.rules[0]) for _ in range(len(self.rules), copies)]
        return self._selected

    def epsilon(self, state: int) -> Any:
        """Ask the selected rate."""
        return self.rules[self._selected[0]].epsilon(state)

    def action(self, state: int, n_actions: int, draw: float) -> Any:
        """Ask the selected move."""
        return self.rules[self._selected[0]].action(state, n_actions, draw)

    def observe(self, transition: Transition) -> None:
        """Tell the selected rule."""
        self.rules[self._selected[0]].observe(transition)

    def start_episode(self) -> None:
        """Tell the selected rule, if it asks."""
        getattr(self.rules[self._selected[0]], "start_episode", bool)()

    def insists(self) -> Any:
        """Ask the selected move, if it can answer."""
        return getattr(self.rules[self._selected[0]], "insists", bool)()

    def reset(self) -> None:
        """Reset every instance."""
        for rule in self.rules:
            rule.reset()
