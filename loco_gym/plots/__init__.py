"""Figures. Each function draws on Matplotlib axes that you provide."""

from loco_gym.envs.boards import Board, board_of
from loco_gym.plots.curves import band, learning_curve, regret_curve
from loco_gym.plots.maps import draw_map, heat_map, policy_map

__all__ = [
    "Board",
    "band",
    "board_of",
    "draw_map",
    "heat_map",
    "learning_curve",
    "policy_map",
    "regret_curve",
]
