"""Make the environment that a command-line argument or a sweep names."""

import difflib
import os
import re
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from inspect import Parameter, signature
from pathlib import Path
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from loco_gym import checks
from loco_gym.envs import GridWorld, Layout, TabularEnv, make_gridworld
from loco_gym.envs.registration import time_limit
from loco_gym.mdp import TabularMDP
from loco_gym.options import parse, unknown
from loco_gym.recipes.generated import GENERATORS
from loco_gym.recipes.suite import SUITES
from loco_gym.stack import Env, episode_limit, time_limits
from loco_gym.states import is_minigrid
from loco_gym.wrappers import ExploringStarts

_MAP_TEXT = re.compile(r"[#.SGsg ]+|.*\n.*", re.DOTALL)
_COMMON = "slip", "max_episode_steps", "layout_seed", "as_model", "exploring_starts"


@dataclass(frozen=True)
class World:
    """All that it takes to make an environment again, with no file and no registry."""

    spec: EnvSpec
    layout_seed: int | None = None
    model: TabularMDP | None = None
    """If given, this runs in the environment's place, under the time limit of `spec`."""
    exploring_starts: bool = False

    def make(self) -> Env:
        """Return a new environment."""
        return self._dress(gym.make(self.spec) if self.model is None else TabularEnv(self.model))

    def _dress(self, env: Env) -> Env:
        if self.model is not None and self.spec.max_episode_steps is not None:
            env = gym.wrappers.TimeLimit(env, self.spec.max_episode_steps)
        if self.model is None and self.layout_seed is not None:
            from minigrid.wrappers import ReseedWrapper

            env = ReseedWrapper(env, [self.layout_seed])  # type: ignore[no-untyped-call]
        if self.exploring_starts:
            env = ExploringStarts(env)
        return env


def make_env(
    id_or_map: str,
    slip: float | None = None,
    max_episode_steps: int | None = None,
    layout_seed: int | None = None,
) -> Env:
    """Make an environment from a map file, a map's text, a generator or an ID, with any options."""
    name, options = split(id_or_map)
    flags = {"slip": slip, "max_episode_steps": max_episode_steps, "layout_seed": layout_seed}
    flags = {key: value for key, value in flags.items() if value is not None}
    for key in flags.keys() & options.keys():
        raise ValueError(f"{key} is given twice: after the environment's name, and as a flag")
    world, env = _resolve(name, options | flags)
    return world._dress(env)


def find_world(name: str, options: Mapping[str, Any]) -> World:
    """Check an environment's name and options, and return the way to make it."""
    world, env = _resolve(name, dict(options))
    env.close()
    return world


def split(text: str) -> tuple[str, dict[str, Any]]:
    """Return an environment's name and options. A file's name may hold commas."""
    name, options = (text, {}) if _is_file(text) else parse(text)
    return (text if is_map_text(name) and not options else name), options


def is_map_text(name: str) -> bool:
    """Say whether a name is itself a map."""
    return not _is_file(name) and bool(_MAP_TEXT.fullmatch(name))


def _resolve(name: str, options: dict[str, Any]) -> tuple[World, Env]:
    """Return a world, and its environment before `_dress`."""
    spec = gym.registry.get(name)
    draws_layouts = spec and "layout_seed" in signature(_creator(spec)).parameters
    layout_seed = None if draws_layouts else options.pop("layout_seed", None)
    as_model, starts = (_switch(options, key) for key in ("as_model", "exploring_starts"))
    env = _make(name, options)
    if layout_seed is not None:
        if not is_minigrid(env):
            raise ValueError(f"--layout-seed is for MiniGrid, and {name} is not one of its tasks")
        layout_seed = checks.integer("layout-seed", layout_seed)
    world = World(_portable_spec(env), layout_seed)
    if as_model:
        model = TabularMDP.from_env(world._dress(env))
        spec = replace(world.spec, max_episode_steps=episode_limit(env))
        world, env = replace(world, spec=spec, model=model), TabularEnv(model)
    return replace(world, exploring_starts=starts), env


def _switch(options: dict[str, Any], key: str) -> bool:
    if not isinstance(value := options.pop(key, False), bool):
        raise TypeError(f"{key} must be true or false, got {value!r}")
    return value


def _portable_spec(env: Env) -> EnvSpec:
    if (spec := env.spec) is None:
        raise ValueError(f"{env} has no spec: its options must allow copy.deepcopy")
    if "layout" in spec.kwargs and isinstance(
        layout := getattr(env.unwrapped, "layout", None), Layout
    ):
        spec = replace(spec, kwargs={**spec.kwargs, "layout": str(layout)})
    return replace(spec, entry_point=_creator(spec))


def _creator(spec: EnvSpec) -> Any:
    entry = spec.entry_point
    return load_env_creator(entry) if isinstance(entry, str) else entry


def _make(name: str, options: dict[str, Any]) -> Env:
    if (limit := options.pop("max_episode_steps", None)) is not None:
        limit = checks.integer("max-episode-steps", limit, 1)
    if name.lower().endswith((".npy", ".npz")):
        raise ValueError(f"{name} is no map: only analyze reads models, as .npz with p and r")
    if name in GENERATORS and not os.path.isfile(name):  # noqa: PTH113
        _check_options(name, GENERATORS[name], options)
        return GENERATORS[name](max_episode_steps=limit, **options)
    if _is_file(name) or is_map_text(name):
        _check_options("a map", GridWorld, options)
        source = Path(name) if _is_file(name) else name
        return make_gridworld(source, max_episode_steps=limit, **options)
    return _make_registered(name, limit, options)


def _make_registered(name: str, limit: int | None, options: dict[str, Any]) -> Env:
    if name.startswith(("MiniGrid-", "BabyAI-", "minigrid:")):
        import loco_gym.envs.minigrid  # noqa: F401 (MiniGrid registers its IDs, or is missed)
    if ":" in name:  # module:ID may name a module in this folder, as under `python -m`
        sys.path.append(str(Path.cwd()))
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            env = gym.make(name, limit, **options)
    except (gym.error.DependencyNotInstalled, gym.error.DeprecatedEnv):
        raise
    except gym.error.Error as error:
        raise ValueError(_unknown(name)) from error
    except TypeError as error:
        refused = re.search(r"unexpected keyword argument '(\w+)'", str(error))
        if refused is None or refused[1] not in options:
            raise
        spec = gym.registry.get(name.rpartition(":")[2])
        raise _unknown_option(name, refused[1], _creator(spec) if spec else None) from error
    world = env.unwrapped
    if isinstance(world, GridWorld) and not time_limits(env):
        return gym.wrappers.TimeLimit(env, time_limit(world.layout))
    return env


def _check_options(name: str, maker: Callable[..., Any], options: dict[str, Any]) -> None:
    for key in options:
        if key not in signature(maker).parameters:
            raise _unknown_option(name, key, maker)


def _unknown_option(name: str, key: str, maker: Callable[..., Any] | None) -> ValueError:
    if key == "slip":
        return ValueError(f"--slip is for gridworlds, and {name} is not one")
    parameters = signature(maker).parameters.values() if maker else ()
    own = [each.name for each in parameters if each.kind is not Parameter.VAR_KEYWORD]
    return unknown(f"option of {name}", key, [*own, *_COMMON])


def _is_file(name: str) -> bool:
    return os.path.exists(name)  # noqa: PTH110 (pathlib raises on long text)


def _unknown(name: str) -> str:
    if name in SUITES:
        return f"{name} stands for many tasks, which only compare takes"
    known = {each.lower(): each for each in (*gym.registry, *GENERATORS, *SUITES)}
    close = difflib.get_close_matches(name.rpartition(":")[2].lower(), known, n=1)
    hint = f". Did you mean {known[close[0]]}?" if close else ""
    return f"{name!r} names no map file and no environment{hint}"
