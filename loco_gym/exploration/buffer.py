"""A bounded replay buffer."""

from typing import NamedTuple, Self

import numpy as np

from loco_gym import checks
from loco_gym.arrays import Bools, Floats, Ints
from loco_gym.exploration.protocols import StateDict
from loco_gym.jit import compilable
from loco_gym.spaces import shaped

DEFAULT_CAPACITY = 100_000
MAX_CAPACITY = 100_000_000


class Batch(NamedTuple):
    """Transitions as parallel arrays. States are keys, and actions are indices from 0."""

    states: Ints
    actions: Ints
    rewards: Floats
    next_states: Ints
    terminated: Bools


@compilable
class ReplayBuffer:
    """Keeps the latest `capacity` transitions, overwriting the oldest."""

    states: Ints
    actions: Ints
    rewards: Floats
    next_states: Ints
    terminated: Bools
    added: Ints  # how many transitions were ever added
    cursor: Ints  # the slot to write next

    def __init__(self, capacity: int = DEFAULT_CAPACITY) -> None:
        capacity = checks.integer("capacity", capacity, 1, MAX_CAPACITY)
        self.states, self.actions, self.next_states = np.zeros((3, capacity), np.int64)
        self.rewards = np.zeros(capacity)
        self.terminated = np.zeros(capacity, np.bool_)
        self.added, self.cursor = np.zeros((2, 1), np.int64)

    def __len__(self) -> int:
        return self.size()

    def __repr__(self) -> str:
        return f"ReplayBuffer({len(self):,} of {self.capacity:,} transitions)"

    @property
    def capacity(self) -> int:
        """The most transitions that the buffer holds."""
        return len(self.states)

    def size(self) -> int:
        """Return the number of transitions held."""
        return int(min(self.added[0], len(self.states)))

    def add(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """Store a transition."""
        slot = self.cursor[0]
        self.states[slot], self.actions[slot], self.rewards[slot] = state, action, reward
        self.next_states[slot], self.terminated[slot] = next_state, terminated
        self.cursor[0] = slot + 1 if slot + 1 < len(self.states) else 0
        self.added[0] += 1

    def clear(self) -> None:
        """Drop every transition."""
        self.added[0] = self.cursor[0] = 0

    def sample(self, batch_size: int, rng: np.random.Generator | int | None = None) -> Batch:
        """Draw transitions uniformly, with replacement. `rng` is a NumPy generator or a seed."""
        batch_size = checks.integer("batch_size", batch_size, 1, MAX_CAPACITY)
        if not len(self):
            raise ValueError("cannot sample from an empty buffer: take a step first")
        return self._batch(np.random.default_rng(rng).integers(len(self), size=batch_size))

    def last(self, count: int | None = None) -> Batch:
        """Return up to `count` of the latest transitions, oldest first. By default, all."""
        count = len(self) if count is None else min(checks.integer("count", count), len(self))
        return self._batch(np.arange(self.cursor[0] - count, self.cursor[0]))

    def state_dict(self) -> StateDict:
        """Return the buffer as plain data. Slots keep their order, which replay depends on."""
        slots = {name: getattr(self, name)[: len(self)].copy() for name in Batch._fields}
        return {"capacity": self.capacity, "added": int(self.added[0]), **slots}

    @classmethod
    def from_state_dict(cls, state: StateDict) -> Self:
        """Rebuild a buffer."""
        buffer = cls(state["capacity"])
        buffer.added[0] = checks.integer("added", state["added"])
        buffer.cursor[0] = buffer.added[0] % buffer.capacity
        for name in Batch._fields:
            getattr(buffer, name)[: len(buffer)] = shaped(name, state[name], (len(buffer),))
        if not np.isfinite(buffer.rewards[: len(buffer)]).all():
            raise ValueError("its buffer holds a reward that is not finite")
        return buffer

    def _batch(self, slots: Ints) -> Batch:
        return Batch._make(getattr(self, name)[slots] for name in Batch._fields)
