"""Exploring is two decisions: a rate says when, and a move says what to do then."""

from loco_gym.exploration import moves, rates
from loco_gym.exploration.buffer import Batch, ReplayBuffer
from loco_gym.exploration.explorer import Explorer, check_explorer, default_explorer
from loco_gym.exploration.protocols import Basic, Choice, Move, Rate, StateDict, Transition

__all__ = [
    "Basic",
    "Batch",
    "Choice",
    "Explorer",
    "Move",
    "Rate",
    "ReplayBuffer",
    "StateDict",
    "Transition",
    "check_explorer",
    "default_explorer",
    "moves",
    "rates",
]
