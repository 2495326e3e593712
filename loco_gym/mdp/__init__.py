"""The tabular model that every measure and compiled loop reads."""

from loco_gym.mdp.estimation import estimate_model
from loco_gym.mdp.model import TabularMDP, dynamics
from loco_gym.mdp.origin import Origin, layout_of

__all__ = ["Origin", "TabularMDP", "dynamics", "estimate_model", "layout_of"]
