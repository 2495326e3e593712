"""What is compared: an agent with an explorer."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from inspect import Parameter, signature
from typing import Any, Self

from loco_gym.agents import AGENTS, PlanningAgent
from loco_gym.options import unknown
from loco_gym.recipes.explorers import EXPLORERS
from loco_gym.stack import Env
from loco_gym.sweeps.entries import Entry, Named, check_count, check_distinct, entries

_CATALOGUES: dict[str, Mapping[str, Callable[..., Any]]] = {"agent": AGENTS, "explorer": EXPLORERS}
_VARIADIC = Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD


@dataclass(frozen=True)
class Maker:
    """Makes an agent or an explorer for an environment."""

    label: str
    function: Callable[..., Any]
    options: dict[str, Any]
    """Defaults included."""

    @classmethod
    def of(cls, kind: str, entry: Entry) -> Self:
        """Look up a name, and check the names of its options."""
        function, known = entry.name, _CATALOGUES[kind]
        if isinstance(function, str):
            if function not in known:
                raise unknown(kind, function, known)
            function = known[function]
        rest = list(signature(function).parameters.values())[1:]
        named = {each.name: each.default for each in rest if each.kind not in _VARIADIC}
        if not any(each.kind is Parameter.VAR_KEYWORD for each in rest):
            for key in (key for key in entry.options if key not in named):
                raise unknown(f"option of {entry.label.split(',')[0]}", key, named)
        options = named | ({"seed": None} if "seed" in named else {}) | entry.options
        for key in (key for key, value in options.items() if value is Parameter.empty):
            raise ValueError(f"the {kind} {entry.label} needs the option {key}")
        return cls(entry.label, function, options)

    def make(self, env: Env, seed: int) -> Any:
        """Return a new one. A `seed` option that was left open gets the run's."""
        is_open = self.options.get("seed", 0) is None
        return self.function(env, **self.options | ({"seed": seed} if is_open else {}))


@dataclass(frozen=True)
class Method:
    """An agent and its explorer, under the label that statistics go by."""

    label: str
    agent: Maker
    explorer: Maker


def find_methods(
    agents: Named | Iterable[Named] | None,
    explorers: Named | Iterable[Named] | None,
    pairs: Mapping[str, Any] | None,
    env: Env,
) -> list[Method]:
    """Return agents × explorers, unless only `pairs` are given, and then the pairs."""
    if not isinstance(pairs, Mapping | None):
        raise TypeError(f"methods must map labels to (agent, explorer), got {pairs!r:.60}")
    methods = []
    if not pairs or agents is not None or explorers is not None:
        agents = "q-learning" if agents is None else agents
        methods = _crossed(agents, "default" if explorers is None else explorers, env)
    for label, pair in (pairs or {}).items():
        methods += _labelled(str(label), pair)
    check_distinct("method", (method.label for method in methods))
    return methods


def _crossed(agents: Any, explorers: Any, env: Env) -> list[Method]:
    learners, ways = _makers("agent", agents), _makers("explorer", explorers)
    check_count(len(learners) * len(ways))
    plans = [isinstance(agent.make(env, 0), PlanningAgent) for agent in learners]
    methods = []
    for agent, explores_itself in zip(learners, plans, strict=True):
        if explores_itself:
            methods.append(Method(agent.label, agent, *_makers("explorer", "none")))
        else:
            prefix = f"{agent.label} + " if plans.count(False) > 1 else ""
            methods += [Method(prefix + way.label, agent, way) for way in ways]
    return methods


def _labelled(label: str, pair: Any) -> list[Method]:
    if isinstance(pair, Mapping):
        for key in (key for key in pair if key not in _CATALOGUES):
            raise unknown(f"key of the method {label}", key, _CATALOGUES)
        pair = pair.get("agent"), pair.get("explorer")
    if not isinstance(pair, list | tuple) or len(pair) != 2 or None in pair:
        raise TypeError(f"the method {label} needs an agent and an explorer, got {pair!r:.60}")
    agents, explorers = entries("agent", pair[0]), entries("explorer", pair[1])
    check_count(len(agents) * len(explorers))
    return [
        Method(
            label + agent.varied + explorer.varied,
            Maker.of("agent", agent),
            Maker.of("explorer", explorer),
        )
        for agent in agents
        for explorer in explorers
    ]


def _makers(kind: str, given: Any) -> list[Maker]:
    return [Maker.of(kind, entry) for entry in entries(kind, given)]
