"""Finite Markov chains: how fast they contract and mix, exactly or from one trajectory.

A chain is a row-stochastic matrix, dense or SciPy sparse.
"""

from loco_gym.chains.contraction import dobrushin, kappa_gen
from loco_gym.chains.empirical import EmpiricalChain, empirical_chain
from loco_gym.chains.estimator import estimate_kappa_gen
from loco_gym.chains.mixing import mixing_time
from loco_gym.chains.spectrum import slem, spectral_gap

__all__ = [
    "EmpiricalChain",
    "dobrushin",
    "empirical_chain",
    "estimate_kappa_gen",
    "kappa_gen",
    "mixing_time",
    "slem",
    "spectral_gap",
]
