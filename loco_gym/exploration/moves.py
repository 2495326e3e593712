"""Moves: what an exploring step does."""

from loco_gym.exploration.protocols import Transition
from loco_gym.jit import compilable


@compilable
class Uniform:
    """Takes every action with equal chance, as ε-greedy and LOCO do."""

    def action(self, state: int, n_actions: int, draw: float) -> int:
        """Return a random action."""
        return int(draw * n_actions)

    def observe(self, transition: Transition) -> None:
        """Do nothing: this move has no memory."""

    def reset(self) -> None:
        """Do nothing: this move has no memory."""
