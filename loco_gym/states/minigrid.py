"""MiniGrid's true state, read from the environment, since its observations show only a part."""

import math
import sys
from typing import Any

import numpy as np

from loco_gym.arrays import Ints
from loco_gym.stack import Env
from loco_gym.states.base import States
from loco_gym.states.hashing import KEY_LIMIT, digest

_UNCHANGING = {"Wall", "Floor", "Lava", "Goal"}
_UNSEEN_END = KEY_LIMIT - 1
_NOT_CURRENT = (
    "MiniGrid's true state is read from the environment that was given at the start, so pass each "
    "of its observations in as it is, before the next step or reset. For other observations, use "
    "a state_fn; for another environment, use train or evaluate"
)


def is_minigrid(env: Env) -> bool:
    """Say whether `env` is a MiniGrid environment, without importing MiniGrid."""
    module = sys.modules.get("minigrid.minigrid_env")
    return module is not None and isinstance(env.unwrapped, module.MiniGridEnv)


class MiniGridStates(States):
    """A state is the mission, the grid, what boxes hold, and the agent's pose and load."""

    description = "MiniGrid"

    def __init__(self, env: Env) -> None:
        self._world: Any = env.unwrapped
        self._cells: list[Any] = []
        self._changeable: list[Any] = []
        self._scenery = b""
        self._looks: list[Any] = []
        self._grid_key = 0
        self._seen: list[tuple[Any, int, Any, int]] = []  # observation, key, grid, step count

    def key(self, observation: Any = None) -> int:
        """Return the key of the state that the environment is in."""
        world = self._world
        column, row = world.agent_pos
        pose = (int(row) * world.width + int(column)) * 4 + int(world.agent_dir)
        poses = 4 * world.width * world.height
        return int(self.grid_key() % (_UNSEEN_END // poses) * poses + pose)

    def poses(self, keys: Ints) -> Ints:
        """Return the agent's row, column and direction in each state, as [n, 3]."""
        shape = self._world.height, self._world.width, 4
        return np.column_stack(np.unravel_index(keys % math.prod(shape), shape))

    def _describe(self, keys: Ints) -> dict[str, Ints]:
        return dict(zip(("row", "column", "direction"), self.poses(keys).T, strict=True))

    def grid_key(self) -> int:
        """Return a key for all but the agent's pose. It is hashed afresh only after a change."""
        world = self._world
        if world.grid.grid != self._cells:
            self._survey(world.grid.grid)
        looks = [_look(thing) for _, thing in self._changeable]
        looks += world.carrying and _look(world.carrying), world.mission
        if looks != self._looks:
            places = [place for place, _ in self._changeable]
            self._looks, self._grid_key = (
                looks,
                digest(self._scenery + ascii((places, looks)).encode()),
            )
        return self._grid_key

    def _survey(self, cells: list[Any]) -> None:
        self._cells, self._changeable, self._looks = list(cells), [], []
        scenery = [f"{self._world.width}"]
        for place, thing in enumerate(cells):
            if thing is None:
                continue
            if type(thing).__name__ in _UNCHANGING:
                scenery.append(f"{place}{thing.type}{thing.color}")
            else:
                self._changeable.append((place, thing))
        self._scenery = digest(" ".join(scenery).encode()).to_bytes(8)

    def recall(self, observation: Any) -> int:
        """Return the key of the current observation, or of the one before if that was seen."""
        return self._find(observation)[1]

    def recall_step(self, observation: Any, next_observation: Any) -> tuple[int, int]:
        """Return the keys of both ends of the step just taken."""
        if not any(observation is seen for seen, *_ in self._seen):
            raise ValueError(_NOT_CURRENT)
        _, key, grid, count = self._find(observation)
        _, next_key, next_grid, next_count = self._find(next_observation)
        if next_grid is not grid or next_count <= count:
            raise ValueError(_NOT_CURRENT)
        return key, next_key

    def _find(self, observation: Any) -> tuple[Any, int, Any, int]:
        for record in self._seen:
            if record[0] is observation:
                return record
        world = self._world
        has_stood_still = any(
            grid is world.grid and count == world.step_count for *_, grid, count in self._seen
        )
        if has_stood_still or world.agent_pos is None:
            raise ValueError(_NOT_CURRENT)
        self._seen = [*self._seen[-1:], (observation, self.key(), world.grid, world.step_count)]
        return self._seen[-1]

    def final_key(self, observation: Any) -> int:
        """Return one key for every last state, which the reset has wiped out."""
        return _UNSEEN_END

    def timeless(self, reward: float) -> float:
        """Return 1 for MiniGrid's own reward for success, which falls with the episode's length.

        To a table over true states that fall is noise, about as large as the gap that γ = 0.99
        leaves between moving on and standing still.
        """
        return 1.0 if reward and reward == self._world._reward() else reward


def _look(thing: Any) -> Any:
    return thing.encode() if thing.contains is None else (thing.encode(), _look(thing.contains))
