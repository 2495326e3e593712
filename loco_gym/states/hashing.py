"""Hashes that are the same in every process, which Python's `hash` is not."""

import dataclasses
from collections.abc import Mapping, Set
from enum import Enum
from hashlib import blake2b

import numpy as np

KEY_LIMIT = 2**62


def digest(data: bytes) -> int:
    """Hash bytes to a key."""
    return int.from_bytes(blake2b(data, digest_size=8).digest()) >> 2


def key_of(value: object) -> int:
    """Return a key that equal values share. A whole number from 0 is its own key."""
    plain = _plain(value)
    if type(plain) is int and 0 <= plain < KEY_LIMIT:
        return plain
    return digest(ascii(plain).encode())


def _plain(value: object) -> object:
    """Rebuild a value from built-in types, so that `np.int64(1)`, `1.0` and `1` print alike."""
    match value:
        case int():
            return int(value)
        case tuple() | list():
            return [each if type(each) is int else _plain(each) for each in value]
        case np.ndarray() | np.generic():
            return _plain(value.tolist())
        case Enum():
            return value.name
        case float():
            return int(value) if value.is_integer() else value
        case str() | bytes() | None:
            return value
        case Mapping():
            return sorted(ascii(_plain(item)) for item in value.items())
        case Set():
            return sorted(ascii(_plain(item)) for item in value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return _plain(dataclasses.astuple(value))
    raise TypeError(
        "state_fn must return numbers, text or arrays, or tuples, sets or dicts of them, "
        f"got a {type(value).__name__}"
    )
