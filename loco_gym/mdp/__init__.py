"""The tabular model that every measure and compiled loop reads, and its solvers."""

from loco_gym.mdp.average import AverageSolution, policy_gain_and_bias, solve_average
from loco_gym.mdp.discounted import Solution, improving_policies, policy_values, solve
from loco_gym.mdp.estimation import estimate_model
from loco_gym.mdp.model import TabularMDP, dynamics
from loco_gym.mdp.origin import Origin, layout_of
from loco_gym.mdp.storage import load_model, save_model
from loco_gym.mdp.transforms import continuing, reachable_part

__all__ = [
    "AverageSolution",
    "Origin",
    "Solution",
    "TabularMDP",
    "continuing",
    "dynamics",
    "estimate_model",
    "improving_policies",
    "layout_of",
    "load_model",
    "policy_gain_and_bias",
    "policy_values",
    "reachable_part",
    "save_model",
    "solve",
    "solve_average",
]
