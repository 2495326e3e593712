"""Polygons in the unit square, and a quick way to find the edge that a moving disc meets first."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from loco_gym.arrays import Bools, Floats, Ints
from loco_gym.jit import compilable, kernel, unsigned

Polygon: TypeAlias = Sequence[tuple[float, float]]

_BORDER = ((0, 0), (1, 0), (1, 1), (0, 1))
_TILES = 128  # along one side


@compilable
class Obstacles:
    """Polygons and the square's border, as a disc meets them.

    The square is cut into tiles, each of which lists the few edges that a step from it can touch.

    Args:
        polygons: They must not overlap.
        radius: The disc's, which must exceed the side of a tile.
        reach: The farthest that one step goes.
    """

    radius: float
    edges: Floats  # x, y, the run and the rise to the other end, and 1/length²
    offsets: Ints
    nearby: Ints
    is_open: Bools  # at each tile's centre

    def __init__(self, polygons: Sequence[Polygon], radius: float, reach: float) -> None:
        self.radius = radius
        rings = [np.array(each, np.float64) for each in (_BORDER, *polygons)]
        corners = np.concatenate(rings)
        spans = np.concatenate([np.roll(ring, -1, axis=0) for ring in rings]) - corners
        self.edges = np.column_stack([corners, spans, 1 / (spans**2).sum(axis=1)])
        x, y = (np.indices((_TILES, _TILES)).reshape(2, -1) + 0.5) / _TILES
        distances = np.empty((len(x), len(self.edges)))
        _measure(self.edges, x, y, distances)
        is_near = distances <= radius + reach + 1 / _TILES
        self.offsets = np.append(0, is_near.sum(axis=1).cumsum())
        self.nearby = np.nonzero(is_near)[1].copy()
        self.is_open = is_outside(self.edges, x, y)

    def impact(self, x: float, y: float, vx: float, vy: float) -> tuple[float, float, float]:
        """Return how soon the first gap to an edge closes at its present rate, and its normal.

        The distance to an edge is convex along a line, so the disc touches nothing sooner.
        """
        tile, first = self._tile(x, y), (math.inf, 0.0, 0.0)
        for entry in range(self.offsets[unsigned(tile)], self.offsets[unsigned(tile + 1)]):
            across, down = _away_from(self.edges, self.nearby[unsigned(entry)], x, y)
            closing = -(vx * across + vy * down)
            if closing > 0:
                distance = math.sqrt(across * across + down * down)
                time = max(distance - self.radius, 0.0) * distance / closing
                if time < first[0]:
                    first = time, across, down
        return first

    def has_room(self, x: float, y: float) -> bool:
        """Say whether the disc fits at a point."""
        if not (0 <= x <= 1 and 0 <= y <= 1):
            return False
        tile = self._tile(x, y)
        # If no edge cuts the disc, none lies between the point and its tile's centre.
        if not self.is_open[unsigned(tile)]:
            return False
        for entry in range(self.offsets[unsigned(tile)], self.offsets[unsigned(tile + 1)]):
            across, down = _away_from(self.edges, self.nearby[unsigned(entry)], x, y)
            if across * across + down * down < self.radius**2:
                return False
        return True

    def _tile(self, x: float, y: float) -> int:
        return min(int(x * _TILES), _TILES - 1) * _TILES + min(int(y * _TILES), _TILES - 1)


@kernel
def _away_from(edges: Floats, edge: int, x: float, y: float) -> tuple[float, float]:
    """Return the vector to a point from the nearest point of an edge."""
    row = unsigned(edge)
    across, down, run, rise = x - edges[row, 0], y - edges[row, 1], edges[row, 2], edges[row, 3]
    along = min(max((across * run + down * rise) * edges[row, 4], 0.0), 1.0)
    return across - along * run, down - along * rise


def is_outside(edges: Floats, x: Floats, y: Floats) -> Bools:
    """Mark the points in no polygon: a ray from one crosses an odd number of edges."""
    is_odd = np.zeros(x.shape, np.bool_)
    for left, top, run, rise, _ in edges[edges[:, 3] != 0]:
        is_odd ^= ((top > y) != (top + rise > y)) & (x < left + (y - top) * run / rise)
    return is_odd


@kernel
def _measure(edges: Floats, x: Floats, y: Floats, distances: Floats) -> None:
    for index in range(len(x)):
        for edge in range(len(edges)):
            across, down = _away_from(edges, edge, x[index], y[index])
            distances[index, edge] = math.sqrt(across * across + down * down)
