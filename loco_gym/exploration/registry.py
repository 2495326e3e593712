"""Turn rates and moves into plain data, and back."""

from collections.abc import Iterable
from inspect import getmembers, isclass
from typing import Any

from loco_gym.exploration import moves, rates
from loco_gym.exploration.per_copy import PerCopy
from loco_gym.exploration.protocols import StateDict

RULES: list[Any] = [rule for part in (rates, moves) for _, rule in getmembers(part, isclass)]
"""The rules that a checkpoint may name. Nothing else is built unless the user lists it."""


def dump_rule(rule: Any, keep_foreign: bool) -> StateDict:
    """Describe a rule. With `keep_foreign`, a user's rule is put in as it is."""
    if isinstance(rule, PerCopy):
        return {"copies": [dump_rule(each, keep_foreign) for each in rule.rules]}
    if keep_foreign and type(rule) not in RULES:
        return {"object": rule}
    name = type(rule).__name__
    if not {"state_dict", "from_state_dict"} <= vars(type(rule)).keys():
        raise TypeError(
            f"{name} cannot be saved: give it a method state_dict() that returns numbers, text, "
            "arrays, lists and dicts, and a class method from_state_dict(state)"
        )
    return {"type": name, "is_ours": type(rule) in RULES, "state": rule.state_dict()}


def build_rule(description: StateDict, foreign: Iterable[type]) -> Any:
    """Rebuild a rule of ours, or of one of the `foreign` classes."""
    if "copies" in description:
        return PerCopy([build_rule(each, foreign) for each in description["copies"]])
    if "object" in description:
        return description["object"]
    name = description["type"]
    for rule in RULES if description["is_ours"] else foreign:
        if rule.__name__ == name:
            return rule.from_state_dict(description["state"])  # type: ignore[union-attr]
    remedy = "upgrade loco_gym" if description["is_ours"] else f"pass rules=[{name}]"
    raise ValueError(f"the explorer uses the unknown rule {name}: {remedy}")
