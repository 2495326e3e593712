"""An array of one value a state, which knows whose states they are."""

from typing import Any

import numpy as np

from loco_gym.arrays import Floats, Ints
from loco_gym.mdp import Origin, TabularMDP
from loco_gym.mdp.outcomes import NO_KEY


class StateValues(np.ndarray[Any, np.dtype[np.float64]]):
    """An ordinary array, with its model's labels. Results of the same shape keep them."""

    state_keys: Ints | None = None
    """The key of each state that the model knows something of, and −1 for the others."""
    origin = Origin()
    is_exact = True
    """Whether the model holds every state that can occur."""

    @classmethod
    def of(cls, mdp: TabularMDP, values: Floats) -> "StateValues":
        """Label one value for each of a model's states."""
        keys = mdp.keys
        if keys is not None and mdp.counts is not None:
            keys = np.where(mdp.counts.any(axis=1), keys, NO_KEY)
        return cls.labelled(values, keys, mdp.origin, mdp.counts is None)

    @classmethod
    def labelled(
        cls, values: Floats, keys: Ints | None, origin: Origin, is_exact: bool
    ) -> "StateValues":
        """Return a view of `values` with these labels."""
        view = values.view(cls)
        view.state_keys, view.origin, view.is_exact = keys, origin, is_exact
        return view

    def __array_finalize__(self, source: Any) -> None:
        if isinstance(source, StateValues) and source.shape == self.shape:
            vars(self).update(vars(source))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if array.shape == self.shape and array.dtype == self.dtype:
            return super().__array_wrap__(array, context, return_scalar)
        return np.asarray(array)[()]

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return self.labelled, (np.asarray(self), self.state_keys, self.origin, self.is_exact)

    def __repr__(self) -> str:
        return repr(np.asarray(self))
