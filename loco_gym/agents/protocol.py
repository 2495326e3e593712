"""What `train` and `evaluate` need of an agent."""

from typing import Protocol, runtime_checkable


@runtime_checkable
class Agent(Protocol):
    """Anything that acts and learns."""

    def act(self, observation: int, /) -> int:
        """Return the action that the agent thinks best."""

    def learn(
        self,
        observation: int,
        action: int,
        reward: float,
        next_observation: int,
        terminated: bool,
        /,
    ) -> None:
        """Learn from a transition. `action` is the one that was executed."""
