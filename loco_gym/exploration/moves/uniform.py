"""The move of ε-greedy and of LOCO."""

from typing import Self

from loco_gym.exploration.protocols import Basic, StateDict
from loco_gym.jit import compilable


@compilable
class Uniform(Basic):
    """Takes every action with equal chance, as ε-greedy and LOCO do."""

    def __repr__(self) -> str:
        return "Uniform()"

    def action(self, state: int, n_actions: int, draw: float) -> int:
        """Return a random action."""
        return int(draw * n_actions)

    def state_dict(self) -> StateDict:
        """Return the move as plain data."""
        return {}

    @classmethod
    def from_state_dict(cls, state: StateDict) -> Self:
        """Rebuild a move."""
        return cls()
