"""Any map as a MiniGrid environment. Importing this module needs MiniGrid."""

from typing import Any

import gymnasium as gym
import numpy as np

from loco_gym import checks
from loco_gym.envs import maps
from loco_gym.envs.layout import GOAL, START, WALL, LayoutSource, load_layout

try:
    from minigrid.core.grid import Grid
    from minigrid.core.mission import MissionSpace
    from minigrid.core.world_object import Goal, Wall
    from minigrid.minigrid_env import MiniGridEnv
except ModuleNotFoundError as error:
    raise gym.error.DependencyNotInstalled(
        "the MiniGrid worlds need loco_gym's `minigrid` extra: pip install minigrid"
    ) from error


def _mission() -> str:
    return "get to the green goal square"


class MiniGridWorld(MiniGridEnv):
    """A map under MiniGrid's rules, with its observations, wrappers and renderer.

    ## Action Space
    MiniGrid's `Discrete(7)`, of which 0 turns left, 1 turns right and 2 moves forward.

    ## Observation Space
    MiniGrid's `Dict` of the agent's view, its direction and the mission.

    ## Rewards
    1 − 0.9·(steps / `max_steps`) for reaching a goal; else 0.

    ## Starting State
    The `S` square, or one of several at random, facing right.

    ## Episode End
    Terminates on a `G` square, and truncates after `max_steps`.

    ## Arguments
    - `layout`: the map, as text, a list of rows or a path. A missing border of walls is added.
    - `max_steps`: the time limit. By default 4 × width × height, as in MiniGrid's empty rooms.
    - Any other argument of `MiniGridEnv`, such as `render_mode` or `agent_view_size`.
    """

    def __init__(
        self, layout: LayoutSource = maps.SMALL, max_steps: int | None = None, **options: Any
    ) -> None:
        letters = load_layout(layout).grid
        if (letters[[0, -1]] != WALL).any() or (letters[:, [0, -1]] != WALL).any():
            letters = np.pad(letters, 1, constant_values=WALL)
        height, width = letters.shape
        limit = 4 * letters.size if max_steps is None else checks.integer("max_steps", max_steps, 1)
        super().__init__(
            MissionSpace(_mission), width=width, height=height, max_steps=limit, **options
        )
        self.start_positions = [(x, y) for y, x in np.argwhere(letters == START).tolist()]
        things = {WALL: Wall(), GOAL: Goal()}  # they never change, so squares can share them
        self._cells = [things.get(letter) for letter in letters.ravel().tolist()]

    def _gen_grid(self, width: int, height: int) -> None:
        self.grid = Grid(width, height)
        self.grid.grid = list(self._cells)
        self.agent_pos, self.agent_dir = self._rand_elem(self.start_positions), 0
