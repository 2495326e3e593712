"""A Gymnasium environment that runs any `TabularMDP`."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium as gym
import numpy as np

from loco_gym import checks
from loco_gym.arrays import Bools, Floats, Ints
from loco_gym.jit import bind, compilable, unsigned
from loco_gym.mdp import TabularMDP
from loco_gym.spaces import Indexer
from loco_gym.streams import Stream, cumulate, draw_entry, seed_consecutively

NOT_STARTED = -1


@compilable
class Simulator:
    """A model's dynamics and the current state, for `env.step` and the compiled loop alike."""

    n_actions: int
    offsets: Ints
    successors: Ints
    cumulative: Floats
    rewards: Floats
    terminal: Bools
    start_offsets: Ints
    starts: Ints
    start_cumulative: Floats
    stream: Stream
    state: Ints

    def __init__(self, mdp: TabularMDP) -> None:
        self.n_actions = mdp.n_actions
        self.offsets, self.successors = mdp.transitions.indptr, mdp.transitions.indices
        self.cumulative = cumulate(self.offsets, mdp.transitions.data)
        self.rewards, self.terminal = mdp.transition_rewards, mdp.terminal
        self.starts = np.flatnonzero(mdp.initial)
        self.start_offsets = np.array([0, len(self.starts)])
        self.start_cumulative = np.cumsum(mdp.initial[self.starts])
        self.stream = np.zeros(1, np.uint64)
        self.state = np.array([NOT_STARTED])

    def start(self, stream: Stream) -> int:
        """Draw a start state."""
        entry = draw_entry(stream, self.start_offsets, self.start_cumulative, 0)
        return int(self.starts[unsigned(entry)])

    def outcome(self, stream: Stream, state: int, action: int) -> tuple[int, float, bool]:
        """Draw the next state, the reward and whether the episode ends."""
        row = state * self.n_actions + action
        entry = unsigned(draw_entry(stream, self.offsets, self.cumulative, row))
        successor = self.successors[entry]
        return np.int64(successor), self.rewards[entry], self.terminal[unsigned(successor)]  # type: ignore[return-value]

    def reset(self) -> int:
        """Move to a start state, and return it."""
        self.state[0] = state = self.start(self.stream)
        return state

    def step(self, action: int) -> tuple[int, float, bool]:
        """Take an action, and return its outcome."""
        state, reward, terminated = self.outcome(self.stream, self.state[0], action)
        self.state[0] = state
        return state, reward, terminated


def streams_for(seed: int | None, copies: int) -> Stream:
    """Return the streams of environments seeded with seed, seed + 1, …, or of unseeded ones."""
    first = secrets.randbits(64) if seed is None else checks.seed(seed) or 0
    streams = np.empty(copies, np.uint64)
    seed_consecutively(streams, np.uint64(first % (2**64 - 1)))
    return streams


class TabularEnv(gym.Env[int, int]):
    """Runs a `TabularMDP`. Observations are states, and both spaces are `Discrete`."""

    def __init__(self, mdp: TabularMDP) -> None:
        if not isinstance(mdp, TabularMDP):
            raise TypeError(f"mdp must be a TabularMDP, got {mdp!r}")
        self._mdp = mdp
        self.observation_space: gym.Space[Any] = gym.spaces.Discrete(mdp.n_states)
        self.action_space: gym.Space[Any] = gym.spaces.Discrete(mdp.n_actions)
        self.simulator = Simulator(mdp)
        self._bound = bind(self.simulator)
        self._actions = Indexer(self.action_space, "action")
        self._seeded_from: np.random.Generator | None = None
        self._has_reset = False

    @property
    def mdp(self) -> TabularMDP:
        """The model."""
        return self._mdp

    @property
    def state(self) -> int:
        """The current state."""
        self._require_reset()
        return int(self.simulator.state[0])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        """Begin an episode in a state drawn from the start distribution."""
        super().reset(seed=seed)
        if self._seeded_from is not self.np_random:  # newly seeded, or replaced by the user
            self._seeded_from = self.np_random
            source = int(self.np_random.integers(2**63)) if seed is None else seed
            self.simulator.stream[:] = streams_for(source, 1)
        state, self._has_reset = self._bound.reset(), True
        if self.render_mode == "human":
            self.render()
        return state, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        """Take an action. Only a `TimeLimit` wrapper truncates."""
        if not self._has_reset:
            self._require_reset()
        state, reward, terminated = self._bound.step(self._actions.index(action))
        if self.render_mode == "human":
            self.render()
        return state, reward, terminated, False, {}

    @contextmanager
    def stream_preserved(self) -> Iterator[None]:
        """Put the environment's own random stream back as it was, after a `with` block."""
        saved = self._seeded_from, self.simulator.stream.copy()
        try:
            yield
        finally:
            self._seeded_from, self.simulator.stream[:] = saved

    def _require_reset(self) -> None:
        if not self._has_reset:
            raise gym.error.ResetNeeded("call env.reset() first")
