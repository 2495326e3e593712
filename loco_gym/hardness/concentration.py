"""How far the empirical distribution of n samples strays from p, with chance at least 1 − δ.

K is the size of the support of p, and p_min and p_max are its least and greatest masses there.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from loco_gym import checks
from loco_gym.arrays import Floats
from loco_gym.chains.matrices import as_distribution


def dual_norm_bound(p: ArrayLike, n: int, delta: float = 0.05) -> float:
    """Bound ‖p̂ − p‖⋆,ₚ by min{√(1/p_min − 1), √((K − 1)/n) + √(ln(1/δ)/(n·p_min))}.

    One sample moves the norm by at most √(2/p_min)/n, so this follows from McDiarmid's inequality.
    It stands in for the paper's Theorem 1: see `printed_dual_norm_bound`.
    """
    masses, n, delta = _checked(p, n, delta)
    rate = float(dual_norm_rate(len(masses), masses.min(), delta))
    return min(math.sqrt(1 / masses.min() - 1), rate / math.sqrt(n))


def printed_dual_norm_bound(p: ArrayLike, n: int, delta: float = 0.05) -> float:
    """Return the right side of Theorem 1 (equation 3), which is no bound if p is near uniform.

    It holds where p_min/p_max ≤ ¾, since it is then at least `dual_norm_bound`.
    """
    masses, n, delta = _checked(p, n, delta)
    spread = 1 / masses.min() - 1 / masses.max()
    deviation = 2 * math.sqrt((2 * n - 1) * -math.log(delta) * spread) / n
    return min(math.sqrt(1 / masses.min() - 1), math.sqrt((len(masses) - 1) / n) + deviation)


def weissman_bound(p: ArrayLike, n: int, delta: float = 0.05) -> float:
    """Bound ‖p̂ − p‖₁ by √((2/n)·ln((2ᴷ − 2)/δ)) (Weissman et al., 2003)."""
    masses, n, delta = _checked(p, n, delta)
    return float(weissman_rate(len(masses), delta) / math.sqrt(n))


def dual_norm_rate(support: Any, least_mass: Any, delta: float) -> Floats:
    """Return √n times the dual norm's bound, for arrays of K and p_min."""
    rate = np.sqrt(support - 1) + math.sqrt(-math.log(delta)) / np.sqrt(least_mass)
    return np.where(support > 1, rate, 0.0)


def weissman_rate(support: Any, delta: float) -> Floats:
    """Return √n times Weissman's bound, for an array of K."""
    size = np.maximum(support, 2)
    log_events = size * math.log(2) + np.log1p(-(2.0 ** (1 - size)))
    return np.where(support > 1, np.sqrt(2 * (log_events - math.log(delta))), 0.0)


def _checked(p: ArrayLike, n: int, delta: float) -> tuple[Floats, int, float]:
    masses = as_distribution("p", p)
    return masses[masses > 0], checks.integer("n", n, 1), checks.confidence("delta", delta)
