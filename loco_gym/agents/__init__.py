"""Agents that learn from transitions: Q-learning, which needs an explorer, and planners."""

from loco_gym.agents.base import TabularAgent
from loco_gym.agents.planning import KLUCRL, PSRL, UCRL2, DistributionNormUCRL, PlanningAgent, RMax
from loco_gym.agents.protocol import Agent
from loco_gym.agents.q_learning import QLearning

AGENTS: dict[str, type[TabularAgent]] = {
    "q-learning": QLearning,
    "ucrl2": UCRL2,
    "distribution-norm-ucrl": DistributionNormUCRL,
    "kl-ucrl": KLUCRL,
    "psrl": PSRL,
    "r-max": RMax,
}
"""Our agents, by their names on the command line. Only these are compiled and saved."""

__all__ = [
    "AGENTS",
    "KLUCRL",
    "PSRL",
    "UCRL2",
    "Agent",
    "DistributionNormUCRL",
    "PlanningAgent",
    "QLearning",
    "RMax",
    "TabularAgent",
]
