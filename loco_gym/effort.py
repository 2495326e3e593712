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


def spend(work: float) -> None:
    """Account for work that is about to be done, or refuse it."""
    left = _left.get() - work
    if left < 0:
        raise TooCostlyError("too costly at this size")
    _left.set(left)
