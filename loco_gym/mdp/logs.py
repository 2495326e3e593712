"""Find the parts of each transition in a user's log, by name wherever it has names."""

import dataclasses
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, cast

import numpy as np

_STATE_NAMES = ("state", "obs", "observation", "ob", "s", "o")
_NEXT_FORMS = ("next_{}", "new_{}", "{}_next", "{}_prime", "{}_tp1", "{}2", "{}_")
NAMES = {
    "state": (*_STATE_NAMES, "obs_t"),
    "action": ("action", "act", "a"),
    "reward": ("reward", "rew", "r"),
    "next_state": tuple(form.format(name) for form in _NEXT_FORMS for name in _STATE_NAMES),
    "terminated": ("terminated", "termination", "terminal", "term", "done", "d"),
    "truncated": ("truncated", "truncation", "trunc", "timeout"),
}
"""The usual names of a transition's parts, which are in their usual order."""
PART_NAMED = {
    name + plural: part for part, names in NAMES.items() for name in names for plural in ("s", "")
}

_DONE = {"done", "dones", "d"}  # may or may not count truncation in
_FIELDS = "(observation, action, reward, next_observation, terminated[, truncated])"


def rows_of(log: Any) -> Iterator[Any]:
    """Return the rows of a list, an array, a pandas table or a dict of columns."""
    if isinstance(log, str | bytes | os.PathLike):
        raise TypeError(
            f"transitions must be rows or a table, got the path or text {log!r:.60}: "
            "read the file first, as with pandas.read_csv"
        )
    if not isinstance(log, Mapping) and not hasattr(log, "itertuples"):
        return iter(cast(Iterable[Any], log))
    labels, columns = zip(*pairs, strict=True) if (pairs := list(log.items())) else ((), ())
    if not labels:
        return iter(())
    places, _ = _places(labels)  # now, since a dict would hide a repeated label
    if len({len(columns[place]) for place in places}) > 1:
        raise ValueError("the columns of transitions differ in length")
    used = [labels[place] for place in places]
    rows = zip(*(columns[place] for place in places), strict=True)
    return (dict(zip(used, row, strict=True)) for row in rows)


def parts_of(row: Any) -> Sequence[Any]:
    """Return a row's five or six parts, in their usual order."""
    if isinstance(row, Mapping):
        labels, row = tuple(row), list(row.values())
    elif dataclasses.is_dataclass(row):
        labels = tuple(each.name for each in dataclasses.fields(row))
        row = [getattr(row, label) for label in labels]
    else:
        labels = row.dtype.names or () if isinstance(row, np.void) else getattr(row, "_fields", ())
    if not labels:
        if isinstance(row, str) or len(row) not in (5, 6):
            raise ValueError(f"expected {_FIELDS}, got {row!r:.60}")
        return list(row)
    places, is_vague = _places(labels)
    parts = [row[place] for place in places]
    if is_vague and parts[4] == parts[5] == 1:
        raise ValueError(
            "done and truncated are both set, which does not say whether the episode terminated: "
            "add a column named terminated"
        )
    return parts


@lru_cache(maxsize=16)
def _places(labels: tuple[Any, ...]) -> tuple[list[int], bool]:
    """Return where each part is, and whether `done` stands for terminated beside truncated."""
    names = {
        place: re.sub(r"[ -]", "_", str(label).strip().lower())
        for place, label in enumerate(labels)
        if not str(label).startswith("Unnamed: ")  # an index, as pandas saves it
    }
    if [name.lstrip("_") for name in names.values()] in (list("01234"), list("012345")):
        return list(names), False
    found = {
        part: [at for at, name in names.items() if PART_NAMED.get(name) == part] for part in NAMES
    }
    done = [place for place in found["terminated"] if names[place] in _DONE]
    if exact := [place for place in found["terminated"] if place not in done]:
        found["terminated"], found["truncated"] = exact, found["truncated"] or done
    for part, places in found.items():
        if len(places) > 1 or not (places or part == "truncated"):
            raise ValueError(
                f"{'more than one' if places else 'none'} of the columns {list(labels)} names the "
                f"part {part!r}: name them {_FIELDS}"
            )
    order = [place for places in found.values() for place in places]
    return order, not exact and len(order) == 6
