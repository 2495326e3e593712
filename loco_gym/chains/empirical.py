"""The empirical transition matrix of a trajectory."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from loco_gym.arrays import Ints
from loco_gym.chains.matrices import as_chain
from loco_gym.chains.spectrum import slem


class EmpiricalChain(NamedTuple):
    """A chain over the states that a trajectory visited."""

    states: Ints
    """The visited states, in ascending order."""
    matrix: sparse.csr_array
    """The share of departures from `states[i]` that went to `states[j]`."""


def empirical_chain(trajectory: ArrayLike) -> EmpiricalChain:
    """Return the maximum-likelihood transition matrix of a trajectory (LOCO, equation 11).

    A final state that was never left gets a uniform row.
    """
    states, labels = label_states(trajectory)
    sources, targets = labels[:-1], labels[1:]
    if labels[-1] not in sources:
        sources = np.append(sources, np.full(len(states), labels[-1]))
        targets = np.append(targets, np.arange(len(states)))
    shares = 1 / np.bincount(sources)[sources]
    matrix = sparse.coo_array((shares, (sources, targets)), shape=(len(states), len(states)))
    return EmpiricalChain(states, as_chain(matrix))


def estimate_slem(trajectory: ArrayLike) -> float:
    """Return the SLEM of a trajectory's empirical matrix (LOCO, section 3.1)."""
    return slem(empirical_chain(trajectory).matrix)


def label_states(trajectory: ArrayLike) -> tuple[Ints, Ints]:
    """Return a trajectory's distinct states, and the trajectory as positions among them."""
    states = np.asarray(trajectory)
    if states.ndim != 1 or states.size == 0:
        raise ValueError(f"trajectory must be a non-empty list of states, got shape {states.shape}")
    if states.dtype.kind == "f" and np.all(np.isfinite(states) & (states == np.round(states))):
        states = states.astype(np.int64)  # as numpy.loadtxt reads them
    if states.dtype.kind not in "iub":
        raise TypeError(f"trajectory must hold whole-number states, got {states.dtype} values")
    distinct, labels = np.unique(states, return_inverse=True)
    return distinct, labels
