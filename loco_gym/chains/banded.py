"""Gaussian elimination that never subtracts (Grassmann, Taksar and Heyman, 1985).

Each pivot is summed from the chances of leaving a state, so results keep their digits however
slowly the chain mixes. Entry [i, j] of the matrix is stored at band[i, width + j − i].
"""

import numpy as np
from scipy import sparse

from loco_gym import effort
from loco_gym.arrays import Floats
from loco_gym.chains.sparsity import Sparsity
from loco_gym.jit import kernel, unsigned


class BandedFactors:
    """The factors of I − Q, from Q off its diagonal and the chance `leak` of leaving each row."""

    def __init__(self, moves: sparse.csr_array, leak: Floats, sparsity: Sparsity) -> None:
        self._order, width = sparsity.order, sparsity.bandwidth
        effort.spend(len(leak) * width * (width / 8 + 10))
        position, entries = np.argsort(self._order), moves.tocoo()
        rows, columns = position[entries.row], position[entries.col]
        self._band = np.zeros((len(leak), 2 * width + 1))
        self._band[rows, width + columns - rows] = entries.data
        _eliminate(self._band, leak[self._order], width)

    def solve(self, right: Floats, transposed: bool) -> Floats:
        """Return x with (I − Q)x = `right`, or with the transpose."""
        values, solution = right[self._order], np.empty(len(right))
        substitute = _substitute_transposed if transposed else _substitute
        substitute(self._band, values, self._band.shape[1] // 2)
        solution[self._order] = values
        return solution


@kernel
def _eliminate(band: Floats, leak: Floats, width: int) -> None:
    """Remove the states in turn, and reroute the paths through each."""
    for state in range(len(band)):
        reach = min(width, len(band) - 1 - state)
        onward = band[state, width + 1 : width + 1 + reach]
        pivot = leak[state]
        for chance in onward:
            pivot += chance
        band[state, width] = pivot
        for step in range(1, reach + 1):
            if band[state + step, width - step] != 0:
                share = band[state + step, width - step] / pivot
                band[state + step, width - step] = share
                leak[state + step] += share * leak[state]
                row = band[state + step, width - step + 1 :]
                for entry in range(reach):
                    row[unsigned(entry)] += share * onward[unsigned(entry)]


@kernel
def _substitute(band: Floats, values: Floats, width: int) -> None:
    for state in range(len(band)):
        for step in range(1, min(width, state) + 1):
            values[state] += band[state, width - step] * values[state - step]
    for state in range(len(band) - 1, -1, -1):
        for step in range(1, min(width, len(band) - 1 - state) + 1):
            values[state] += band[state, width + step] * values[state + step]
        values[state] /= band[state, width]


@kernel
def _substitute_transposed(band: Floats, values: Floats, width: int) -> None:
    for state in range(len(band)):
        values[state] /= band[state, width]
        for step in range(1, min(width, len(band) - 1 - state) + 1):
            values[state + step] += band[state, width + step] * values[state]
    for state in range(len(band) - 1, -1, -1):
        for step in range(1, min(width, state) + 1):
            values[state - step] += band[state, width - step] * values[state]
