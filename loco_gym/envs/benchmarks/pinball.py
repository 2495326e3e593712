"""Konidaris and Barto's pinball, on a table of our own. x runs right and y down, from 0 to 1."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from loco_gym.arrays import Floats
from loco_gym.envs import rendering
from loco_gym.envs.benchmarks.cells import Grid, System
from loco_gym.envs.benchmarks.continuous import ContinuousEnv
from loco_gym.envs.benchmarks.obstacles import Obstacles, is_outside
from loco_gym.envs.layout import FLOOR, GOAL, WALL
from loco_gym.jit import compilable
from loco_gym.streams import Stream, uniform

# No cell is left with a mere sliver of room, which the sampler would be slow to find.
POLYGONS = (
    ((0.26, 0.00), (0.41, 0.00), (0.39, 0.26), (0.27, 0.31)),
    ((0.00, 0.45), (0.22, 0.47), (0.28, 0.60), (0.00, 0.64)),
    ((0.42, 0.42), (0.57, 0.37), (0.70, 0.52), (0.58, 0.67), (0.43, 0.64)),
    ((0.59, 0.13), (0.85, 0.14), (0.82, 0.33)),
    ((0.81, 0.52), (1.00, 0.45), (1.00, 0.69), (0.80, 0.66)),
    ((0.15, 0.78), (0.39, 0.75), (0.28, 0.89)),
    ((0.51, 0.81), (0.69, 0.79), (0.73, 1.00), (0.49, 1.00)),
)
_PLACES, _SPEEDS = 12, 4  # cells along each axis
_START, _GOAL_PLACE = 1.5 / _PLACES, 10  # the same in x and y

_RADIUS, _IMPULSE, _DRAG, _SUBSTEPS, _NOISE = 0.02, 0.2, 0.995, 20, 0.03
_STRIDE = _RADIUS / _SUBSTEPS  # how far a substep goes at speed 1
_THRUSTS = np.array([(0, -1), (1, 0), (0, 1), (-1, 0), (0, 0)]) * _IMPULSE
_THRUST_REWARD, _IDLE_REWARD, _GOAL_REWARD = -5, -1, 10_000
_PIXELS, _BALL_COLOUR = 480, (222, 70, 60)


class Pinball(ContinuousEnv):
    """Steer a ball between elastic polygons to a hole, after Konidaris and Barto (2009).

    ## Action Space
    `Discrete(5)`: 0 up, 1 right, 2 down and 3 left add 0.2 to the velocity, and 4 idles. Each
    component of the velocity also gets Gaussian noise with σ = 0.03, and is clipped to ±1.

    ## Observation Space
    `Discrete(2304)`: the cell of `point`, which is (x, y, ẋ, ẏ), in a 12 × 12 × 4 × 4 grid.

    ## Rewards
    (r + 5)/10,005, where r is −5 for a thrust, −1 for idling, and 10,000 for each step in the hole.
    That is one square of the 12 × 12 near the bottom right, and the ball stays in it.

    ## Starting State
    At rest near the top left.

    ## Episode End
    Never.

    ## Arguments
    - `samples`: the steps behind each state and action of `mdp`. The paper takes 10,000.
    - `render_mode`: "rgb_array".
    """

    metadata: dict[str, Any] = {  # noqa: RUF012 (Gymnasium's convention)
        "render_modes": ["rgb_array"],
        "render_fps": 30,
    }

    def __init__(self, samples: int = 2_000, render_mode: str | None = None) -> None:
        super().__init__(samples, render_mode)

    @staticmethod
    def new_system() -> System:
        """Return the task's dynamics, cells and rewards."""
        shape = _PLACES, _PLACES, _SPEEDS, _SPEEDS
        goals = (np.indices(shape)[:2] == _GOAL_PLACE).all(axis=0).ravel()
        costs = np.where(_THRUSTS.any(axis=1), _THRUST_REWARD, _IDLE_REWARD)
        rewards = np.where(goals[:, np.newaxis], _GOAL_REWARD, costs) - _THRUST_REWARD
        grid = Grid(shape, (0, 0, -1, -1), (1, 1, 1, 1))
        return System(Ball(_obstacles()), grid, goals, rewards / rewards.max())

    def render(self) -> Any:
        """Return an image of the table and the ball."""
        if self.render_mode is None:
            return None
        image, centres = _table().copy(), (np.arange(_PIXELS) + 0.5) / _PIXELS
        x, y = self.point[:2]
        image[np.hypot(centres - x, centres[:, np.newaxis] - y) <= _RADIUS] = _BALL_COLOUR
        return image


@compilable
class Ball:
    """The physics of (x, y, ẋ, ẏ)."""

    obstacles: Obstacles

    def __init__(self, obstacles: Obstacles) -> None:
        self.obstacles = obstacles

    def start(self, stream: Stream) -> tuple[float, float, float, float]:
        """Return the one start."""
        return _START, _START, 0.0, 0.0

    def noise(self, stream: Stream) -> tuple[float, float]:
        """Draw two Gaussians, by Marsaglia's polar method."""
        while True:
            first, second = 2 * uniform(stream) - 1, 2 * uniform(stream) - 1
            square = first * first + second * second
            if 0 < square < 1:
                scale = _NOISE * math.sqrt(-2 * math.log(square) / square)
                return scale * first, scale * second

    def move(
        self, point: Floats, action: int, noise: tuple[float, float]
    ) -> tuple[float, float, float, float]:
        """Return where a step leads. A substep that would hit an edge bounces instead of moving."""
        x, y, left = point[0], point[1], _SUBSTEPS
        vx = min(max(point[2] + _THRUSTS[action, 0] + noise[0], -1.0), 1.0)
        vy = min(max(point[3] + _THRUSTS[action, 1] + noise[1], -1.0), 1.0)
        while left:
            time, across, down = self.obstacles.impact(x, y, _STRIDE * vx, _STRIDE * vy)
            if time >= left:
                x, y, left = x + left * _STRIDE * vx, y + left * _STRIDE * vy, 0
            elif time >= 1:  # take at once all the substeps that cannot reach an edge
                taken = int(time)
                x, y, left = x + taken * _STRIDE * vx, y + taken * _STRIDE * vy, left - taken
            else:
                push = 2 * (vx * across + vy * down) / (across * across + down * down)
                vx, vy, left = vx - push * across, vy - push * down, left - 1
        return x, y, _DRAG * vx, _DRAG * vy

    def allows(self, point: Floats) -> bool:
        """Say whether the ball is on the table, and clear of every obstacle."""
        return self.obstacles.has_room(point[0], point[1])


@cache
def _obstacles() -> Obstacles:
    return Obstacles(POLYGONS, _RADIUS, math.sqrt(2) * _STRIDE * _SUBSTEPS)


@cache
def _table() -> NDArray[np.uint8]:
    y, x = (np.indices((_PIXELS, _PIXELS)) + 0.5) / _PIXELS
    letters = np.where(is_outside(_obstacles().edges, x, y), ord(FLOOR), ord(WALL))
    hole = slice(_GOAL_PLACE * _PIXELS // _PLACES, (_GOAL_PLACE + 1) * _PIXELS // _PLACES)
    letters[hole, hole] = ord(GOAL)
    return rendering.PALETTE[letters]
