"""Tabular Q-learning."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from loco_gym import checks, stack
from loco_gym.agents.base import TabularAgent
from loco_gym.agents.q_table import QTable
from loco_gym.arrays import Floats, Ints
from loco_gym.exploration import Explorer, ReplayBuffer, StateDict, default_explorer
from loco_gym.states import DiscreteStates, StateFn
from loco_gym.streams import Role, new_stream

MAX_TABLE_ENTRIES = 1_000_000_000
MAX_GROWN_STATES = 2**25  # each also takes about 100 bytes in a dict


class QLearning(TabularAgent):
    """Tabular Q-learning: Q(s, a) += α·(r + γ·maxₐ′ Q(s′, a′) − Q(s, a)).

    The agent is greedy, with ties broken at random. Termination ends the bootstrap; truncation
    does not. Unless observations are `Discrete`, the table grows by a row for each new state.
    MiniGrid's true state has no clock, so there the agent values success at 1, whenever it comes.

    Args:
        env: Gives the spaces, of which the actions' must be `Discrete`, and MiniGrid's true state.
        alpha: The learning rate α.
        gamma: The discount γ.
        initial: The value that every action starts with. A high one makes the agent try them all.
        bonus: Adds bonus/√n to the reward of an action that has been tried n times.
        replay: How many stored transitions to learn from again after each step.
        buffer: Where they come from, such as a `MemoryLOCO`'s `buffer`. The agent stores each step
            there unless a wrapper has. By default it keeps 100,000 in a buffer of its own.
        seed: Seeds tie-breaking and replay.
        state_fn: Names the state of an observation. By default, that of `env`'s exploring wrapper.
    """

    core: QTable

    def __init__(
        self,
        env: stack.Env,
        alpha: float = 0.5,
        gamma: float = 0.99,
        *,
        initial: float = 0.0,
        bonus: float = 0.0,
        replay: int = 0,
        buffer: ReplayBuffer | None = None,
        seed: int | None = None,
        state_fn: StateFn | None = None,
    ) -> None:
        super().__init__(env, state_fn)
        self.grows = not isinstance(self.states, DiscreteStates)
        self._row_of: dict[int, int] = {}
        shape = (
            self.states.size if isinstance(self.states, DiscreteStates) else 4,
            self.actions.size,
        )
        checks.integer("states × actions", shape[0] * shape[1], 1, MAX_TABLE_ENTRIES)
        self.initial, bonus = checks.real("initial", initial), checks.real("bonus", bonus, 0)
        replay = checks.integer("replay", replay, 0, 100_000)
        if buffer is None:
            buffer = ReplayBuffer() if replay else ReplayBuffer(1)
        elif not isinstance(buffer, ReplayBuffer):
            raise TypeError(f"buffer must be a ReplayBuffer, got {buffer!r}")
        elif not replay:
            raise ValueError("buffer would never be read: set replay to 1 or more")
        elif self.grows:
            raise ValueError(
                "buffer needs Discrete observations: leave it out, and the agent keeps its own"
            )
        self._use(
            QTable(
                q=np.full(shape, self.initial) if self.initial else np.zeros(shape),
                alpha=checks.probability("alpha", alpha),
                gamma=checks.probability("gamma", gamma),
                stream=new_stream(Role.AGENT, seed),
                replay=replay,
                buffer=buffer,
                buffered=buffer.added.copy(),
                bonus=bonus,
                counts=np.zeros(shape if bonus else (0, 0)),
            )
        )
        self._first_seed = seed

    def __repr__(self) -> str:
        return f"QLearning({self.q.shape}, alpha={self.alpha}, gamma={self.gamma})"

    @cached_property
    def default_explorer(self) -> Explorer:  # type: ignore[override]
        """What `train` explores with, if it has no other. It is large, so made on first use."""
        explorer = default_explorer()
        explorer.offer_seed(self._first_seed)
        return explorer

    @property
    def q(self) -> Floats:
        """The table, [S, A], indexed from 0 whatever the spaces start at. `keys` names its rows."""
        return self.core.q[: len(self._row_of)] if self.grows else self.core.q

    @q.setter
    def q(self, values: ArrayLike) -> None:
        table = checks.floats("q", values)
        if table.shape != self.q.shape:
            raise ValueError(f"q must have shape {self.q.shape}, got {table.shape}")
        if not np.isfinite(table).all():
            raise ValueError("q must hold finite numbers")
        self._use(self._grown(table) if self.grows else replace(self.core, q=table))

    @property
    def keys(self) -> Ints:
        """The key of the state in each row of `q`."""
        return np.fromiter(self._row_of, np.int64) if self.grows else np.arange(len(self.q))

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

    def values(self, observation: Any) -> Floats:
        """Return each action's value. A state that was never learned from has `initial`."""
        return np.array(self.core.q[self._find_row(self.states.recall(observation))])

    def act_on_key(self, state: int) -> int:
        """`act`, for a key and an index. For `train`: nothing is checked."""
        return self._bound.act(self._find_row(state))  # type: ignore[no-any-return]

    def learn_on_keys(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """`learn`, for keys and an index. For `train`: nothing is checked."""
        if self.grows:
            state, next_state = self._claim_row(state), self._claim_row(next_state)
        self._bound.learn(state, action, reward, next_state, terminated)

    def tell(self, rule: Any, state: int, change: float) -> None:
        """Give a rule that listens the values of a key, and the latest update."""
        self.core.tell(rule, self._find_row(state), change)

    def change(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> float:
        """Return what `learn_on_keys` would add to the action's value."""
        rows = self._find_row(state), self._find_row(next_state)
        return self._bound.change(rows[0], action, reward, rows[1], terminated)  # type: ignore[no-any-return]

    def greedy_core(self) -> QTable:
        """Return the table itself, which is always greedy."""
        return self.core

    def seed(self, seed: int | None) -> None:
        """Reseed tie-breaking and replay. The table and the stored transitions stay."""
        self.core.stream[:] = new_stream(Role.AGENT, seed)
        self.core.buffered[:] = self.core.buffer.added

    def state_dict(self) -> StateDict:
        """Return the agent as plain data, but for its buffer and its default explorer."""
        return {
            "alpha": self.alpha,
            "gamma": self.gamma,
            "replay": self.core.replay,
            "optimism": {"initial": self.initial, "bonus": self.core.bonus},
            "counts": self.core.counts[: len(self.q)],
            "spaces": self._spaces(),
            "q": self.q,
            "keys": self.keys if self.grows else None,
            "stream": int(self.core.stream[0]),
            "buffered": int(self.core.buffered[0]),
        }

    @classmethod
    def from_state_dict(
        cls, state: StateDict, env: stack.Env, buffer: ReplayBuffer, state_fn: StateFn | None
    ) -> Self:
        """Rebuild an agent."""
        options = {"replay": state["replay"], **state.get("optimism", {})}
        agent = cls(env, state["alpha"], state["gamma"], state_fn=state_fn, **options)
        agent._check_spaces(state["spaces"])
        if agent.grows:
            agent._row_of = {key: row for row, key in enumerate(state["keys"].tolist())}
        table = np.zeros(state["q"].shape) if agent.grows else agent.q
        agent._use(replace(agent.core, buffer=buffer, q=table))
        if table.shape[1:] != (agent.actions.size,):
            raise ValueError(f"q must have {agent.actions.size} columns, got shape {table.shape}")
        agent.q = state["q"]
        if agent.core.bonus:
            agent.core.counts[: len(agent.q)] = state["counts"]
            if not np.isfinite(agent.core.counts).all():
                raise ValueError("its counts are not finite")
        agent.core.stream[0], agent.core.buffered[0] = state["stream"], state["buffered"]
        return agent

    def _find_row(self, state: int) -> int:
        """Return a state's row, or for a new state the first spare one, which is untouched."""
        return self._row_of.get(state, len(self._row_of)) if self.grows else state

    def _claim_row(self, state: int) -> int:
        row = self._row_of.get(state)
        if row is None:
            row = len(self._row_of)
            if row + 1 == len(self.core.q):
                self._use(self._grown(self.core.q))
            self._row_of[state] = row
        return row

    def _grown(self, table: Floats) -> QTable:
        """Return the core with this table, and spare rows."""
        if len(table) >= MAX_GROWN_STATES or 2 * table.size > MAX_TABLE_ENTRIES:
            raise ValueError(f"the table is full at {len(table):,} states: use a coarser state_fn")
        q = np.pad(table, ((0, max(4, len(table))), (0, 0)), constant_values=self.initial)
        counts = self.core.counts[: len(q)]
        if self.core.bonus:
            counts = np.pad(counts, ((0, len(q) - len(counts)), (0, 0)))
        return replace(self.core, q=q, counts=counts)
