"""The second largest eigenvalue modulus (SLEM) and the absolute spectral gap."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph, linalg

from loco_gym.arrays import Floats
from loco_gym.chains.graph import mixes
from loco_gym.chains.matrices import Matrix, as_chain, entry_rows, remove_shared_mass
from loco_gym.chains.powers import MAX_DENSE_STATES

_DENSE_STATES = 1_000  # up to here, finding every eigenvalue takes about a second
_SHIFT = 1 + 1e-9  # just outside the spectrum, so that the shifted matrix can be factorised
_TOLERANCE = 1e-6


def slem(matrix: Matrix) -> float:
    """Return the largest modulus of an eigenvalue, the unit one aside (LOCO, equation 2).

    It is 1 for a chain that is periodic or has several closed classes, and 0 for a single state.

    Raises:
        ArithmeticError: If a non-reversible chain's eigenvalues are so sensitive to rounding that
            floating point cannot find them to 1e-6, or if it is large and circulates slowly.
    """
    chain = as_chain(matrix)
    if not mixes(chain):
        return 1.0
    # Mass that all rows share moves only the unit eigenvalue, and what remains is often reducible.
    # The spectrum is then that of the communicating classes, and each alone is better behaved.
    _, chain = remove_shared_mass(chain)
    _, class_of = csgraph.connected_components(chain, connection="strong")
    sizes = np.bincount(class_of)
    moduli = [np.zeros(1), chain.diagonal()[sizes[class_of] == 1]]
    for members in np.split(np.argsort(class_of, kind="stable"), np.cumsum(sizes)):
        if len(members) > 1:
            moduli.append(_largest_moduli(chain[members][:, members]))
    return min(1.0, float(_two_largest(np.concatenate(moduli))[0]))


def spectral_gap(matrix: Matrix) -> float:
    """Return the absolute spectral gap, 1 − SLEM."""
    return 1 - slem(matrix)


def _two_largest(eigenvalues: NDArray[Any]) -> Floats:
    return np.sort(np.abs(eigenvalues))[-2:]


def _largest_moduli(block: sparse.csr_array) -> Floats:
    """Return the two largest eigenvalue moduli of an irreducible block."""
    if _is_reversible(block):  # a symmetric matrix has its spectrum, and rounding cannot upset that
        return _two_largest(_symmetric_eigenvalues(block.sqrt().multiply(block.T.sqrt())))
    # Rounding can move these eigenvalues far. It moves those of a shuffled transpose differently.
    order = np.random.default_rng(0).permutation(block.shape[0])
    first, second = (_two_largest(_eigenvalues(each)) for each in (block, block[order][:, order].T))
    if np.abs(first - second).max() > _TOLERANCE:
        raise ArithmeticError(
            f"this chain's SLEM is too sensitive to rounding to compute: two attempts gave "
            f"{first[0]:.7f} and {second[0]:.7f}. kappa_gen bounds it from above, and is stable"
        )
    return first


def _symmetric_eigenvalues(block: sparse.csr_array) -> NDArray[Any]:
    if block.shape[0] <= _DENSE_STATES:
        return np.linalg.eigvalsh(block.toarray())
    try:
        return _arpack(linalg.eigsh, block, k=2, ncv=40, maxiter=20)
    except linalg.ArpackNoConvergence:
        # A slow chain crowds its eigenvalues at the ends, where inverting spreads them out.
        top = _arpack(linalg.eigsh, block, k=2, sigma=_SHIFT)
        return np.append(top, _arpack(linalg.eigsh, block, k=1, sigma=-_SHIFT))


def _eigenvalues(block: sparse.csr_array) -> NDArray[Any]:
    if block.shape[0] <= _DENSE_STATES:
        return np.linalg.eigvals(block.toarray())
    with suppress(linalg.ArpackNoConvergence):
        return _arpack(linalg.eigs, block, k=6, ncv=60, maxiter=20, tol=1e-12)
    # Inverting around ±1 finds the outermost eigenvalues only if they lie along the real axis,
    # as a rough search shows that they do for a walk that is reversible but for its resets.
    with suppress(linalg.ArpackNoConvergence):
        if np.abs(_arpack(linalg.eigs, block, k=8, ncv=60, maxiter=50, tol=1e-2).imag).max() < 1e-3:
            top = _arpack(linalg.eigs, block, k=6, sigma=_SHIFT, maxiter=200)
            bottom = _arpack(linalg.eigs, block, k=1, sigma=-_SHIFT, maxiter=200, tol=1e-8)
            return np.append(top, bottom)
    if block.shape[0] <= MAX_DENSE_STATES:
        return np.linalg.eigvals(block.toarray())
    raise ArithmeticError(
        f"this chain has many complex eigenvalues near the unit circle, so its SLEM can be found "
        f"only up to {MAX_DENSE_STATES:,} states; it has {block.shape[0]:,}"
    )


def _arpack(solver: Any, block: sparse.csr_array, **options: Any) -> NDArray[Any]:
    start = np.random.default_rng(0).random(block.shape[0])
    return np.asarray(solver(block, v0=start, return_eigenvectors=False, **options))


def _is_reversible(block: sparse.csr_array) -> bool:
    """Test detailed balance in logarithms: a drift makes stationary masses underflow."""
    block.sort_indices()
    reverse = block.T.tocsr()
    if not (
        np.array_equal(block.indptr, reverse.indptr)
        and np.array_equal(block.indices, reverse.indices)
    ):
        return False
    order, parent = csgraph.breadth_first_order(block, 0)
    children, parents = order[1:], parent[order[1:]]
    rises = np.log(block[parents, children]) - np.log(block[children, parents])
    log_mass = np.zeros(block.shape[0])
    for child, rise in zip(children, rises, strict=True):
        log_mass[child] = log_mass[parent[child]] + rise
    outflow = log_mass[entry_rows(block.indptr)] + np.log(block.data)
    inflow = log_mass[block.indices] + np.log(reverse.data)
    return bool(np.allclose(outflow, inflow, rtol=1e-13, atol=1e-10))
