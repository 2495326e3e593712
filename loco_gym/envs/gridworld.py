"""The gridworld of the LOCO paper, on any map."""

from typing import Any

import numpy as np
from scipy import sparse

from loco_gym import checks
from loco_gym.arrays import Floats, Ints
from loco_gym.envs import maps, rendering
from loco_gym.envs.layout import GOAL, START, WALL, Layout, LayoutSource, load_layout
from loco_gym.envs.tabular import TabularEnv
from loco_gym.mdp import Origin, TabularMDP
from loco_gym.states.hashing import digest

MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))  # (row, column) of up, right, down, left


class GridWorld(TabularEnv):
    """A walk on a map of walls, floor, starts and goals.

    ## Action Space
    `Discrete(4)`: 0 up, 1 right, 2 down, 3 left.

    ## Observation Space
    `Discrete(cells)`: the agent's cell, counting non-wall squares in reading order.

    ## Rewards
    −1 for a move into a wall or the map's edge, which stays put; 1 for reaching a goal; else 0.

    ## Starting State
    The `S` square, or one of several at random.

    ## Episode End
    Terminates on a `G` square. The registered ID sets the time limit, if any.

    ## Arguments
    - `layout`: the map, as text, a list of rows or a path.
    - `slip`: the chance of moving sideways instead, half to each side.
    - `render_mode`: "ansi", "rgb_array" or "human".
    """

    metadata: dict[str, Any] = {  # noqa: RUF012 (Gymnasium's convention)
        "render_modes": ["ansi", "rgb_array", "human"],
        "render_fps": 20,
    }

    def __init__(
        self, layout: LayoutSource = maps.SMALL, slip: float = 0.0, render_mode: str | None = None
    ) -> None:
        if render_mode is not None:
            checks.choice("render_mode", render_mode, self.metadata["render_modes"])
        self.render_mode = render_mode
        self._slip = checks.probability("slip", slip)
        self._layout = load_layout(layout)
        self._window = rendering.Window(self.metadata["render_fps"])
        super().__init__(_model(self.layout, self.slip))

    @property
    def layout(self) -> Layout:
        """The map."""
        return self._layout

    @property
    def slip(self) -> float:
        """The chance of moving sideways."""
        return self._slip

    def render(self) -> Any:
        """Return the map with the agent on it as text or an image, or show it in a window."""
        if self.render_mode is None:
            return None
        frame = self.frame(self.state)
        if self.render_mode != "human":
            return frame
        self._window.show(frame)
        return None

    def frame(self, state: int) -> Any:
        """Draw the map with the agent in `state`: as text in "ansi" mode, and else as an image."""
        draw = rendering.as_text if self.render_mode == "ansi" else rendering.as_image
        return draw(self.layout, tuple(self.layout.cells[state]))

    def close(self) -> None:
        """Close the window, if one is open."""
        self._window.close()


def _model(layout: Layout, slip: float) -> TabularMDP:
    n_states, n_actions = layout.n_cells, len(MOVES)
    starts, goals = layout.states_marked(START), layout.states_marked(GOAL)
    chance_of_turn = {0: 1 - slip, 1: slip / 2, -1: slip / 2} if slip else {0: 1.0}
    directions = np.add.outer(np.arange(n_actions), list(chance_of_turn)) % n_actions
    successors = _neighbours(layout).take(directions, axis=1).ravel()
    chances = np.tile(list(chance_of_turn.values()), n_states * n_actions)
    offsets = np.arange(0, len(successors) + 1, len(chance_of_turn), dtype=np.int32)

    def reward(rows: Ints, next_states: Ints) -> Floats:
        return np.where(next_states == rows // n_actions, -1.0, goals[next_states])

    transitions = sparse.csr_array((chances, successors, offsets), (n_states * n_actions, n_states))
    # Only the walls count: an oracle still fits once the goal has moved, or with another slip.
    origin = Origin(
        layout=digest((layout.cells - layout.cells.min(axis=0)).astype("<i2").tobytes())
    )
    return TabularMDP.build(transitions, reward, starts / starts.sum(), goals, origin=origin)


def _neighbours(layout: Layout) -> Ints:
    """Return the state that each move leads to from each state, [S, 4]."""
    states = np.arange(layout.n_cells, dtype=np.int32)
    state_at = np.full(np.add(layout.grid.shape, 2), -1, np.int32)
    state_at[np.pad(layout.grid != WALL, 1)] = states
    rows, columns = layout.cells.T + 1
    beyond = np.stack([state_at[rows + down, columns + right] for down, right in MOVES], axis=1)
    return np.where(beyond < 0, states[:, np.newaxis], beyond)
