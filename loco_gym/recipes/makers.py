"""Agents and explorers by name, with their options."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from inspect import Parameter, signature
from typing import Any, Self

from loco_gym.agents import AGENTS
from loco_gym.options import unknown
from loco_gym.recipes.explorers import EXPLORERS
from loco_gym.stack import Env

CATALOGUES: dict[str, Mapping[str, Callable[..., Any]]] = {"agent": AGENTS, "explorer": EXPLORERS}
_VARIADIC = Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD


@dataclass(frozen=True)
class Maker:
    """Makes an agent or an explorer for an environment."""

    label: str
    function: Callable[..., Any]
    options: dict[str, Any]
    """Defaults included."""

    @classmethod
    def of(cls, kind: str, name: Any, options: dict[str, Any], label: str) -> Self:
        """Look up a name, unless it is a function, and check the names of its options."""
        function = look_up(kind, name) if isinstance(name, str) else name
        named, parameters = defaults_of(function), signature(function).parameters.values()
        if not any(each.kind is Parameter.VAR_KEYWORD for each in parameters):
            for key in (key for key in options if key not in named):
                raise unknown(f"option of {label.split(',')[0]}", key, named)
        options = named | ({"seed": None} if "seed" in named else {}) | options
        for key in (key for key, value in options.items() if value is Parameter.empty):
            raise ValueError(f"the {kind} {label} needs the option {key}")
        return cls(label, function, options)

    def make(self, env: Env, seed: int) -> Any:
        """Return a new one. A `seed` option that was left open gets the run's."""
        is_open = self.options.get("seed", 0) is None
        return self.function(env, **self.options | ({"seed": seed} if is_open else {}))


def look_up(kind: str, name: str) -> Callable[..., Any]:
    """Return what makes the agent or the explorer of this name."""
    if name not in CATALOGUES[kind]:
        raise unknown(kind, name, CATALOGUES[kind])
    return CATALOGUES[kind][name]


def defaults_of(function: Callable[..., Any]) -> dict[str, Any]:
    """Return the options that follow the environment, each with its default or `empty`."""
    rest = list(signature(function).parameters.values())[1:]
    return {each.name: each.default for each in rest if each.kind not in _VARIADIC}
