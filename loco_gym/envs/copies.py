"""The entry points of `gym.make_vec`, one for each tabular environment.

A spec can be written as JSON only if its entry points are text, so each is an attribute here, under
the name `module.Class`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from gymnasium.envs.registration import load_env_creator
from gymnasium.vector import AutoresetMode

from loco_gym.envs.vector import TabularVectorEnv


def __getattr__(name: str) -> Callable[..., TabularVectorEnv]:
    module, _, kind = name.rpartition(".")
    if not module:
        raise AttributeError(name)
    return partial(_copies, load_env_creator(f"loco_gym.envs.{module}:{kind}"))


def _copies(
    make: Callable[..., Any],
    /,
    num_envs: int = 1,
    max_episode_steps: int | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    **options: Any,
) -> TabularVectorEnv:
    return TabularVectorEnv(make(**options), num_envs, max_episode_steps, autoreset_mode)
