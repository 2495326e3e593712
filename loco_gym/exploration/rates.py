"""Rates: when to explore."""

import numpy as np
from numpy.typing import ArrayLike

from loco_gym import checks
from loco_gym.arrays import Floats, Ints
from loco_gym.complexity.window import Window
from loco_gym.exploration.buffer import DEFAULT_CAPACITY, ReplayBuffer
from loco_gym.exploration.protocols import Rate, Transition
from loco_gym.jit import compilable, kernel

DEFAULT_TAU = 10
# An agent that stands still has κ = 0, so (1 − η)·ε must stay above 0 for it ever to move on.
DEFAULT_EPSILON = 0.1
DEFAULT_ETA = 0.1
DEFAULT_DECAY_STEPS = 10_000


@compilable
class Constant:
    """Explores with the same chance at every step: ε-greedy."""

    value: float

    def __init__(self, epsilon: float = DEFAULT_EPSILON) -> None:
        self.value = checks.probability("epsilon", epsilon)

    def epsilon(self, state: int) -> float:
        """Return ε."""
        return self.value

    def observe(self, transition: Transition) -> None:
        """Do nothing: this rate has no memory."""

    def reset(self) -> None:
        """Do nothing: this rate has no memory."""


@compilable
class Decay:
    """Moves ε in a straight line from `start` to `end` over `steps` transitions, then holds it."""

    start: float
    end: float
    steps: int
    elapsed: Ints

    def __init__(
        self, start: float = 1.0, end: float = DEFAULT_EPSILON, steps: int = DEFAULT_DECAY_STEPS
    ) -> None:
        self.start = checks.probability("start", start)
        self.end = checks.probability("end", end)
        self.steps = checks.integer("steps", steps)
        self.elapsed = np.zeros(1, np.int64)

    def epsilon(self, state: int) -> float:
        """Return ε at this point of the schedule."""
        if self.elapsed[0] >= self.steps:
            return self.end
        return self.start + (self.end - self.start) * float(self.elapsed[0] / self.steps)

    def observe(self, transition: Transition) -> None:
        """Advance the schedule."""
        self.elapsed[0] += 1

    def reset(self) -> None:
        """Rewind the schedule."""
        self.elapsed[0] = 0


@compilable
class Oracle:
    """ε-LOCO's rate, (1 − η)·ε + η·O(s), for a fixed value O(s) in each state (Algorithm 2).

    Args:
        oracle: One value in [0, 1] for each state, such as `local_complexity` returns.
        epsilon: The preset rate ε, or a `Decay` of it.
        eta: The weight η of the oracle.
    """

    values: Floats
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
        self.preset = _schedule(epsilon)
        self.eta = checks.probability("eta", eta)

    def check_states(self, n_states: int) -> None:
        """Refuse an environment of another size."""
        if len(self.values) != n_states:
            raise ValueError(
                f"oracle has length {len(self.values)}, but the environment has {n_states} states"
            )

    def epsilon(self, state: int) -> float:
        """Return the mixture of ε and the state's value."""
        return _mix(self.preset.epsilon(state), self.values[state], self.eta)

    def observe(self, transition: Transition) -> None:
        """Advance ε's schedule."""
        self.preset.observe(transition)

    def reset(self) -> None:
        """Rewind ε's schedule."""
        self.preset.reset()


@compilable
class Memory:
    """m-LOCO's rate, (1 − η)·ε + η·κ, for κ estimated from the last τ transitions (Algorithm 6).

    The transitions outlast an episode. Before the first one, the rate is ε.

    Args:
        tau: How many transitions the estimate reads.
        epsilon: The preset rate ε, or a `Decay` of it.
        eta: The weight η of the estimate.
        capacity: How many transitions `buffer` keeps.
        smoothing: The estimator's λ: see `chains.estimate_kappa_gen`.
        max_skip: The estimator's largest skip.
    """

    window: Window
    buffer: ReplayBuffer
    preset: Decay
    eta: float

    def __init__(
        self,
        tau: int = DEFAULT_TAU,
        epsilon: float | Decay = DEFAULT_EPSILON,
        eta: float = DEFAULT_ETA,
        *,
        capacity: int = DEFAULT_CAPACITY,
        smoothing: float | None = None,
        max_skip: int | None = None,
    ) -> None:
        self.window = Window(tau, smoothing, max_skip)
        self.buffer = ReplayBuffer(capacity)
        self.preset = _schedule(epsilon)
        self.eta = checks.probability("eta", eta)

    def epsilon(self, state: int) -> float:
        """Return the mixture of ε and the estimate."""
        preset = self.preset.epsilon(state)
        if self.window.is_empty():
            return preset
        return _mix(preset, self.window.complexity(), self.eta)

    def observe(self, transition: Transition) -> None:
        """Remember a transition."""
        state, action, reward, next_state, terminated, first = transition
        self.window.add(state, next_state, first)
        self.buffer.add(state, action, reward, next_state, terminated)
        self.preset.observe(transition)

    def reset(self) -> None:
        """Empty the memory, and rewind ε's schedule."""
        self.window.clear()
        self.buffer.clear()
        self.preset.reset()


@kernel
def _mix(preset: float, complexity: float, eta: float) -> float:
    return (1 - eta) * preset + eta * complexity


def _schedule(epsilon: float | Decay) -> Decay:
    """Return a schedule that no other rate advances. A number is one of no length."""
    if type(epsilon) is Decay:
        return Decay(epsilon.start, epsilon.end, epsilon.steps)
    if isinstance(epsilon, Rate):
        raise TypeError(f"epsilon must be a number or a plain Decay, got {type(epsilon).__name__}")
    value = checks.probability("epsilon", epsilon)
    return Decay(value, value, 0)
