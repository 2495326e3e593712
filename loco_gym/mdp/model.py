"""An immutable, sparse Markov decision process."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self, TypeAlias

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from loco_gym import checks, stack
from loco_gym.arrays import Bools, Floats, Ints, read_only
from loco_gym.chains.graph import reachable
from loco_gym.chains.matrices import Matrix, as_distribution, as_sparse, entry_rows, normalise_rows
from loco_gym.mdp import minigrid
from loco_gym.mdp.origin import Origin, layout_of
from loco_gym.mdp.outcomes import Reward
from loco_gym.mdp.toy_text import read_table
from loco_gym.states import is_minigrid


@dataclass(frozen=True, eq=False, repr=False)
class TabularMDP:
    """A finite MDP with S states and A actions, validated once and read-only afterwards.

    Make one with `from_env`, `from_arrays` or `estimate_model`. A terminal state absorbs and pays
    nothing.
    """

    transitions: sparse.csr_array
    """Shape [S·A, S]. Row s·A + a holds p(· | s, a)."""
    transition_rewards: Floats
    """The reward for each stored entry of `transitions`."""
    initial: Floats
    """The start distribution."""
    terminal: Bools
    """Marks the states that end an episode."""
    keys: Ints | None = None
    """The key of each state (see `loco_gym.states`), or −1 for none. None if they are 0 … S − 1."""
    counts: Ints | None = None
    """For an estimated model, how often each action was tried, [S, A]."""
    origin: Origin = field(default_factory=Origin)
    """What the states belong to."""

    @classmethod
    def from_env(cls, env: stack.Env) -> "TabularMDP":
        """Return the model of one of our environments, a toy-text table `P`, or a MiniGrid layout.

        Time limits are not part of a model. A wrapper or subclass that may change the task is
        refused, because the table would not describe it.
        """
        model = dynamics(env)
        for layer in stack.layers(env):
            # A search runs MiniGrid's own step, and its states do not depend on what is observed.
            is_searched = is_minigrid(env) and (
                layer is env.unwrapped or stack.is_faithful(layer, gym.ObservationWrapper)
            )
            if not (is_searched or stack.pins_seeds(layer) or stack.is_faithful(layer)):
                remedy = "; pass env.unwrapped to leave it out" * (layer is not env.unwrapped)
                raise ValueError(
                    f"{type(layer).__name__} has its own step or reset, so the environment's "
                    f"table may not describe the task{remedy}"
                )
        return model

    @classmethod
    def from_arrays(
        cls,
        p: Matrix,
        r: ArrayLike,
        *,
        initial: ArrayLike | None = None,
        terminal: ArrayLike | None = None,
    ) -> Self:
        """Build a model from arrays, which are copied.

        Args:
            p: Transition probabilities: dense [S, A, S], or [S·A, S] with row s·A + a.
            r: Rewards, [S, A], or [S, A, S] if they depend on the next state.
            initial: The start distribution, [S]. By default uniform over non-terminal states.
            terminal: A mask [S] of states that end an episode. Their rows are ignored.
        """
        rewards = checks.floats("r", r)
        p = p if sparse.issparse(p) else checks.floats("p", p)
        n_states, n_actions = _sizes(p.shape, rewards.shape)
        table = rewards.reshape(n_states * n_actions, -1)
        ends = np.zeros(n_states, np.bool_) if terminal is None else np.array(terminal)
        if ends.shape != (n_states,) or not np.isin(ends, (0, 1)).all():
            raise ValueError(f"terminal must be {n_states} booleans, one for each state")
        ends = ends.astype(np.bool_)
        return cls.build(
            p.reshape(len(table), n_states),
            lambda rows, successors: table[rows, successors if rewards.ndim == 3 else 0],
            ~ends / max(1, (~ends).sum()) if initial is None else initial,
            ends,
        )

    @classmethod
    def build(
        cls,
        p: Matrix,
        reward: Reward,
        initial: ArrayLike,
        terminal: Bools,
        keys: Ints | None = None,
        counts: Ints | None = None,
        *,
        origin: Origin | None = None,
    ) -> Self:
        """Validate a model whose rewards may depend on the next state.

        Args:
            p: Transition probabilities, [S·A, S].
            reward: Maps arrays of rows s·A + a and of next states to a new array of rewards.
            initial: The start distribution, [S].
            terminal: A boolean mask [S].
            keys: The key of each state.
            counts: The samples behind each row, [S, A].
            origin: What the states belong to.
        """
        transitions = as_sparse("p", p)
        n_states = transitions.shape[1]
        n_actions, spare_rows = divmod(transitions.shape[0], n_states)
        if spare_rows:
            raise ValueError(f"p must have shape [S·A, S], got {transitions.shape}")

        def pair(row: int) -> str:
            return "state {}, action {}".format(*divmod(row, n_actions))

        ended = np.repeat(terminal, n_actions)
        transitions.data[ended[entry_rows(transitions.indptr)]] = 0
        loops = np.flatnonzero(ended).astype(np.int32)
        transitions += sparse.coo_array(
            (np.ones(len(loops)), (loops, loops // n_actions)), transitions.shape
        )
        normalise_rows(transitions, lambda row: f"p row {row} ({pair(row)})")
        # One index type for every model, so that each loop is compiled only once.
        transitions.indices, transitions.indptr = sparse.safely_cast_index_arrays(transitions)

        rows = entry_rows(transitions.indptr)
        rewards = reward(rows, transitions.indices)
        rewards[ended[rows]] = 0
        if not np.isfinite(rewards).all():
            raise ValueError(f"r is not finite at {pair(rows[np.argmin(np.isfinite(rewards))])}")

        start = as_distribution("initial", initial, n_states)
        return cls(transitions, rewards, start, terminal.copy(), keys, counts, origin or Origin())

    def __post_init__(self) -> None:
        table, n_states = self.transitions, len(self.initial)
        table.check_format()  # compiled code relies on all this, however the model was made
        if (
            table.shape != (n_states * self.n_actions, n_states)
            or (len(self.terminal), len(self.transition_rewards)) != (n_states, table.nnz)
            or (self.keys is not None and self.keys.shape != (n_states,))
            or not (np.diff(table.indptr).all() and self.initial.any())
        ):
            raise ValueError("the arrays do not fit together: use TabularMDP.from_arrays")
        arrays = (table.data, table.indices, table.indptr, self.transition_rewards)
        for array in (*arrays, self.initial, self.terminal, self.keys, self.counts):
            if array is not None:
                read_only(array)

    def __reduce__(self) -> tuple[Any, ...]:
        # Copies of arrays come back writable, so a copy goes through the constructor.
        return type(self), tuple(getattr(self, each.name) for each in fields(self))

    def __repr__(self) -> str:
        return f"TabularMDP({self.n_states} states, {self.n_actions} actions)"

    @property
    def n_states(self) -> int:
        """The number of states, S."""
        return len(self.initial)

    @property
    def n_actions(self) -> int:
        """The number of actions, A."""
        return int(self.transitions.shape[0]) // self.n_states

    @property
    def is_deterministic(self) -> bool:
        """Whether every action has one outcome."""
        return bool(self.transitions.nnz == self.transitions.shape[0])

    @cached_property
    def rewards(self) -> Floats:
        """The expected reward of each action, [S, A]."""
        table = self.transitions
        expected = np.add.reduceat(table.data * self.transition_rewards, table.indptr[:-1])
        return read_only(np.asarray(expected).reshape(self.n_states, self.n_actions))

    @cached_property
    def reward_scale(self) -> float:
        """What tolerances are shares of: the best reward, or if none is positive the mildest cost.

        The largest in size would not do, since a huge penalty often stands for "forbidden".
        """
        best = self.rewards.max()
        costs = -self.rewards[self.rewards < 0] if best <= 0 else np.zeros(0)
        return float(costs.min() if len(costs) else best)

    @cached_property
    def reachable(self) -> Bools:
        """Marks the states that an episode can visit."""
        return read_only(reachable(self._averaged(), np.flatnonzero(self.initial)))

    @cached_property
    def can_terminate(self) -> Bools:
        """Marks the states from which some policy can reach a terminal state."""
        return read_only(reachable(self.predecessors(), np.flatnonzero(self.terminal)))

    def predecessors(self) -> sparse.csr_array:
        """Return a graph whose row s lists the states from which some action can lead to s."""
        return self._averaged().T.tocsr()

    def uniform_chain(self) -> sparse.csr_array:
        """Return the chain of the uniform policy (LOCO, equation 5).

        A terminal state leads to the start distribution, as a new episode would.
        """
        chain, hub = self.chain_with_restart_state(), self.n_states
        return chain[:hub, :hub] + chain[:hub, [hub]] @ chain[[hub], :hub]

    def chain_with_restart_state(self) -> sparse.csr_array:
        """Return the uniform chain, with an extra last state between each end and the next start.

        Joining them directly would take an entry for every pair of a terminal state and a start.
        """
        chain = self._averaged()
        chain.data[self.terminal[entry_rows(chain.indptr)]] = 0
        chain.eliminate_zeros()
        ends, starts = self.terminal[:, np.newaxis], self.initial[np.newaxis]
        blocks = [[chain, ends], [starts, (1, 1)]]
        return sparse.block_array([[sparse.csr_array(each) for each in row] for row in blocks])

    def _averaged(self) -> sparse.csr_array:
        table, n_actions = self.transitions, self.n_actions
        chain = sparse.csr_array(
            (table.data / n_actions, table.indices.copy(), table.indptr[::n_actions].copy()),
            shape=(self.n_states, self.n_states),
        )
        chain.sum_duplicates()
        return chain


def _sizes(p: tuple[int, ...], r: tuple[int, ...]) -> tuple[int, int]:
    """Return S and A from the shapes of transitions and rewards."""
    if len(r) not in (2, 3) or 0 in r or r[2:] not in ((), r[:1]):
        raise ValueError(
            f"r must have shape [S, A] or [S, A, S], got {r}: repeat a state's reward for each "
            "action, and move actions to the second axis"
        )
    size, n_actions = r[:2]
    if p not in (shapes := [(size, n_actions, size), (size * n_actions, size)]):
        fixes = {(n_actions, size, size): "p.swapaxes(0, 1)", (n_actions, size, n_actions): "r.T"}
        hint = f": pass {fixes[p]}" if p in fixes else ""
        raise ValueError(f"p must have shape {shapes[0]} or {shapes[1]} for r {r}, got {p}{hint}")
    return size, n_actions


Source: TypeAlias = stack.Env | TabularMDP


def as_mdp(source: Source) -> TabularMDP:
    """Return a model as it is, or an environment's."""
    return source if isinstance(source, TabularMDP) else TabularMDP.from_env(source)


def dynamics(source: Source) -> TabularMDP:
    """Return a model to read transitions from, but not rewards.

    Unlike `TabularMDP.from_env`, this looks through any wrapper that keeps the meaning of
    observations and actions, such as one that shapes rewards or logs.
    """
    if isinstance(source, TabularMDP):
        return source
    if not hasattr(source, "unwrapped"):
        raise TypeError(
            f"expected a gymnasium.Env or a TabularMDP, got {source!r:.40}: make one with "
            "gymnasium.make, TabularMDP.from_arrays or load_model"
        )
    world = source.unwrapped
    if is_minigrid(source) and not isinstance(source.observation_space, gym.spaces.Discrete):
        stack.check_keeps_spaces(source, stack.remaps_actions)  # its states are the true ones
        table, origin = minigrid.search(source)
        return TabularMDP.build(*table, origin=origin)
    stack.check_keeps_spaces(source)
    if isinstance(model := getattr(world, "mdp", None), TabularMDP):
        return model
    return TabularMDP.build(*read_table(world), origin=Origin(layout=layout_of(world)))
