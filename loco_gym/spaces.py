"""Check the values of spaces on their way into compiled code, which checks no bounds."""

import operator
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from loco_gym.arrays import Ints
from loco_gym.stack import Env, check_env_type


class Indexer:
    """Turns the values of a `Discrete` space into indices from 0."""

    def __init__(self, space: gym.Space[Any], name: str) -> None:
        if not isinstance(space, gym.spaces.Discrete):
            raise TypeError(f"the {name} space must be Discrete, got {space}")
        self.space, self.name = space, name
        self.start, self.size = int(space.start), int(space.n)

    def index(self, value: Any) -> int:
        """Return the position of `value` in the space."""
        try:
            index = operator.index(value) - self.start
        except TypeError:
            raise TypeError(f"{self.name} must be an integer, got {value!r}") from None
        if 0 <= index < self.size:
            return index
        raise ValueError(f"{self.name} {value} is outside the {self.name} space {self.space}")

    def indices(self, values: Any) -> Ints:
        """Return the position of each of `values`, in a new array."""
        array = np.asarray(values)
        if array.ndim == 1 and array.dtype.kind in "iu" and len(array):
            indices = array.astype(np.int64) - self.start
            if indices.view(np.uint64).max() < self.size:  # a negative one wraps round
                return indices
        return np.array([self.index(value) for value in np.atleast_1d(array).tolist()], np.int64)


def indexers(env: Env) -> tuple[Indexer, Indexer]:
    """Return the indexers of an environment's observations and of its actions."""
    check_env_type(env)
    return Indexer(env.observation_space, "observation"), Indexer(env.action_space, "action")


def shaped(name: str, value: Any, shape: tuple[int, ...]) -> NDArray[Any]:
    """Return `value` as an array of numbers of this shape. It may have come as a batch of one."""
    try:
        array = np.asarray(value)
    except ValueError:  # ragged, which the check below words better than NumPy
        array = np.asarray(None)
    if array.shape != shape and array.shape == (1, *shape):
        array = array[0]
    if array.shape != shape or array.dtype.kind not in "biuf":
        is_pair = isinstance(value, tuple) and len(value) == 2 and isinstance(value[1], dict)
        hint = ". reset returns (observation, info): pass only the first" if is_pair else ""
        raise ValueError(f"{name} must be numbers of shape {shape}, got {value!r:.60}{hint}")
    return array.astype(np.float32) if array.dtype.char == "e" else array  # numba lacks float16
