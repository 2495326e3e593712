"""Measure where a reinforcement-learning environment is hard to explore, and explore it well.

Importing the package registers the `LOCO/…` environments with Gymnasium.
"""

import importlib
from typing import TYPE_CHECKING

from loco_gym import agents, chains, complexity, envs, hardness, mdp, states, vector
from loco_gym.agents import Agent, QLearning
from loco_gym.analysis import Report, analyze
from loco_gym.checkpoints import Checkpoint, CheckpointError, load, save
from loco_gym.complexity import local_complexity
from loco_gym.envs import MapError, register_gridworld
from loco_gym.exploration import (
    Explorer,
    Move,
    Rate,
    ReplayBuffer,
    Transition,
    default_explorer,
    moves,
    rates,
)
from loco_gym.mdp import TabularMDP, estimate_model, load_model, save_model, solve, solve_average
from loco_gym.training import Regret, Result, evaluate, regret, train
from loco_gym.wrappers import (
    EpsilonLOCO,
    Explore,
    ExploringStarts,
    MemoryLOCO,
    wrap_agent,
    wrap_buffer,
    wrap_policy,
)

__version__ = "0.1.0"

__all__ = [
    "Agent",
    "Checkpoint",
    "CheckpointError",
    "EpsilonLOCO",
    "Explore",
    "Explorer",
    "ExploringStarts",
    "MapError",
    "MemoryLOCO",
    "Move",
    "QLearning",
    "Rate",
    "Regret",
    "ReplayBuffer",
    "Report",
    "Result",
    "TabularMDP",
    "Transition",
    "agents",
    "analyze",
    "chains",
    "compare",
    "complexity",
    "default_explorer",
    "envs",
    "estimate_model",
    "evaluate",
    "hardness",
    "load",
    "load_model",
    "local_complexity",
    "mdp",
    "moves",
    "rates",
    "register_gridworld",
    "regret",
    "save",
    "save_model",
    "solve",
    "solve_average",
    "states",
    "train",
    "vector",
    "wrap_agent",
    "wrap_buffer",
    "wrap_policy",
]

if TYPE_CHECKING:
    from loco_gym import experiments as experiments
    from loco_gym import plots as plots
    from loco_gym import sweeps as sweeps
    from loco_gym.sweeps import compare
else:

    def __getattr__(name: str) -> object:
        if name == "compare":
            return importlib.import_module(f"{__name__}.sweeps").compare
        if name in ("experiments", "plots", "sweeps"):  # they bring in Matplotlib and pandas
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
