"""What LOCO's two rates share: a preset ε, mixed with a local complexity."""

from loco_gym import checks
from loco_gym.exploration.protocols import Rate
from loco_gym.exploration.rates.schedules import Decay
from loco_gym.jit import kernel

DEFAULT_TAU = 10
# An agent that stands still has κ = 0, so (1 − η)·ε must stay above 0 for it ever to move on.
DEFAULT_ETA = 0.1


@kernel
def mix(preset: float, complexity: float, eta: float) -> float:
    """Return (1 − η)·ε + η·κ."""
    return (1 - eta) * preset + eta * complexity


def own_schedule(epsilon: float | Decay) -> Decay:
    """Return a schedule that no other rate advances. A number is one of no length."""
    if type(epsilon) is Decay:
        return Decay(epsilon.start, epsilon.end, epsilon.steps)
    if isinstance(epsilon, Rate):
        raise TypeError(f"epsilon must be a number or a plain Decay, got {type(epsilon).__name__}")
    value = checks.probability("epsilon", epsilon)
    return Decay(value, value, 0)


def describe(preset: Decay, eta: float) -> str:
    """Write the two as arguments."""
    return f"epsilon={preset if preset.steps else preset.end}, eta={eta}"
