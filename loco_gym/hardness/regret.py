"""How the regret bounds grow."""

import math
from typing import NamedTuple

from loco_gym import checks
from loco_gym.hardness.measures import environmental_norm, smallest_probability
from loco_gym.hardness.travel import diameter
from loco_gym.mdp import continuing, reachable_part
from loco_gym.mdp.model import Source, as_mdp


class RegretOrders(NamedTuple):
    """Orders of growth, for L = ln(TSA/δ). They lack their constants, so they bound nothing."""

    distribution_norm: float
    """Proposition 2: (D·C·√(SA)·(√(L/p0) + √S) + D)·√(T·L/p0)."""
    conjectured: float
    """What its authors believe: C·√(T·S·A·L/p0)."""
    ucrl2: float
    """D·S·√(A·T·L)."""


def regret_orders(env_or_mdp: Source, steps: int, delta: float = 0.05) -> RegretOrders:
    """Return the orders after `steps` steps, with the undiscounted C, in the units of rewards."""
    mdp, steps = reachable_part(continuing(as_mdp(env_or_mdp))), checks.integer("steps", steps, 1)
    size, pairs, p0 = mdp.n_states, mdp.rewards.size, smallest_probability(mdp)
    level = math.log(steps * pairs / checks.confidence("delta", delta))
    width = float(max(mdp.rewards.max(), 1) - min(mdp.rewards.min(), 0))  # the bounds take it as 1
    travel, norm = diameter(mdp), environmental_norm(mdp, gamma=1) / width
    factor = norm * math.sqrt(pairs) * (math.sqrt(level / p0) + math.sqrt(size)) + 1
    growth = width * math.sqrt(steps * level / p0)
    return RegretOrders(
        travel * factor * growth,
        norm * math.sqrt(pairs) * growth,
        width * travel * math.sqrt(size * pairs * steps * level),
    )
