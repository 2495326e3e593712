"""Exact contraction coefficients.

The overlap of two rows is Σₖ min(M[i, k], M[j, k]), which is 1 minus their total-variation
distance. Working with overlaps keeps the digits of coefficients that are close to 1.
"""

import heapq
from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import sparse

from loco_gym import effort
from loco_gym.arrays import Floats, Ints
from loco_gym.chains.graph import mixes
from loco_gym.chains.matrices import Matrix, as_chain, remove_shared_mass
from loco_gym.chains.powers import Powers
from loco_gym.jit import kernel

_TOLERANCE = 1e-10  # absolute, on κ_gen


def dobrushin(matrix: Matrix) -> float:
    """Return κ(M), the largest total-variation distance between two rows (LOCO, equation 4)."""
    overlap, _ = _least_overlap(as_chain(matrix))
    return 1 - overlap


def kappa_gen(matrix: Matrix) -> float:
    """Return Wolfer's generalised contraction coefficient, 1 − maxₛ (1 − κ(Mˢ))/s over s ≥ 1.

    It is 1 for a chain that is periodic or has several closed classes, and is otherwise exact to
    1e-10. It needs dense powers, so it takes at most 3,000 states.
    """
    chain = as_chain(matrix)
    if not mixes(chain):
        return 1.0
    powers = Powers(chain, "kappa_gen")
    # Comparing all rows is costly, and any few pairs of rows bound the least overlap from above.
    # So find the best s for the known pairs, check it against all rows, and repeat if one is worse.
    pairs = [_least_overlap(chain)[1]]

    def known_overlap(skip: int) -> float:
        rows = powers.rows(skip, [state for pair in pairs for state in pair])
        return float(np.minimum(rows[::2], rows[1::2]).sum(axis=1).min())

    while True:
        skip = _best_skip(cache(known_overlap))
        effort.spend(2 * chain.shape[0] ** 3)
        overlap, pair = _least_overlap(sparse.csr_array(powers.rows(skip)))
        if (known_overlap(skip) - overlap) / skip <= _TOLERANCE / 2:
            return 1 - overlap / skip
        pairs.append(pair)


def _best_skip(overlap: Callable[[int], float]) -> int:
    """Maximise overlap(s)/s by branch and bound, for an overlap of at most 1 that never falls."""
    best, best_skip = overlap(1), 1
    # Each entry is an unsearched range low < s < high, under minus the most that it could give.
    ranges: list[tuple[float, int, int | None]] = [(-1 / 2, 1, None)]
    while ranges and -ranges[0][0] > best + _TOLERANCE / 2:
        _, low, high = heapq.heappop(ranges)
        skip = 2 * low if high is None else (low + high) // 2
        if overlap(skip) / skip > best:
            best, best_skip = overlap(skip) / skip, skip
        for start, stop in ((low, skip), (skip, high)):
            if stop is None or stop - start > 1:
                ceiling = 1.0 if stop is None else overlap(stop)
                heapq.heappush(ranges, (-ceiling / (start + 1), start, stop))
    return best_skip


def _least_overlap(chain: sparse.csr_array) -> tuple[float, tuple[int, int]]:
    """Return the least overlap between two rows, and those rows."""
    # Without the mass common to every pair, a sparse chain soon shows two rows with no overlap.
    shared, rows = remove_shared_mass(chain)
    columns, overlaps = rows.tocsc(), np.empty(chain.shape[0])
    least, pair = np.inf, (0, 0)
    for row in range(chain.shape[0]):
        entries = slice(rows.indptr[row], rows.indptr[row + 1])
        overlaps[:] = 0
        _add_overlaps(
            rows.indices[entries],
            rows.data[entries],
            (columns.indptr, columns.indices, columns.data),
            overlaps,
        )
        other = int(overlaps.argmin())
        if overlaps[other] < least:
            least, pair = overlaps[other], (row, other)
        if least == 0:
            break
    return min(1.0, float(least + shared)), pair


@kernel
def _add_overlaps(
    support: Ints, masses: Floats, columns: tuple[Ints, Ints, Floats], overlaps: Floats
) -> None:
    offsets, rows, values = columns
    for position in range(len(support)):
        column, mass = support[position], masses[position]
        for entry in range(offsets[column], offsets[column + 1]):
            overlaps[rows[entry]] += min(mass, values[entry])
