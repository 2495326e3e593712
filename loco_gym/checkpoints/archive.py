"""The file: NumPy's `.npz`, with one JSON document that refers to the other arrays by name."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from loco_gym.files import atomic

FORMAT = "loco_gym checkpoint"
VERSION = 1
_DOCUMENT = "document"
_ARRAY = "$array"


class CheckpointError(ValueError):
    """A checkpoint that cannot be loaded. The message says what to do."""


def write(path: Path, contents: dict[str, Any]) -> None:
    """Write numbers, text, arrays, lists and dicts. The old file stays until the new is whole."""
    arrays: dict[str, Any] = {}

    def set_aside(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise TypeError(
                f"a checkpoint holds only numbers, text, arrays, lists and dicts, got {value!r:.60}"
            )
        name = f"array_{len(arrays)}"
        arrays[name] = value
        return {_ARRAY: name}

    _check_keys(contents)
    text = json.dumps({"format": FORMAT, "version": VERSION, **contents}, default=set_aside)
    arrays[_DOCUMENT] = np.frombuffer(text.encode(), np.uint8)
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)
        file.flush()
        os.fsync(file.fileno())


def read(path: Path) -> dict[str, Any]:
    """Read what `write` wrote. The archive's checksums reveal damage."""
    with path.open("rb") as file:
        try:
            with NpzFile(file, allow_pickle=False) as archive:
                if (broken := archive.zip.testzip()) is not None:  # type: ignore[union-attr]
                    raise ValueError(f"{broken} fails its checksum")
                contents: dict[str, Any] = json.loads(
                    archive[_DOCUMENT].tobytes(),
                    object_hook=lambda each: archive[each[_ARRAY]] if _ARRAY in each else each,
                )
            if contents["format"] != FORMAT:
                raise ValueError(f"its format is {contents['format']!r}")
            version = int(contents["version"])
        except Exception as error:  # zipfile and NumPy raise a dozen kinds on a damaged file
            raise damaged(path, error) from error
    check_version(version, str(path))
    return contents


def check_version(version: int, name: str) -> None:
    """Refuse what a later release has written."""
    if version > VERSION:
        raise CheckpointError(
            f"{name} has format version {version}, but this loco_gym reads only up to {VERSION}: "
            "upgrade loco_gym"
        )


def damaged(path: Path, cause: Exception) -> CheckpointError:
    """Return the error for a file that makes no sense."""
    return CheckpointError(
        f"{path} is damaged, or is no loco_gym checkpoint ({type(cause).__name__}: {cause}): "
        "use an earlier copy, or train afresh"
    )


def _check_keys(value: object) -> None:
    """Refuse keys that JSON would silently turn into text."""
    if isinstance(value, dict):
        for key in value:
            if not isinstance(key, str) or key == _ARRAY:
                raise TypeError(f"a dict in a checkpoint must have names for keys, got {key!r}")
        value = list(value.values())
    if isinstance(value, list | tuple):
        for each in value:
            _check_keys(each)
