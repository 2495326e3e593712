"""Tabular Q-learning."""

from dataclasses import replace
from typing import SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from loco_gym import checks
from loco_gym.agents.q_table import QTable
from loco_gym.arrays import Floats, Ints
from loco_gym.exploration import ReplayBuffer, default_explorer
from loco_gym.jit import bind
from loco_gym.spaces import indexers
from loco_gym.stack import Env
from loco_gym.streams import Role, new_stream

MAX_TABLE_ENTRIES = 1_000_000_000


class QLearning:
    """Tabular Q-learning: Q(s, a) += α·(r + γ·maxₐ′ Q(s′, a′) − Q(s, a)).

    The agent is greedy, with ties broken at random. Termination ends the bootstrap; truncation
    does not.

    Args:
        env: Gives the spaces, which must be `Discrete`. Nothing else is read.
        alpha: The learning rate α.
        gamma: The discount γ.
        replay: How many stored transitions to learn from again after each step.
        buffer: Where they come from, such as a `MemoryLOCO`'s `buffer`. The agent stores each step
            there unless a wrapper has. By default it keeps 100,000 in a buffer of its own.
        seed: Seeds tie-breaking and replay.

    Attributes:
        default_explorer: What `train` explores with if it is given no explorer or wrapper.
    """

    def __init__(
        self,
        env: Env,
        alpha: float = 0.5,
        gamma: float = 0.99,
        *,
        replay: int = 0,
        buffer: ReplayBuffer | None = None,
        seed: int | None = None,
    ) -> None:
        self.states, self.actions = indexers(env)
        shape = (self.states.size, self.actions.size)
        checks.integer("states × actions", shape[0] * shape[1], 1, MAX_TABLE_ENTRIES)
        replay = checks.integer("replay", replay, 0, 100_000)
        if buffer is None:
            buffer = ReplayBuffer() if replay else ReplayBuffer(1)
        elif not isinstance(buffer, ReplayBuffer):
            raise TypeError(f"buffer must be a ReplayBuffer, got {buffer!r}")
        elif not replay:
            raise ValueError("buffer would never be read: set replay to 1 or more")
        self._use(
            QTable(
                q=np.zeros(shape),
                alpha=checks.probability("alpha", alpha),
                gamma=checks.probability("gamma", gamma),
                stream=new_stream(Role.AGENT, seed),
                replay=replay,
                buffer=buffer,
                buffered=buffer.added.copy(),
            )
        )
        self.default_explorer = default_explorer()
        self.default_explorer.offer_seed(seed)

    def __repr__(self) -> str:
        return f"QLearning({self.q.shape}, alpha={self.alpha}, gamma={self.gamma})"

    @property
    def q(self) -> Floats:
        """The table, [S, A], indexed from 0 whatever the spaces start at."""
        return self.core.q

    @q.setter
    def q(self, values: ArrayLike) -> None:
        table = checks.floats("q", values)
        if table.shape != self.q.shape:
            raise ValueError(f"q must have shape {self.q.shape}, got {table.shape}")
        if not np.isfinite(table).all():
            raise ValueError("q must hold finite numbers")
        self._use(replace(self.core, q=table))

    @property
    def alpha(self) -> float:
        """The learning rate."""
        return self.core.alpha

    @alpha.setter
    def alpha(self, alpha: float) -> None:
        self._use(replace(self.core, alpha=checks.probability("alpha", alpha)))

    @property
    def gamma(self) -> float:
        """The discount."""
        return self.core.gamma

    @gamma.setter
    def gamma(self, gamma: float) -> None:
        self._use(replace(self.core, gamma=checks.probability("gamma", gamma)))

    @property
    def policy(self) -> Ints:
        """The first greedy action for each row of `q`."""
        return np.asarray(self.q.argmax(axis=1) + self.actions.start)

    def act(self, observation: int) -> int:
        """Return a greedy action."""
        return self._bound.act(self.states.index(observation)) + self.actions.start

    def learn(
        self,
        observation: int,
        action: int,
        reward: SupportsFloat,
        next_observation: int,
        terminated: bool,
    ) -> None:
        """Update from a transition. `action` must be the one that was executed."""
        state, next_state = self.states.index(observation), self.states.index(next_observation)
        self._bound.learn(state, self.actions.index(action), float(reward), next_state, terminated)

    def seed(self, seed: int | None) -> None:
        """Reseed tie-breaking and replay. The table and the stored transitions stay."""
        self.core.stream[:] = new_stream(Role.AGENT, seed)
        self.core.buffered[:] = self.core.buffer.added

    def _use(self, core: QTable) -> None:
        self.core, self._bound = core, bind(core)
