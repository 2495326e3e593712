"""States for observations that need no rounding."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium as gym

from loco_gym.arrays import Ints
from loco_gym.spaces import Indexer, shaped
from loco_gym.states.base import StateFn, States, digits, entry_names
from loco_gym.states.hashing import KEY_LIMIT, digest, key_of


class DiscreteStates(Indexer, States):
    """The key of a `Discrete` observation is its index."""

    size: int

    def __init__(self, space: gym.Space[Any]) -> None:
        super().__init__(space, "observation")
        start = f", start={self.start}" if self.start else ""
        self.description = f"Discrete({self.size}{start})"

    key = recall = Indexer.index  # type: ignore[assignment]

    def keys(self, observations: Iterable[Any]) -> Ints:
        """Return the index of each observation."""
        return self.indices(observations)

    def _describe(self, keys: Ints) -> dict[str, Ints]:
        return {"observation": keys + self.start}


class IntegerArrays(States):
    """Each array of whole numbers in [low, high] is a state."""

    def __init__(self, low: Ints, high: Ints) -> None:
        self._shape = low.shape
        self._low, self._high = low.ravel().tolist(), high.ravel().tolist()
        self.description = f"IntegerArrays({low.shape}, {key_of([self._low, self._high]):x})"
        if low.size <= 64:
            self.size = _product(b - a + 1 for a, b in zip(self._low, self._high, strict=True))

    def key(self, observation: Any) -> int:
        """Return the array's place in lexical order, or its hash if there are too many."""
        array = shaped("observation", observation, self._shape)
        if self.size is None:
            return digest(array.astype("<i8").tobytes())
        key = 0
        for value, low, high in zip(array.ravel().tolist(), self._low, self._high, strict=True):
            if not low <= value <= high or value % 1:
                raise ValueError(f"observation {array} is outside the observation space")
            key = key * (high - low + 1) + int(value) - low
        return key

    def _describe(self, keys: Ints) -> dict[str, Ints]:
        if self.size is None:
            return {}
        bases = [high - low + 1 for low, high in zip(self._low, self._high, strict=True)]
        names = entry_names("observation", self._shape)
        entries = zip(names, digits(keys, bases), self._low, strict=True)
        return {name: digit + low for name, digit, low in entries}


class Composite(States):
    """A `Tuple` or `Dict` observation is the combination of its parts' states."""

    def __init__(self, parts: Mapping[Any, States]) -> None:
        self._parts = list(parts.items())
        self.size = _product(part.size for part in parts.values())
        self.description = f"({', '.join(f'{name}: {part}' for name, part in self._parts)})"

    def key(self, observation: Any) -> int:
        """Return the combination's place in lexical order, or its hash if there are too many."""
        try:
            keys = [part.key(observation[name]) for name, part in self._parts]
        except LookupError as error:
            raise ValueError(f"observation {observation!r:.60} lacks a part: {error}") from None
        if self.size is None:
            return key_of(keys)
        combined = 0
        for key, (_, part) in zip(keys, self._parts, strict=True):
            combined = combined * part.size + key  # type: ignore[operator]
        return combined

    def _describe(self, keys: Ints) -> dict[str, Ints]:
        if self.size is None:
            return {}
        columns, bases = {}, [part.size or 1 for _, part in self._parts]
        for (name, part), digit in zip(self._parts, digits(keys, bases), strict=True):
            for label, column in part.describe(digit).items():
                kind, *path = label.split("_")
                columns["_".join([kind, str(name), *path])] = column
        return columns


class Computed(States):
    """A state is whatever a function of the observation returns."""

    description = "state_fn"

    def __init__(self, state_fn: StateFn) -> None:
        self._state_fn = state_fn

    def key(self, observation: Any) -> int:
        """Return the key of the function's value."""
        return key_of(self._state_fn(observation))


def _product(sizes: Iterable[int | None]) -> int | None:
    size = math.prod(size or KEY_LIMIT for size in sizes)
    return size if size < KEY_LIMIT else None
