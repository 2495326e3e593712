"""The estimate of local complexity from the last τ transitions (LOCO, Algorithm 3)."""

from collections.abc import Iterable

import numpy as np

from loco_gym import checks
from loco_gym.arrays import Bools, Floats, Ints
from loco_gym.chains.estimator import Estimator
from loco_gym.complexity.walks import check_tau
from loco_gym.jit import bind, compilable, kernel, unsigned

MAX_HELD = 50_000_000
_MEMO_BITS = 15


def recent_complexity(episodes: Iterable[Iterable[int]], tau: int = 10) -> float:
    """Estimate κ_gen from the last `tau` transitions of a memory (LOCO, Algorithm 3).

    Args:
        episodes: The states of each episode, oldest first. The jump from one episode to the next
            is no transition.
        tau: How many transitions to read.
    """
    window = bind(Window(tau))
    for episode in episodes:
        if not isinstance(episode, Iterable):
            raise TypeError(f"episodes must hold lists of states, got {episode!r}")
        states = [checks.integer("state", state, -checks.LARGEST_INTEGER) for state in episode]
        for step in range(max(0, len(states) - 1 - int(tau)), len(states) - 1):
            window.add(states[step], states[step + 1], step == 0)
    if window.is_empty():
        raise ValueError("episodes must hold at least one transition")
    return window.complexity()


@compilable
class Window:
    """The last τ transitions, held as their 2τ ends: state, next state, state, next state, ….

    The estimate depends only on the window's pattern: which ends are the same state, and where
    episodes begin. Patterns recur all the time, so estimates are memoised by a 64-bit hash of it.
    """

    copy: Ints  # which copy of the environment the methods act for; each has a row below
    ends: Ints
    repeats: Ints  # how far back each end's state last occurred in the window, or 0
    first: Bools  # marks the ends at which an episode begins
    size: Ints  # the number of ends held
    pattern: Ints
    salts: Ints
    memo_patterns: Ints
    memo_estimates: Floats
    labels: Ints
    estimator: Estimator

    def __init__(
        self,
        tau: int,
        smoothing: float | None = None,
        max_skip: int | None = None,
        copies: int = 1,
    ) -> None:
        tau = check_tau(tau)
        checks.integer("tau × environments", tau * copies, 1, MAX_HELD)
        self.copy = np.zeros(1, np.int64)
        self.ends, self.repeats = np.zeros((2, copies, 2 * tau), np.int64)
        self.first = np.zeros((copies, 2 * tau), np.bool_)
        self.size, self.pattern = np.zeros((2, copies), np.int64)
        self.salts = np.random.default_rng(0).integers(-(2**63), 2**63, 2 * tau) | 1
        self.memo_patterns = np.zeros(2**_MEMO_BITS, np.int64)
        self.memo_estimates = np.zeros(2**_MEMO_BITS)
        self.labels = np.zeros(2 * tau, np.int64)
        self.estimator = Estimator(tau, 2 * tau, smoothing, max_skip)

    @property
    def tau(self) -> int:
        """How many transitions each copy holds."""
        return len(self.labels) // 2

    def clear(self) -> None:
        """Forget every transition, of every copy."""
        self.size[:] = self.pattern[:] = 0

    def transitions(self) -> Ints:
        """Return what is held, as rows of copy, state, next state and `first`, oldest first."""
        copies, steps = np.nonzero(2 * np.arange(self.tau) < self.size[:, np.newaxis])
        start, stop = (copies, 2 * steps), (copies, 2 * steps + 1)
        return np.column_stack([copies, self.ends[start], self.ends[stop], self.first[start]])

    def refill(self, transitions: Ints) -> None:
        """Add rows like those of `transitions`, leaving out any for a copy that is not here."""
        add = bind(self).add
        for copy, state, next_state, first in transitions.tolist():
            if 0 <= copy < len(self.size):
                self.copy[0] = copy
                add(state, next_state, bool(first))
        self.copy[0] = 0

    def is_empty(self) -> bool:
        """Say whether the window holds no transition."""
        return bool(self.size[unsigned(self.copy[0])] == 0)

    def add(self, state: int, next_state: int, first: bool) -> None:
        """Add a transition. `first` says that it does not continue from the one before."""
        copy = unsigned(self.copy[0])
        dropped = 2 if self.size[copy] == len(self.labels) else 0
        kept = self.size[copy] - dropped
        pattern, state_seen, next_seen = 0, kept, kept + 1
        for end in range(kept):
            old = copy, unsigned(end + dropped)
            value, repeat = self.ends[old], self.repeats[old]
            pattern ^= self._put(copy, end, value, repeat * (repeat <= end), self.first[old])
            state_seen = end if value == state else state_seen
            next_seen = end if value == next_state else next_seen
        next_seen = kept if next_state == state else next_seen
        pattern ^= self._put(copy, kept, state, kept - state_seen, first)
        pattern ^= self._put(copy, kept + 1, next_state, kept + 1 - next_seen, False)
        self.size[copy], self.pattern[copy] = kept + 2, pattern

    def _put(self, copy: np.uint64, end: int, state: int, repeat: int, first: bool) -> int:
        """Store one end, and return its share of the hash."""
        place = copy, unsigned(end)
        self.ends[place], self.repeats[place], self.first[place] = state, repeat, first
        return _wrapping_product(self.salts[unsigned(end)], 2 * repeat + first + 1)

    def complexity(self) -> float:
        """Estimate κ_gen from the transitions in the window."""
        copy = unsigned(self.copy[0])
        pattern = self.pattern[copy]
        slot = (pattern >> (64 - _MEMO_BITS)) & (2**_MEMO_BITS - 1)
        if self.memo_patterns[slot] != pattern:
            self.memo_estimates[slot] = self._estimate(
                self.size[copy], self.repeats[copy], self.first[copy]
            )
            self.memo_patterns[slot] = pattern
        return float(self.memo_estimates[slot])

    def _estimate(self, size: int, repeats: Ints, first: Bools) -> float:
        n_states = 0
        for end in range(size):
            self.labels[end] = n_states  # overwritten at once if the state is a repeat
            self.labels[end] = self.labels[end - repeats[end]]
            n_states += repeats[end] == 0
        for index in range(size // 2):
            self.estimator.sources[index] = self.labels[2 * index]
            self.estimator.targets[index] = self.labels[2 * index + 1]
            self.estimator.first[index] = first[2 * index]
        return self.estimator.estimate(size // 2, n_states)


@kernel
def _wrapping_product(left: int, right: int) -> int:
    return left * right
