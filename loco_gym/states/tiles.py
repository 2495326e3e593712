"""States for continuous observations and images, which must be rounded ever to recur."""

import math
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from loco_gym import checks
from loco_gym.arrays import Floats, Ints
from loco_gym.jit import bind, compilable, kernel, unsigned
from loco_gym.spaces import shaped
from loco_gym.states.base import States, digits, entry_names
from loco_gym.states.hashing import KEY_LIMIT, digest
from loco_gym.streams import fill_uniform, scramble

_NO_BOUND = 1e6  # environments write "unbounded" as infinity, or as some huge number
_ASINH_SPAN = 4  # an unbounded entry has as many tiles in about ±3.6 as a bounded one has in all
_ASINH_SPANS = 8  # and is told apart up to about ±4 million
_DIRECTIONS = 16
_CODES = 32  # whole numbers below this are symbols: as pixels they would all be near black
IMAGE_SIDE = 32


class _Rounded(States):
    def __init__(self, space: gym.Space[Any]) -> None:
        if not isinstance(space, gym.spaces.Box):
            raise TypeError(f"space must be a Box, got {space}")
        self._shape = space.shape
        self._low, high = space.low.ravel().astype(np.float64), space.high.ravel()
        is_bounded = (np.abs(self._low) < _NO_BOUND) & (np.abs(high) < _NO_BOUND)
        self._low[~is_bounded] = 0
        self._span = np.where(is_bounded, high - self._low, 0)  # 0 stands for no bounds
        bounds = digest(np.array([self._low, self._span], "<f4").tobytes())
        self._space_name = f"{space.shape}, {bounds:x}"

    def key(self, observation: Any) -> int:
        """Return the key of the observation's tile."""
        key = np.empty(1, np.int64)
        self._fill(shaped("observation", observation, self._shape).reshape(1, -1), key)
        return key.item()

    def keys(self, observations: Iterable[Any]) -> Ints:
        """Return the key of each observation's tile."""
        if not isinstance(observations, np.ndarray) or observations.dtype == object:
            return super().keys(observations)
        keys = np.empty(len(observations), np.int64)
        points = shaped("observations", observations, (len(keys), *self._shape))
        self._fill(points.reshape(len(keys), math.prod(self._shape)), keys)
        return keys

    @abstractmethod
    def _fill(self, points: NDArray[Any], keys: Ints) -> None: ...


class Tiles(_Rounded):
    """Cuts each entry of a `Box` into equal tiles. An unbounded entry is cut on an asinh scale.

    Args:
        space: The observation space.
        bins: The tiles for each entry, as one number or an array. By default an even number, at
            most 32, that makes about 20,000 tiles in all.
    """

    def __init__(self, space: gym.Space[Any], bins: ArrayLike | None = None) -> None:
        super().__init__(space)
        if bins is None:
            bins = min(32, max(2, 2 * round(20_000 ** (1 / max(1, len(self._low))) / 2)))
        given = np.ravel(bins).tolist()
        if len(given) not in (1, len(self._low)):
            raise ValueError(f"bins must be one number or {len(self._low)}, got {len(given)}")
        given = [checks.integer("bins", each, 1, 10**9) for each in given]
        self._counts = np.where(self._span > 0, 1, _ASINH_SPANS) * given
        total = math.prod(self._counts.tolist())
        if total >= KEY_LIMIT:
            raise ValueError("too many tiles: lower bins, or use ProjectedTiles")
        self.size = total if self._span.all() else None
        self.description = f"Tiles({self._space_name}, bins={given})"
        self._single = _SinglePoint(
            np.zeros((1, len(self._low))),
            self._low,
            self._span,
            self._counts,
            np.zeros(1, np.int64),
        )
        self._bound = bind(self._single)

    def key(self, observation: Any) -> int:
        """Return the key of the observation's tile."""
        self._single.points[0] = shaped("observation", observation, self._shape).ravel()
        return self._bound.tile()

    def _fill(self, points: NDArray[Any], keys: Ints) -> None:
        _tile(points, self._low, self._span, self._counts, keys)

    def _describe(self, keys: Ints) -> dict[str, Ints]:
        tiles = digits(keys, self._counts.tolist())
        return dict(zip(entry_names("tile", self._shape), tiles, strict=True))


@compilable
@dataclass(eq=False)
class _SinglePoint:
    """Holds the arguments of `_tile`, which cost more to pass than one point does to tile."""

    points: Floats
    low: Floats
    span: Floats
    counts: Ints
    keys: Ints

    def tile(self) -> int:
        _tile(self.points, self.low, self.span, self.counts, self.keys)
        return int(self.keys[0])


class ProjectedTiles(_Rounded):
    """Tiles 16 fixed random projections of a large `Box`, so that near observations share a key.

    An image is first averaged down to 32 × 32. SimHash, which keeps only each projection's sign,
    cannot see a small sprite move over a large background.

    Args:
        space: The observation space.
        width: A tile's width, as a root-mean-square change in entries scaled to [0, 1]. Two
            observations mostly share a key if they differ by under a fiftieth of this.
        exact_grids: Whether an observation of only whole numbers between ±32 is a state of its
            own. Boards and MiniGrid's symbolic grids often declare an image's space.
    """

    def __init__(
        self, space: gym.Space[Any], width: float = 0.03, *, exact_grids: bool = True
    ) -> None:
        super().__init__(space)
        self._exact_grids = exact_grids
        width = checks.real("width", width, 1e-9, 1e9)
        self._block_of = _blocks(self._shape)
        self._block_size = np.bincount(self._block_of)
        self._low, self._span = (
            np.bincount(self._block_of, each) / self._block_size for each in (self._low, self._span)
        )
        draws = np.empty((len(self._low), _DIRECTIONS))
        fill_uniform(np.zeros(1, np.uint64), draws.ravel())  # NumPy's draws may change some day
        scale = width * math.sqrt(min(len(self._low), IMAGE_SIDE**2))
        self._weights = np.where(draws < 0.5, 1.0, -1.0) / scale
        options = f"width={width}{'' if exact_grids else ', exact_grids=False'}"
        self.description = f"ProjectedTiles({self._space_name}, {options})"

    def _fill(self, points: NDArray[Any], keys: Ints) -> None:
        means, position = np.empty(len(self._low)), np.empty(_DIRECTIONS)
        for row, point in enumerate(points):
            key = _grid_key(point) if self._exact_grids else -1
            if key < 0:
                _average(point, self._block_of, self._block_size, means)
                key = _project(means, self._low, self._span, self._weights, position)
            keys[row] = key


def is_image(space: gym.spaces.Box) -> bool:
    """Say whether a space is that of 8-bit pixels, with two long axes."""
    is_full_range = bool((space.low == 0).all() and (space.high == 255).all())
    return space.dtype == np.uint8 and is_full_range and _has_two_long_axes(space.shape)


def _has_two_long_axes(shape: tuple[int, ...]) -> bool:
    return sum(length >= IMAGE_SIDE for length in shape) >= 2


def _blocks(shape: tuple[int, ...]) -> Ints:
    """Return the block that each entry is averaged into."""
    sides = [min(length, IMAGE_SIDE) if _has_two_long_axes(shape) else length for length in shape]
    axes = (np.arange(length) * side // length for length, side in zip(shape, sides, strict=True))
    return np.ravel(np.ravel_multi_index(np.ix_(*axes), sides)).astype(np.int32)


@kernel
def _scaled(value: float, low: float, span: float) -> float:
    """Map an entry to [0, 1]."""
    if math.isnan(value):
        raise ValueError("observation holds NaN")
    share = (value - low) / span if span else math.asinh(value) / (_ASINH_SPAN * _ASINH_SPANS) + 0.5
    return min(max(share, 0.0), 1.0)


@kernel
def _tile(points: NDArray[Any], low: Floats, span: Floats, counts: Ints, keys: Ints) -> None:
    for row in range(len(keys)):
        key = 0
        for entry in range(len(low)):
            share = _scaled(np.float64(points[row, entry]), low[entry], span[entry])
            key = key * counts[entry] + min(int(share * counts[entry]), counts[entry] - 1)
        keys[row] = key


@kernel
def _grid_key(point: NDArray[Any]) -> int:
    """Hash a grid of symbols. Return −1 at the first entry that is no symbol."""
    word = np.uint64(1)
    for entry in range(len(point)):
        value = np.float64(point[entry])
        if value != 0:
            if not abs(value) < _CODES or value != math.floor(value):
                return -1
            word = scramble(scramble(word) + np.uint64((2 * entry + 1) * _CODES + int(value)))
    return int(word >> np.uint64(2))


@kernel
def _average(point: NDArray[Any], block_of: Ints, block_size: Ints, means: Floats) -> None:
    for block in range(len(means)):
        means[block] = 0
    for entry in range(len(point)):
        means[unsigned(block_of[entry])] += point[entry]
    for block in range(len(means)):
        means[block] /= block_size[block]


@kernel
def _project(means: Floats, low: Floats, span: Floats, weights: Floats, position: Floats) -> int:
    for direction in range(_DIRECTIONS):
        position[direction] = (direction + 0.5) / _DIRECTIONS  # no tile's edge lies at the origin
    for block in range(len(means)):
        share = _scaled(means[block], low[block], span[block]) * (
            1 if span[block] else _ASINH_SPANS
        )
        for direction in range(_DIRECTIONS):
            position[direction] += share * weights[block, direction]
    word = np.uint64(0)
    for direction in range(_DIRECTIONS):
        word = scramble(word + np.uint64(math.floor(position[direction])) + np.uint64(1))
    return int(word >> np.uint64(2))
