"""What a rate and a move must offer. States here are keys, and actions are indices from 0."""

from typing import Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

from loco_gym.arrays import Floats

StateDict: TypeAlias = dict[str, Any]


class Choice(NamedTuple):
    """An explorer's answer for one step. For a vector environment, each field is an array."""

    action: Any
    """The action to execute, and to learn from."""
    explored: Any
    """Whether the move chose it, and not the agent."""
    epsilon: Any
    """The chance of exploring in that state."""


class Transition(NamedTuple):
    """One step as it was executed."""

    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool
    first: bool
    """Whether the step does not continue from the one before, as after a reset."""


class Rule(Protocol):
    """A part of an explorer that may learn from experience."""

    def observe(self, transition: Transition) -> None:
        """Take note of a transition. This is never called in evaluation mode."""

    def reset(self) -> None:
        """Forget all that was observed."""


@runtime_checkable
class Rate(Rule, Protocol):
    """Decides how often to explore."""

    def epsilon(self, state: int) -> float:
        """Return the chance of exploring in `state`."""


@runtime_checkable
class Move(Rule, Protocol):
    """Decides what an exploring step does."""

    def action(self, state: int, n_actions: int, draw: float) -> int:
        """Return the action to take, given a random `draw` from [0, 1)."""


class Basic:
    """A base for rules. It holds what a rule may add to its protocol, and does nothing."""

    def observe(self, transition: Transition) -> None:
        """Take note of a transition."""

    def reset(self) -> None:
        """Forget all that was observed."""

    def start_episode(self) -> None:
        """Get ready for the first choice of an episode."""

    def insists(self) -> bool:
        """Say whether this move must go on exploring, whatever the rate says."""
        return False

    def listen(self, values: Floats, change: float) -> None:
        """Hear the agent's values in its current state, and its latest update α·TD, or 0.

        `train` tells a rule those of `QLearning`, before each choice and after each update.
        """


def listens(rule: object) -> bool:
    """Say whether a rule needs the agent's values."""
    return getattr(type(rule), "listen", Basic.listen) is not Basic.listen
