"""Policies as users give them, the chains that they make, and greedy choices."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from loco_gym import checks
from loco_gym.arrays import Floats, Ints
from loco_gym.chains.matrices import as_sparse, normalise_rows
from loco_gym.mdp.model import TabularMDP


def follow(mdp: TabularMDP, policy: ArrayLike) -> tuple[sparse.csr_array, Floats]:
    """Return the chain and the rewards of a policy: actions [S], or their chances [S, A]."""
    table, firsts = checks.floats("policy", policy), np.arange(mdp.n_states) * mdp.n_actions
    if table.shape == (mdp.n_states,):
        if not (is_action := np.isin(table, np.arange(mdp.n_actions))).all():
            state = is_action.argmin()
            raise ValueError(
                f"policy takes {table[state]:g} in state {state}, "
                f"but actions run from 0 to {mdp.n_actions - 1}"
            )
        rows = firsts + table.astype(np.int64)
        return mdp.transitions[rows], mdp.rewards.ravel()[rows]
    if table.shape != mdp.rewards.shape:
        raise ValueError(
            f"policy must have shape {(mdp.n_states,)} or {mdp.rewards.shape}, got {table.shape}"
        )
    chances = as_sparse("policy", table)
    normalise_rows(chances, lambda row: f"policy row {row}")
    columns = chances.indices + np.repeat(firsts, np.diff(chances.indptr))
    weights = sparse.csr_array((chances.data, columns, chances.indptr), mdp.transitions.shape[::-1])
    return weights @ mdp.transitions, weights @ mdp.rewards.ravel()


def expected(mdp: TabularMDP, values: Floats) -> Floats:
    """Return the expected value of the next state, [S, A]."""
    return np.asarray(mdp.transitions @ values).reshape(mdp.n_states, mdp.n_actions)


def improved(policy: Ints, *criteria: tuple[Floats, float | Floats]) -> Ints:
    """Return the best actions by each of some scores [S, A] in turn, up to their tolerances.

    A tie keeps the old action, without which policy iteration need not end.
    """
    is_best = np.ones(criteria[0][0].shape, np.bool_)
    for scores, tolerance in criteria:
        left = np.where(is_best, scores, -np.inf)
        is_best = left >= left.max(axis=1, keepdims=True) - tolerance
    return np.where(is_best[np.arange(len(policy)), policy], policy, left.argmax(axis=1))
