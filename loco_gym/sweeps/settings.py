"""Read a sweep from a TOML file."""

import os
import tomllib
from inspect import signature
from pathlib import Path
from typing import Any

from loco_gym.options import unknown
from loco_gym.recipes.worlds import split
from loco_gym.sweeps.sweep import compare

_KEYS = [name for name in signature(compare).parameters if name != "progress"]


def read_settings(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Return the arguments of `compare` that a file holds. Maps are looked for beside it first."""
    path = Path(path)
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path} is not valid TOML: {error}") from None
    for key in (key for key in settings if key not in _KEYS):
        raise ValueError(f"{path}: {unknown('key', key, _KEYS)}")
    if isinstance(methods := settings.get("methods"), dict):
        for key in (key for key in methods if key in _KEYS):
            raise ValueError(f"{path}: {key} is read as a method: move it above [methods]")
    if (envs := settings.get("envs")) is not None:
        envs = envs if isinstance(envs, list) else [envs]
        settings["envs"] = [_beside(path.parent, env) for env in envs]
    return settings


def _beside(folder: Path, env: Any) -> Any:
    if isinstance(env, dict) and "name" in env:
        return {**env, "name": _beside(folder, env["name"])}
    if isinstance(env, str):
        name, options = split(env)
        if os.path.isfile(folder / name):  # noqa: PTH113 (pathlib raises on long text)
            return {"name": folder / name, **options}
    return env
