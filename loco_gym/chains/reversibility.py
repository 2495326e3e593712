"""Detailed balance."""

import numpy as np
from scipy import sparse

from loco_gym.arrays import Floats, Ints
from loco_gym.chains.matrices import Matrix, as_chain, entry_rows
from loco_gym.jit import kernel


def is_reversible(matrix: Matrix) -> bool:
    """Say whether π(i)·M[i, j] = π(j)·M[j, i] for some π that is positive everywhere."""
    return is_balanced(as_chain(matrix))


def is_balanced(block: sparse.csr_array) -> bool:
    """Test detailed balance in logarithms: a drift makes stationary masses underflow."""
    block.sort_indices()
    reverse = block.T.tocsr()
    if not (
        np.array_equal(block.indptr, reverse.indptr)
        and np.array_equal(block.indices, reverse.indices)
    ):
        return False
    rises = np.log(block.data) - np.log(reverse.data)
    log_mass, queue = np.full(block.shape[0], np.nan), np.empty(block.shape[0], np.int64)
    _spread(block.indptr, block.indices, rises, log_mass, queue)
    expected = log_mass[entry_rows(block.indptr)] + rises
    return bool(np.allclose(expected, log_mass[block.indices], rtol=1e-13, atol=1e-10))


@kernel
def _spread(offsets: Ints, targets: Ints, rises: Floats, log_mass: Floats, queue: Ints) -> None:
    """Give each state the mass that balances the edge by which a search first finds it."""
    done = found = 0
    for root in range(len(log_mass)):
        if np.isnan(log_mass[root]):
            log_mass[root], queue[found] = 0, root
            found += 1
        while done < found:
            state = queue[done]
            done += 1
            for entry in range(offsets[state], offsets[state + 1]):
                if np.isnan(log_mass[targets[entry]]):
                    log_mass[targets[entry]] = log_mass[state] + rises[entry]
                    queue[found] = targets[entry]
                    found += 1
