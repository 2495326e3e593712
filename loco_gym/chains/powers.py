"""Dense powers of a chain, by repeated squaring."""

from scipy import sparse

from loco_gym import effort
from loco_gym.arrays import Floats

MAX_DENSE_STATES = 3_000


class Powers:
    """The matrices M, M², M⁴, …, each computed once, when first needed."""

    def __init__(self, chain: sparse.csr_array, measure: str) -> None:
        if chain.shape[0] > MAX_DENSE_STATES:
            raise effort.TooCostlyError(
                f"{measure} needs dense matrix powers, so it takes at most "
                f"{MAX_DENSE_STATES:,} states; matrix has {chain.shape[0]:,}"
            )
        self._squares: list[Floats] = [chain.toarray()]

    def square(self, times: int) -> Floats:
        """Return M squared `times` times over."""
        while len(self._squares) <= times:
            square = self.product(self._squares[-1], len(self._squares) - 1)
            # Rounding in the row sums would double with every squaring.
            square /= square.sum(axis=1, keepdims=True)
            square[square < 1e-100] = 0  # products that underflow are very slow
            self._squares.append(square)
        return self._squares[times]

    def product(self, rows: Floats, times: int) -> Floats:
        """Return `rows` times M squared `times` times over."""
        effort.spend(product_work(rows.shape[1]) * max(len(rows), 10) / rows.shape[1])
        return rows @ self.square(times)

    def rows(self, exponent: int, states: list[int] | slice = slice(None)) -> Floats:
        """Return some rows of M to a positive power."""
        first, *others = (bit for bit in range(exponent.bit_length()) if exponent >> bit & 1)
        rows = self.square(first)[states]
        for bit in others:
            rows = self.product(rows, bit)
        return rows


def product_work(size: int) -> float:
    """Return the work of multiplying two dense matrices."""
    return size**3 / 15
