"""Follow the best policy of an imagined model, and imagine anew once enough has been learned."""

import math
from typing import Protocol

import numpy as np

from loco_gym.agents.planning.experience import Experience
from loco_gym.arrays import Bools, Floats, Ints
from loco_gym.jit import compilable, kernel
from loco_gym.mdp.sweeps import Rows, Sweeper
from loco_gym.streams import Stream, uniform

HOLDING = 0.125  # a chance of standing still, which removes periods and changes no gain
_FOLLOWS = 16
_TIE = 1e-9


class Belief(Protocol):
    """Turns experience into a model."""

    def write(self, rows: Rows, pair: int, experience: Experience, candidates: Ints) -> None:
        """Begin a pair's row, and add its successors, which must be among `candidates`."""

    def adapt(self, rows: Rows, values: Floats, candidates: Ints) -> None:
        """Bend the rows towards the current values, before each sweep."""

    def doubts(self, tries: int, time: int) -> bool:
        """Say whether a pair with this many tries may yet lead to a state that was never seen."""

    def patience(self, time: int) -> int:
        """Return the most steps for which to follow one plan."""


@compilable
class Replanner:
    """Plans for the long-run reward a step, whenever some pair's count has doubled."""

    experience: Experience
    belief: Belief
    stream: Stream
    sweeper: Sweeper
    is_real: Bools  # marks the states that are known to occur
    may_have_more: bool  # whether others may occur too
    candidates: Ints
    limits: Ints
    deadline: Ints
    gain: Floats

    def __init__(
        self,
        experience: Experience,
        belief: Belief,
        extra_entries: int,
        occurring: Bools | None,
        stream: Stream,
    ) -> None:
        self.experience, self.belief, self.stream = experience, belief, stream
        size, n_pairs = experience.n_states, len(experience.tries)
        rows = Rows.blank(n_pairs, len(experience.counts) + (extra_entries + 1) * n_pairs)
        self.sweeper = Sweeper(rows, experience.n_actions, 1 - HOLDING, in_place=False)
        self.may_have_more = occurring is None
        self.is_real = np.zeros(size, np.bool_) if occurring is None else occurring.copy()
        self.candidates, self.limits = np.zeros(size, np.int64), np.zeros(n_pairs, np.int64)
        self.deadline, self.gain = np.zeros(1, np.int64), np.ones(1)

    def arrays(self) -> dict[str, Floats | Ints | Bools]:
        """Return what a checkpoint must hold, beside the experience."""
        own = {name: getattr(self, name) for name in ("is_real", "limits", "deadline", "gain")}
        return {**own, "values": self.sweeper.values, "policy": self.sweeper.policy}

    def act(self, state: int) -> int:
        """Return the plan's action."""
        pair = state * self.experience.n_actions + self.sweeper.policy[state]
        is_spent = self.experience.tries[pair] >= self.limits[pair]
        if is_spent or self.experience.steps() >= self.deadline[0] or not self.is_real[state]:
            self._plan(state)
        return int(self.sweeper.policy[state])

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """Count a transition."""
        self.is_real[state] = True
        self.is_real[next_state] |= not terminated
        self.experience.add(state, action, reward, next_state, terminated)

    def _plan(self, here: int) -> None:
        experience, rows, time = self.experience, self.sweeper.rows, self.experience.steps() + 1
        self.is_real[here] = True
        candidates = self.candidates[: self._list_candidates(time)]
        for pair in range(len(self.limits)):
            state = pair // experience.n_actions
            if self.is_real[state] or len(candidates) == experience.n_states:
                self.belief.write(rows, pair, experience, candidates)
                rows.add(pair, state, HOLDING / (1 - HOLDING))
            else:
                rows.begin(pair, 0.0)
                rows.add(pair, here, 1 / (1 - HOLDING))
            self.limits[pair] = max(1, 2 * experience.tries[pair])
        self._solve(candidates, 1 / math.sqrt(time))
        choose_least_tried(self.sweeper, experience.tries, self.stream)
        self.deadline[0] = experience.steps() + self.belief.patience(time)

    def _list_candidates(self, time: int) -> int:
        """List the states that a transition might enter.

        Hoping for a state that can never occur would cost linear regret. So where it is unknown
        which can, unseen ones count only while the belief doubts some pair.
        """
        tries, n_actions = self.experience.tries, self.experience.n_actions
        is_early, count = False, 0
        for pair in range(len(tries) if self.may_have_more else 0):
            is_early |= self.is_real[pair // n_actions] and self.belief.doubts(tries[pair], time)
        for state in range(len(self.is_real)):
            self.candidates[count] = state
            count += is_early or self.is_real[state]
        return count

    def _solve(self, candidates: Ints, tolerance: float) -> None:
        """Run extended value iteration from the last plan's values, with cheap sweeps between."""
        sweeper, values = self.sweeper, self.sweeper.values
        for _ in range(1_000 + len(values)):  # where traps make gains differ, it cannot settle
            self.belief.adapt(sweeper.rows, values, candidates)
            least, most = sweeper.improve(0)
            self.gain[0] = most
            if most - least < tolerance:
                break
            sweeper.follow(_FOLLOWS, (most - least) / 8)
        origin = values[candidates[0]]
        for state in range(len(values)):
            values[state] -= origin
        self.belief.adapt(sweeper.rows, values, candidates)


@kernel
def choose_least_tried(sweeper: Sweeper, tries: Ints, stream: Stream) -> None:
    """Set the policy: of a state's best actions the least tried, and of those a random one."""
    for state in range(len(sweeper.values)):
        best, fewest, ties = -math.inf, 0, 0
        for action in range(sweeper.n_actions):
            pair = state * sweeper.n_actions + action
            value = sweeper.rows.backup(pair, sweeper.values, sweeper.gamma)
            is_tie = abs(value - best) <= _TIE * abs(value)
            if (value > best and not is_tie) or (is_tie and tries[pair] < fewest):
                best, fewest, ties, is_tie = value, tries[pair], 0, True
            if is_tie and tries[pair] == fewest:
                ties += 1
                if ties == 1 or uniform(stream) * ties < 1:
                    sweeper.policy[state] = action
