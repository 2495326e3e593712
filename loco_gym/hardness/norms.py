"""The distribution norm and its dual (Maillard, Mann and Mannor, section 2)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from loco_gym import checks
from loco_gym.arrays import Floats
from loco_gym.chains.matrices import as_distribution, entry_rows


def distribution_norm(f: ArrayLike, p: ArrayLike) -> float:
    """Return ‖f‖ₚ, the standard deviation of the values `f` under `p` (equation 1)."""
    masses, values = as_distribution("p", p), checks.floats("f", f)
    if values.shape != masses.shape or not np.isfinite(values[masses > 0]).all():
        raise ValueError(f"f must be {len(masses)} finite numbers, one for each entry of p")
    return float(row_norms(values, sparse.csr_array([masses]))[0])


def dual_norm(q: ArrayLike, p: ArrayLike) -> float:
    """Return ‖q − p‖⋆,ₚ = √Σ(q − p)²/p (Lemma 1). It is infinite if q leaves the support of p.

    It is the most that the means of a function under q and p can differ, in units of ‖f‖ₚ.
    """
    masses = as_distribution("p", p)
    rows = (sparse.csr_array([each]) for each in (as_distribution("q", q, len(masses)), masses))
    return float(row_dual_norms(*rows)[0])


def row_norms(values: Floats, table: sparse.csr_array) -> Floats:
    """Return the norm of `values` under each row of a table."""
    rows, outcomes = entry_rows(table.indptr), values[table.indices]
    outcomes -= outcomes[table.indptr[:-1]][rows]  # so that equal values give exactly 0
    outcomes -= np.bincount(rows, table.data * outcomes)[rows]
    unit = np.abs(outcomes).max() or 1.0  # so that squares neither overflow nor vanish
    return unit * np.sqrt(np.bincount(rows, table.data * (outcomes / unit) ** 2), dtype=np.float64)


def row_dual_norms(estimate: sparse.csr_array, table: sparse.csr_array) -> Floats:
    """Return the dual norm of the error in each row of an estimate of a table."""
    errors = (estimate - table).tocoo()
    if not errors.nnz:
        return np.zeros(table.shape[0])
    with np.errstate(divide="ignore"):
        terms = errors.data / table[errors.row, errors.col] * errors.data
    return np.sqrt(np.bincount(errors.row, terms, table.shape[0]), dtype=np.float64)
