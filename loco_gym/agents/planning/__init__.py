"""Agents that learn a model and plan in it. They explore by themselves."""

from loco_gym.agents.planning.base import PlanningAgent
from loco_gym.agents.planning.psrl import PSRL
from loco_gym.agents.planning.r_max import RMax
from loco_gym.agents.planning.ucrl import KLUCRL, UCRL2, DistributionNormUCRL

__all__ = ["KLUCRL", "PSRL", "UCRL2", "DistributionNormUCRL", "PlanningAgent", "RMax"]
