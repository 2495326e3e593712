"""What `train` and `evaluate` need of an agent."""

from typing import Any, Protocol, runtime_checkable


@runtime_checkable
class Agent(Protocol):
    """Anything that acts and learns."""

    def act(self, observation: Any, /) -> int:
        """Return the action that the agent thinks best."""

    def learn(
        self,
        observation: Any,
        action: int,
        reward: float,
        next_observation: Any,
        terminated: bool,
        /,
    ) -> None:
        """Learn from a transition. `action` is the one that was executed."""
