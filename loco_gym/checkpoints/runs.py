"""`save` and `load`."""

import os
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym

from loco_gym import stack
from loco_gym.agents import AGENTS, PlanningAgent, QLearning, TabularAgent
from loco_gym.checkpoints import archive
from loco_gym.checkpoints.archive import CheckpointError
from loco_gym.checkpoints.environments import check_env_fits, dump_env, restore_env
from loco_gym.exploration import Explorer, ReplayBuffer, StateDict, check_explorer, rates
from loco_gym.states import StateFn, States
from loco_gym.states.hashing import key_of
from loco_gym.wrappers.explore import HoldsExplorer

_OTHER_FUNCTION = (
    "state_fn is not the code that the checkpoint was saved with: unless it names every state "
    "as that did, what was learned is lost"
)


class Checkpoint(NamedTuple):
    """What `load` returns. A part that was not saved is None."""

    agent: TabularAgent | None
    explorer: Explorer | None
    extra: Any


def save(
    path: str | os.PathLike[str],
    env: Any = None,
    agent: TabularAgent | None = None,
    *,
    explorer: Explorer | None = None,
    extra: Any = None,
) -> None:
    """Write a checkpoint, from which a run carries on exactly as if it had never stopped.

    Args:
        path: The file, usually `*.npz`. An earlier one is replaced only once the new one is whole.
        env: Gives its exploring wrapper's explorer, its random state and its place in an episode.
        agent: One of `lg.agents`.
        explorer: One that is in no wrapper. By default, the one that `agent` last trained with.
        extra: Anything else, as numbers, text, arrays, lists and dicts.
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must name a file, got {path!r}: call save(path, env, agent)")
    if agent is not None and type(agent) not in AGENTS.values():
        raise TypeError(
            f"agent must be one of ours, such as a QLearning, got {agent!r}: save your own agent "
            "in its own way, and pass only env or explorer here"
        )
    holder = _holder(env)
    if explorer is not None and holder is not None and explorer is not holder.explorer:
        raise stack.already_explores(type(holder).__name__)
    explorer = holder.explorer if holder else explorer and check_explorer(explorer)
    if explorer is None and agent is not None:
        explorer = agent.default_explorer
    if env is None and agent is None and explorer is None:
        raise TypeError("save needs env, agent or explorer")
    contents = {
        "explorer": explorer and explorer.state_dict(),
        "explorer_setup": explorer and _setup(explorer, holder),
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
        state = contents["explorer"]
        explorer = None if state is None else Explorer.from_state_dict(state, rules)
        setup, saved_agent = contents["explorer_setup"], contents["agent"]
        explorer_fn, agent_fn = _share(state_fn, setup, saved_agent)
        agent = None
        if saved_agent is not None:
            agent = _build_agent(saved_agent, env, explorer, agent_fn, rules)
        is_restorable = contents["env"] is not None and isinstance(env, gym.Env)
        if is_restorable:
            check_env_fits(env, contents["env"])
        if holder is not None:
            _check_holder(holder, explorer, setup)
        elif explorer is not None and env is not None:
            was_attached = setup["states"] is not None
            _check_states(explorer.attach(env, explorer_fn if was_attached else state_fn), setup)
        functions = [(saved_agent, agent), (setup, holder.explorer if holder else explorer)]
        if any(new and _is_other(saved["state_fn"], new.state_fn) for saved, new in functions):
            warnings.warn(_OTHER_FUNCTION, stacklevel=2)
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


def _setup(explorer: Explorer, holder: HoldsExplorer | None) -> StateDict:
    """Return what an explorer's memory depends on, but which is no part of the explorer."""
    return {
        "states": explorer.states and explorer.states.description,
        "state_fn": _fingerprint(explorer.state_fn),
        "use_action_mask": bool(getattr(holder, "_use_action_mask", False)),
    }


def _check_holder(holder: HoldsExplorer, explorer: Explorer | None, setup: StateDict) -> None:
    try:
        if explorer is None:
            raise ValueError(f"it holds no explorer, but env has {holder.explorer}: remove that")
        holder.explorer.check_takes_over(explorer)
    except ValueError as error:
        raise ValueError(
            f"{error}. To change explorers, load into env without its exploring wrapper, and "
            "wrap it afterwards"
        ) from error
    _check_states(holder.explorer, setup)
    if setup["use_action_mask"] != _setup(holder.explorer, holder)["use_action_mask"]:
        raise ValueError(
            f"it was saved with use_action_mask={setup['use_action_mask']}: give the wrapper that"
        )


def _check_states(explorer: Explorer, setup: StateDict) -> None:
    if setup["states"] not in (None, explorer.link.states.description):
        raise ValueError(
            f"the explorer was saved with the states {setup['states']}, but here it has "
            f"{explorer.states}: pass the environment, and any state_fn, that it was used with"
        )


def _share(state_fn: StateFn | None, *parts: StateDict | None) -> list[StateFn | None]:
    """Give `state_fn` to the saved parts that had one. If none had, each gets it, to refuse."""
    had_one = [bool(part and part["state_fn"]) for part in parts]
    return [state_fn if had or not any(had_one) else None for had in had_one]


def _fingerprint(state_fn: StateFn | None) -> StateDict | None:
    """Hash a function's code. Calling it on samples instead could have side effects."""
    if state_fn is None:
        return None
    parts: list[Any] = []
    if code := getattr(state_fn, "__code__", None):
        constants = [each for each in code.co_consts if isinstance(each, int | float | str)]
        parts = [code.co_code, code.co_names, constants]
    elif not isinstance(state_fn, States):  # those have a description
        parts = [getattr(state_fn, "__name__", type(state_fn).__name__)]
    return {"python": sys.implementation.cache_tag, "code": key_of(parts)}


def _is_other(saved: StateDict | None, state_fn: StateFn | None) -> bool:
    here = _fingerprint(state_fn)
    return bool(saved and here and saved["python"] == here["python"] and saved != here)


def _buffer_of(explorer: Explorer | None) -> ReplayBuffer | None:
    rate = explorer and explorer.rate
    return rate.buffer if isinstance(rate, rates.Memory) else None


def _dump_agent(agent: TabularAgent, explorer: Explorer | None) -> StateDict:
    buffer = agent.core.buffer if isinstance(agent, QLearning) else _buffer_of(explorer)
    default = agent.default_explorer
    return {
        "type": type(agent).__name__,
        "state": agent.state_dict(),
        "state_fn": _fingerprint(agent.state_fn),
        "buffer": None if buffer is None or buffer is _buffer_of(explorer) else buffer.state_dict(),
        "default_explorer": None if default is explorer else default.state_dict(),
    }


def _build_agent(
    saved: StateDict,
    env: Any,
    explorer: Explorer | None,
    state_fn: StateFn | None,
    rules: list[type],
) -> TabularAgent:
    if env is None:
        raise ValueError("it holds an agent, which needs its environment: call load(path, env)")
    kind = {each.__name__: each for each in AGENTS.values()}.get(saved["type"])
    if kind is None:
        raise ValueError(f"its agent is of the unknown kind {saved['type']}: upgrade loco_gym")
    if issubclass(kind, PlanningAgent):
        agent: TabularAgent = kind.from_state_dict(saved["state"], env, state_fn)
    else:
        own = saved["buffer"]
        buffer = _buffer_of(explorer) if own is None else ReplayBuffer.from_state_dict(own)
        if buffer is None:
            raise LookupError("the agent's buffer is missing")
        agent = QLearning.from_state_dict(saved["state"], env, buffer, state_fn)
    if saved["default_explorer"] is not None:
        agent.default_explorer = Explorer.from_state_dict(saved["default_explorer"], rules)
    return agent
