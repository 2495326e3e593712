"""Each function makes an explorer for an environment. Its other parameters are its options."""

from collections.abc import Callable
from inspect import getmembers, isclass
from typing import Any, cast

from loco_gym import checks, stack
from loco_gym.complexity.walks import CoverName
from loco_gym.exploration import Explorer, Move, default_explorer, moves, rates
from loco_gym.exploration.rates import (
    DEFAULT_DECAY_STEPS,
    DEFAULT_EPSILON,
    DEFAULT_ETA,
    DEFAULT_TAU,
)
from loco_gym.mdp import estimate_model
from loco_gym.options import unknown
from loco_gym.stack import Env
from loco_gym.states import is_minigrid
from loco_gym.wrappers.loco import oracle_values

MOVES: dict[str, Any] = {name.lower(): move for name, move in getmembers(moves, isclass)}


def _move(name: str) -> Move:
    if name not in MOVES:
        raise unknown("move", name, MOVES)
    return cast(Move, MOVES[name]())


def _default(env: Env) -> Explorer:
    return default_explorer(env.action_space)


def _none(env: Env) -> Explorer:
    return Explorer(0.0)


def _constant(env: Env, epsilon: float = DEFAULT_EPSILON, move: str = "uniform") -> Explorer:
    return Explorer(rates.Constant(epsilon), _move(move))


def _decay(
    env: Env,
    epsilon: float = DEFAULT_EPSILON,
    decay_steps: int = DEFAULT_DECAY_STEPS,
    move: str = "uniform",
) -> Explorer:
    end, steps = checks.probability("epsilon", epsilon), checks.integer("decay-steps", decay_steps)
    return Explorer(rates.Decay(1, end, steps), _move(move))


def _epsilon_loco(
    env: Env,
    epsilon: float = DEFAULT_EPSILON,
    eta: float = DEFAULT_ETA,
    tau: int = DEFAULT_TAU,
    cover: CoverName = "static",
    model_steps: int | None = None,
    move: str = "uniform",
    seed: int | None = None,
) -> Explorer:
    model = None
    if model_steps is not None:
        model = estimate_model(env, steps=checks.integer("model-steps", model_steps, 1), seed=seed)
    elif is_minigrid(env):  # the oracle must be for the layout that the run will begin with
        env.reset(seed=stack.usable_seed(env, seed))
    oracle = oracle_values(env, tau, cover, model, None, None)
    return Explorer(rates.Oracle(oracle, epsilon, eta), _move(move))


def _memory_loco(
    env: Env,
    epsilon: float = DEFAULT_EPSILON,
    eta: float = DEFAULT_ETA,
    tau: int = DEFAULT_TAU,
    move: str = "uniform",
) -> Explorer:
    return Explorer(rates.Memory(tau, epsilon, eta), _move(move))


def _persistent(env: Env, epsilon: float = DEFAULT_EPSILON, mu: float = 2.0) -> Explorer:
    return Explorer(rates.Constant(epsilon), moves.Persistent(mu))


def _vdbe(env: Env, sigma: float = 0.1, move: str = "uniform") -> Explorer:
    return Explorer(rates.VDBE(sigma), _move(move))


def _boltzmann(env: Env, temperature: float = 0.1) -> Explorer:
    return Explorer(1.0, moves.Boltzmann(temperature))


EXPLORERS: dict[str, Callable[..., Explorer]] = {
    "default": _default,
    "none": _none,
    "constant": _constant,
    "epsilon-greedy": _constant,
    "decay": _decay,
    "epsilon-loco": _epsilon_loco,
    "memory-loco": _memory_loco,
    "persistent": _persistent,
    "vdbe": _vdbe,
    "boltzmann": _boltzmann,
}
