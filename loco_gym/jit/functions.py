"""Compile plain functions."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from loco_gym.jit.cache import enable_cache

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])

# Counting references to arrays makes a training step several times slower, so numba's runtime
# is off. In return a kernel cannot allocate or return an array: its caller provides them.
KERNEL_OPTIONS = {"_nrt": False, "forceinline": True, "error_model": "numpy"}

# An index of this type spares compiled code the test for a negative one. It pays in hot loops.
unsigned = np.uint64


def kernel(function: FunctionT) -> FunctionT:
    """Compile a function on first use, and cache it on disk. It checks no bounds: callers must."""
    dispatcher = numba.njit(**KERNEL_OPTIONS)(function)
    enable_cache(dispatcher)
    return cast(FunctionT, dispatcher)


def uncompiled(function: FunctionT) -> FunctionT:
    """Return the Python function behind a kernel, to run it on objects that cannot be compiled."""
    return cast(FunctionT, cast(Any, function).py_func)
