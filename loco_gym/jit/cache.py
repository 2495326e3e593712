"""A disk cache for compiled code that never serves stale code."""

import hashlib
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


# numba watches only a function's own file, and would miss an edit to a callee in another.
SOURCES = _digest(*(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))))


class _PackageCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        self._open_index(signature)
        try:
            return super().load_overload(signature, context)
        except (EOFError, UnpicklingError):  # cut short, as by a power cut
            with suppress(OSError):
                self._cache_file.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._open_index(signature)
        with suppress(OSError):  # a full disk costs only the next start-up
            for file in Path(self.cache_path).glob("*.nb[ic]"):
                if SOURCES not in file.name:
                    file.unlink(missing_ok=True)
            super().save_overload(signature, compiled)

    def _open_index(self, signature: Any) -> None:
        # An index for each signature: processes that share one can mix up each other's entries.
        # An old index may name classes that are gone, so it must not even be opened.
        name = f"{self._impl.filename_base}.{_digest(str(signature).encode())}.{SOURCES}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, SOURCES)


def enable_cache(dispatcher: Any) -> None:
    """Cache a numba function on disk, if there is anywhere to write."""
    with suppress(RuntimeError):  # numba's word for "no writable folder"
        dispatcher._cache = _PackageCache(dispatcher.py_func)
