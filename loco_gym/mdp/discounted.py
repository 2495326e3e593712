"""Optimal values and policies under a discount γ. A terminal state is worth 0."""

import itertools
from collections import deque
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from loco_gym import checks, effort
from loco_gym.arrays import Floats, Ints
from loco_gym.chains.graph import UNREACHED, breadth_first
from loco_gym.chains.linear import Stopped
from loco_gym.jit import bind
from loco_gym.mdp.model import Source, TabularMDP, as_mdp
from loco_gym.mdp.policies import expected, follow, improved
from loco_gym.mdp.sweeps import Sweeper

Method: TypeAlias = Literal["auto", "value_iteration", "policy_iteration"]

_ROUNDING = 2.0**-50
_FOLLOWS = 20  # cheap sweeps after each full one, at most
_ROUNDS = 300  # after which exact steps are likely to be quicker


class Solution(NamedTuple):
    """The optimum of a discounted MDP."""

    values: Floats
    """V*, [S]."""
    q: Floats
    """Q*, [S, A]."""
    policy: Ints
    """A best action for each state."""


def solve(
    env_or_mdp: Source, gamma: float = 0.95, *, method: Method = "auto", tolerance: float = 1e-10
) -> Solution:
    """Return the optimal values and policy.

    Args:
        env_or_mdp: A model, or an environment that has one.
        gamma: The discount, below 1.
        method: The textbook "value_iteration" or "policy_iteration", or "auto", which is modified
            policy iteration in a good order, and turns to exact steps if that is slow.
        tolerance: The error allowed in a value, as a share of the largest reward.
    """
    mdp, gamma = as_mdp(env_or_mdp), check_discount(gamma)
    accuracy = checks.real("tolerance", tolerance, 0, 1) * np.abs(mdp.rewards).max()
    if checks.choice("method", method, get_args(Method)) == "value_iteration":
        values = _value_iteration(mdp, gamma, accuracy)
    elif method == "policy_iteration":
        values = _last_values(improving_policies(mdp, gamma))
    else:
        values, policy, is_accurate = approach(mdp, gamma, accuracy, _ROUNDS)
        if not is_accurate:
            values = _last_values(improving_policies(mdp, gamma, policy))
    q = mdp.rewards + gamma * expected(mdp, np.where(mdp.terminal, 0, values))
    policy = q.argmax(axis=1)
    return Solution(q[np.arange(mdp.n_states), policy], q, policy)


def policy_values(env_or_mdp: Source, policy: ArrayLike, gamma: float = 0.95) -> Floats:
    """Return the exact values of a policy: actions [S], or their chances [S, A]."""
    mdp = as_mdp(env_or_mdp)
    chain, rewards = follow(mdp, policy)
    return Stopped(chain, ~mdp.terminal, check_discount(gamma)).totals(rewards)


def improving_policies(
    env_or_mdp: Source, gamma: float = 0.95, policy: Ints | None = None
) -> Iterator[tuple[Ints, Floats]]:
    """Yield each policy of policy iteration, with its values. The last is optimal.

    It starts from `policy`, or by default from the actions with the best immediate rewards.
    """
    mdp = as_mdp(env_or_mdp)
    policy = mdp.rewards.argmax(axis=1) if policy is None else np.array(policy)
    values = policy_values(mdp, policy, gamma)
    while True:
        yield policy, values
        q = mdp.rewards + gamma * expected(mdp, values)
        better = improved(policy, (q, 4 * _ROUNDING * np.abs(values).max()))
        if np.array_equal(better, policy):
            return
        gains = (new_values := policy_values(mdp, better, gamma)) - values
        if gains.sum() <= 0:  # only rounding told the actions apart
            return
        policy, values = better, new_values


def check_discount(gamma: float) -> float:
    """Return `gamma` as a float in [0, 1)."""
    if checks.probability("gamma", gamma) == 1:
        raise ValueError("gamma must be below 1; for no discount, see solve_average")
    return float(gamma)


def approach(
    mdp: TabularMDP, gamma: float, accuracy: float, rounds: int
) -> tuple[Floats, Ints, bool]:
    """Run modified policy iteration. Return values, a policy and whether `accuracy` was reached."""
    # Where paths mix fast, changes soon agree across states, and their limit can be extrapolated.
    plain = _sweeper(mdp, gamma, in_place=False)
    spreads = []
    for least, most in _rounds(plain, mdp, _FOLLOWS):
        if _is_settled(most - least, plain, gamma, 2 * accuracy):
            return _extrapolated(plain, gamma, least, most), _policy(plain), True
        spreads.append(most - least)
        if len(spreads) > 3 and spreads[-1] > spreads[-4] / 8:
            break
    # Elsewhere news must travel far, and it starts at the best rewards.
    ordered = _sweeper(mdp, gamma, in_place=True)
    best = mdp.rewards.max(axis=1)
    order, depth = breadth_first(mdp.predecessors(), np.flatnonzero(best == best.max()))
    ordered.order[:] = np.append(order, np.flatnonzero(depth == UNREACHED))
    ordered.values[:] = plain.values
    for least, most in itertools.islice(_rounds(ordered, mdp, _FOLLOWS), rounds):
        if _is_settled(max(-least, most), ordered, gamma, accuracy):
            return ordered.values, _policy(ordered), True
    return ordered.values, _policy(ordered), False


def _value_iteration(mdp: TabularMDP, gamma: float, accuracy: float) -> Floats:
    sweeper = _sweeper(mdp, gamma, in_place=False)
    changes = _rounds(sweeper, mdp, 0)
    least, most = next(changes)
    while not _is_settled(most - least, sweeper, gamma, 2 * accuracy):
        least, most = next(changes)
    return _extrapolated(sweeper, gamma, least, most)


def _sweeper(mdp: TabularMDP, gamma: float, in_place: bool) -> Sweeper:
    sweeper = Sweeper(mdp, mdp.rewards, gamma, in_place)
    sweeper.values[:] = mdp.rewards.max(axis=1).min() / (1 - gamma)  # from below, values only rise
    return sweeper


def _rounds(sweeper: Sweeper, mdp: TabularMDP, follows: int) -> Iterator[tuple[float, float]]:
    """Yield the least and greatest change of each full sweep, with cheap sweeps in between."""
    bound, work = bind(sweeper), mdp.transitions.nnz + 2 * mdp.rewards.size
    while True:
        effort.spend(work * (1 + follows / mdp.n_actions))
        least, most = bound.improve(0)
        yield least, most
        for _ in range(follows):
            low, high = bound.follow(0)
            if high - low <= (most - least) / 50:
                break


def _is_settled(change: float, sweeper: Sweeper, gamma: float, accuracy: float) -> bool:
    """Say whether the error, at most change·γ/(1 − γ), is small enough, or is all rounding."""
    largest = max(sweeper.values.max(), -sweeper.values.min())
    return bool(change * gamma <= accuracy * (1 - gamma) or change <= _ROUNDING * largest)


def _extrapolated(sweeper: Sweeper, gamma: float, least: float, most: float) -> Floats:
    """Return the middle of MacQueen's bounds on the optimal values."""
    return sweeper.values + (least + most) / 2 * gamma / (1 - gamma)


def _policy(sweeper: Sweeper) -> Ints:
    return sweeper.chosen % sweeper.n_actions


def _last_values(steps: Iterator[tuple[Ints, Floats]]) -> Floats:
    return deque(steps, maxlen=1)[0][1]
