"""The field's usual tests of exploration."""

import numpy as np

from loco_gym import checks
from loco_gym.envs.benchmarks.common import checked_render_mode, continuing_model
from loco_gym.envs.tabular import TabularEnv
from loco_gym.mdp import Origin, TabularMDP
from loco_gym.mdp.outcomes import merge
from loco_gym.states.hashing import digest
from loco_gym.streams import fill_uniform


class RiverSwim(TabularEnv):
    """Swim up a river to a large reward, or rest at a small one (Strehl and Littman, 2008).

    ## Action Space
    `Discrete(2)`: 0 goes left, for certain. 1 goes right, stays or goes left with 0.35, 0.6 and
    0.05. It leaves the first state with 0.6, and stays in the last with 0.6.

    ## Observation Space
    `Discrete(size)`: the place in the river.

    ## Rewards
    0.005 for going left in the first state, and 1 for going right in the last.

    ## Starting State
    The first.

    ## Episode End
    Never.

    ## Arguments
    - `size`: the number of states, by default 6.
    """

    def __init__(self, size: int = 6, render_mode: None = None) -> None:
        self.render_mode = checked_render_mode(render_mode, self.metadata)
        self.size = size = checks.integer("size", size, 2, 1_000_000)
        chances, rewards = np.zeros((size, 2, 3)), np.zeros((size, 2, 1))  # left, stay, right
        chances[:, 0], chances[:, 1] = (1, 0, 0), (0.05, 0.6, 0.35)
        chances[0, 1], chances[-1, 1] = (0, 0.4, 0.6), (0.4, 0.6, 0)
        rewards[0, 0], rewards[-1, 1] = 0.005, 1
        state, action, move = np.indices(chances.shape)
        outcomes = 2 * state + action, np.clip(state + move - 1, 0, size - 1), chances, rewards
        super().__init__(continuing_model("RiverSwim", (size, 2), outcomes, np.eye(1, size)[0]))


class DeepSea(TabularEnv):
    """Dive to a treasure that one sequence of actions in 2ᴺ finds (Osband et al., 2019).

    ## Action Space
    `Discrete(2)`. Each step sinks one row, and moves left or right. Which action goes right is
    drawn for each square.

    ## Observation Space
    `Discrete(size² + 1)`: row × size + column, and a last state for the end.

    ## Rewards
    Going right costs 0.01/size. Going right in the bottom right square also pays 1.

    ## Starting State
    The top left square.

    ## Episode End
    Terminates after `size` steps.

    ## Arguments
    - `size`: the number of rows and of columns, by default 10.
    - `layout_seed`: draws the actions' meanings, by default 0.
    """

    def __init__(self, size: int = 10, layout_seed: int = 0, render_mode: None = None) -> None:
        self.render_mode = checked_render_mode(render_mode, self.metadata)
        self.size = size = checks.integer("size", size, 2, 2_000)
        end, draws = size**2, np.empty(size**2 + 1)
        fill_uniform(np.array([checks.integer("layout_seed", layout_seed)], np.uint64), draws)
        state, action = np.indices((end + 1, 2)).reshape(2, -1)
        (row, column), goes_right = np.divmod(state, size), action == (draws[state] < 0.5)
        successor = (row + 1) * size + np.clip(column + 2 * goes_right - 1, 0, size - 1)
        rewards = goes_right * ((state == end - 1) - 0.01 / size)
        outcomes = 2 * state + action, np.minimum(successor, end), np.ones(len(state)), rewards
        p, reward = merge(*outcomes, (len(state), end + 1))
        states, origin = (
            np.arange(end + 1),
            Origin(layout=digest(f"DeepSea {layout_seed}".encode())),
        )
        super().__init__(
            TabularMDP.build(p, reward, 1.0 * (states == 0), states == end, origin=origin)
        )
