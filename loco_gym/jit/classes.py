"""Let one ordinary class serve both Python and compiled code.

A `@compilable` class annotates its fields: numbers, arrays and other such objects. `pack` turns an
instance into a named tuple of those fields, on which numba compiles the class's own methods. The
tuple shares the instance's arrays, so whatever changes lives in an array, and both sides see it.
"""

import inspect
from collections import namedtuple
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import models, overload_method, register_model, typeof_impl

from loco_gym.jit.functions import KERNEL_OPTIONS

T = TypeVar("T")

_LEAVES = np.ndarray, int, float, bool
_packed_classes: dict[type, Any] = {}
_record_types: dict[object, Any] = {}


class _PackedType(numba.types.NamedTuple):  # type: ignore[misc]
    def __bool__(self) -> bool:
        return True  # or numba would call the methods of a class without fields with no `self`


class Pinned(_PackedType):
    """Marks the numba type of a packed object that arrives as raw bytes: see `binding`."""


def compilable(cls: type[T]) -> type[T]:
    """Make a class's methods callable from kernels. Subclasses do not inherit this."""
    fields = tuple(inspect.get_annotations(cls))
    packed = _nest(cls, "_Packed", namedtuple(cls.__name__, fields))
    numba_type = _nest(cls, "_Type", type(cls.__name__, (_PackedType,), {}))
    pinned_type = _nest(cls, "_PinnedType", type(f"Pinned{cls.__name__}", (Pinned, numba_type), {}))
    for each in (numba_type, pinned_type):
        register_model(each)(models.TupleModel)
    typeof_impl.register(packed)(lambda value, _: numba_type(list(map(_type_of, value)), packed))
    for name, method in inspect.getmembers(cls):
        if inspect.isfunction(method) and not name.startswith("__"):
            _expose(numba_type, name, method)

    def set_once(self: T, name: str, value: object) -> None:
        # Compiled code keeps the old value, so a silent assignment would seem to do nothing.
        if name in fields:
            is_allowed = vars(self).get(name, value) is value
        else:
            is_allowed = type(self) is not cls  # a subclass may add what it likes
        if not is_allowed:
            raise AttributeError(f"{cls.__name__}.{name} cannot be set: make a new {cls.__name__}")
        object.__setattr__(self, name, value)

    cls.__setattr__ = set_once  # type: ignore[assignment]
    _packed_classes[cls] = packed
    return cls


def _type_of(field: Any) -> Any:
    """Return a numba type. That of an array of records is slow to work out, so it is kept."""
    if not (isinstance(field, np.ndarray) and field.dtype.names):
        return numba.typeof(field)
    key = field.dtype, field.ndim, field.flags.c_contiguous, field.flags.writeable
    if key not in _record_types:
        _record_types[key] = numba.typeof(field)
    return _record_types[key]


def _nest(owner: type, name: str, inner: type) -> Any:
    """Give a generated class an importable name, which the disk cache needs."""
    inner.__module__, inner.__qualname__ = owner.__module__, f"{owner.__qualname__}.{name}"
    setattr(owner, name, inner)
    return inner


def _expose(numba_type: type, name: str, method: Callable[..., Any]) -> None:
    def implementation(*_: Any) -> Callable[..., Any]:
        return method

    implementation.__signature__ = inspect.signature(method)  # type: ignore[attr-defined]
    overload_method(numba_type, name, jit_options=KERNEL_OPTIONS, strict=False)(implementation)


def is_compilable(part: object) -> bool:
    """Say whether `part` and all its fields are exactly of `@compilable` classes."""
    if type(part) not in _packed_classes:
        return isinstance(part, _LEAVES)
    return all(is_compilable(each) for each in vars(part).values() if type(each) not in _LEAVES)


def pack(part: T) -> T:
    """Return the form of a compilable object that kernels take."""
    packed = _packed_classes.get(type(part))
    if packed is None:
        return part
    fields = map(vars(part).__getitem__, packed._fields)
    return cast(T, packed(*[each if type(each) in _LEAVES else pack(each) for each in fields]))
