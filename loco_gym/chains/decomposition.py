"""LOCO's decomposition of a chain by a cover of its states (section 3.2 and appendix B)."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from loco_gym import checks
from loco_gym.chains.contraction import dobrushin, kappa_gen
from loco_gym.chains.cover import cover_bound_from_gap
from loco_gym.chains.graph import is_irreducible
from loco_gym.chains.long_run import LongRun
from loco_gym.chains.matrices import Matrix, as_chain, as_states
from loco_gym.chains.results import Bound, unmet
from loco_gym.chains.reversibility import is_balanced
from loco_gym.chains.spectrum import one_sided_gap

GapName: TypeAlias = Literal["spectral", "dobrushin", "kappa_gen"]
_GAPS: dict[str, Callable[[sparse.csr_array], float]] = {
    "spectral": one_sided_gap,
    "dobrushin": lambda chain: 1 - dobrushin(chain),
    "kappa_gen": lambda chain: 1 - kappa_gen(chain),
}


class Decomposition:
    """An irreducible chain, split by subsets that together hold every state.

    Args:
        matrix: The chain.
        subsets: The states of each subset, such as a LOCO cover's `subsets`. They should overlap.

    Attributes:
        subsets: The states of each subset, in ascending order.
        overlap: O, the most subsets that one state is in.
    """

    def __init__(self, matrix: Matrix, subsets: Iterable[ArrayLike]) -> None:
        self._chain = as_chain(matrix)
        size = self._chain.shape[0]
        self.subsets = [as_states(f"subsets[{i}]", each, size) for i, each in enumerate(subsets)]
        states = np.concatenate([np.zeros(0, np.int64), *self.subsets])
        memberships = np.bincount(states, minlength=size)
        if not memberships.all():
            raise ValueError(f"subsets must cover every state, but miss {memberships.argmin()}")
        if not is_irreducible(self._chain):
            raise ValueError("matrix must be irreducible: decompose each closed class by itself")
        self.overlap = int(memberships.max())
        offsets = np.cumsum([0, *map(len, self.subsets)])
        self._members = sparse.csr_array((np.ones(len(states)), states, offsets))

    @cached_property
    def restricted(self) -> list[sparse.csr_array]:
        """The chain on each subset, which stays put where the whole chain would leave it."""
        return [_with_holding(self._chain[each][:, each]) for each in self.subsets]

    @cached_property
    def projection(self) -> sparse.csr_array:
        """The chain between subsets, which moves from i to j with π(Sᵢ ∩ Sⱼ)/(O·π(Sᵢ))."""
        shared = self._members @ sparse.diags_array(LongRun(self._chain).masses) @ self._members.T
        if not shared.diagonal().all():
            raise ArithmeticError("a subset's stationary mass is too small for floating point")
        return _with_holding(sparse.diags_array(1 / (self.overlap * shared.diagonal())) @ shared)

    def gap_bound(self, gap: GapName = "spectral", *, absolute: bool = False) -> Bound:
        """Bound a reversible chain's 1 − λ₂ from below, by gap(M_O)·minᵢ gap(Mᵢ)/O².

        Args:
            gap: The gap to take of the parts: 1 − λ₂ (Lemma 3), 1 − κ (Theorem 2) or 1 − κ_gen.
            absolute: Whether to bound 1 − SLEM, as the paper does. That needs a lazy chain.
        """
        gap_of = _GAPS[checks.choice("gap", gap, _GAPS)]
        is_lazy = self._chain.diagonal().min() >= 0.5 - 1e-12
        conditions = {
            "the chain is not reversible": is_balanced(self._chain),
            "the chain holds with a chance under ½ somewhere": is_lazy or not absolute,
        }
        product = gap_of(self.projection) * min(map(gap_of, self.restricted))
        return Bound(product / self.overlap**2, unmet(conditions))

    def cover_time_bound(self, gap: GapName = "spectral") -> Bound:
        """Bound the cover time from above: Theorem 1, or Theorem 3 with a contraction gap.

        The conditions are those of `broder_karlin_bound`.
        """
        return cover_bound_from_gap(self._chain, self.gap_bound(gap).formula)


def _with_holding(moves: sparse.csr_array) -> sparse.csr_array:
    """Put what each row lacks on its diagonal."""
    lacking = 1 - moves.sum(axis=1)
    return as_chain(moves + sparse.diags_array(np.where(lacking > 1e-15, lacking, 0)))
