"""The one linear system behind hitting times, stationary distributions, values and biases.

It is (I − Q)x = b, where Q is a chain that stops on leaving a set of states, or by discounting.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from loco_gym import effort
from loco_gym.arrays import Bools, Floats
from loco_gym.chains.banded import BandedFactors
from loco_gym.chains.sparsity import Sparsity, metered

_Method: TypeAlias = Callable[[Floats, bool], Floats]

_CHEAP_BAND = 1e8  # states × width²
_SMALL = 1_200  # states, for which any band is cheap
_LARGEST_BAND = 5e7  # states × width
_TOLERANCE = 1e-9
_REFINEMENTS = 8


class Stopped:
    """A chain that stops once outside the states `inside`, or at any step with chance 1 − γ.

    It must stop in the end, from every state.
    """

    def __init__(self, chain: sparse.csr_array, inside: Bools, gamma: float = 1.0) -> None:
        effort.spend(100 * chain.nnz)
        rows, self._inside = chain[inside], inside
        self._leak = (1 - gamma) + gamma * (rows @ ~inside)
        moves = gamma * rows[:, inside]
        self._moves = (moves - sparse.diags_array(moves.diagonal())).tocsr()
        self._methods = self._cheapest_first()
        self._method: _Method | None = None

    def totals(self, rewards: Floats) -> Floats:
        """Return the expected sum of `rewards` until the stop, from each state."""
        return self._solve(rewards, transposed=False)

    def visits(self, start: Floats) -> Floats:
        """Return the expected visits to each state until the stop, from the masses `start`."""
        return self._solve(start, transposed=True)

    def _solve(self, right: Floats, transposed: bool) -> Floats:
        solution, right = np.zeros(len(right)), right[self._inside]
        if not right.any():
            return solution
        while method := self._method or next(self._methods, None):
            with np.errstate(all="ignore"):
                solution[self._inside] = method(right, transposed)
            self._method = method if np.isfinite(solution).all() else None
            if self._method:
                return solution
        raise ArithmeticError("this chain leaves some states too slowly for floating point")

    def _cheapest_first(self) -> Iterator[_Method]:
        """Yield ways to solve. One that fails returns a value that is not finite."""
        size, sparsity = len(self._leak), Sparsity(self._moves)
        if size > _SMALL and size * sparsity.bandwidth**2 > _CHEAP_BAND:
            moves = self._moves.astype(np.longdouble)
            precise = sparse.diags_array(self._leak + moves.sum(axis=1)) - moves
            matrix = precise.astype(np.float64)
            if sparsity.is_wide:
                yield partial(_refined, precise, partial(_iterate, matrix))
            try:
                factors = sparsity.factorise(matrix)
            except RuntimeError:  # singular, once rounded
                pass
            else:
                yield partial(_refined, precise, lambda b, t: factors.solve(b, "T" if t else "N"))
        if size * sparsity.bandwidth <= _LARGEST_BAND:
            yield BandedFactors(self._moves, self._leak, sparsity).solve


def _refined(matrix: sparse.csr_array, rough: _Method, right: Floats, transposed: bool) -> Floats:
    """Correct a rough solution by its precise residual, until it no longer moves."""
    matrix, solution = matrix.T if transposed else matrix, rough(right, transposed)
    for _ in range(_REFINEMENTS):
        if not np.isfinite(solution).all():
            break
        effort.spend(30 * matrix.nnz)
        correction = rough((right - matrix @ solution).astype(np.float64), transposed)
        solution += correction
        if np.abs(correction).max() <= _TOLERANCE * np.abs(solution).max():
            return solution
    return np.full(len(right), np.nan)


def _iterate(matrix: sparse.csr_array, right: Floats, transposed: bool) -> Floats:
    matrix, size = matrix.T if transposed else matrix, len(right)
    product = metered(matrix.dot, size, 2 * matrix.nnz + 20 * size)
    scaling = sparse.diags_array(1 / matrix.diagonal())
    solution, failed = linalg.gcrotmk(product, right, M=scaling, rtol=1e-7, maxiter=100)
    return np.full(size, np.nan) if failed else np.asarray(solution)
