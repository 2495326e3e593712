"""Q-learning's rules, on indices, for Python callers and the compiled loop alike."""

import math
from dataclasses import dataclass
from typing import Any

from loco_gym.arrays import Floats, Ints
from loco_gym.exploration import ReplayBuffer
from loco_gym.jit import compilable, kernel, unsigned
from loco_gym.streams import Stream, uniform

_USUAL_ACTIONS = 4  # a loop of this known length is compiled to straight code


@compilable
@dataclass(eq=False)
class QTable:
    """Action values, and how they are read and updated."""

    q: Floats
    alpha: float
    gamma: float
    stream: Stream
    replay: int
    buffer: ReplayBuffer
    buffered: Ints  # the buffer's count of additions at the latest update
    bonus: float
    counts: Floats  # the tries of each action, if there is a bonus

    def act(self, state: int) -> int:
        """Return a greedy action, with ties broken at random."""
        values = self.q[unsigned(state)]
        if len(values) == _USUAL_ACTIONS:
            return self._greedy(values, _USUAL_ACTIONS)
        return self._greedy(values, len(values))

    def _greedy(self, values: Floats, n_actions: int) -> int:
        best, n_ties = _largest(values), 0
        for action in range(n_actions):
            n_ties += values[action] == best
        if n_ties == 1:  # a settled policy repeats itself, so here the CPU can guess ahead
            for action in range(n_actions):
                if values[action] == best:
                    return action
        # A drawn tie cannot be guessed, so count the actions before it without branching.
        to_pass, chosen = int(uniform(self.stream) * n_ties), 0
        for action in range(n_actions - 1):
            to_pass -= values[action] == best
            chosen += to_pass >= 0
        return chosen

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """Update from one transition, and then from `replay` stored ones."""
        if not math.isfinite(reward):
            raise ValueError("reward must be a finite number")
        if self.bonus:
            self.counts[state, action] += 1
        self._update(state, action, reward, next_state, terminated)
        if self.replay:
            if self.buffer.added[0] == self.buffered[0]:  # no wrapper has stored this step for us
                self.buffer.add(state, action, reward, next_state, terminated)
            self.buffered[0] = self.buffer.added[0]
            for _ in range(self.replay if self.buffer.size() else 0):
                self._replay(int(uniform(self.stream) * self.buffer.size()))

    def _replay(self, slot: int) -> None:
        buffer, (n_states, n_actions) = self.buffer, self.q.shape
        state, action, successor = (
            buffer.states[slot],
            buffer.actions[slot],
            buffer.next_states[slot],
        )
        if not (0 <= state < n_states and 0 <= successor < n_states and 0 <= action < n_actions):
            raise ValueError("buffer holds a transition from outside the agent's spaces")
        self._update(state, action, buffer.rewards[slot], successor, buffer.terminated[slot])

    def _update(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        change = self.change(state, action, reward, next_state, terminated)
        self.q[unsigned(state), unsigned(action)] += change

    def change(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> float:
        """Return α·TD for a transition."""
        future = 0.0 if terminated else _largest(self.q[unsigned(next_state)])
        entry = unsigned(state), unsigned(action)
        if self.bonus:
            reward += self.bonus / math.sqrt(max(self.counts[entry], 1))
        return float(self.alpha * (reward + self.gamma * future - self.q[entry]))

    def tell(self, rule: Any, state: int, change: float) -> None:
        """Give a rule that listens a state's values, and the latest update."""
        rule.listen(self.q[state], change)


@kernel
def _largest(values: Floats) -> float:
    if len(values) == _USUAL_ACTIONS:
        return _largest_of(values, _USUAL_ACTIONS)
    return _largest_of(values, len(values))


@kernel
def _largest_of(values: Floats, n_actions: int) -> float:
    largest: float = values[0]
    for action in range(1, n_actions):
        largest = max(largest, values[action])
    return largest
