"""The LOCO oracle: a local complexity for every state (Algorithm 1)."""

import numpy as np

from loco_gym import checks
from loco_gym.arrays import Floats
from loco_gym.complexity.values import StateValues
from loco_gym.complexity.walks import CoverName, Walker
from loco_gym.jit import chunk_sizes, kernel, pack
from loco_gym.mdp import TabularMDP, dynamics
from loco_gym.stack import Env


def local_complexity(
    env_or_mdp: Env | TabularMDP,
    tau: int = 10,
    cover: CoverName = "static",
    seed: int | None = 0,
    *,
    walks: int = 32,
    normalize: bool = False,
    smoothing: float | None = None,
    max_skip: int | None = None,
) -> Floats:
    """Estimate κ_gen in the τ-neighbourhood of each state (LOCO, Algorithm 1).

    Args:
        env_or_mdp: A model, or an environment that has one.
        tau: The size of a neighbourhood.
        cover: "static" walks until it has seen `tau` states, and is high where a random walk is
            slow. "monte_carlo" walks `tau` steps, and is high where it gets far.
        seed: Seeds the walks. None draws fresh ones.
        walks: How many walks from each state to average. The paper takes one.
        normalize: Whether to rescale the values to span [0, 1], as the paper's figures do.
        smoothing: The estimator's λ: see `chains.estimate_kappa_gen`.
        max_skip: The estimator's largest skip.

    Returns:
        One value in [0, 1] for each state. The array remembers which states those are, so an
        explorer can refuse it for another layout.
    """
    walks = checks.integer("walks", walks, 1, 1_000_000)
    mdp = dynamics(env_or_mdp)
    walker = pack(Walker(mdp, tau, cover, seed, smoothing, max_skip))
    totals, done, n_walks = np.zeros(mdp.n_states), 0, mdp.n_states * walks
    sizes = chunk_sizes(1 + 2**20 // walker.max_steps)
    while done < n_walks:
        stop = min(done + next(sizes), n_walks)
        _add_estimates(walker, done, stop, walks, totals)
        done = stop
    return StateValues.of(mdp, min_max(totals) if normalize else totals / walks)


def min_max(values: Floats) -> Floats:
    """Rescale values to span [0, 1]. Values that are all equal become 0."""
    return np.asarray((values - values.min()) / (np.ptp(values) or 1.0))


@kernel
def _add_estimates(walker: Walker, start: int, stop: int, walks: int, totals: Floats) -> None:
    for number in range(start, stop):
        state = number // walks
        n_steps, n_states = walker.walk(state)
        totals[state] += walker.estimator.estimate(n_steps, n_states)
