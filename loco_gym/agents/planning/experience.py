"""Counts of what each action has led to. A pair is s·A + a, and rewards are scaled to [0, 1]."""

import numpy as np
from scipy import sparse

from loco_gym.arrays import Floats, Ints
from loco_gym.exploration import StateDict
from loco_gym.jit import bind, compilable, unsigned
from loco_gym.mdp import TabularMDP

NONE = -1
_SUCCESSORS_A_PAIR, _FEWEST_ENTRIES = 64, 2**21
_ROUNDING = 1e-6  # as of a reward that has been a float32


@compilable
class Experience:
    """Holds an entry for each transition seen, in one linked list for each pair.

    The end of an episode counts as a move to wherever the next one starts.
    """

    n_states: int
    n_actions: int
    low: float
    high: float
    most_successors: int
    tries: Ints
    reward_sums: Floats
    reward_squares: Floats
    last_entry: Ints
    entry_before: Ints
    pairs: Ints
    successors: Ints
    counts: Ints
    direct_counts: Ints  # the part of `counts` in which the episode went on
    totals: Ints  # steps, entries, the pair that has just ended an episode, and the most successors

    def __init__(
        self, shape: tuple[int, int], reward_range: tuple[float, float], most_successors: int
    ) -> None:
        (self.n_states, self.n_actions), (self.low, self.high) = shape, reward_range
        self.most_successors, n_pairs = most_successors, shape[0] * shape[1]
        self.tries, self.last_entry = np.zeros(n_pairs, np.int64), np.full(n_pairs, NONE)
        self.reward_sums, self.reward_squares = np.zeros((2, n_pairs))
        room = min(n_pairs * shape[0], max(n_pairs * _SUCCESSORS_A_PAIR, _FEWEST_ENTRIES))
        self.entry_before, self.pairs, self.successors = np.zeros((3, room), np.int32)
        self.counts, self.direct_counts = np.zeros((2, room), np.int64)
        self.totals = np.array([0, 0, NONE, 0])

    def steps(self) -> int:
        """Return how many transitions were added."""
        return int(self.totals[0])

    def add(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """Count a transition. They must come in order."""
        scaled = (reward - self.low) / (self.high - self.low)
        if not -_ROUNDING <= scaled <= 1 + _ROUNDING:
            raise ValueError("a reward is outside the agent's reward_range: pass a wider one")
        pair = state * self.n_actions + action
        if self.totals[2] != NONE:
            self.counts[self.entry(self.totals[2], state)] += 1
        self.totals[2] = pair if terminated else NONE
        if not terminated:
            entry = unsigned(self.entry(pair, next_state))
            self.counts[entry] += 1
            self.direct_counts[entry] += 1
        self.totals[0] += 1
        self.tries[unsigned(pair)] += 1
        self.reward_sums[unsigned(pair)] += scaled
        self.reward_squares[unsigned(pair)] += scaled * scaled
        if self.totals[3] > self.most_successors:
            raise ValueError(
                "an action has led to more than 1/p0 different states, so p0 is too large and the "
                "confidence sets are false: start again with a smaller p0"
            )

    def entry(self, pair: int, successor: int) -> int:
        """Find a transition's entry, or make one."""
        entry, length = int(self.last_entry[unsigned(pair)]), 1
        while entry != NONE:
            if self.successors[unsigned(entry)] == successor:
                return entry
            entry, length = int(self.entry_before[unsigned(entry)]), length + 1
        entry = int(self.totals[1])
        if entry == len(self.successors):
            raise ValueError("the agent's model is full: actions lead to too many different states")
        self.entry_before[entry], self.last_entry[pair] = self.last_entry[pair], entry
        self.pairs[entry], self.successors[entry] = pair, successor
        self.totals[1], self.totals[3] = entry + 1, max(self.totals[3], length)
        return entry

    def moves(self, pair: int) -> int:
        """Return how many of a pair's tries have a known next state."""
        return int(self.tries[pair] - (self.totals[2] == pair))

    def model(self) -> TabularMDP:
        """Return the most likely model, with one more state for the end of an episode.

        An action that was never tried stays put, for the least reward.
        """
        used, end = slice(self.totals[1]), self.n_states
        tries, pairs = np.pad(self.tries, (0, self.n_actions)), np.arange(len(self.tries))
        seen = self.direct_counts[used], (self.pairs[used], self.successors[used])
        table = sparse.csr_array(seen, (len(tries), end + 1))
        rest = np.maximum(self.tries, 1) - table.sum(axis=1)[pairs]
        others = pairs, np.where(self.tries > 0, end, pairs // self.n_actions)
        table += sparse.csr_array((rest, others), table.shape)
        shares = sparse.diags_array(1 / np.maximum(tries, 1))
        means = shares @ np.pad(self.reward_sums, (0, self.n_actions))
        rewards = (self.low + (self.high - self.low) * means).reshape(end + 1, -1)
        return TabularMDP.from_arrays(shares @ table, rewards, terminal=np.arange(end + 1) == end)

    def state_dict(self) -> StateDict:
        """Return the counts as plain data."""
        state = {name: getattr(self, name) for name in _BY_PAIR}
        state |= {name: getattr(self, name)[: self.totals[1]] for name in _BY_ENTRY}
        return {**state, "ended": int(self.totals[2])}

    def load(self, state: StateDict) -> None:
        """Fill an empty record from `state_dict`."""
        entry_of = bind(self).entry
        for pair, successor in zip(state["pairs"], state["successors"], strict=True):
            if not (0 <= pair < len(self.tries) and 0 <= successor < self.n_states):
                raise ValueError("it counts a transition from outside the agent's spaces")
            entry_of(pair, successor)
        for name in _BY_PAIR:
            getattr(self, name)[:] = state[name]
        for name in ("counts", "direct_counts"):
            getattr(self, name)[: self.totals[1]] = state[name]
        used, pairs = slice(self.totals[1]), np.arange(len(self.tries))
        counts, direct = self.counts[used], self.direct_counts[used]
        moves = np.bincount(self.pairs[used], counts, len(pairs)) + (pairs == state["ended"])
        if not (
            NONE <= state["ended"] < len(pairs)
            and np.array_equal(moves, self.tries)
            and ((counts > 0) & (direct >= 0) & (direct <= counts)).all()
            and np.isfinite([self.reward_sums, self.reward_squares]).all()
        ):
            raise ValueError("its counts are impossible")
        self.totals[0], self.totals[2] = self.tries.sum(), state["ended"]


_BY_PAIR = "tries", "reward_sums", "reward_squares"
_BY_ENTRY = "pairs", "successors", "counts", "direct_counts"
