"""What every way of telling states apart offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from loco_gym.arrays import Ints
from loco_gym.states.hashing import KEY_LIMIT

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

    def describe(self, keys: ArrayLike) -> dict[str, Ints]:
        """Return named columns that say which state each key is, or none if keys are hashes."""
        array = np.atleast_1d(keys)
        if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
            raise ValueError(f"keys must be a list of integers, got {keys!r:.60}")
        for key in array[(array < 0) | (array >= (self.size or KEY_LIMIT))][:1]:
            raise ValueError(f"{key} is the key of none of the states {self}")
        return self._describe(array.astype(np.int64))

    def _describe(self, keys: Ints) -> dict[str, Ints]:
        return {}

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


def digits(keys: Ints, bases: Sequence[int]) -> list[Ints]:
    """Undo a numbering in lexical order. `np.unravel_index` takes too few axes."""
    columns = []
    for base in reversed(bases):
        keys, digit = np.divmod(keys, base)
        columns.append(digit)
    return columns[::-1]


def entry_names(kind: str, shape: tuple[int, ...]) -> list[str]:
    """Return a column's name for each entry of an array, such as `tile_0`."""
    return ["_".join([kind, *map(str, index)]) for index in np.ndindex(shape)]
