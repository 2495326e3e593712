"""Cut long jobs into pieces, since compiled code cannot hear Ctrl-C."""

from collections.abc import Iterator
from time import perf_counter

_SECONDS = 0.05


def chunk_sizes(size: int) -> Iterator[int]:
    """Yield amounts of work, from `size`, adjusted so that each takes the caller about 50 ms."""
    while True:
        started = perf_counter()
        yield size
        growth = _SECONDS / max(perf_counter() - started, _SECONDS / 4)
        size = max(1, min(int(size * growth), 2**22))
