"""What a rate and a move must offer. States here are keys, and actions are indices from 0."""

from typing import Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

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
