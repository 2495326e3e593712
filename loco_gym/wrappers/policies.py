"""Put an explorer between a user's policy or agent and the code that calls it."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from loco_gym.exploration import Choice, Explorer
from loco_gym.wrappers.signatures import TransitionReader, find_method

_ACT_NAMES = ("act", "get_action", "select_action", "choose_action")
_LEARN_NAMES = ("learn", "update", "remember", "store_transition", "observe", "step")
_EPSILON_NAMES = ("epsilon", "eps", "exploration_rate")
_HELD_AT_ZERO = property(lambda _: 0.0, lambda _, value: None)


class ExploringPolicy:
    """A policy that returns the action to execute. See `wrap_policy`.

    Attributes:
        choice: The explorer's answer at the latest call.
    """

    def __init__(self, policy: Callable[..., Any], explorer: Explorer) -> None:
        self.policy, self.explorer = policy, explorer
        self.choice: Choice | None = None
        self._owner = owner = getattr(policy, "__self__", policy)
        self._in_classes = [  # class attributes, properties and slots
            (cls, name)
            for cls in (owner if isinstance(owner, type) else type(owner)).__mro__
            for name in _EPSILON_NAMES
            if name in vars(cls)
        ]

    def __call__(self, observation: Any, *args: Any, **kwargs: Any) -> Any:
        """Ask the policy, with its own ε at 0, and then the explorer."""
        owner = self._owner
        settings = {} if isinstance(owner, type) else getattr(owner, "__dict__", {})
        own = {
            name: settings[name] for name in _EPSILON_NAMES if isinstance(settings.get(name), Real)
        }
        shared = [
            (cls, name, vars(cls)[name])
            for cls, name in self._in_classes
            if isinstance(getattr(owner, name, None), Real)
        ]
        for name in own:
            settings[name] = 0.0
        for cls, name, value in shared:  # on the class, since a property may have no setter
            setattr(cls, name, _HELD_AT_ZERO if hasattr(value, "__get__") else 0.0)
        try:
            proposal = self.policy(observation, *args, **kwargs)
        finally:
            for name, value in own.items():
                settings[name] = value
            for cls, name, value in shared:
                setattr(cls, name, value)
        self.choice = self.explorer.choose(observation, proposal)
        action = self.choice.action
        return action if action is proposal else _like(proposal, action)


def _like(proposal: Any, action: Any) -> Any:
    """Return an action in the type and shape of the proposal, which the caller's code expects."""
    if hasattr(proposal, "new_tensor"):  # PyTorch's, which need not be installed
        return proposal.new_tensor(action).reshape(proposal.shape)
    if isinstance(proposal, np.ndarray | np.generic):
        array = np.reshape(action, proposal.shape)
        if np.can_cast(array.dtype, proposal.dtype, "same_kind"):  # never round a continuous one
            array = array.astype(proposal.dtype)
        return array if isinstance(proposal, np.ndarray) else array[()]
    if type(proposal) in (list, tuple):
        return type(proposal)(np.reshape(action, np.shape(proposal)).tolist())
    return action


class _ReportingLearn:
    def __init__(self, learn: Any, policy: ExploringPolicy, reader: TransitionReader) -> None:
        self._learn, self._policy, self._reader = learn, policy, reader
        self._reported: Choice | None = None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        explorer, choice = self._policy.explorer, self._policy.choice
        if choice is not self._reported and not explorer.reads_buffer:  # later calls are replay
            self._reader.report(explorer, args, kwargs)
            self._reported = choice
        return self._learn(*args, **kwargs)


class ExploringAgent:
    """Stands for an agent, and passes every attribute through. See `wrap_agent`."""

    def __init__(self, agent: object, explorer: Explorer, methods: dict[str, Any]) -> None:
        vars(self).update(methods, unwrapped=agent, explorer=explorer)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.unwrapped, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.unwrapped, name, value)

    def __repr__(self) -> str:
        return f"ExploringAgent({self.unwrapped!r}, {self.explorer})"


def wrap_policy(policy: Callable[..., Any], explorer: Explorer) -> ExploringPolicy:
    """Return a function that gives the action to execute: the policy's, or the explorer's.

    A tensor or an array comes back as one, in the same shape.
    The explorer must also hear of each step, through `wrap_buffer` or `explorer.observe`.

    Args:
        policy: Maps an observation, and any further arguments, to a greedy action.
        explorer: An attached explorer.
    """
    check_attached(explorer)
    if not callable(policy):
        raise TypeError(f"policy must be callable, got {policy!r}: for an object, use wrap_agent")
    if isinstance(policy, ExploringPolicy):
        raise ValueError("this explores already, and two explorers would add up: use one of them")
    return ExploringPolicy(policy, explorer)


def wrap_agent(
    agent: object,
    explorer: Explorer,
    *,
    act: str | None = None,
    learn: str | None = None,
    fields: Sequence[str] | None = None,
) -> Any:
    """Return a stand-in for an agent that explores when it acts, and reports when it learns.

    An attribute or property `epsilon`, `eps` or `exploration_rate` reads 0 while the agent acts.

    Args:
        agent: Any object. It is left as it is.
        explorer: An attached explorer.
        act: The method that picks an action. By default `act`, `get_action` or the like.
        learn: The method that takes a transition. By default `learn`, `update` or the like, if its
            arguments have the usual names. With none, use `wrap_buffer` as well.
        fields: That method's arguments in order: see `wrap_buffer`.
    """
    act = find_method(agent, _ACT_NAMES, act, "act")
    policy = wrap_policy(getattr(agent, act), explorer)
    methods: dict[str, Any] = {act: policy}
    for name in _LEARN_NAMES if learn is None else [find_method(agent, (), learn, "learn")]:
        if callable(method := getattr(agent, name, None)):
            reader = TransitionReader(method, fields)
            if reader.is_sure or learn is not None:
                methods[name] = _ReportingLearn(method, policy, reader)
                break
    return ExploringAgent(agent, explorer, methods)


def check_attached(explorer: Explorer) -> None:
    """Refuse anything but an explorer that knows its environment."""
    if not isinstance(explorer, Explorer):
        raise TypeError(f"explorer must be like Explorer(0.1).attach(env), got {explorer!r}")
    explorer.link  # noqa: B018 (it raises if there is none)
