"""Make the environment that a command-line argument names."""

import difflib
import os
import re
import sys
import warnings
from pathlib import Path

import gymnasium as gym

from loco_gym import checks
from loco_gym.envs import GridWorld, make_gridworld
from loco_gym.envs.registration import time_limit
from loco_gym.options import parse
from loco_gym.stack import Env, time_limits
from loco_gym.states import is_minigrid

_MAP_TEXT = re.compile(r"[#.SGsg ]+|.*\n.*", re.DOTALL)


def make_env(
    id_or_map: str,
    slip: float | None,
    max_episode_steps: int | None,
    layout_seed: int | None = None,
) -> Env:
    """Make an environment from a map file, a map's text, or a Gymnasium ID with any options."""
    if id_or_map.startswith(("MiniGrid-", "BabyAI-")):
        import loco_gym.envs.minigrid  # noqa: F401 (MiniGrid registers its IDs, or is missed)
    env = _make(id_or_map, slip, max_episode_steps)
    if layout_seed is None:
        return env
    if not is_minigrid(env):
        raise ValueError(f"--layout-seed is for MiniGrid, and {id_or_map} is not one of its tasks")
    from minigrid.wrappers import ReseedWrapper

    return ReseedWrapper(env, [checks.integer("layout-seed", layout_seed)])  # type: ignore[no-untyped-call]


def _make(id_or_map: str, slip: float | None, max_episode_steps: int | None) -> Env:
    options = {} if slip is None else {"slip": checks.probability("slip", slip)}
    if max_episode_steps is not None:
        checks.integer("max-episode-steps", max_episode_steps, 1)
    if id_or_map.lower().endswith((".npy", ".npz")):
        raise ValueError(f"{id_or_map} is no map: only analyze reads models, as .npz with p and r")
    if os.path.exists(id_or_map):  # noqa: PTH110 (pathlib raises on long text)
        return make_gridworld(Path(id_or_map), max_episode_steps=max_episode_steps, **options)
    if _MAP_TEXT.fullmatch(id_or_map):
        return make_gridworld(id_or_map, max_episode_steps=max_episode_steps, **options)
    name, arguments = parse(id_or_map)
    if ":" in name:  # module:ID may name a module in this folder, as under `python -m`
        sys.path.append(str(Path.cwd()))
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            env = gym.make(name, max_episode_steps, **arguments)
    except (gym.error.DependencyNotInstalled, gym.error.DeprecatedEnv):
        raise
    except gym.error.Error as error:
        raise ValueError(_unknown(name)) from error
    world = env.unwrapped
    if not isinstance(world, GridWorld):
        if options:
            raise ValueError(f"--slip is for gridworlds, and {id_or_map} is not one")
        return env
    if options:  # only now known to be an option that this ID takes
        env = gym.make(name, max_episode_steps, **{**arguments, "slip": slip})
    return env if time_limits(env) else gym.wrappers.TimeLimit(env, time_limit(world.layout))


def _unknown(name: str) -> str:
    known = {each.lower(): each for each in gym.registry}
    close = difflib.get_close_matches(name.rpartition(":")[2].lower(), known, n=1)
    hint = f". Did you mean {known[close[0]]}?" if close else ""
    return f"{name!r} names no map file and no environment{hint}"
