"""Random streams small enough to pass to compiled code for free.

A stream is one 64-bit word in an array, advanced by SplitMix64 (Steele, Lea and Flood, 2014).
"""

import math
from enum import IntEnum
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from loco_gym import checks
from loco_gym.arrays import Floats, Ints
from loco_gym.jit import kernel, unsigned

Stream: TypeAlias = NDArray[np.uint64]


class Role(IntEnum):
    """Spawn keys, so that one seed gives each user of randomness an unrelated stream."""

    EXPLORER = 1
    AGENT = 2
    EVALUATION = 3
    WALKS = 4
    RANDOM_PLAY = 5
    COVER = 6


def new_stream(role: Role, *seeds: int | None) -> Stream:
    """Return a stream that depends on every seed given, or on fresh entropy if all are None."""
    entropy = [seed for seed in map(checks.seed, seeds) if seed is not None]
    sequence = np.random.SeedSequence(entropy or None, spawn_key=(role,))
    return np.asarray(sequence.generate_state(1, np.uint64), np.uint64)


@kernel
def uniform(stream: Stream) -> float:
    """Draw from [0, 1)."""
    word = stream[0] + np.uint64(0x9E3779B97F4A7C15)
    stream[0] = word
    return float(np.int64(scramble(word) >> np.uint64(11))) * 2.0**-53


@kernel
def normal(stream: Stream) -> float:
    """Draw from the standard normal distribution, by Marsaglia's polar method."""
    while True:
        x, y = 2 * uniform(stream) - 1, 2 * uniform(stream) - 1
        square = x * x + y * y
        if 0 < square < 1:
            return x * math.sqrt(-2 * math.log(square) / square)


@kernel
def gamma(stream: Stream, shape: float) -> float:
    """Draw from the gamma distribution of a shape from 1 (Marsaglia and Tsang, 2000)."""
    mode = shape - 1 / 3
    while True:
        x = normal(stream)
        cube, draw = (1 + x / math.sqrt(9 * mode)) ** 3, 1 - uniform(stream)
        if cube > 0 and (
            draw < 1 - 0.0331 * x**4  # spares most draws the logarithms
            or math.log(draw) < x * x / 2 + mode * (1 - cube + math.log(cube))
        ):
            return float(mode * cube)


@kernel
def scramble(word: np.uint64) -> np.uint64:
    """Map a word to one that looks unrelated."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def fill_uniform(stream: Stream, draws: Floats) -> None:
    """Fill a flat array with draws from [0, 1)."""
    for index in range(len(draws)):
        draws[index] = uniform(stream)


@kernel
def seed_consecutively(streams: Stream, seed: np.uint64) -> None:
    """Start a stream for each of seed, seed + 1, …. A `SeedSequence` each would take far longer."""
    for index in range(len(streams)):
        streams[index] = scramble(seed + np.uint64(index))


@kernel
def draw_entry(stream: Stream, offsets: Ints, cumulative: Floats, row: int) -> int:
    """Draw the position of one entry from a row of a sparse table of cumulative probabilities."""
    if len(cumulative) == len(offsets) - 1:  # every row is certain
        return row
    low, last = int(offsets[unsigned(row)]), int(offsets[unsigned(row + 1)]) - 1
    draw = uniform(stream)
    while last - low > 8:
        middle = (low + last) // 2
        low, last = (middle + 1, last) if cumulative[middle] <= draw else (low, middle)
    entry = low
    for candidate in range(low, last):  # counting a few beats a search that the CPU mispredicts
        entry += cumulative[unsigned(candidate)] <= draw
    return entry


def cumulate(offsets: Ints, probabilities: Floats) -> Floats:
    """Return running sums within each row of a sparse table, for `draw_entry`."""
    cumulative = probabilities.copy()
    _cumulate(offsets, cumulative)
    return cumulative


@kernel
def _cumulate(offsets: Ints, values: Floats) -> None:
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row] + 1, offsets[row + 1]):
            values[entry] += values[entry - 1]
