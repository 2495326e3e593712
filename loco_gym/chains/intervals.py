"""Confidence intervals for κ_gen and the mixing time, from one trajectory.

They follow Wolfer (2020): estimate κ for the chain of every s-th state, bound each estimate's error
by the visits behind its rows, and bound the skips that were not tried by 1/s.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from loco_gym import checks
from loco_gym.arrays import Ints
from loco_gym.chains.contraction import dobrushin
from loco_gym.chains.empirical import empirical_chain, label_states
from loco_gym.chains.estimator import estimate_kappa_gen
from loco_gym.chains.results import Estimate


def kappa_gen_interval(
    trajectory: ArrayLike, delta: float = 0.05, *, n_states: int | None = None
) -> Estimate:
    """Return `estimate_kappa_gen`, with an interval that holds κ_gen with chance 1 − δ or more.

    Args:
        trajectory: The states in the order visited, from any start.
        delta: The chance δ that the interval may miss.
        n_states: How many states the chain has. By default, just those that were visited.
    """
    states, labels = label_states(trajectory)
    delta = checks.confidence("delta", delta)
    size = len(states) if n_states is None else checks.integer("n_states", n_states, len(states))
    if size == 1:
        return Estimate(0.0, 0.0, 0.0)
    # 1 − κ_gen is the largest overlap(s)/s, and the overlap 1 − κ(Mˢ) never falls as s grows.
    least, most, previous = 0.0, 0.0, 0
    for number, skip in enumerate(_skips(), 1):
        error = _error(labels[::skip], size, delta / (number * (number + 1)))
        if error >= 1 or least * (previous + 1) >= 1:
            break
        overlap = 1 - dobrushin(empirical_chain(labels[::skip]).matrix)
        least = max(least, (overlap - error) / skip)
        most = max(most, min(1, overlap + error) / (previous + 1))
        previous = skip
    most, value = max(most, 1 / (previous + 1)), estimate_kappa_gen(labels)
    return Estimate(value, min(value, 1 - most), max(value, 1 - least))


def mixing_time_interval(
    trajectory: ArrayLike, xi: float = 0.25, delta: float = 0.05, *, n_states: int | None = None
) -> Estimate:
    """Estimate the mixing time by 1/(1 − κ_gen), with an interval of confidence 1 − δ or more.

    It applies (1 − 2ξ)/(1 − κ_gen) ≤ t_mix(ξ) ≤ (1 + ln(1/ξ))/(1 − κ_gen) to `kappa_gen_interval`.
    """
    xi = checks.real("xi", xi, 1e-10, 0.5)
    kappa = kappa_gen_interval(trajectory, delta, n_states=n_states)
    if kappa.high == 0 and np.ptp(np.asarray(trajectory, np.float64)) == 0:
        return Estimate(0.0, 0.0, 0.0)  # a single state is mixed from the start

    def scaled(factor: float, coefficient: float) -> float:
        return factor / (1 - coefficient) if coefficient < 1 else math.inf

    return Estimate(
        scaled(1, kappa.value), scaled(1 - 2 * xi, kappa.low), scaled(1 - math.log(xi), kappa.high)
    )


def _skips() -> Iterator[int]:
    skip = 1
    while True:
        yield skip
        skip += 1 + skip // 8


def _error(walk: Ints, size: int, delta: float) -> float:
    """Bound the error in a walk's empirical κ, by those in its two least visited rows.

    The walk decides how often a row is visited, so Weissman's bound is taken in a form that holds
    for all counts at once (Maillard, 2019).
    """
    departures = np.bincount(walk[:-1], minlength=2)
    if len(departures) < size or not departures.all():
        return math.inf
    counts = np.sort(departures)[:2]
    logarithm = size * math.log(2) + np.log(np.sqrt(counts + 1) * size / delta)
    return float(np.sqrt((1 + 1 / counts) * logarithm / (2 * counts)).sum())
