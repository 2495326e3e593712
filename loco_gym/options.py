"""Read `name,key=value,…`, by which the command line and sweeps name a thing and its options."""

import ast
import difflib
import re
from collections.abc import Iterable
from typing import Any

_OPTION = re.compile(r",\s*([A-Za-z_][\w-]*)\s*=")
_WORDS = {"true": True, "false": False, "none": None}


def parse(text: str) -> tuple[str, dict[str, Any]]:
    """Return the name and its options. A value is a Python literal, or else text."""
    name, *parts = _OPTION.split(text)
    keys = [key.replace("-", "_") for key in parts[::2]]
    if len(set(keys)) < len(keys):
        raise ValueError(f"{text!r} gives an option twice")
    return name.strip(), dict(zip(keys, map(_value, parts[1::2]), strict=True))


def unknown(kind: str, name: str, known: Iterable[str]) -> ValueError:
    """Return the error for a name that is not among those known, with the nearest that is."""
    names = {each.lower(): each for each in known}
    close = difflib.get_close_matches(str(name).lower(), names, n=1, cutoff=0.5)
    others = f"The choices are {', '.join(names.values())}" if names else "It takes no options"
    return ValueError(
        f"unknown {kind} {name!r}. {f'Did you mean {names[close[0]]}?' if close else others}"
    )


def _value(text: str) -> Any:
    text = text.strip()
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return _WORDS.get(text.lower(), text)
