"""Rates: when to explore. One that is imported here can be saved."""

from loco_gym.exploration.rates.expeditions import Expeditions as Expeditions
from loco_gym.exploration.rates.memory import Memory as Memory
from loco_gym.exploration.rates.mixture import DEFAULT_ETA as DEFAULT_ETA
from loco_gym.exploration.rates.mixture import DEFAULT_TAU as DEFAULT_TAU
from loco_gym.exploration.rates.oracle import Oracle as Oracle
from loco_gym.exploration.rates.schedules import DEFAULT_DECAY_STEPS as DEFAULT_DECAY_STEPS
from loco_gym.exploration.rates.schedules import DEFAULT_EPSILON as DEFAULT_EPSILON
from loco_gym.exploration.rates.schedules import Constant as Constant
from loco_gym.exploration.rates.schedules import Decay as Decay
from loco_gym.exploration.rates.vdbe import VDBE as VDBE
