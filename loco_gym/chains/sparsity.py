"""Tell from a matrix's pattern whether to factorise it, or only to multiply by it."""

import math
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from loco_gym import effort
from loco_gym.arrays import Ints
from loco_gym.chains.matrices import entry_rows

MAX_FRONT = 10_000


class Sparsity:
    """The shape of a square matrix's graph.

    Attributes:
        order: The states in an order that keeps entries near the diagonal.
        bandwidth: The farthest that an entry then is from it.
        front: About the side of the largest dense block that elimination meets.
    """

    def __init__(self, matrix: sparse.csr_array) -> None:
        graph = (matrix + matrix.T).tocsr()
        self._size, self._entries = graph.shape[0], graph.nnz
        self.order, self.bandwidth = _narrowed(graph)
        # A hub, such as a restart, widens the band. Eliminated last, it adds only one row.
        is_hub = np.diff(graph.indptr) > 4 * math.sqrt(self._size)
        self._hubs, width = int(is_hub.sum()), self.bandwidth
        if self._hubs:
            width = self._hubs + _narrowed(graph[~is_hub][:, ~is_hub])[1]
        cycles = (graph.nnz - np.count_nonzero(graph.diagonal())) // 2 - self._size + 1
        self.front = max(1, min(width, cycles))

    @property
    def is_wide(self) -> bool:
        """Whether multiplying is cheaper. It takes some products for each layer of the graph."""
        return bool(self.front**3 > 10 * self._entries * self._size / self.front)

    def factorise(self, matrix: sparse.csr_array) -> Any:
        """Return the LU factors of a matrix with this pattern. It pivots on the diagonal."""
        if self.front > MAX_FRONT:
            raise effort.TooCostlyError(
                f"iteration does not converge, and {self._size:,} states that are so richly "
                "connected are too many to eliminate"
            )
        effort.spend(600 * self._size + 40 * self._entries + self.front**3)
        return linalg.splu(
            matrix.tocsc(),
            permc_spec="COLAMD" if self._hubs else "MMD_AT_PLUS_A",  # the latter crawls on hubs
            diag_pivot_thresh=0,
            options={"SymmetricMode": True},
        )


def metered(function: Any, size: int, work: float) -> Any:
    """Return a function of vectors as a SciPy operator that spends `work` at each use."""

    def multiply(vector: Any) -> Any:
        effort.spend(work)
        return function(vector)

    return linalg.LinearOperator((size, size), multiply, dtype=np.float64)


def _narrowed(graph: sparse.csr_array) -> tuple[Ints, int]:
    if not graph.nnz:
        return np.arange(graph.shape[0]), 0
    order = csgraph.reverse_cuthill_mckee(graph, symmetric_mode=True)
    position = np.argsort(order)
    return order, int((position[entry_rows(graph.indptr)] - position[graph.indices]).max())
