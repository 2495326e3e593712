"""The LOCO paper's two algorithms as wrappers."""

from typing import cast

import gymnasium as gym
from numpy.typing import ArrayLike

from loco_gym import checks
from loco_gym.arrays import Floats
from loco_gym.complexity import local_complexity
from loco_gym.complexity.walks import COVERS, CoverName, check_tau
from loco_gym.exploration import Explorer, ReplayBuffer, rates
from loco_gym.exploration.buffer import DEFAULT_CAPACITY
from loco_gym.exploration.rates import DEFAULT_EPSILON, DEFAULT_ETA, DEFAULT_TAU, Decay
from loco_gym.mdp import TabularMDP, dynamics
from loco_gym.spaces import indexers
from loco_gym.stack import Env
from loco_gym.wrappers.explore import Explore


def _fixed(name: str) -> property:
    """A constructor argument that can be read back. Assigning to it would have no effect."""

    def refuse(wrapper: Explore, value: object) -> None:
        raise AttributeError(
            f"{name} is fixed when the wrapper is made; to anneal, pass epsilon=rates.Decay(...)"
        )

    return property(lambda wrapper: wrapper._saved_kwargs[name], refuse)


class _LOCO(Explore):
    tau, epsilon, eta = _fixed("tau"), _fixed("epsilon"), _fixed("eta")


class EpsilonLOCO(_LOCO):
    """ε-LOCO (Algorithm 2): acts at random with chance (1 − η)·ε + η·O(s), for an oracle O.

    See `Explore` for `info`, seeding and evaluation mode.

    Args:
        env: An environment with `Discrete` spaces and, unless `oracle` is given, a model.
        tau: The size of the oracle's neighbourhoods.
        epsilon: The preset rate ε, or a `rates.Decay` of it.
        eta: The weight η of the oracle.
        cover: "static" or "monte_carlo": see `local_complexity`.
        oracle: A ready value in [0, 1] for each state, in place of `tau` and `cover`.
        seed: Seeds the explorer and the oracle's walks.
    """

    def __init__(
        self,
        env: Env,
        tau: int = DEFAULT_TAU,
        epsilon: float | Decay = DEFAULT_EPSILON,
        eta: float = DEFAULT_ETA,
        cover: CoverName = "static",
        oracle: ArrayLike | None = None,
        *,
        seed: int | None = None,
    ) -> None:
        check_tau(tau)
        checks.choice("cover", cover, COVERS)
        values = local_complexity(_model(env), tau, cover, seed or 0) if oracle is None else oracle
        rate = rates.Oracle(values, epsilon, eta)
        gym.utils.RecordConstructorArgs.__init__(
            self,
            tau=tau,
            epsilon=epsilon,
            eta=eta,
            cover=cover,
            # A list, so that specs compare with == and can be written as JSON.
            oracle=None if oracle is None else rate.values.tolist(),
            seed=seed,
        )
        super().__init__(env, Explorer(rate), seed=seed)

    @property
    def oracle(self) -> Floats:
        """The local complexity of each state."""
        return cast(rates.Oracle, self.explorer.rate).values


class MemoryLOCO(_LOCO):
    """m-LOCO (Algorithm 6): acts at random with chance (1 − η)·ε + η·κ, and needs no model.

    κ is estimated from the last τ transitions. See `Explore` for `info`, seeding and evaluation.

    Args:
        env: An environment with `Discrete` spaces.
        tau: How many transitions the estimate reads.
        epsilon: The preset rate ε, or a `rates.Decay` of it.
        eta: The weight η of the estimate.
        capacity: How many transitions `buffer` keeps.
        seed: Seeds the explorer.
    """

    def __init__(
        self,
        env: Env,
        tau: int = DEFAULT_TAU,
        epsilon: float | Decay = DEFAULT_EPSILON,
        eta: float = DEFAULT_ETA,
        *,
        capacity: int = DEFAULT_CAPACITY,
        seed: int | None = None,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self, tau=tau, epsilon=epsilon, eta=eta, capacity=capacity, seed=seed
        )
        rate = rates.Memory(tau, epsilon, eta, capacity=capacity)
        super().__init__(env, Explorer(rate), seed=seed)

    @property
    def buffer(self) -> ReplayBuffer:
        """The executed transitions, for an agent to sample from."""
        return cast(rates.Memory, self.explorer.rate).buffer


def _model(env: Env) -> TabularMDP:
    indexers(env)  # unsuitable spaces are the clearer complaint
    try:
        return dynamics(env)
    except ValueError as error:
        raise ValueError(f"{error}. Pass oracle=, or use MemoryLOCO, which needs none") from error
