"""Measures of an MDP's hardness that are read from its values.

`gamma=1` takes the bias in place of the discounted values, on the task run for ever.
"""

import numpy as np
from numpy.typing import ArrayLike

from loco_gym import checks
from loco_gym.arrays import Floats
from loco_gym.hardness.norms import row_norms
from loco_gym.mdp import (
    TabularMDP,
    continuing,
    policy_gain_and_bias,
    policy_values,
    solve,
    solve_average,
)
from loco_gym.mdp.model import Source, as_mdp

_TIE = 1e-9  # of the best reward: ten times the error in a solution


def environmental_norm(
    env_or_mdp: Source, gamma: float = 0.95, policy: ArrayLike | None = None
) -> float:
    """Return C, the largest standard deviation of the next state's value (Definitions 1 and 2).

    Args:
        env_or_mdp: A model, or an environment that has one.
        gamma: The discount, or 1 for the undiscounted norm.
        policy: Actions [S], or their chances [S, A]. By default an optimal policy.
    """
    return float(environmental_norm_map(env_or_mdp, gamma, policy).max())


def environmental_norm_map(
    env_or_mdp: Source, gamma: float = 0.95, policy: ArrayLike | None = None
) -> Floats:
    """Return the standard deviation of the next state's value for each state and action, [S, A]."""
    mdp = as_mdp(env_or_mdp)
    values = _values(mdp, gamma, policy)
    return norm_map(mdp if gamma < 1 else continuing(mdp), values) * ~mdp.terminal[:, np.newaxis]


def span(env_or_mdp: Source, gamma: float = 0.95, policy: ArrayLike | None = None) -> float:
    """Return the largest value minus the least, with the arguments of `environmental_norm`."""
    mdp = as_mdp(env_or_mdp)
    values = _values(mdp, gamma, policy)
    return float(np.ptp(values if gamma < 1 else values[~mdp.terminal]))


def action_gaps(env_or_mdp: Source, gamma: float = 0.95) -> Floats:
    """Return what each action loses against the best one, V*(s) − Q*(s, a), as [S, A].

    A loss under 1e-9 of the best reward counts as a tie, and is 0.
    """
    mdp = as_mdp(env_or_mdp)
    return gaps_of(mdp, solve(mdp, gamma).q)


def smallest_probability(env_or_mdp: Source) -> float:
    """Return p0, the least chance that any possible transition has."""
    return float(as_mdp(env_or_mdp).transitions.data.min())


def norm_map(mdp: TabularMDP, values: Floats) -> Floats:
    """Return the norm of some values under each state and action."""
    return row_norms(values, mdp.transitions).reshape(mdp.n_states, mdp.n_actions)


def gaps_of(mdp: TabularMDP, q: Floats) -> Floats:
    """Return the action gaps of optimal action values."""
    best = q.max(axis=1, keepdims=True)
    return np.where(best - q > _TIE * mdp.reward_scale + 1e-13 * np.abs(best), best - q, 0.0)


def _values(mdp: TabularMDP, gamma: float, policy: ArrayLike | None) -> Floats:
    if checks.probability("gamma", gamma) < 1:
        return solve(mdp, gamma).values if policy is None else policy_values(mdp, policy, gamma)
    return solve_average(mdp).bias if policy is None else policy_gain_and_bias(mdp, policy)[1]
