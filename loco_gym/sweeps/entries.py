"""Read the ways to name an environment, agent or explorer, and spread lists into alternatives."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from loco_gym.exploration import Explorer
from loco_gym.options import parse
from loco_gym.recipes.suite import SUITES
from loco_gym.recipes.worlds import is_map_text, split
from loco_gym.sweeps.fingerprints import fingerprint

MAX_RUNS = 100_000
"""The most runs in one sweep, matched controls included."""

Named: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | Callable[..., Any] | Explorer


class Entry(NamedTuple):
    """One environment, agent or explorer, with one value for each option."""

    name: Any
    """Text, or a user's function."""
    options: dict[str, Any]
    label: str
    varied: str
    """The part of `label` that tells it from its alternatives."""


def entries(kind: str, given: Named | Iterable[Named]) -> list[Entry]:
    """Return every alternative that one name, or each of several, stands for."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    items: Any = given if is_several else [given]
    if kind == "environment":
        items = [each for item in items for each in _members(item)]
    found = [entry for item in items for entry in _alternatives(kind, item)]
    if not found:
        raise ValueError(f"a sweep needs at least one {kind}")
    return found


def check_count(runs: int) -> None:
    """Refuse a sweep that is too large."""
    if runs > MAX_RUNS:
        raise ValueError(f"a sweep may have at most {MAX_RUNS:,} runs, got {runs:,} or more")


def check_distinct(kind: str, labels: Iterable[object]) -> None:
    """Refuse two things that the table could not tell apart."""
    seen = set()
    for label in labels:
        if label in seen:
            remedy = (
                ""
                if kind == "seed"
                else ": leave one out, or label each, as in {'name': …, 'label': …}"
            )
            raise ValueError(f"the {kind} {label!r} is given twice{remedy}")
        seen.add(label)


def _members(item: Named) -> list[Named]:
    """Return the tasks of a suite, each with the suite's options, or else the item itself."""
    name, options = _name_and_options("environment", item)
    if name not in SUITES or os.path.isfile(name):  # noqa: PTH113
        return [item]
    return [{"name": each, **options} for each in SUITES[name]()]


def _alternatives(kind: str, item: Named) -> list[Entry]:
    name, options = _name_and_options(kind, item)
    label = options.pop("label", None)
    lists = {key: each for key, value in options.items() if (each := _listed(value)) is not None}
    for key in (key for key, values in lists.items() if not values):
        raise ValueError(f"{key} of {_title(name)} is an empty list")
    check_count(math.prod(map(len, lists.values())))
    found = []
    for values in product(*lists.values()):
        chosen = dict(zip(lists, values, strict=True))
        whole, varied = options | chosen, _spell(chosen)
        text = _title(name) + _spell(whole) if label is None else f"{label}{varied}"
        found.append(Entry(name, whole, text, varied))
    return found


def _name_and_options(kind: str, item: Any) -> tuple[Any, dict[str, Any]]:
    if isinstance(item, Mapping):
        options = {str(key).replace("-", "_"): value for key, value in item.items()}
        if "name" not in options:
            raise ValueError(f"the {kind} {dict(item)} needs the key 'name'")
        name, own = _name_and_options(kind, options.pop("name"))
        return name, own | options
    if isinstance(item, str):
        return split(item) if kind == "environment" else parse(item)
    if kind == "environment" and isinstance(item, os.PathLike):
        return os.fspath(item), {}
    if kind != "environment" and callable(item):
        return item, {}
    if kind == "explorer" and isinstance(item, Explorer):
        return lambda env: deepcopy(item), {"label": repr(item)}
    other = "a function of the environment"
    if kind == "environment":
        other = "a map's path (give your own an ID with gym.register)"
    raise TypeError(f"each {kind} must be text, a dict with a name, or {other}, got {item!r:.60}")


def _listed(value: Any) -> Sequence[Any] | None:
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):  # of bare words
        return [parse(f"_,value={each}")[1]["value"] for each in value[1:-1].split(",")]
    return value if isinstance(value, list | range) else None


def _title(name: Any) -> str:
    if not isinstance(name, str):
        return str(getattr(name, "__name__", type(name).__name__))
    return f"map-{fingerprint(name)[:6]}" if is_map_text(name) else name


def _spell(options: dict[str, Any]) -> str:
    def text(value: Any) -> str:
        if isinstance(value, bool | None):
            return str(value).lower()
        return _title(value) if callable(value) or isinstance(value, str) else str(value)

    return "".join(f",{key}={text(value)}" for key, value in options.items())
