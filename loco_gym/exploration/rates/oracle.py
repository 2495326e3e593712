"""ε-LOCO's rate."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from loco_gym import checks
from loco_gym.arrays import Floats, Ints
from loco_gym.complexity.values import StateValues
from loco_gym.exploration.protocols import Basic, StateDict, Transition
from loco_gym.exploration.rates.mixture import DEFAULT_ETA, describe, mix, own_schedule
from loco_gym.exploration.rates.schedules import DEFAULT_EPSILON, Decay
from loco_gym.jit import compilable
from loco_gym.mdp.origin import UNKNOWN_LAYOUT, Origin
from loco_gym.states import States
from loco_gym.states.exact import Computed

_REMEDY = (
    "Compute it for this one; if the layout changes at each reset, pin it with "
    "minigrid.wrappers.ReseedWrapper(env, [seed]), or use m-LOCO, which needs no oracle"
)
_OTHER_LAYOUT = f"the oracle belongs to another layout. {_REMEDY}"
_UNKNOWN_STATE = f"the oracle lacks this state, so it belongs to another layout. {_REMEDY}"
_ABSENT = -1


@compilable
class Oracle(Basic):
    """ε-LOCO's rate, (1 − η)·ε + η·O(s), for a fixed value O(s) in each state (Algorithm 2).

    In a state that an estimated model knows nothing of, the rate is ε.

    Args:
        oracle: One value in [0, 1] for each state, such as `local_complexity` returns.
        epsilon: The preset rate ε, or a `Decay` of it.
        eta: The weight η of the oracle.
    """

    values: Floats
    keys: Ints  # in ascending order; empty if the keys are 0 … S − 1
    places: Ints  # where in `values` each key's value is
    is_exact: bool
    layout: int
    states: Ints  # the letters of the states' description
    preset: Decay
    eta: float

    def __init__(
        self, oracle: ArrayLike, epsilon: float | Decay = DEFAULT_EPSILON, eta: float = DEFAULT_ETA
    ) -> None:
        self.values = checks.floats("oracle", oracle)
        if self.values.ndim != 1:
            raise ValueError(f"oracle must hold one value a state, got shape {self.values.shape}")
        for state in np.flatnonzero(~((self.values >= 0) & (self.values <= 1)))[:1]:
            checks.probability(f"oracle[{state}]", self.values[state])
        labels = oracle if isinstance(oracle, StateValues) else self.values.view(StateValues)
        keys = np.zeros(0, np.int64) if labels.state_keys is None else labels.state_keys
        if keys.shape not in ((0,), self.values.shape):
            raise ValueError("oracle must have one key for each value")
        self.places = np.argsort(keys)
        self.keys = keys[self.places].astype(np.int64)
        self.is_exact, self.layout = bool(labels.is_exact), int(labels.origin.layout)
        self.states = np.array(list(labels.origin.states.encode()), np.int64)
        self.preset = own_schedule(epsilon)
        self.eta = checks.probability("eta", eta)

    def __repr__(self) -> str:
        return f"Oracle({describe(self.preset, self.eta)})"

    @property
    def oracle(self) -> StateValues:
        """The values, with the labels that they came with."""
        keys = self.keys[np.argsort(self.places)] if len(self.keys) else None
        origin = Origin(bytes(self.states.tolist()).decode(), self.layout)
        return StateValues.labelled(self.values, keys, origin, self.is_exact)

    def check_states(self, states: States) -> None:
        """Refuse states other than those that the values are for."""
        if expected := self.oracle.origin.states:
            if expected != states.description:
                raise ValueError(
                    f"the oracle is for the states {expected}, but the explorer sees {states}. "
                    "Use the same state_fn for both; to read MiniGrid's true state in a "
                    "subprocess, wrap each copy"
                )
        elif states.size is None and not isinstance(states, Computed):
            raise ValueError(
                f"a plain array cannot be an oracle for the states {states}: pass what "
                "local_complexity returns for a model of this environment"
            )
        elif states.size not in (None, len(self.values)):
            raise ValueError(
                f"oracle has length {len(self.values)}, but the environment has {states.size} "
                "states: compute it for this environment"
            )

    def check_layout(self, layout: int) -> None:
        """Refuse a map other than the one that the values are for."""
        if layout != self.layout and UNKNOWN_LAYOUT not in (layout, self.layout):
            raise ValueError(_OTHER_LAYOUT)

    def epsilon(self, state: int) -> float:
        """Return the mixture of ε and the state's value."""
        preset, place = self.preset.epsilon(state), self._place(state)
        if place != _ABSENT:
            return mix(preset, self.values[place], self.eta)
        if self.is_exact:
            raise ValueError(_UNKNOWN_STATE)
        return preset

    def _place(self, state: int) -> int:
        if len(self.keys) == 0:
            return state if state < len(self.values) else _ABSENT
        low, high = 0, len(self.keys) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if self.keys[middle] < state else (low, middle)
        return int(self.places[low]) if self.keys[low] == state else _ABSENT

    def observe(self, transition: Transition) -> None:
        """Advance ε's schedule."""
        self.preset.observe(transition)

    def reset(self) -> None:
        """Rewind ε's schedule."""
        self.preset.reset()

    def state_dict(self) -> StateDict:
        """Return the rate as plain data."""
        oracle = self.oracle
        return {
            "values": self.values,
            "keys": oracle.state_keys,
            "origin": list(oracle.origin),
            "is_exact": self.is_exact,
            "preset": self.preset.state_dict(),
            "eta": self.eta,
        }

    @classmethod
    def from_state_dict(cls, state: StateDict) -> Self:
        """Rebuild a rate."""
        labels = state["keys"], Origin(*state["origin"]), state["is_exact"]
        preset = Decay.from_state_dict(state["preset"])
        rate = cls(StateValues.labelled(state["values"], *labels), preset, state["eta"])
        rate.preset.elapsed[:] = preset.elapsed
        return rate
