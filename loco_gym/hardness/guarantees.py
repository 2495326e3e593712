"""What a small environmental norm guarantees about planning in an estimated model (section 3.1)."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from loco_gym import checks
from loco_gym.arrays import Floats
from loco_gym.chains.results import Bound, unmet
from loco_gym.hardness.concentration import dual_norm_rate, weissman_rate
from loco_gym.hardness.measures import environmental_norm, norm_map
from loco_gym.hardness.norms import row_dual_norms
from loco_gym.mdp import TabularMDP, continuing, policy_values, solve, solve_average
from loco_gym.mdp.discounted import check_discount
from loco_gym.mdp.model import Source, as_mdp


class ModelError(NamedTuple):
    """How far an estimate is from a model, at the worst state and action."""

    rewards: float
    """ε, the error in the expected reward."""
    transitions: float
    """ε′, the dual norm of the error in the next state's distribution."""


class SampleSizes(NamedTuple):
    """The samples of each state and action that are enough, by two arguments."""

    distribution_norm: int
    """From C and `dual_norm_bound`."""
    weissman: int
    """From half the values' span and `weissman_bound`."""


def model_error(model: Source, estimate: Source) -> ModelError:
    """Return the least (ε, ε′) for which `estimate` is an (ε, ε′)-approximation of `model`."""
    model, estimate = _alike(model, estimate)
    return ModelError(
        float(np.abs(model.rewards - estimate.rewards).max()),
        float(row_dual_norms(estimate.transitions, model.transitions).max()),
    )


def simulation_bound(
    model: Source, estimate: Source, gamma: float = 0.95, policy: ArrayLike | None = None
) -> float:
    """Bound the error in a policy's values under an estimate, by (ε + ε′·C)/(1 − γ).

    With ε = 0 this is Proposition 1, which bounds the error in the expected next value. The
    policy is by default the model's optimal one.
    """
    norm = environmental_norm(model, check_discount(gamma), policy)
    return _backup_error(model_error(model, estimate), norm) / (1 - gamma)


def sample_sizes(
    env_or_mdp: Source,
    accuracy: float,
    gamma: float = 0.95,
    delta: float = 0.05,
    policy: ArrayLike | None = None,
) -> SampleSizes:
    """Return the samples that give a policy's values to within `accuracy`, with chance 1 − δ.

    Expected rewards count as known. The policy is by default an optimal one.
    """
    mdp, accuracy = as_mdp(env_or_mdp), checks.real("accuracy", accuracy, 1e-100)
    values = solve(mdp, gamma).values if policy is None else policy_values(mdp, policy, gamma)
    return sizes_for(mdp, values, accuracy * (1 - gamma), checks.confidence("delta", delta))


def known_threshold(
    n_states: int,
    n_actions: int,
    accuracy: float,
    norm: float,
    p0: float,
    gamma: float = 0.95,
    delta: float = 0.05,
    reward_width: float = 1.0,
) -> int:
    """Return the samples of each pair that make `simulation_bound` at most `accuracy`.

    It holds with chance 1 − δ for every policy whose C is at most `norm`, in any model whose least
    chance is at least `p0`. Hoeffding's inequality bounds the rewards' error.
    """
    pairs = checks.integer("n_states", n_states, 1) * checks.integer("n_actions", n_actions, 1)
    share, p0 = checks.confidence("delta", delta) / (2 * pairs), checks.real("p0", p0, 1e-12, 1)
    transitions = float(dual_norm_rate(min(n_states, int(1 / p0)), p0, share))
    rewards = checks.real("reward_width", reward_width, 0) * math.sqrt(math.log(2 / share) / 2)
    error = checks.real("accuracy", accuracy, 1e-100) * (1 - check_discount(gamma))
    return max(1, math.ceil(((rewards + checks.real("norm", norm, 0) * transitions) / error) ** 2))


def gain_bound(model: Source, estimate: Source) -> Bound:
    """Bound the difference between two models' optimal gains, by ε + ε′·C (Lemma 4).

    C is the undiscounted norm of `model`: the paper's lesser of the two norms does not do. The
    model's optimal gain must be the same in every state, as it is if the model is communicating.
    """
    model, estimate = map(continuing, _alike(model, estimate))
    gain, bias, _ = solve_average(model)
    is_constant = np.ptp(gain) <= 1e-9 * model.reward_scale
    return Bound(
        _backup_error(model_error(model, estimate), float(norm_map(model, bias).max())),
        unmet({"the model's optimal gain differs between states": bool(is_constant)}),
    )


def near_optimal_norm_bound(model: Source, estimate: Source, gamma: float = 0.95) -> float:
    """Bound the norm, in `model`, of a policy that is optimal in `estimate`.

    With k = γ·ε′/(2(1 − γ)), it is (C·(1 + k) + ε/(1 − γ))/(1 − k), and infinite from k = 1.
    Section 3.1's C + (ε′·C + ε)/(1 − γ) leaves out that the policy's own norm sets its error.
    """
    error, norm = model_error(model, estimate), environmental_norm(model, check_discount(gamma))
    feedback = gamma * error.transitions / (2 * (1 - gamma)) if gamma else 0.0
    if feedback >= 1:
        return math.inf
    return (norm * (1 + feedback) + error.rewards / (1 - gamma)) / (1 - feedback)


def sizes_for(mdp: TabularMDP, values: Floats, backup_error: float, delta: float) -> SampleSizes:
    """Return the samples after which no expectation of `values` is off by over `backup_error`."""
    table, share = mdp.transitions, delta / mdp.rewards.size
    support, least = np.diff(table.indptr), np.minimum.reduceat(table.data, table.indptr[:-1])
    rates = (
        norm_map(mdp, values).max() * dual_norm_rate(support, least, share).max(),
        np.ptp(values) / 2 * weissman_rate(support, share).max(),
    )
    return SampleSizes(*(max(1, math.ceil(Fraction(rate / backup_error) ** 2)) for rate in rates))


def _backup_error(error: ModelError, norm: float) -> float:
    return math.inf if error.transitions == math.inf else error.rewards + error.transitions * norm


def _alike(model: Source, estimate: Source) -> tuple[TabularMDP, TabularMDP]:
    model, estimate = as_mdp(model), as_mdp(estimate)
    if model.rewards.shape != estimate.rewards.shape:
        raise ValueError(f"estimate must have the states and actions of {model}, got {estimate}")
    return model, estimate
