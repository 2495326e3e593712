"""`save` and `load`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym

from loco_gym import stack
from loco_gym.agents import QLearning
from loco_gym.checkpoints import archive
from loco_gym.checkpoints.archive import CheckpointError
from loco_gym.checkpoints.environments import check_env_fits, dump_env, restore_env
from loco_gym.exploration import Explorer, ReplayBuffer, StateDict, check_explorer, rates
from loco_gym.states import StateFn
from loco_gym.wrappers.explore import HoldsExplorer


class Checkpoint(NamedTuple):
    """What `load` returns. A part that was not saved is None."""

    agent: QLearning | None
    explorer: Explorer | None
    extra: Any


def save(
    path: str | os.PathLike[str],
    env: Any = None,
    agent: QLearning | None = None,
    *,
    explorer: Explorer | None = None,
    extra: Any = None,
) -> None:
    """Write a checkpoint, from which a run carries on exactly as if it had never stopped.

    Args:
        path: The file, usually `*.npz`. An earlier one is replaced only once the new one is whole.
        env: Gives its exploring wrapper's explorer, its random state and its place in an episode.
        agent: A `QLearning`.
        explorer: One that is in no wrapper.
        extra: Anything else, as numbers, text, arrays, lists and dicts.
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must name a file, got {path!r}: call save(path, env, agent)")
    if agent is not None and type(agent) is not QLearning:
        raise TypeError(
            f"agent must be a QLearning, got {agent!r}: save your own agent in its own way, and "
            "pass only env or explorer here"
        )
    holder = _holder(env)
    if explorer is not None and holder is not None and explorer is not holder.explorer:
        raise stack.already_explores(type(holder).__name__)
    explorer = holder.explorer if holder else explorer and check_explorer(explorer)
    if env is None and agent is None and explorer is None:
        raise TypeError("save needs env, agent or explorer")
    contents = {
        "explorer": explorer and explorer.state_dict(),
        "agent": agent and _dump_agent(agent, explorer),
        "env": dump_env(env, agent) if isinstance(env, gym.Env) else None,
        "extra": extra,
    }
    archive.write(Path(path).expanduser(), contents)


def load(
    path: str | os.PathLike[str],
    env: Any = None,
    *,
    state_fn: StateFn | None = None,
    rules: Iterable[type] = (),
) -> Checkpoint:
    """Read a checkpoint. Continue with `train(env, agent, ...)`, and pass it no seed.

    Args:
        path: The file.
        env: An environment made like the saved one, which is led to where that stood. Its exploring
            wrapper takes the saved explorer over. It is needed to load an agent.
        state_fn: The agent's and the explorer's, unless `env`'s wrapper has it: no code is saved.
        rules: The classes of any rates and moves of your own.
    """
    file, holder, rules = Path(path).expanduser(), _holder(env), list(rules)
    contents = archive.read(file)
    try:
        explorer = contents["explorer"] and Explorer.from_state_dict(contents["explorer"], rules)
        agent = contents["agent"] and _build_agent(
            contents["agent"], env, explorer, state_fn, rules
        )
        is_restorable = contents["env"] is not None and isinstance(env, gym.Env)
        if is_restorable:
            check_env_fits(env, contents["env"])
        if explorer is not None and holder is not None:
            holder.explorer.check_takes_over(explorer)
        elif explorer is not None and env is not None:
            explorer.attach(env, state_fn)
        # Only now, with everything checked, is anything of the caller's changed.
        if is_restorable:
            restore_env(env, agent, contents["env"])
        if explorer is not None and holder is not None:
            holder.explorer.take_over(explorer)
            explorer = holder.explorer
        elif explorer is not None and agent is not None:
            agent.default_explorer = explorer
        return Checkpoint(agent, explorer, contents["extra"])
    except (ValueError, TypeError) as error:
        raise CheckpointError(f"cannot load {file}: {error}") from error
    except (LookupError, AttributeError, OverflowError) as error:
        raise archive.damaged(file, error) from error


def _holder(env: Any) -> HoldsExplorer | None:
    if env is None:
        return None
    if not isinstance(env, gym.vector.VectorEnv):
        stack.check_env_type(env)
    return next((each for each in stack.layers(env) if isinstance(each, HoldsExplorer)), None)


def _buffer_of(explorer: Explorer | None) -> ReplayBuffer | None:
    rate = explorer and explorer.rate
    return rate.buffer if isinstance(rate, rates.Memory) else None


def _dump_agent(agent: QLearning, explorer: Explorer | None) -> StateDict:
    buffer = agent.core.buffer
    return {
        "type": "QLearning",
        "state": agent.state_dict(),
        "buffer": None if buffer is _buffer_of(explorer) else buffer.state_dict(),
        "default_explorer": agent.default_explorer.state_dict(),
    }


def _build_agent(
    saved: StateDict,
    env: Any,
    explorer: Explorer | None,
    state_fn: StateFn | None,
    rules: list[type],
) -> QLearning:
    if env is None:
        raise ValueError("it holds an agent, which needs its environment: call load(path, env)")
    if saved["type"] != "QLearning":
        raise ValueError(f"its agent is of the unknown kind {saved['type']}: upgrade loco_gym")
    is_shared = saved["buffer"] is None
    buffer = _buffer_of(explorer) if is_shared else ReplayBuffer.from_state_dict(saved["buffer"])
    if buffer is None:
        raise LookupError("the agent's buffer is missing")
    agent = QLearning.from_state_dict(saved["state"], env, buffer, state_fn)
    agent.default_explorer = Explorer.from_state_dict(saved["default_explorer"], rules)
    return agent
