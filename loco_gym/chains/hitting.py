"""Expected hitting times."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from loco_gym.arrays import Bools, Floats
from loco_gym.chains.graph import reachable
from loco_gym.chains.linear import Stopped
from loco_gym.chains.matrices import Matrix, as_chain, as_states


def hitting_times(matrix: Matrix, target: ArrayLike) -> Floats:
    """Return the expected number of steps from each state to the target.

    It is 0 on the target, and infinite where the chain may never arrive.

    Args:
        matrix: The chain.
        target: A state, several states, or a boolean mask.
    """
    chain = as_chain(matrix)
    size = chain.shape[0]
    states, given = as_states("target", target, size), np.asarray(target)
    if given.dtype != np.bool_ and given.size == size > 2 and states.max() <= 1:
        raise ValueError("target looks like a mask of 0s and 1s: pass booleans, or state numbers")
    return times_to(chain, np.isin(np.arange(size), states))


def times_to(chain: sparse.csr_array, target: Bools) -> Floats:
    """Return the hitting times of a chain that is already validated."""
    backward = (chain.T @ sparse.diags_array(1.0 * ~target)).tocsr()
    backward.eliminate_zeros()
    trapped = ~reachable(backward, np.flatnonzero(target))
    at_risk = reachable(backward, np.flatnonzero(trapped))
    times = Stopped(chain, ~(target | at_risk)).totals(np.ones(len(target)))
    return np.where(at_risk, np.inf, times)
