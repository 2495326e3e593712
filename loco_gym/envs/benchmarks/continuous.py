"""A Gymnasium environment that runs continuous dynamics, and shows only their cell."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from loco_gym import checks
from loco_gym.arrays import Floats, read_only
from loco_gym.envs.benchmarks.cells import System
from loco_gym.envs.benchmarks.common import checked_render_mode
from loco_gym.envs.benchmarks.sampling import sample_model
from loco_gym.jit import bind
from loco_gym.mdp import TabularMDP
from loco_gym.spaces import Indexer

_MOST_SAMPLES = 10_000_000


class ContinuousEnv(gym.Env[int, int], ABC):
    """Steps a `System`. Observations are cells, which are not quite Markov: `mdp` is an estimate.

    Attributes:
        has_reset: Whether an episode has begun.
        stream: The state of the noise, which each reset draws from `np_random`.
    """

    def __init__(self, samples: int, render_mode: str | None) -> None:
        self.render_mode = checked_render_mode(render_mode, self.metadata)
        self._samples = checks.integer("samples", samples, 1, _MOST_SAMPLES)
        system = self.new_system()
        n_states, n_actions = system.rewards.shape
        self.observation_space: gym.Space[Any] = gym.spaces.Discrete(n_states)
        self.action_space: gym.Space[Any] = gym.spaces.Discrete(n_actions)
        self._bound, self._point, self.stream = bind(system), system.point, system.stream
        self._actions = Indexer(self.action_space, "action")
        self.has_reset = False

    @staticmethod
    @abstractmethod
    def new_system() -> System:
        """Return the task's dynamics, cells and rewards."""

    @property
    def mdp(self) -> TabularMDP:
        """The model, estimated on first use from steps that start uniformly in each cell."""
        return _model(self.new_system, self._samples)

    @property
    def state(self) -> int:
        """The current cell."""
        self._require_reset()
        return self._bound.cell()

    @property
    def point(self) -> Floats:
        """A copy of the continuous state. Assign to it to move there."""
        self._require_reset()
        return read_only(self._point.copy())

    @point.setter
    def point(self, point: ArrayLike) -> None:
        before, values = self.point, checks.floats("point", point)
        if values.shape != before.shape or not np.isfinite(values).all():
            raise ValueError(f"point must be {len(before)} finite numbers, got {point!r:.60}")
        self._point[:] = values
        if not self._bound.is_allowed():
            self._point[:] = before
            raise ValueError(f"point {values.tolist()} is out of bounds, or in an obstacle")

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        """Begin an episode at a start point."""
        super().reset(seed=seed)
        self.stream[0], self.has_reset = self.np_random.integers(2**63), True
        return self._bound.reset(), {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        """Take an action. Nothing terminates, and only a `TimeLimit` wrapper truncates."""
        if not self.has_reset:
            self._require_reset()
        cell, reward = self._bound.step(self._actions.index(action))
        return cell, reward, False, False, {}

    def _require_reset(self) -> None:
        if not self.has_reset:
            raise gym.error.ResetNeeded("call env.reset() first")


@lru_cache(maxsize=16)
def _model(new_system: Callable[[], System], samples: int) -> TabularMDP:
    system = new_system()  # its stream starts at 0, so every process finds the same model
    return sample_model(type(system.physics).__name__, system, samples)
