"""Argument checks whose errors name the argument."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from loco_gym.arrays import Floats

LARGEST_INTEGER = 2**62  # compiled code counts in 64 bits


def real(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """Return `value` as a finite float in [low, high]."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, got {value!r}")
    number = float(value)
    if not math.isfinite(number):
        raise ValueError(f"{name} must be a finite number, got {number}")
    if not low <= number <= high:
        raise ValueError(f"{name} must be between {low:g} and {high:g}, got {value}")
    return number


def probability(name: str, value: object) -> float:
    """Return `value` as a float in [0, 1]."""
    return real(name, value, 0, 1)


def confidence(name: str, value: object) -> float:
    """Return `value` as a chance of failure, in (0, 1)."""
    if (number := real(name, value)) <= 0 or number >= 1:
        raise ValueError(f"{name} must be above 0 and below 1, got {value}")
    return number


def integer(name: str, value: object, low: int = 0, high: int = LARGEST_INTEGER) -> int:
    """Return `value` as an int in [low, high]. A whole float, such as 1e6, counts."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a whole number, got {value!r}")
    if not isinstance(value, Integral) and not float(value).is_integer():
        raise ValueError(f"{name} must be a whole number, got {value}")
    number = int(math.floor(value))  # noqa: RUF046 (NumPy's floor may give a NumPy integer)
    if number < low:
        raise ValueError(f"{name} must be at least {low}, got {number}")
    if number > high:
        raise ValueError(f"{name} must be at most {high:,}, got {number:,}")
    return number


def seed(value: object) -> int | None:
    """Return `value` as a seed: None, or an int from 0."""
    return None if value is None else integer("seed", value, 0, 2**128)


def choice(name: str, value: str, options: Collection[str]) -> str:
    """Return `value`, which must be one of `options`."""
    if value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, got {value!r}")
    return value


def floats(name: str, values: ArrayLike) -> Floats:
    """Return a fresh C-ordered float64 copy of `values`."""
    try:
        return np.asarray(values).astype(np.float64, order="C", casting="same_kind")
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"{name} must be a rectangular array of real numbers, got {values!r:.60}"
        ) from error
