"""Call the compiled methods of a `@compilable` object from Python, cheaply.

An ordinary numba call works out its arguments' types and converts every array, which takes
microseconds. Here that is done once: the converted object is pinned as raw bytes, and each method
is compiled to read `self` from them.
"""

import inspect
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.registry import cpu_target
from numba.extending import NativeValue, intrinsic, unbox

from loco_gym.jit.classes import Pinned, is_compilable, pack
from loco_gym.jit.functions import kernel

T = TypeVar("T")

_SCALAR_TYPES = {int: numba.int64, float: numba.float64, bool: numba.boolean}


def bind(part: T) -> T:
    """Return a stand-in for `part` whose methods are compiled.

    They take only numbers and named tuples of numbers, by position and unchecked. An object that
    cannot be compiled, such as one that holds a user's own rule, stands for itself.
    """
    return cast(T, _Bound(part)) if is_compilable(part) else part


class _Pin(bytes):
    """An object as compiled code lays it out."""

    packed: object  # keeps alive the arrays that the bytes point into


class _Bound:
    def __init__(self, part: Any) -> None:
        self._part = part

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        packed = pack(self._part)
        self_type = self._part._PinnedType(numba.typeof(packed).types, type(packed))
        entry_point, size = _compile(getattr(type(self._part), name), self_type)
        memory = np.zeros(size, np.uint8)
        _dump(packed, memory.ctypes.data)
        pin = _Pin(memory)
        pin.packed = packed
        method = vars(self)[name] = partial(entry_point, pin)
        return method

    def __reduce__(self) -> tuple[Any, ...]:
        return _Bound, (self._part,)  # a copy must point into its own arrays


@cache
def _compile(method: Callable[..., Any], self_type: Any) -> tuple[Any, int]:
    """Compile a method for its annotated types. Return its entry point, and the size of `self`."""
    _, *parameters = inspect.signature(method, eval_str=True).parameters.values()
    types = (self_type, *(_numba_type(parameter.annotation) for parameter in parameters))
    context = cpu_target.target_context
    size = context.get_abi_sizeof(context.get_value_type(self_type))
    return cast(Any, kernel(method)).compile(types), size


def _numba_type(annotation: type) -> Any:
    if annotation in _SCALAR_TYPES:
        return _SCALAR_TYPES[annotation]
    fields = [_SCALAR_TYPES[field] for field in inspect.get_annotations(annotation).values()]
    return numba.types.NamedTuple(fields, annotation)


@intrinsic  # type: ignore[untyped-decorator]
def _store(typing_context: Any, value: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        value, address = arguments
        builder.store(value, builder.inttoptr(address, value.type.as_pointer()), align=1)

    return numba.void(value, address), generate


@kernel
def _dump(packed: object, address: int) -> None:
    _store(packed, address)


@unbox(Pinned)  # type: ignore[untyped-decorator]
def _load(pinned_type: Any, pin: Any, context: Any) -> Any:
    pointer_type = context.context.get_value_type(pinned_type).as_pointer()
    pointer = context.builder.bitcast(context.pyapi.bytes_as_string(pin), pointer_type)
    return NativeValue(context.builder.load(pointer, align=1))
