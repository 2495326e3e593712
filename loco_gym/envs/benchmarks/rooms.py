"""Bottleneck and red herring: rooms in which every square is a state, walls included."""

from typing import Any

import numpy as np

from loco_gym.arrays import read_only
from loco_gym.envs import rendering
from loco_gym.envs.benchmarks.common import checked_render_mode, continuing_model
from loco_gym.envs.gridworld import MOVES
from loco_gym.envs.layout import GOAL, START, WALL, Layout
from loco_gym.envs.tabular import TabularEnv
from loco_gym.mdp import TabularMDP

DECOY = b"H"

_BOTTLENECK = """
S.........#..........
..........#..........
..........#..........
..........#..........
..........#..........
.....................
..........#..........
..........#..........
..........#..........
..........#..........
..........#.........G
"""
_RED_HERRING = """
S....#.....
.....#.....
........H..
.....#.....
.....#.....
#.####.....
.....###.##
.....#.....
..H..#.....
...........
.....#....G
"""
# A step, a decoy and the goal are worth −1, 0 and 25, scaled to [0, 1].
_DECOY_REWARD = 1 / 26


class Rooms(TabularEnv):
    """A slippery walk on a map whose goal and decoys absorb.

    Attributes:
        letters: The map: `#` wall, `.` floor, `S` start, `G` goal, `H` decoy.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012 (Gymnasium's convention)
        "render_modes": ["ansi", "rgb_array"],
        "render_fps": 20,
    }

    def __init__(self, text: str, slip: float, render_mode: str | None) -> None:
        self.render_mode = checked_render_mode(render_mode, self.metadata)
        self.letters = read_only(np.array([list(row) for row in text.split()], "S1"))
        super().__init__(self._model(text, slip))

    def render(self) -> Any:
        """Return the map with the agent on it, as text or an image."""
        return None if self.render_mode is None else self.frame(self.state)

    def frame(self, state: int) -> Any:
        """Draw the map with the agent in `state`: as text in "ansi" mode, and else as an image."""
        draw = rendering.as_text if self.render_mode == "ansi" else rendering.as_image
        return draw(Layout(self.letters), divmod(state, self.letters.shape[1]))

    def _model(self, name: str, slip: float) -> TabularMDP:
        squares, n_actions = self.letters.ravel(), len(MOVES)
        states = np.arange(len(squares))[:, np.newaxis]
        aims = np.argwhere(self.letters)[:, np.newaxis] + MOVES
        # Clipping turns a move off the map into staying put.
        beyond = np.ravel_multi_index(tuple(aims.T), self.letters.shape, mode="clip").T
        is_held = np.isin(squares, [WALL, GOAL, DECOY])[states] | (squares[beyond] == WALL)
        directions = np.add.outer(np.arange(n_actions), [0, 1, -1]) % n_actions
        rewards = (squares == GOAL) + _DECOY_REWARD * (squares == DECOY)
        outcomes = (
            np.arange(beyond.size).reshape(-1, n_actions, 1),
            np.where(is_held, states, beyond)[:, directions],
            [1 - slip, slip / 2, slip / 2],
            rewards.reshape(-1, 1, 1),
        )
        return continuing_model(name, (len(squares), n_actions), outcomes, squares == START)


class Bottleneck(Rooms):
    """Two rooms joined by one door, after McGovern and Barto (2001).

    ## Action Space
    `Discrete(4)`: 0 up, 1 right, 2 down, 3 left. A move slips to each side with chance 0.05.

    ## Observation Space
    `Discrete(231)`: 21 × row + column. Wall squares count, but are never entered.

    ## Rewards
    1 for each step in the bottom right corner, which absorbs; else 0.

    ## Starting State
    The top left corner.

    ## Episode End
    Never.

    ## Arguments
    - `render_mode`: "ansi" or "rgb_array".
    """

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(_BOTTLENECK, 0.1, render_mode)


class RedHerring(Rooms):
    """Four rooms with a goal and two decoys on the way to it, after Hester and Stone (2009).

    ## Action Space
    `Discrete(4)`: 0 up, 1 right, 2 down, 3 left. A move slips to each side with chance 0.1.

    ## Observation Space
    `Discrete(121)`: 11 × row + column. Wall squares count, but are never entered.

    ## Rewards
    1 for each step in the bottom right corner and 1/26 for each in a decoy; else 0. Both absorb.

    ## Starting State
    The top left corner.

    ## Episode End
    Never.

    ## Arguments
    - `render_mode`: "ansi" or "rgb_array".
    """

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(_RED_HERRING, 0.2, render_mode)
