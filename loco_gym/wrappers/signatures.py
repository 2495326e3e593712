"""Find the parts of a transition among the arguments of a method that a user wrote."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from loco_gym.exploration import Explorer
from loco_gym.exploration.single import SingleLink
from loco_gym.mdp.logs import NAMES
from loco_gym.states import DiscreteStates

_PART_NAMED = {
    name + plural: part for part, names in NAMES.items() for name in names for plural in ("s", "")
}
_ESSENTIAL = {"state", "action", "next_state"}
_USUAL_ORDER = tuple(NAMES)
_GUESSES_CHECKED = 200
_OTHER_ORDER = (
    "Unnamed parts are read as state, action, reward, next state, done: give any other order, as "
    'in fields="state action next_state reward done"'
)


class _OrderCheck:
    """Looks for a wrong order among `Discrete` states, where other parts can pass for them."""

    def __init__(self) -> None:
        self.remaining = _GUESSES_CHECKED
        self._previous: tuple[Any, Any] | None = None
        self._doubt = 0

    def __call__(self, explorer: Explorer, parts: dict[str, Any]) -> None:
        self.remaining -= 1
        if not isinstance(explorer.link.states, DiscreteStates):
            return
        state, reward, next_state = (np.array(parts[p]) for p in ("state", "reward", "next_state"))
        if next_state.dtype == bool and state.dtype != bool:
            raise ValueError("the next state is a bool")
        # An integer reward can pass for a state, but only the next state is where steps go on
        # from. A reward of 0 proves nothing, since many episodes start in state 0.
        if self._previous is not None:
            last_reward, last_next = self._previous
            self._doubt += int(np.sum((state == last_reward) & (state != 0)))
            self._doubt -= int(np.sum(state == last_next))
        self._previous = reward, next_state
        if self._doubt >= 5:
            raise ValueError("each step starts from the last one's reward, not its next state")


class TransitionReader:
    """Reads a method's arguments by their names, or in the order of `fields`."""

    def __init__(self, method: Callable[..., Any], fields: Sequence[str] | None) -> None:
        fields = fields.replace(",", " ").split() if isinstance(fields, str) else fields
        if fields is not None and not _names_a_transition(fields):
            raise ValueError(f"fields must name a state, an action and a next_state, got {fields}")
        self._fields, self._parameters = fields, _positional_names(method)
        self._check_order = _OrderCheck()

    @property
    def is_sure(self) -> bool:
        """Whether the method is known to take a transition, before any call."""
        return self._fields is not None or _names_a_transition(self._parameters)

    def report(self, explorer: Explorer, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """Tell the explorer of the transition in one call's arguments."""
        named, is_guess = self._name(args, kwargs)
        parts = {_PART_NAMED[name]: value for name, value in named.items() if name in _PART_NAMED}
        if not parts.keys() >= _ESSENTIAL:
            raise TypeError(
                "cannot tell which arguments are the state, the action and the next state: give "
                'their order, as in fields="state action next_state reward done"'
            )
        if parts["next_state"] is None:  # a common way to mark an episode's end
            explorer.core.start_episode()
            return
        try:
            if is_guess and self._check_order.remaining:
                self._check_order(explorer, parts)
            _observe(explorer, parts)
        except (TypeError, ValueError) as error:
            if is_guess:
                raise ValueError(f"cannot read the transition: {error}. {_OTHER_ORDER}") from error
            raise

    def _name(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[dict[str, Any], bool]:
        """Return the arguments by name, and whether the names are only the usual order."""
        if len(args) == 1 and not kwargs:  # the transition is one object
            (item,) = args
            if self._fields is None or not isinstance(item, Sequence):
                if isinstance(item, Mapping):
                    return dict(item), False
                if dataclasses.is_dataclass(item):
                    members = dataclasses.fields(item)
                    return {each.name: getattr(item, each.name) for each in members}, False
                if hasattr(item, "_asdict"):
                    return dict(item._asdict()), False
            args = tuple(item) if isinstance(item, Sequence) else ()
        if self._fields is not None or _names_a_transition([*self._parameters, *kwargs]):
            names = self._fields or self._parameters
        else:
            names = _USUAL_ORDER if len(args) in (5, 6) and len(self._parameters) <= 1 else ()
        return dict(zip(names, args, strict=False)) | kwargs, names is _USUAL_ORDER


def _observe(explorer: Explorer, parts: dict[str, Any]) -> None:
    if isinstance(link := explorer.link, SingleLink):
        scalars = {"reward", "terminated", "truncated"}
        scalars |= {"state", "next_state"} if isinstance(link.states, DiscreteStates) else set()
        scalars |= set() if link.actions.space.shape else {"action"}
        parts |= {part: np.asarray(parts[part]).item() for part in scalars & parts.keys()}
    explorer.observe(*(parts.get(part, 0) for part in _USUAL_ORDER))


def find_method(owner: object, names: Sequence[str], chosen: str | None, argument: str) -> str:
    """Return `chosen`, or else the first of `names`, which must be a method of `owner`."""
    for name in names if chosen is None else [chosen]:
        if callable(getattr(owner, name, None)):
            return name
    wanted = f"none of the methods {', '.join(names)}" if chosen is None else f"no method {chosen}"
    raise TypeError(f"{type(owner).__name__} has {wanted}: name the right one with {argument}=")


def _names_a_transition(names: Sequence[str]) -> bool:
    return {_PART_NAMED.get(name) for name in names} >= _ESSENTIAL


def _positional_names(method: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(method).parameters.values()
    except ValueError:  # some built-in methods have no signature
        return []
    return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
