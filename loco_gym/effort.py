"""Stop a computation that has grown too costly, at the same point on every machine.

Solvers report their work with `spend`, in units of roughly a nanosecond. Outside a `limit`, that
does nothing.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_left: ContextVar[float] = ContextVar("work_left", default=math.inf)


class TooCostlyError(ValueError):
    """An input is past the size at which a result can be computed."""


@contextmanager
def limit(work: float) -> Iterator[None]:
    """Allow the block this much work."""
    token = _left.set(work)
    try:
        yield
    finally:
        _left.reset(token)


def require(work: float) -> None:
    """Refuse to begin something that is sure to take more work than is left."""
    if work > _left.get():
        raise TooCostlyError("it is too costly at this size")


def spend(work: float) -> None:
    """Account for work that is about to be done, or refuse it."""
    require(work)
    _left.set(_left.get() - work)


def cache_penalty(entries: int) -> float:
    """Return how much slower scattered reads are in a table that outgrows the processor's cache."""
    return min(max(entries / 250_000, 1), 16)
