"""The explorer's decision, on indices, for Python callers and the compiled loop alike."""

import numpy as np

from loco_gym.arrays import Bools, Ints
from loco_gym.exploration.protocols import Move, Rate, Transition
from loco_gym.jit import bind, compilable, is_compilable
from loco_gym.streams import Stream, uniform

_NOWHERE = -1


@compilable
class ExplorerCore:
    """A rate and a move, with the state that joins them."""

    rate: Rate
    move: Move
    stream: Stream
    training: Bools
    position: Ints  # where the latest transition ended, if its episode goes on

    def __init__(self, rate: Rate, move: Move, stream: Stream) -> None:
        if not (is_compilable(rate) and is_compilable(move)):
            rate, move = bind(rate), bind(move)  # beside a user's rule, ours still runs compiled
        self.rate, self.move, self.stream = rate, move, stream
        self.training = np.ones(1, np.bool_)
        self.position = np.array([_NOWHERE])

    def choose(self, state: int, proposal: int, n_actions: int) -> tuple[int, bool, float]:
        """Return the action to execute, whether it explores, and the chance that it would."""
        if not self.training[0]:
            return proposal, False, 0.0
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
        self.position[0] = _NOWHERE if terminated or not self.training[0] else next_state
        if self.training[0]:
            transition = Transition(state, action, reward, next_state, terminated, first)
            self.rate.observe(transition)
            self.move.observe(transition)

    def start_episode(self) -> None:
        """Note that the next transition does not continue from the last."""
        self.position[0] = _NOWHERE
