"""Finite Markov chains: their structure, and how fast they mix, hit and cover.

A chain is a row-stochastic matrix, dense or SciPy sparse.
"""

from loco_gym.chains.contraction import dobrushin, kappa_gen
from loco_gym.chains.cover import broder_karlin_bound, cover_time
from loco_gym.chains.decomposition import Decomposition
from loco_gym.chains.empirical import EmpiricalChain, empirical_chain, estimate_slem
from loco_gym.chains.estimator import estimate_kappa_gen
from loco_gym.chains.graph import CommunicatingClass, communicating_classes, period
from loco_gym.chains.hitting import hitting_times
from loco_gym.chains.intervals import kappa_gen_interval, mixing_time_interval
from loco_gym.chains.long_run import stationary_distribution
from loco_gym.chains.mixing import mixing_time
from loco_gym.chains.results import Bound, Estimate
from loco_gym.chains.reversibility import is_reversible
from loco_gym.chains.spectrum import slem, spectral_gap

__all__ = [
    "Bound",
    "CommunicatingClass",
    "Decomposition",
    "EmpiricalChain",
    "Estimate",
    "broder_karlin_bound",
    "communicating_classes",
    "cover_time",
    "dobrushin",
    "empirical_chain",
    "estimate_kappa_gen",
    "estimate_slem",
    "hitting_times",
    "is_reversible",
    "kappa_gen",
    "kappa_gen_interval",
    "mixing_time",
    "mixing_time_interval",
    "period",
    "slem",
    "spectral_gap",
    "stationary_distribution",
]
