"""The state of an environment's wrappers.

What a wrapper remembers of one episode comes back when that is played again. What outlasts an
episode is saved for the wrappers that are known here, and can only be compared for the rest.
"""

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from operator import attrgetter
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import wrappers

from loco_gym import stack
from loco_gym.exploration import StateDict
from loco_gym.states.hashing import key_of
from loco_gym.wrappers import ExploringStarts

_SAVED = {
    wrappers.NormalizeObservation: ["obs_rms.mean", "obs_rms.var", "obs_rms.count"],
    wrappers.NormalizeReward: [
        "return_rms.mean",
        "return_rms.var",
        "return_rms.count",
        "discounted_reward",
    ],
}
_FUNCTIONS = wrappers.TransformAction, wrappers.TransformObservation, wrappers.TransformReward
_LIBRARIES = "gymnasium.wrappers", "minigrid.wrappers"
_COUNTERS = {"ActionBonus", "PositionBonus"}  # the libraries' only others that outlast an episode
_BOOKKEEPING = {"env", "_cached_spec", "_saved_kwargs", "_metadata"}
_DEPTH = 4


def are_stateless(env: stack.Env) -> bool:
    """Say whether no wrapper would notice if the environment were put straight into a state."""
    return all(
        stack.is_faithful(layer) or isinstance(layer, _FUNCTIONS) or not _attributes(layer)
        for layer in _named(env).values()
    )


def dump(env: stack.Env) -> StateDict:
    """Return what can be saved of each wrapper, and a hash of what cannot."""
    states: StateDict = {}
    for name, layer in _named(env).items():
        state = {path: attrgetter(path)(layer) for path in _saved_paths(layer)}
        is_known = type(layer).__module__.startswith(_LIBRARIES)
        if isinstance(layer, ExploringStarts):
            state = layer.state_dict()
        elif type(layer).__name__ in _COUNTERS or not (is_known or stack.is_faithful(layer)):
            state["hash"] = _hash(_attributes(layer))
        if state:
            states[name] = state
    return states


@contextmanager
def restored(env: stack.Env, states: StateDict, n_resets: int) -> Iterator[None]:
    """Put wrappers back, around a `with` block that plays the last `n_resets` episodes again."""
    layers: list[tuple[Any, StateDict]] = [
        (layer, states[name]) for name, layer in _named(env).items() if name in states
    ]
    updating = []
    for layer, state in layers:
        _put_back(layer, state)
        if stack.pins_seeds(layer):
            layer.seed_idx = (layer.seed_idx - n_resets) % len(layer.seeds)
        elif isinstance(layer, wrappers.NormalizeObservation) and layer.update_running_mean:
            layer.update_running_mean = False  # the last observation was scaled by the saved mean
            updating.append(layer)
    try:
        yield
    finally:
        for layer in updating:
            layer.update_running_mean = True
    for layer, state in layers:
        _put_back(layer, state)


def unlike(env: stack.Env, states: StateDict) -> list[str]:
    """Return the names of the wrappers that are not as they were saved."""
    return [
        name
        for name, state in dump(env).items()
        if name in states and state.get("hash") != states[name].get("hash")
    ]


def _named(env: stack.Env) -> dict[str, stack.Env]:
    """Name each wrapper by its class, so that others may come and go around it."""
    layers, seen = {}, Counter[str]()
    for layer in reversed(stack.layers(env)[:-1]):
        seen[name := type(layer).__name__] += 1
        layers[name if seen[name] == 1 else f"{name} {seen[name]}"] = layer
    return layers


def _saved_paths(layer: stack.Env) -> list[str]:
    if stack.pins_seeds(layer):
        return ["seed_idx"]
    return next((paths for kind, paths in _SAVED.items() if isinstance(layer, kind)), [])


def _put_back(layer: stack.Env, state: StateDict) -> None:
    if isinstance(layer, ExploringStarts):
        layer.load_state_dict(state)
    for path in _saved_paths(layer):
        owner, _, name = path.rpartition(".")
        setattr(getattr(layer, owner) if owner else layer, name, state[path])


def _attributes(layer: stack.Env) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(layer).items()
        if name not in _BOOKKEEPING and not name.endswith(("action_space", "observation_space"))
    }


def _hash(value: Any, depth: int = _DEPTH) -> int:
    """Hash as much of an object as is plain data."""
    if isinstance(value, np.random.Generator):
        value = value.bit_generator.state
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        value = value.tobytes()
    with suppress(TypeError, RecursionError):
        return key_of(value)
    if not depth or callable(value) or isinstance(value, gym.Env | gym.Space):
        return 0
    if not isinstance(value, Mapping | list | tuple | deque):
        value = getattr(value, "__dict__", ())
    parts = value.values() if isinstance(value, Mapping) else value
    return key_of([_hash(part, depth - 1) for part in parts])
