"""How hard an MDP is to learn, after Maillard, Mann and Mannor: "How hard is my MDP?"."""

from loco_gym.hardness.concentration import dual_norm_bound, printed_dual_norm_bound, weissman_bound
from loco_gym.hardness.guarantees import (
    ModelError,
    SampleSizes,
    gain_bound,
    known_threshold,
    model_error,
    near_optimal_norm_bound,
    sample_sizes,
    simulation_bound,
)
from loco_gym.hardness.measures import (
    action_gaps,
    environmental_norm,
    environmental_norm_map,
    smallest_probability,
    span,
)
from loco_gym.hardness.norms import distribution_norm, dual_norm
from loco_gym.hardness.regret import RegretOrders, regret_orders
from loco_gym.hardness.travel import diameter

__all__ = [
    "ModelError",
    "RegretOrders",
    "SampleSizes",
    "action_gaps",
    "diameter",
    "distribution_norm",
    "dual_norm",
    "dual_norm_bound",
    "environmental_norm",
    "environmental_norm_map",
    "gain_bound",
    "known_threshold",
    "model_error",
    "near_optimal_norm_bound",
    "printed_dual_norm_bound",
    "regret_orders",
    "sample_sizes",
    "simulation_bound",
    "smallest_probability",
    "span",
    "weissman_bound",
]
