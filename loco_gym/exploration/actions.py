"""The two kinds of action that an explorer can take."""

from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from loco_gym.arrays import Floats, Ints
from loco_gym.spaces import Indexer, shaped
from loco_gym.streams import Stream, fill_uniform, uniform


class BoxActions:
    """Continuous actions. Rules see them all as action 0, and exploring draws one uniformly."""

    size = 1

    def __init__(self, space: gym.spaces.Box) -> None:
        if not space.is_bounded() or space.low.dtype.kind != "f":
            raise TypeError(
                f"random actions need a Box of floats with finite bounds, got {space}: "
                "give the environment's action space such bounds"
            )
        self.space = space

    def index(self, action: Any) -> int:
        """Check an action, and return 0."""
        shaped("action", action, self.space.shape)
        return 0

    def indices(self, actions: Any) -> Ints:
        """Check several actions, and return a 0 for each."""
        return np.zeros(
            len(shaped("actions", actions, (len(actions), *self.space.shape))), np.int64
        )

    def draw(self, stream: Stream) -> NDArray[Any]:
        """Return a random action."""
        shares: Floats = np.empty(self.space.shape)
        fill_uniform(stream, shares.ravel())
        action = self.space.low * (1 - shares) + self.space.high * shares
        return np.asarray(action.clip(self.space.low, self.space.high), self.space.dtype)


Actions: TypeAlias = Indexer | BoxActions


def actions_of(space: gym.Space[Any]) -> Actions:
    """Return the way to handle the actions of a space."""
    if isinstance(space, gym.spaces.Box):
        return BoxActions(space)
    if isinstance(space, gym.spaces.Discrete):
        return Indexer(space, "action")
    raise TypeError(
        f"the action space must be Discrete or a bounded Box, got {space}: convert it with an "
        "action wrapper, beneath the explorer"
    )


def exploring_action(actions: Actions, index: int, mask: Any, stream: Stream) -> Any:
    """Return the action that a move's `index` stands for, or another if the mask forbids it."""
    if isinstance(actions, BoxActions):
        if mask is not None:
            raise TypeError("an action mask needs Discrete actions")
        return actions.draw(stream)
    if mask is not None:
        legal = np.flatnonzero(shaped("the action mask", mask, (actions.size,)))
        if not len(legal):
            raise ValueError("the action mask allows no action")
        index = index if index in legal else int(legal[int(uniform(stream) * len(legal))])
    return index + actions.start


def mask_in(info: dict[str, Any]) -> Any:
    """Return the action mask of an `info`."""
    if "action_mask" not in info:
        raise ValueError('use_action_mask is set, but the environment gave no info["action_mask"]')
    return info["action_mask"]
