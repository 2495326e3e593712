"""Moves: what an exploring step does. One that is imported here can be saved and named."""

from loco_gym.exploration.moves.boltzmann import Boltzmann as Boltzmann
from loco_gym.exploration.moves.frontier import Frontier as Frontier
from loco_gym.exploration.moves.persistent import Persistent as Persistent
from loco_gym.exploration.moves.uniform import Uniform as Uniform
