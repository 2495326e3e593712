"""What is compared: an agent with an explorer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from loco_gym.agents import PlanningAgent
from loco_gym.options import unknown
from loco_gym.recipes.makers import CATALOGUES, Maker
from loco_gym.stack import Env
from loco_gym.sweeps.entries import Entry, Named, check_count, check_distinct, entries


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
        methods = _crossed(agents, explorers, env)
    for label, pair in (pairs or {}).items():
        methods += _labelled(str(label), pair)
    check_distinct("method", (method.label for method in methods))
    return methods


def _crossed(agents: Any, explorers: Any, env: Env) -> list[Method]:
    learners, ways = (
        _makers("agent", agents),
        _makers("explorer", "default" if explorers is None else explorers),
    )
    check_count(len(learners) * len(ways))
    plans = [isinstance(agent.make(env, 0), PlanningAgent) for agent in learners]
    if all(plans) and explorers not in (None, "none", ["none"]):
        raise ValueError("planning agents need no explorer: to force one on them, use methods")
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
        for key in (key for key in pair if key not in CATALOGUES):
            hint = ". In TOML, put a label with a dot in quotes" * key[:1].isdigit()
            raise ValueError(f"{unknown(f'key of the method {label}', key, CATALOGUES)}{hint}")
        agent = pair.get("agent", "q-learning")
        pair = agent, pair.get("explorer", "default" if "agent" not in pair else None)
    if not isinstance(pair, list | tuple) or len(pair) != 2 or None in pair:
        raise TypeError(f"the method {label} needs an agent and an explorer, got {pair!r:.60}")
    agents, explorers = entries("agent", pair[0]), entries("explorer", pair[1])
    check_count(len(agents) * len(explorers))
    return [
        Method(
            label + agent.varied + explorer.varied,
            _maker("agent", agent),
            _maker("explorer", explorer),
        )
        for agent in agents
        for explorer in explorers
    ]


def _makers(kind: str, given: Any) -> list[Maker]:
    return [_maker(kind, entry) for entry in entries(kind, given)]


def _maker(kind: str, entry: Entry) -> Maker:
    return Maker.of(kind, entry.name, entry.options, entry.label)
