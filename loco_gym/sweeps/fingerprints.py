"""Hash settings and users' code, alike in every process, so that a stale run is never reused."""

import hashlib
import inspect
import platform
import sys
import sysconfig
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from scipy import sparse

from loco_gym.jit.cache import SOURCES

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_LIBRARIES = "gymnasium", "minigrid", "numba", "numpy", "scipy"


@cache
def versions() -> dict[str, str]:
    """Return the versions of all that can change a run."""
    found = {"loco-gym": sys.modules["loco_gym"].__version__, "loco-gym source": SOURCES}
    found["python"] = ".".join(platform.python_version_tuple()[:2])
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def fingerprint(value: Any) -> str:
    """Hash data. A user's function or class counts with its code and the values that it reads."""
    return hashlib.sha256(ascii(_Describer().describe(value)).encode()).hexdigest()[:32]


class _Describer:
    def __init__(self) -> None:
        self._seen: dict[int, tuple[int, Any]] = {}  # holds each value, so that ids stay unique

    def describe(self, value: Any) -> Any:
        if type(value) in (bool, int, float, complex, str, bytes) or value is None:
            return value
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        if type(value) in (tuple, frozenset):  # whether equal ones are shared is an accident
            return self._contents(value)
        if id(value) in self._seen:
            return "again", self._seen[id(value)][0]
        self._seen[id(value)] = len(self._seen), value
        return self._contents(value)

    def _contents(self, value: Any) -> Any:
        if isinstance(value, set | frozenset):
            return sorted(map(fingerprint, value))
        if type(value) in (list, tuple):
            return [self.describe(each) for each in value]
        if isinstance(value, Mapping):
            return [(self.describe(key), self.describe(each)) for key, each in value.items()]
        if isinstance(value, CodeType):
            return value.co_code, value.co_names, self.describe(value.co_consts)
        if isinstance(value, ModuleType):
            return value.__name__, _release(value.__name__) or self.describe(_public(value))
        if isinstance(value, type | FunctionType):
            name = value.__module__, value.__qualname__
            if isinstance(value, FunctionType):
                return name, self.describe(_parts_of_function(value))
            return name, _release(value.__module__) or self.describe(_parts_of_class(value))
        return self.describe(_parts_of_object(value))


def _parts_of_function(function: FunctionType) -> Any:
    release = _release(function.__module__)
    if release and "<locals>" not in function.__code__.co_qualname:
        return release
    closure = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # a cell that was never filled
            closure.append(cell.cell_contents)
    names = () if release else sorted(_names_in(function.__code__) & function.__globals__.keys())
    read = [(name, function.__globals__[name]) for name in names]
    return release, function.__code__, function.__defaults__, function.__kwdefaults__, closure, read


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _parts_of_class(kind: type) -> Any:
    own = {
        name: value
        for name, value in vars(kind).items()
        if isinstance(value, FunctionType) or not name.startswith(("__", "_abc_"))
    }
    return kind.__bases__, own


def _parts_of_object(value: Any) -> Any:
    if isinstance(value, sparse.csr_array):  # its other attributes are caches
        return value.shape, value.data, value.indices, value.indptr
    if isinstance(value, property):
        return value.fget, value.fset
    if isinstance(value, cached_property):
        return value.func
    if inspect.ismethod(value):
        return value.__func__, value.__self__
    if callable(value) and hasattr(value, "__wrapped__"):  # static, cached or compiled functions
        return value.__wrapped__
    try:
        parts = value.__reduce_ex__(4)
    except Exception:  # nothing is known of it, and its address keeps its runs from being reused
        return repr(value)
    return parts if isinstance(parts, str) else (*parts[:3], *(list(it or ()) for it in parts[3:5]))


def _release(module: str | None) -> str | None:
    """Return the version of an installed library's module, or None for a user's own."""
    top = (module or "").partition(".")[0]
    if top == "loco_gym" or top in sys.builtin_module_names:
        return top
    file = getattr(sys.modules.get(top), "__file__", None) or ""
    if top != "__main__" and {"site-packages", "dist-packages"} & set(Path(file).parts):
        return (
            f"{top} {getattr(sys.modules[top], '__version__', None) or Path(file).stat().st_mtime}"
        )
    return top if top != "__main__" and file.startswith(_STANDARD_LIBRARY) else None


def _public(module: ModuleType) -> dict[str, Any]:
    return {name: value for name, value in vars(module).items() if not name.startswith("__")}
