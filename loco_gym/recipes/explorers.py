"""Each function makes an explorer for an environment. Its other parameters are its options."""

from collections.abc import Callable

from loco_gym import checks
from loco_gym.exploration import Explorer, default_explorer, rates
from loco_gym.exploration.rates import (
    DEFAULT_EPSILON,
    DEFAULT_ETA,
    DEFAULT_TAU,
)
from loco_gym.stack import Env


def _default(env: Env) -> Explorer:
    return default_explorer()


def _none(env: Env) -> Explorer:
    return Explorer(0.0)


def _constant(env: Env, epsilon: float = DEFAULT_EPSILON) -> Explorer:
    return Explorer(checks.probability("epsilon", epsilon))


def _memory_loco(
    env: Env, epsilon: float = DEFAULT_EPSILON, eta: float = DEFAULT_ETA, tau: int = DEFAULT_TAU
) -> Explorer:
    return Explorer(rates.Memory(tau, epsilon, eta))


EXPLORERS: dict[str, Callable[..., Explorer]] = {
    "default": _default,
    "none": _none,
    "constant": _constant,
    "memory-loco": _memory_loco,
}
