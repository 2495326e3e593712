"""Moves: what an exploring step does."""

from loco_gym.exploration.moves.boltzmann import Boltzmann
from loco_gym.exploration.moves.frontier import Frontier
from loco_gym.exploration.moves.persistent import Persistent
from loco_gym.exploration.moves.uniform import Uniform

__all__ = ["Boltzmann", "Frontier", "Persistent", "Uniform"]
