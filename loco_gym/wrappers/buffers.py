"""Let an explorer read the transitions that go into a user's replay buffer."""

from collections import deque
from collections.abc import Sequence
from typing import Any, TypeVar, cast

from loco_gym.exploration import Explorer, ReplayBuffer
from loco_gym.wrappers.policies import check_attached
from loco_gym.wrappers.signatures import TransitionReader, find_method

BufferT = TypeVar("BufferT")

_ADD_NAMES = ("add", "push", "store", "store_transition", "append", "put")


class _Deque(deque[Any]):
    """Unlike a plain deque, it can take an attribute."""


class _List(list[Any]):
    """Unlike a plain list, it can take an attribute."""


class _ReportingAdd:
    def __init__(self, add: Any, explorer: Explorer, fields: Sequence[str] | None) -> None:
        self._add, self._explorer, self._reader = add, explorer, TransitionReader(add, fields)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self._reader.report(self._explorer, args, kwargs)
        return self._add(*args, **kwargs)


def wrap_buffer(
    buffer: BufferT,
    explorer: Explorer,
    *,
    method: str | None = None,
    fields: Sequence[str] | None = None,
) -> BufferT:
    """Report each transition that is added to a replay buffer, in place of `explorer.observe`.

    Args:
        buffer: Your buffer. It is changed in place, except that a deque or a list is copied.
        explorer: An attached explorer. For batches, attach it to the vector environment.
        method: The method that adds. By default `add`, `push`, `store`, `append` or the like.
        fields: Its arguments in order, such as "state action next_state reward done". By default
            they are known by name, and five unnamed ones are taken to be state, action, reward,
            next state and done.
    """
    check_attached(explorer)
    target: Any = buffer
    if type(target) is deque:
        target = _Deque(target, target.maxlen)
    elif type(target) is list:
        target = _List(target)
    elif isinstance(target, ReplayBuffer) or not hasattr(target, "__dict__"):
        raise TypeError(f"{type(buffer).__name__} cannot be wrapped: call explorer.observe instead")
    method = find_method(target, _ADD_NAMES, method, "method")
    if isinstance(add := getattr(target, method), _ReportingAdd):
        raise ValueError("buffer is wrapped already, and one explorer is enough")
    setattr(target, method, _ReportingAdd(add, explorer, fields))
    explorer.reads_buffer = True
    return cast(BufferT, target)
