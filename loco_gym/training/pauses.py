"""What is kept of an episode that a call of `train` left unfinished."""

from array import array
from typing import Any, NamedTuple, cast

import numpy as np

from loco_gym import stack
from loco_gym.envs import TabularEnv
from loco_gym.envs.tabular import NOT_STARTED
from loco_gym.states.hashing import key_of
from loco_gym.training.loop import Episode
from loco_gym.wrappers import find_wrapper

RESET = -1
MAX_TRAIL = 10_000_000
_ATTRIBUTE = "_loco_gym_paused_episode"
_LONGEST_WATCHED = 64


class Trail(NamedTuple):
    """How an episode came about, so that a new environment can be led to the same point."""

    seed: int | None
    generator: dict[str, Any] | None
    """The state of the environment's random generator before an unseeded reset."""
    actions: "array[int]"
    """The index of each executed action, and `RESET` between episodes."""
    stream: int | None = None
    """That of a `TabularEnv` before an unseeded reset, which does not draw it afresh."""

    @classmethod
    def before_reset(cls, base: stack.Env, seed: int | None) -> "Trail":
        """Start a trail."""
        if seed is not None:
            return cls(seed, None, array("q"))
        has_stream = isinstance(base, TabularEnv) and base.simulator.state[0] != NOT_STARTED
        stream = int(cast(TabularEnv, base).simulator.stream[0]) if has_stream else None
        return cls(None, generator_state(base), array("q"), stream)

    @classmethod
    def unknown(cls) -> "Trail":
        """Return a trail that leads nowhere."""
        return cls(None, None, array("q"))

    @property
    def is_known(self) -> bool:
        """Whether the trail can be followed."""
        return self.seed is not None or self.generator is not None


class Pause(NamedTuple):
    """An episode in mid-course."""

    position: int
    episode: Episode
    observation: Any
    trail: Trail


def generator_state(base: stack.Env) -> dict[str, Any] | None:
    """Return the state of an environment's random generator, if that is one of NumPy's."""
    bits = getattr(base.np_random, "bit_generator", None)
    return None if bits is None else bits.state


def position(env: stack.Env) -> int:
    """Hash what can be seen of where an episode stands, to tell later whether it has moved."""
    base, wrapper = env.unwrapped, find_wrapper(env)
    elapsed = [limit._elapsed_steps for limit in stack.time_limits(env)]
    if isinstance(base, TabularEnv):
        return key_of([elapsed, base.simulator.state])
    visible = {name: value for name, value in vars(base).items() if _is_small_and_plain(value)}
    visible.pop("_np_random_seed", None)
    return key_of([elapsed, wrapper and wrapper.state_key, visible])


def _is_small_and_plain(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.size <= _LONGEST_WATCHED and value.dtype.kind in "biuf"
    if isinstance(value, tuple | list):
        return len(value) <= _LONGEST_WATCHED and all(map(_is_small_and_plain, value))
    return isinstance(value, int | float | np.integer | np.floating)


# A pause is kept on the agent, so that it is pickled with it and no other agent picks it up.


def current_pause(env: stack.Env, agent: object) -> Pause | None:
    """Return the agent's unfinished episode, if the environment has not moved since."""
    pause: Pause | None = getattr(agent, "__dict__", {}).get(_ATTRIBUTE)
    return pause if pause is not None and pause.position == position(env) else None


def set_pause(agent: object, pause: Pause | None) -> None:
    """Note the agent's unfinished episode, or that it has none."""
    notes = getattr(agent, "__dict__", {})
    notes.pop(_ATTRIBUTE, None)
    if pause is not None:
        notes[_ATTRIBUTE] = pause
