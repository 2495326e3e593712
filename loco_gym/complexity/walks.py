"""The random walks behind LOCO's two covers (Algorithms 4 and 5)."""

from typing import Literal, TypeAlias, get_args

import numpy as np

from loco_gym import checks
from loco_gym.arrays import Floats, Ints
from loco_gym.chains.estimator import Estimator
from loco_gym.chains.graph import closed_classes
from loco_gym.jit import compilable
from loco_gym.mdp import TabularMDP
from loco_gym.streams import Role, Stream, cumulate, draw_entry, new_stream

CoverName: TypeAlias = Literal["static", "monte_carlo"]
COVERS: tuple[CoverName, ...] = get_args(CoverName)

MAX_TAU = 10_000
_UNSEEN = -1


def check_tau(tau: int) -> int:
    """Return `tau` as a valid size of neighbourhood."""
    return checks.integer("tau", tau, 1, MAX_TAU)


@compilable
class Walker:
    """Walks a model's uniform chain, writing each walk's transitions into an estimator."""

    offsets: Ints
    successors: Ints
    cumulative: Floats
    trap_size: Ints  # the size of a state's closed class; 0 if it has none, or if it is no matter
    max_states: int
    max_steps: int
    stream: Stream
    label_of: Ints
    visited: Ints  # the state that each label of the latest walk stands for
    estimator: Estimator

    def __init__(
        self,
        mdp: TabularMDP,
        tau: int,
        cover: CoverName,
        seed: int | None,
        smoothing: float | None = None,
        max_skip: int | None = None,
    ) -> None:
        tau = check_tau(tau)
        static = checks.choice("cover", cover, COVERS) == "static"
        self.max_states = tau if static else tau + 1
        # A lazy walk along a corridor needs about τ² steps. Against a drift it could need 2^τ.
        self.max_steps = min(50 * tau**2, 2**21) if static else tau
        self.estimator = Estimator(self.max_steps, self.max_states, smoothing, max_skip)
        self.stream = new_stream(Role.WALKS, seed)
        chain = mdp.chain_with_restart_state()
        self.offsets, self.successors = chain.indptr, chain.indices
        self.cumulative = cumulate(chain.indptr, chain.data)
        class_of, closed = closed_classes(chain)
        sizes = np.bincount(class_of[:-1], minlength=len(closed))  # without the restart state
        self.trap_size = np.where(closed & static, sizes, 0)[class_of]
        self.label_of = np.full(mdp.n_states, _UNSEEN, np.int32)
        self.visited = np.zeros(self.max_states + 1, np.int64)

    def walk(self, start: int) -> tuple[int, int]:
        """Walk from `start`, and return the numbers of transitions and of distinct states."""
        state, label, n_steps, n_states = start, 0, 0, 1
        self.label_of[start], self.visited[0] = 0, start
        trapped_states = int(self.trap_size[start] > 0)
        # Once the walk has seen a whole closed class, no new state is left to find.
        while (
            n_states < self.max_states
            and n_steps < self.max_steps
            and (trapped_states == 0 or trapped_states < self.trap_size[state])
        ):
            self.estimator.sources[n_steps] = label
            state = self._successor(state)
            if state == len(self.label_of):  # the restart state takes no step of its own
                state = self._successor(state)
            # Whether a state is new is a coin toss, so these lines avoid branching on it.
            is_new = self.label_of[state] == _UNSEEN
            label = self.label_of[state] + is_new * (n_states - _UNSEEN)
            self.label_of[state], self.visited[n_states] = label, state
            n_states += is_new
            trapped_states += is_new & (self.trap_size[state] > 0)
            self.estimator.targets[n_steps] = label
            n_steps += 1
        for label in range(n_states):
            self.label_of[self.visited[label]] = _UNSEEN
        return n_steps, n_states

    def _successor(self, state: int) -> int:
        return int(self.successors[draw_entry(self.stream, self.offsets, self.cumulative, state)])
