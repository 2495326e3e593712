"""Turn a list of outcomes into a model's arrays."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from loco_gym.arrays import Bools, Floats, Ints

Reward: TypeAlias = Callable[[Ints, Ints], Floats]
NO_KEY = -1


class Outcomes(NamedTuple):
    """Steps as parallel arrays, with states as keys."""

    states: Ints
    actions: Ints
    rewards: Floats
    next_states: Ints
    terminated: Bools

    @classmethod
    def from_rows(cls, rows: list[tuple[int, int, float, int, bool]]) -> "Outcomes":
        """Transpose a list of steps."""
        table = np.array(rows, "i8, i8, f8, i8, ?")
        return cls._make(table[name] for name in table.dtype.names or ())


class Table(NamedTuple):
    """The arguments of `TabularMDP.build`."""

    p: sparse.csr_array
    reward: Reward
    initial: Floats
    terminal: Bools
    keys: Ints | None = None
    counts: Ints | None = None


def merge(
    rows: Ints, successors: Ints, chances: Floats, rewards: Floats, shape: tuple[int, int]
) -> tuple[sparse.csr_array, Reward]:
    """Add up the chances of outcomes that share a successor, and average their rewards."""
    transitions = sparse.csr_array((chances, (rows, successors)), shape)
    payouts = sparse.csr_array((chances * rewards, (rows, successors)), shape)

    def reward(rows: Ints, successors: Ints) -> Floats:
        masses = transitions[rows, successors]
        return np.asarray(payouts[rows, successors] / np.where(masses > 0, masses, 1))

    return transitions, reward


def tabulate(outcomes: Outcomes, starts: Ints, n_actions: int, n_states: int | None) -> Table:
    """Return the model that gives each outcome its frequency.

    An untried action stays put, and pays 0 or the worst cost seen, so as never to look good.

    Args:
        outcomes: The steps.
        starts: The key of each episode's first state.
        n_actions: The number of actions.
        n_states: If given, keys are the states' indices. If not, the states are the keys seen.
    """
    states, actions, rewards, next_states, terminated = outcomes
    keys = np.union1d(states, next_states) if n_states is None else np.arange(n_states)
    sources, successors, first = (
        np.searchsorted(keys, each) for each in (states, next_states, starts)
    )
    goes_on = np.zeros(len(keys), np.bool_)
    goes_on[sources] = goes_on[successors[~terminated]] = True
    # An episode may end in a state that others pass through. Such ends share one more state.
    if (needs_own_state := terminated & goes_on[successors]).any():
        successors[needs_own_state] = len(keys)
        keys = np.append(keys, NO_KEY)
    terminal = np.bincount(successors[terminated], minlength=len(keys)) > 0

    rows = sources * n_actions + actions
    counts = np.bincount(rows, minlength=len(keys) * n_actions)
    untried = np.flatnonzero(counts == 0)
    transitions, reward = merge(
        np.append(rows, untried),
        np.append(successors, untried // n_actions),
        np.append(1 / counts[rows], np.ones(len(untried))),
        np.append(rewards, np.full(len(untried), rewards.min(initial=0))),
        (len(counts), len(keys)),
    )
    initial = np.bincount(first, minlength=len(keys)) / len(first)
    return Table(transitions, reward, initial, terminal, keys, counts.reshape(-1, n_actions))
