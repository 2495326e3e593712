"""The mixing time of a chain."""

import math

import numpy as np

from loco_gym import checks
from loco_gym.arrays import Floats
from loco_gym.chains.graph import mixes
from loco_gym.chains.matrices import Matrix, as_chain
from loco_gym.chains.powers import Powers

_MAX_SQUARINGS = 70


def mixing_time(matrix: Matrix, xi: float = 0.25) -> float:
    """Return the least t at which every row of Mᵗ is within `xi` of stationary, in total variation.

    It is infinite for a chain that is periodic or has several closed classes. It needs dense
    powers, so it takes at most 3,000 states.
    """
    xi = checks.real("xi", xi, 1e-10, 1)
    chain = as_chain(matrix)
    if not mixes(chain):
        return math.inf
    powers = Powers(chain, "mixing_time")
    squarings = _squarings_to_converge(powers)
    # Squaring never subtracts, so it finds the limit where a linear solve would be ill-conditioned.
    stationary = powers.square(squarings + 1)[0]

    def is_mixed(rows: Floats) -> bool:
        return _farthest_row(rows, stationary) <= xi + 1e-14

    rows, unmixed_steps = np.eye(chain.shape[0]), 0
    if is_mixed(rows):
        return 0
    for bit in reversed(range(squarings)):
        later = powers.product(rows, bit)
        if not is_mixed(later):
            rows, unmixed_steps = later, unmixed_steps + 2**bit
    return unmixed_steps + 1


def _squarings_to_converge(powers: Powers) -> int:
    for squarings in range(_MAX_SQUARINGS):
        rows = powers.square(squarings)
        if _farthest_row(rows, rows[0]) < 1e-11:
            return squarings
    raise ArithmeticError(
        f"the chain mixes too slowly to measure: not settled in 2^{_MAX_SQUARINGS} steps"
    )


def _farthest_row(rows: Floats, distribution: Floats) -> float:
    return float(np.abs(rows - distribution).sum(axis=1).max() / 2)
