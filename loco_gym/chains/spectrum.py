"""The second largest eigenvalue modulus (SLEM) and the absolute spectral gap."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph, linalg

from loco_gym import effort
from loco_gym.arrays import Floats
from loco_gym.chains.graph import members_of, mixes
from loco_gym.chains.matrices import Matrix, as_chain, remove_shared_mass
from loco_gym.chains.powers import MAX_DENSE_STATES
from loco_gym.chains.reversibility import is_balanced
from loco_gym.chains.sparsity import Sparsity, metered

_DENSE_STATES = 1_000  # up to here, finding every eigenvalue takes about a second
_SHIFT = 1 + 1e-9  # just outside the spectrum, so that the shifted matrix can be factorised
_TOLERANCE = 1e-6
_BISECTIONS = 45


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
    if len(sizes) == 1 < chain.shape[0]:
        moduli.append(_largest_moduli(chain))
    else:
        blocks = (chain[each][:, each] for each in members_of(class_of) if len(each) > 1)
        moduli += map(_largest_moduli, blocks)
    return min(1.0, float(_two_largest(np.concatenate(moduli))[0]))


def spectral_gap(matrix: Matrix) -> float:
    """Return the absolute spectral gap, 1 − SLEM."""
    return 1 - slem(matrix)


def slem_floor(chain: sparse.csr_array) -> float:
    """Bound the SLEM of a chain that mixes from below, by the eigenvalues nearest to 1."""

    def nearest(matrix: sparse.csr_array) -> NDArray[Any]:
        return _Search(matrix).nearest(linalg.eigs, _SHIFT, k=3, maxiter=20)

    if chain.shape[0] > _DENSE_STATES:
        with suppress(linalg.ArpackNoConvergence):
            return float(_checked_twice(nearest, chain)[0])
    raise ArithmeticError("no eigenvalue near 1 can be found")


def one_sided_gap(chain: sparse.csr_array) -> float:
    """Return 1 − λ₂ for a reversible chain, and 1 for a single state."""
    if chain.shape[0] == 1:
        return 1.0
    return 2 * spectral_gap((chain + sparse.eye_array(chain.shape[0])) / 2)  # none is negative


def _two_largest(eigenvalues: NDArray[Any]) -> Floats:
    return np.sort(np.abs(eigenvalues))[-2:]


def _largest_moduli(block: sparse.csr_array) -> Floats:
    """Return the two largest eigenvalue moduli of an irreducible block."""
    if is_balanced(block):  # a symmetric matrix has its spectrum, and rounding cannot upset that
        return _two_largest(_symmetric_eigenvalues(block.sqrt().multiply(block.T.sqrt())))
    return _checked_twice(_eigenvalues, block)


def _checked_twice(find: Callable[[sparse.csr_array], Any], block: sparse.csr_array) -> Floats:
    """Rounding can move eigenvalues far. It moves those of a shuffled transpose differently."""
    order = np.random.default_rng(0).permutation(block.shape[0])
    first, second = (_two_largest(find(each)) for each in (block, block[order][:, order].T.tocsr()))
    if np.abs(first - second).max() > _TOLERANCE:
        raise ArithmeticError(
            f"this chain's SLEM is too sensitive to rounding to compute: two attempts gave "
            f"{first[0]:.7f} and {second[0]:.7f}; kappa_gen bounds it from above"
        )
    return first


def _symmetric_eigenvalues(block: sparse.csr_array) -> NDArray[Any]:
    if block.shape[0] <= _DENSE_STATES:
        return np.linalg.eigvalsh(block.toarray())
    search = _Search(block)
    if search.sparsity.is_wide:
        with suppress(linalg.ArpackNoConvergence):
            return search.outermost(linalg.eigsh, k=2, ncv=40, maxiter=100, tol=1e-12)
    top = _extremes(search, 1, 2)
    if not search.count_beyond(-top.min() - 1e-12):
        return top
    return np.append(top, _extremes(search, -1, 1))


def _extremes(search: "_Search", sign: int, count: int) -> NDArray[Any]:
    """Return the highest or the lowest eigenvalues of a symmetric block."""
    with suppress(linalg.ArpackNoConvergence):
        return search.nearest(linalg.eigsh, sign * _SHIFT, k=count, ncv=14, maxiter=20, tol=1e-10)
    # A drift crowds the eigenvalues far from ±1, where inverting cannot tell them apart.
    low, high = np.zeros(count), np.full(count, _SHIFT)
    for rank in [*range(count)] * _BISECTIONS:
        middle = (low[rank] + high[rank]) / 2
        (low if search.count_beyond(sign * middle) > rank else high)[rank] = middle
    return np.asarray(sign * high)


def _eigenvalues(block: sparse.csr_array) -> NDArray[Any]:
    if block.shape[0] > _DENSE_STATES // 2:  # without symmetry, all of them cost far more
        search = _Search(block)
        for method in (_by_inverting, _by_multiplying)[:: -1 if search.sparsity.is_wide else 1]:
            with suppress(linalg.ArpackNoConvergence):
                if len(found := method(search)):
                    return found
    if block.shape[0] > MAX_DENSE_STATES:
        raise ArithmeticError(
            f"this chain has many complex eigenvalues near the unit circle, so its SLEM can be "
            f"found only up to {MAX_DENSE_STATES:,} states; it has {block.shape[0]:,}"
        )
    effort.spend(0.7 * block.shape[0] ** 3)
    return np.linalg.eigvals(block.toarray())


def _by_multiplying(search: "_Search") -> NDArray[Any]:
    return search.outermost(linalg.eigs, k=6, ncv=60, maxiter=20, tol=1e-12)


def _by_inverting(search: "_Search") -> NDArray[Any]:
    """Search around ±1, if a rough search shows the outermost eigenvalues along the real axis.

    They lie there for a walk that is reversible but for its resets.
    """
    rough = search.outermost(linalg.eigs, k=4, ncv=24, maxiter=100, tol=1e-2)
    if np.abs(rough.imag).max() >= 1e-3:
        return np.zeros(0)
    top = search.nearest(linalg.eigs, _SHIFT, k=4, maxiter=50, tol=1e-10)
    bottom = search.nearest(linalg.eigs, -_SHIFT, k=1, maxiter=50, tol=1e-8)
    return np.append(top, bottom)


class _Search:
    """Finds a few eigenvalues of a large block."""

    def __init__(self, block: sparse.csr_array) -> None:
        self._block, self._size, self.sparsity = block, block.shape[0], Sparsity(block)
        start = np.random.default_rng(0).random(self._size)
        self._options = {"v0": start, "return_eigenvectors": False}

    def outermost(self, solver: Any, ncv: int, **options: Any) -> NDArray[Any]:
        product = metered(self._block.dot, self._size, self._block.nnz + ncv * self._size)
        return np.asarray(solver(product, ncv=ncv, **self._options, **options))

    def nearest(self, solver: Any, shift: float, **options: Any) -> NDArray[Any]:
        """Invert around `shift`, which spreads out the eigenvalues that a slow chain crowds."""
        factors = self._factorise(shift)
        inverse = metered(factors.solve, self._size, 2 * factors.nnz + 30 * self._size)
        return np.asarray(
            solver(self._block, sigma=shift, OPinv=inverse, **self._options, **options)
        )

    def count_beyond(self, value: float) -> int:
        """Count a symmetric block's eigenvalues past `value`, by Sylvester's law of inertia."""
        try:
            return int((self._factorise(value).U.diagonal() * value > 0).sum())
        except RuntimeError:  # a pivot is exactly 0
            return self.count_beyond(value + 1e-14)

    def _factorise(self, shift: float) -> Any:
        return self.sparsity.factorise(self._block - shift * sparse.eye_array(self._size))
