"""Run an agent in an environment: compiled where that is safe, and step by step elsewhere."""

from loco_gym.training.regret import Regret, regret
from loco_gym.training.result import Result
from loco_gym.training.runs import evaluate, train

__all__ = ["Regret", "Result", "evaluate", "regret", "train"]
