"""Gymnasium IDs for gridworlds and benchmark MDPs."""

from typing import Any, cast

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator

from loco_gym import checks
from loco_gym.envs import benchmarks, maps
from loco_gym.envs.layout import Layout, LayoutSource, load_layout
from loco_gym.envs.tabular import TabularEnv
from loco_gym.stack import Env

WORLDS = {
    "Larger": maps.LARGER,
    "FourRooms": maps.FOUR_ROOMS,
    "Maze": maps.MAZE,
    "Hybrid": maps.HYBRID,
}
"""The map of each named world, registered as `LOCO/<name>-v0` and `LOCO/MiniGrid-<name>-v0`."""

_PAPER_TIME_LIMIT = 200


def register_gridworld(
    id: str,
    layout: LayoutSource,
    *,
    slip: float = 0.0,
    max_episode_steps: int | None = None,
    minigrid: bool = False,
) -> None:
    """Register a map under a Gymnasium ID. It is read and checked now.

    Args:
        id: The ID to pass to `gym.make`, such as "MyWorld-v0".
        layout: The map, as text, a list of rows or a path.
        slip: The chance of moving sideways.
        max_episode_steps: The time limit. By default max(200, 4 × cells), or MiniGrid's own.
        minigrid: Whether to make it a MiniGrid environment, which cannot slip.
    """
    parsed, slip = load_layout(layout), checks.probability("slip", slip)
    limit = time_limit(parsed, max_episode_steps)
    if not minigrid:
        _register(id, limit, {"layout": str(parsed), "slip": slip})
    elif slip:
        raise ValueError("a MiniGrid world has no slip: see MiniGrid's StochasticActionWrapper")
    else:
        _register_minigrid(id, {"layout": str(parsed), "max_steps": max_episode_steps and limit})


def make_gridworld(
    layout: LayoutSource, *, max_episode_steps: int | None = None, **options: Any
) -> Env:
    """Make a gridworld without registering it, under the time limit of `register_gridworld`."""
    parsed = load_layout(layout)
    limit = time_limit(parsed, max_episode_steps)
    return gym.make("LOCO/GridWorld-v0", limit, layout=str(parsed), **options)


def time_limit(layout: Layout, chosen: int | None = None) -> int:
    """Return the `chosen` time limit, or by default max(200, 4 × cells)."""
    if chosen is None:
        return max(_PAPER_TIME_LIMIT, 4 * layout.n_cells)
    return checks.integer("max_episode_steps", chosen, 1)


def _register(id: str, limit: int | None, options: dict[str, Any]) -> None:
    gym.register(
        id,
        entry_point="loco_gym.envs:GridWorld",
        vector_entry_point="loco_gym.envs.copies:gridworld.GridWorld",
        max_episode_steps=limit,
        kwargs=options,
        # GridWorld makes both checks itself, and each wrapper would add a third to a step's time.
        order_enforce=False,
        disable_env_checker=True,
    )


def _register_minigrid(id: str, options: dict[str, Any]) -> None:
    gym.register(id, entry_point="loco_gym.envs.minigrid:MiniGridWorld", kwargs=options)


def _register_task(module: str, name: str) -> None:
    entry_point = f"loco_gym.envs.{module}:{name}"
    is_tabular = issubclass(cast(type, load_env_creator(entry_point)), TabularEnv)
    gym.register(
        f"LOCO/{name}-v0",
        entry_point=entry_point,
        vector_entry_point=f"loco_gym.envs.copies:{module}.{name}" if is_tabular else None,
        order_enforce=False,  # as for gridworlds
        disable_env_checker=True,
    )


_register("LOCO/GridWorld-v0", None, {})
_register_minigrid("LOCO/MiniGrid-GridWorld-v0", {})
for _name, _map in WORLDS.items():
    _register(f"LOCO/{_name}-v0", _PAPER_TIME_LIMIT, {"layout": _map})
    _register_minigrid(f"LOCO/MiniGrid-{_name}-v0", {"layout": _map})
for _name in benchmarks.BENCHMARKS:
    _register_task("benchmarks", _name)
_register_task("hard", "RiverSwim")
_register_task("hard", "DeepSea")
