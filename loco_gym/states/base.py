"""What every way of telling states apart offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np

from loco_gym.arrays import Ints

StateFn: TypeAlias = Callable[[Any], object]


class States(ABC):
    """Maps observations to keys. An instance can be passed as a `state_fn`."""

    description: str
    """Two instances with one description give the same keys."""
    size: int | None = None
    """The number of keys, if they are 0 … size − 1."""

    @abstractmethod
    def key(self, observation: Any) -> int:
        """Return the key of the observation that the environment has just returned."""

    def keys(self, observations: Iterable[Any]) -> Ints:
        """Return the key of each of several observations."""
        return np.fromiter(map(self.key, observations), np.int64)

    def recall(self, observation: Any) -> int:
        """Return the key of an observation that a user hands in, which may be out of date."""
        return self.key(observation)

    def recall_step(self, observation: Any, next_observation: Any) -> tuple[int, int]:
        """Return the keys of both ends of a transition that a user hands in."""
        return self.key(observation), self.key(next_observation)

    def final_key(self, observation: Any) -> int:
        """Return the key of an episode's last observation, once the next episode has begun."""
        return self.key(observation)

    def timeless(self, reward: float) -> float:
        """Return the latest reward without any part that depends on a clock outside the state."""
        return reward

    def __call__(self, observation: Any) -> int:
        """Return the observation's key."""
        return self.key(observation)

    def __repr__(self) -> str:
        return self.description
