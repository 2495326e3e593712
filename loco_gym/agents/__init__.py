"""Agents that learn from transitions. They leave exploring to an explorer."""

from loco_gym.agents.protocol import Agent
from loco_gym.agents.q_learning import QLearning

__all__ = ["Agent", "QLearning"]
