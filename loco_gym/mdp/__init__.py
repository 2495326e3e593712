"""The tabular model that every measure and compiled loop reads."""

from loco_gym.mdp.model import TabularMDP, dynamics

__all__ = ["TabularMDP", "dynamics"]
