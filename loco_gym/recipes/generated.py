"""Worlds that are drawn from a seed. Each function's parameters are its options."""

from collections.abc import Callable

import gymnasium as gym

from loco_gym import checks, envs
from loco_gym.stack import Env

_SIDE = 15


def _shaped(draw: Callable[[int, int | None, int], str]) -> Callable[..., Env]:
    def make(
        size: int | None = None,
        height: int | None = None,
        width: int | None = None,
        seed: int = 0,
        slip: float = 0.0,
        max_episode_steps: int | None = None,
    ) -> Env:
        if size is not None and height is not None:
            raise ValueError("size is another name for height: give one of them")
        height = height if size is None else checks.integer("size", size, 1)
        layout = draw(_SIDE if height is None else height, width, checks.integer("seed", seed))
        return envs.make_gridworld(layout, slip=slip, max_episode_steps=max_episode_steps)

    return make


def _rooms(
    rows: int = 3,
    columns: int | None = None,
    size: int = 5,
    seed: int = 0,
    slip: float = 0.0,
    max_episode_steps: int | None = None,
) -> Env:
    layout = envs.rooms(rows, columns, size=size, seed=checks.integer("seed", seed))
    return envs.make_gridworld(layout, slip=slip, max_episode_steps=max_episode_steps)


def _frozen_lake(
    size: int = 16,
    frozen: float = 0.9,
    seed: int = 0,
    is_slippery: bool = True,
    max_episode_steps: int | None = None,
) -> Env:
    from gymnasium.envs.toy_text.frozen_lake import generate_random_map

    size = checks.integer("size", size, 2, 300)
    # Gymnasium draws until a lake can be crossed, and with more holes a large one never can.
    rows = generate_random_map(
        size, checks.real("frozen", frozen, 0.6, 1), checks.integer("seed", seed)
    )
    if not isinstance(is_slippery, bool):
        raise TypeError(f"is_slippery must be true or false, got {is_slippery!r}")
    limit = max_episode_steps or max(200, 4 * size**2)
    return gym.make("FrozenLake-v1", limit, desc=rows, is_slippery=is_slippery)


GENERATORS: dict[str, Callable[..., Env]] = {
    "room": _shaped(lambda height, width, seed: envs.room(height, width)),
    "rooms": _rooms,
    "maze": _shaped(lambda height, width, seed: envs.maze(height, width, seed=seed)),
    "hybrid": _shaped(lambda height, width, seed: envs.hybrid(height, width, seed=seed)),
    "frozen-lake": _frozen_lake,
}
