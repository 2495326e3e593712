"""Turn the values of a `Discrete` space into checked indices from 0."""

import operator
from typing import Any

import gymnasium as gym


class Indexer:
    """Guards the way into compiled code, which checks no bounds."""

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


def indexers(env: gym.Env[Any, Any]) -> tuple[Indexer, Indexer]:
    """Return the indexers of an environment's observations and of its actions."""
    if not isinstance(env, gym.Env):
        raise TypeError(f"env must be a gymnasium.Env, such as gym.make() returns, got {env!r}")
    return Indexer(env.observation_space, "observation"), Indexer(env.action_space, "action")
