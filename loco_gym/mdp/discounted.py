"""Optimal values and policies under a discount γ. A terminal state is worth 0."""

from collections import deque
from collections.abc import Iterator
from functools import reduce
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
from loco_gym.mdp.sweeps import Sweeper, sweeper_for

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
        tolerance: The error allowed in a value, as a share of the best reward.
    """
    mdp, gamma = as_mdp(env_or_mdp), check_discount(gamma)
    accuracy = checks.real("tolerance", tolerance, 0, 1) * mdp.reward_scale
    if checks.choice("method", method, get_args(Method)) == "value_iteration":
        values = _value_iteration(mdp, gamma, accuracy)
    elif method == "policy_iteration":
        values = _last_values(improving_policies(mdp, gamma))
    else:
        values, policy, is_accurate = approach(mdp, gamma, accuracy, _ROUNDS)
        rounding = _ROUNDING * np.abs(values).max() * gamma / (1 - gamma)
        if not is_accurate or rounding > accuracy:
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
        better = improved(policy, (q, 4 * _ROUNDING * np.abs(values)[:, np.newaxis]))
        if np.array_equal(better, policy):
            return
        gains = (new_values := policy_values(mdp, better, gamma)) - values
        if gains.sum() <= 0:  # only rounding told the actions apart
            return
        policy, values = better, new_values


def check_discount(gamma: float) -> float:
    """Return `gamma` as a float in [0, 1)."""
    if checks.probability("gamma", gamma) == 1:
        raise ValueError("gamma must be below 1; with no discount, see the gain and the bias")
    return float(gamma)


def approach(
    mdp: TabularMDP, gamma: float, accuracy: float, rounds: int
) -> tuple[Floats, Ints, bool]:
    """Run modified policy iteration. Return values, a policy and whether `accuracy` was reached."""
    # Where paths mix fast, changes soon agree across states, and their limit can be extrapolated.
    plain = _plain_sweeper(mdp, gamma)
    bound, stalls, spread = bind(plain), 0, np.inf
    while stalls < 2:
        least, most = _improve(bound, mdp, _FOLLOWS)
        if _is_settled(most - least, plain, gamma, 2 * accuracy):
            return _extrapolated(plain, gamma, least, most), plain.policy, True
        is_slow, spread = most - least > spread / 2, most - least
        stalls += (bound.follow(_FOLLOWS, spread / 30) > spread / 8) or is_slow
    # Elsewhere news must travel far, and it starts at the best rewards.
    order, place = _from_best_rewards(mdp)
    table = mdp.transitions[np.add.outer(order * mdp.n_actions, range(mdp.n_actions)).ravel()]
    table.indices = place[table.indices]
    ordered = sweeper_for(table, mdp.rewards[order], gamma, in_place=True)
    ordered.values[:], bound, ratio = plain.values[order], bind(ordered), 1.0
    for _ in range(rounds):
        before = ordered.values.copy()
        least, most = _improve(bound, mdp, _FOLLOWS)
        if is_settled := _is_settled(max(-least, most), ordered, gamma, accuracy):
            break
        bound.follow(_FOLLOWS, (most - least) / 50)
        change = max(-least, most)
        last_ratio, ratio, spread = ratio, change / spread, change
        if ratio < 0.8 and abs(ratio - last_ratio) < 0.02:  # a steady decay, whose sum is known
            ordered.values[:] += (ordered.values - before) * ratio / (1 - ratio)
    return ordered.values[place], ordered.policy[place], is_settled


def _value_iteration(mdp: TabularMDP, gamma: float, accuracy: float) -> Floats:
    sweeper = _plain_sweeper(mdp, gamma)
    bound = bind(sweeper)
    while True:
        least, most = _improve(bound, mdp, 0)
        if _is_settled(most - least, sweeper, gamma, 2 * accuracy):
            return _extrapolated(sweeper, gamma, least, most)


def _from_best_rewards(mdp: TabularMDP) -> tuple[Ints, Ints]:
    """Return the states by their distance to the best reward, and each one's place among them."""
    best = reduce(np.maximum, mdp.rewards.T)
    order, depth = breadth_first(mdp.predecessors(), np.flatnonzero(best == best.max()))
    order, place = np.append(order, np.flatnonzero(depth == UNREACHED)), np.empty_like(depth)
    place[order] = np.arange(mdp.n_states)
    return order, place


def _plain_sweeper(mdp: TabularMDP, gamma: float) -> Sweeper:
    sweeper = sweeper_for(mdp.transitions, mdp.rewards, gamma, in_place=False)
    sweeper.values[:] = reduce(np.maximum, mdp.rewards.T).min() / (1 - gamma)  # they then only rise
    return sweeper


def _improve(sweeper: Sweeper, mdp: TabularMDP, follows: int) -> tuple[float, float]:
    effort.spend((mdp.transitions.nnz + mdp.rewards.size) * (1 + follows / mdp.n_actions))
    return sweeper.improve(0)


def _is_settled(change: float, sweeper: Sweeper, gamma: float, accuracy: float) -> bool:
    """Say whether the error, at most change·γ/(1 − γ), is small enough, or is all rounding."""
    largest = max(sweeper.values.max(), -sweeper.values.min())
    return bool(change * gamma <= accuracy * (1 - gamma) or change <= _ROUNDING * largest)


def _extrapolated(sweeper: Sweeper, gamma: float, least: float, most: float) -> Floats:
    """Return the middle of MacQueen's bounds on the optimal values."""
    return sweeper.values + (least + most) / 2 * gamma / (1 - gamma)


def _last_values(steps: Iterator[tuple[Ints, Floats]]) -> Floats:
    return deque(steps, maxlen=1)[0][1]
