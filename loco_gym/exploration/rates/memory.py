"""m-LOCO's rate."""

from typing import Self

from loco_gym import checks
from loco_gym.arrays import Ints
from loco_gym.complexity.window import Window
from loco_gym.exploration.buffer import DEFAULT_CAPACITY, ReplayBuffer
from loco_gym.exploration.protocols import Basic, StateDict, Transition
from loco_gym.exploration.rates.mixture import DEFAULT_ETA, DEFAULT_TAU, describe, mix, own_schedule
from loco_gym.exploration.rates.schedules import DEFAULT_EPSILON, Decay
from loco_gym.jit import compilable


@compilable
class Memory(Basic):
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
        self.preset = own_schedule(epsilon)
        self.eta = checks.probability("eta", eta)

    def __repr__(self) -> str:
        return f"Memory(tau={self.window.tau}, {describe(self.preset, self.eta)})"

    def epsilon(self, state: int) -> float:
        """Return the mixture of ε and the estimate."""
        preset = self.preset.epsilon(state)
        if self.window.is_empty():
            return preset
        return mix(preset, self.window.complexity(), self.eta)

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

    def spread(self, copies: int) -> Ints:
        """Make sure of a window for each copy, and return the array that selects one."""
        if copies > len(self.window.size):
            wider = Window(self.window.tau, *self.window.estimator.options, copies)
            wider.refill(self.window.transitions())
            vars(self)["window"] = wider  # the explorer, which calls this, binds the rate afresh
        return self.window.copy

    def state_dict(self) -> StateDict:
        """Return the rate as plain data."""
        smoothing, max_skip = self.window.estimator.options
        return {
            "tau": self.window.tau,
            "smoothing": smoothing,
            "max_skip": max_skip,
            "copies": len(self.window.size),
            "window": self.window.transitions(),
            "buffer": self.buffer.state_dict(),
            "preset": self.preset.state_dict(),
            "eta": self.eta,
        }

    @classmethod
    def from_state_dict(cls, state: StateDict) -> Self:
        """Rebuild a rate."""
        preset = Decay.from_state_dict(state["preset"])
        options = {name: state[name] for name in ("smoothing", "max_skip")}
        rate = cls(state["tau"], preset, state["eta"], capacity=1, **options)
        rate.spread(state["copies"])
        rate.window.refill(state["window"])
        rate.preset.elapsed[:] = preset.elapsed
        vars(rate)["buffer"] = ReplayBuffer.from_state_dict(state["buffer"])
        return rate
