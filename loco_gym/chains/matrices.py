"""Turn what users pass into validated sparse stochastic matrices."""

from collections.abc import Callable, Set
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from loco_gym import checks
from loco_gym.arrays import Floats, Ints

Matrix: TypeAlias = Any  # nested lists, a NumPy array or any SciPy sparse format

ROW_SUM_TOLERANCE = 1e-5  # forgives float32, and thirds typed to six places


def as_sparse(name: str, matrix: Matrix) -> sparse.csr_array:
    """Return a float64 CSR copy of a two-dimensional `matrix`, with no stored zeros."""
    matrix = matrix.copy() if sparse.issparse(matrix) else checks.floats(name, matrix)
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise ValueError(f"{name} must be a non-empty matrix, got shape {matrix.shape}")
    if hasattr(matrix, "check_format"):  # SciPy trusts indices that were given directly
        matrix.check_format()
    rows = sparse.csr_array(matrix)
    rows.data = checks.floats(name, rows.data)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows


def normalise_rows(rows: sparse.csr_array, describe_row: Callable[[int], str]) -> None:
    """Refuse rows that are not distributions, and remove rounding error from the rest in place."""
    invalid = np.flatnonzero(~((rows.data >= 0) & (rows.data < np.inf)))
    if invalid.size:
        row = int(np.searchsorted(rows.indptr, invalid[0], side="right")) - 1
        raise ValueError(f"{describe_row(row)} holds {rows.data[invalid[0]]}, not a probability")
    totals = rows @ np.ones(rows.shape[1])
    wrong = np.flatnonzero(np.abs(totals - 1) > ROW_SUM_TOLERANCE)
    if wrong.size:
        raise ValueError(f"{describe_row(int(wrong[0]))} sums to {totals[wrong[0]]:.8g}, not 1")
    rows.data /= np.repeat(totals, np.diff(rows.indptr))


def as_chain(matrix: Matrix) -> sparse.csr_array:
    """Return a validated copy of a square row-stochastic matrix."""
    if hasattr(matrix, "uniform_chain"):
        raise TypeError(f"matrix must be a chain, got {matrix}: pass its uniform_chain()")
    chain = as_sparse("matrix", matrix)
    if chain.shape[0] != chain.shape[1]:
        raise ValueError(f"matrix must be square, got shape {chain.shape}")

    def describe(row: int) -> str:
        is_transposed = np.allclose(chain.sum(axis=0), 1, atol=ROW_SUM_TOLERANCE)
        return f"{'the columns sum to 1, so pass the transpose: ' * is_transposed}matrix row {row}"

    normalise_rows(chain, describe)
    return chain


def as_distribution(name: str, masses: ArrayLike, size: int | None = None) -> Floats:
    """Return a validated copy of a probability vector, of `size` entries if that is given."""
    vector = checks.floats(name, masses)
    if vector.shape != (size or vector.size,) or not vector.size:
        expected = f"have shape {(size,)}" if size else "be a vector of probabilities"
        raise ValueError(f"{name} must {expected}, got shape {vector.shape}")
    row = as_sparse(name, [vector])
    normalise_rows(row, lambda _: name)
    return np.asarray(row.toarray()[0])


def as_states(name: str, states: ArrayLike, size: int) -> Ints:
    """Return the distinct states that a number, a collection or a boolean mask names."""
    array = np.array(sorted(states) if isinstance(states, Set) else states, ndmin=1)
    if array.dtype == np.bool_ and array.shape == (size,):
        array = np.flatnonzero(array)
    if not array.size:
        raise ValueError(f"{name} holds no state")
    if array.ndim != 1 or array.dtype.kind not in "iu":
        raise TypeError(f"{name} must be state numbers or {size} booleans, got {states!r:.60}")
    if (outside := (array < 0) | (array >= size)).any():
        raise ValueError(f"{name} holds {array[outside][0]}, but states run from 0 to {size - 1}")
    return np.unique(array).astype(np.int64)


def remove_shared_mass(chain: sparse.csr_array) -> tuple[float, sparse.csr_array]:
    """Subtract each column's least entry, such as a reset gives. Return their sum, and the rest."""
    if np.bincount(chain.indices, minlength=1).max() < chain.shape[0]:
        return 0.0, chain
    floors = chain.min(axis=0).toarray().ravel()
    rest = chain.copy()
    rest.data -= floors[rest.indices]
    rest.eliminate_zeros()
    return float(floors.sum()), rest


def entry_rows(offsets: Ints) -> Ints:
    """Return the row of each stored entry of a CSR table."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=offsets.dtype), np.diff(offsets))
