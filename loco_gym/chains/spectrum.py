"""The second largest eigenvalue modulus (SLEM) and the absolute spectral gap."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from loco_gym.arrays import Floats
from loco_gym.chains.graph import mixes
from loco_gym.chains.matrices import Matrix, as_chain, entry_rows

_DENSE_STATES = 1_000  # up to here, finding every eigenvalue takes under a second
_SHIFT = 1 + 1e-9  # just outside the spectrum, so that the shifted matrix can be factorised


def slem(matrix: Matrix) -> float:
    """Return the largest modulus of an eigenvalue, the unit one aside (LOCO, equation 2).

    It is 1 for a chain that is periodic or has several closed classes, and 0 for a single state.

    Raises:
        ArithmeticError: If the iterative solver, used past 1,000 states, does not converge.
    """
    chain = as_chain(matrix)
    if not mixes(chain):
        return 1.0
    # The spectrum is that of the communicating classes together, and each alone is better behaved.
    _, class_of = csgraph.connected_components(chain, connection="strong")
    sizes = np.bincount(class_of)
    moduli = [np.zeros(1), chain.diagonal()[sizes[class_of] == 1]]
    for members in np.split(np.argsort(class_of, kind="stable"), np.cumsum(sizes)):
        if len(members) > 1:
            moduli.append(np.abs(_outer_eigenvalues(chain[members][:, members])))
    return min(1.0, float(np.sort(np.concatenate(moduli))[-2]))


def spectral_gap(matrix: Matrix) -> float:
    """Return the absolute spectral gap, 1 − SLEM."""
    return 1 - slem(matrix)


def _outer_eigenvalues(block: sparse.csr_array) -> Floats:
    """Return eigenvalues of an irreducible block, among them the two of largest modulus."""
    reversible = _is_reversible(block)
    if reversible:  # a symmetric matrix with the same spectrum, which rounding cannot upset
        block = block.sqrt().multiply(block.T.sqrt())
    if block.shape[0] <= _DENSE_STATES:
        return (np.linalg.eigvalsh if reversible else np.linalg.eigvals)(block.toarray())
    options = {"v0": np.random.default_rng(0).random(block.shape[0]), "return_eigenvectors": False}
    try:
        if reversible:
            return np.asarray(linalg.eigsh(block, k=2, ncv=40, maxiter=20, **options))
        return np.asarray(linalg.eigs(block, k=6, ncv=80, maxiter=300, tol=1e-12, **options))
    except linalg.ArpackNoConvergence as error:
        if not reversible:
            raise ArithmeticError(
                f"the SLEM of this non-reversible chain of {block.shape[0]:,} states did not "
                "converge: too many eigenvalues lie near the unit circle"
            ) from error
    # A slowly mixing chain crowds its eigenvalues at the ends, where inverting spreads them out.
    ends = [
        linalg.eigsh(block, k, sigma=shift, **options) for k, shift in ((2, _SHIFT), (1, -_SHIFT))
    ]
    return np.concatenate(ends)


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
