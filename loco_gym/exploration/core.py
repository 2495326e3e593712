"""The explorer's decision, on indices, for Python callers and the compiled loop alike."""

from typing import Any

import numpy as np

from loco_gym.arrays import Bools, Floats, Ints
from loco_gym.exploration.protocols import Basic, Move, Rate, Transition
from loco_gym.jit import bind, compilable, is_compilable
from loco_gym.streams import Stream, uniform

NOWHERE = -1


class _Completed(Basic):
    """A user's rule, with the defaults for any optional methods that it lacks."""

    def __init__(self, rule: Any) -> None:
        names = "epsilon", "action", "observe", "start_episode", "insists", "listen"
        vars(self).update({name: getattr(rule, name) for name in names if hasattr(rule, name)})


def _callable(rule: Any) -> Any:
    """Beside a user's rule, ours still runs compiled. Only numbers can be passed to it then."""
    return bind(rule) if is_compilable(rule) else _Completed(rule)


@compilable
class ExplorerCore:
    """A rate and a move, with the state that joins them."""

    rate: Any
    move: Any
    stream: Stream
    training: Bools
    position: Ints  # where the latest transition ended, if its episode goes on
    insisted: Ints  # how many steps the move took without asking the rate

    def __init__(
        self, rate: Rate, move: Move, stream: Stream, training: Bools, position: Ints
    ) -> None:
        if not (is_compilable(rate) and is_compilable(move)):
            rate, move = map(_callable, (rate, move))
        self.rate, self.move = rate, move
        self.stream, self.training, self.position = stream, training, position
        self.insisted = np.zeros(1, np.int64)

    def choose(self, state: int, proposal: int, n_actions: int) -> tuple[int, bool, float]:
        """Return the action to execute, whether it explores, and the chance that it would."""
        if not self.training[0]:
            return proposal, False, 0.0
        if self.position[0] != state:
            self.rate.start_episode()
            self.move.start_episode()
        if self.move.insists():
            self.insisted[0], epsilon = self.insisted[0] + 1, 1.0
        else:
            epsilon = float(self.rate.epsilon(state))
        if not 0 <= epsilon <= 1:
            raise ValueError("the rate returned an epsilon that is not between 0 and 1")
        if uniform(self.stream) >= epsilon:
            return proposal, False, epsilon
        action = self.move.action(state, n_actions, uniform(self.stream))
        if not 0 <= action < n_actions:
            raise ValueError("the move returned an action outside the action space")
        return int(action), True, epsilon

    def observe(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """Pass an executed transition on to the rate and the move."""
        first = bool(self.position[0] != state)
        self.position[0] = NOWHERE if terminated or not self.training[0] else next_state
        if self.training[0]:
            transition = Transition(state, action, reward, next_state, terminated, first)
            self.rate.observe(transition)
            self.move.observe(transition)

    def start_episode(self) -> None:
        """Note that the next transition does not continue from the last."""
        self.position[0] = NOWHERE


class Engine:
    """An explorer's current core, and the same bound for calls from Python.

    A link holds this and not the explorer, since a cycle would keep a large graph from being freed.
    """

    def run(self, core: ExplorerCore) -> None:
        """Switch to a core."""
        self.core, self.bound = core, bind(core)


@compilable
class CopiesCore:
    """Runs an explorer for one of an environment's copies, or for all, through the arrays."""

    explorer: ExplorerCore
    rate_copy: Ints  # tells the rate which copy it is acting for
    move_copy: Ints
    positions: Ints
    active: Bools
    states: Ints
    actions: Ints
    explored: Bools
    epsilons: Floats
    rewards: Floats
    next_states: Ints
    terminated: Bools
    truncated: Bools

    def __init__(
        self, explorer: ExplorerCore, rate_copy: Ints, move_copy: Ints, copies: int
    ) -> None:
        self.explorer, self.rate_copy, self.move_copy = explorer, rate_copy, move_copy
        self.positions = np.full(copies, NOWHERE)
        self.states, self.actions, self.next_states = np.zeros((3, copies), np.int64)
        self.epsilons, self.rewards = np.zeros((2, copies))
        self.active, self.explored, self.terminated, self.truncated = np.zeros(
            (4, copies), np.bool_
        )

    def choose(self, copy: int, state: int, n_actions: int) -> tuple[int, bool, float]:
        """Return the move's action if the copy explores, whether it does, and the chance."""
        self._select(copy)
        self.explorer.position[0] = self.positions[copy]
        choice = self.explorer.choose(state, 0, n_actions)
        self._select(0)
        return choice

    def observe(
        self,
        copy: int,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
    ) -> None:
        """Pass on one copy's transition."""
        self._select(copy)
        self.explorer.position[0] = self.positions[copy]
        self.explorer.observe(state, action, reward, next_state, terminated)
        self.positions[copy] = NOWHERE if truncated else self.explorer.position[0]
        self._select(0)

    def choose_all(self, n_actions: int) -> None:
        """Set `explored` and `epsilons` from `states`, and `actions` where a copy explores."""
        for copy in range(len(self.states)):
            self.explored[copy], self.epsilons[copy] = False, 0.0
            if self.active[copy]:
                action, explored, epsilon = self.choose(copy, int(self.states[copy]), n_actions)
                self.actions[copy] = action if explored else self.actions[copy]
                self.explored[copy], self.epsilons[copy] = explored, epsilon

    def observe_all(self) -> None:
        """Pass on each active copy's transition."""
        for copy in range(len(self.states)):
            if self.active[copy]:
                self.observe(
                    copy,
                    int(self.states[copy]),
                    int(self.actions[copy]),
                    float(self.rewards[copy]),
                    int(self.next_states[copy]),
                    bool(self.terminated[copy]),
                    bool(self.truncated[copy]),
                )

    def _select(self, copy: int) -> None:
        self.rate_copy[0] = self.move_copy[0] = copy
