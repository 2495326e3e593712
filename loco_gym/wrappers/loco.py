"""The LOCO paper's two algorithms as wrappers."""

from typing import TypeAlias, cast

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from loco_gym import checks
from loco_gym.arrays import Floats
from loco_gym.complexity import local_complexity
from loco_gym.complexity.values import StateValues
from loco_gym.complexity.walks import COVERS, CoverName, check_tau
from loco_gym.envs import TabularEnv
from loco_gym.exploration import Explorer, ReplayBuffer, rates
from loco_gym.exploration.buffer import DEFAULT_CAPACITY
from loco_gym.exploration.rates import DEFAULT_EPSILON, DEFAULT_ETA, DEFAULT_TAU, Decay
from loco_gym.mdp import TabularMDP, dynamics
from loco_gym.stack import Env, check_env_type
from loco_gym.states import StateFn, is_minigrid
from loco_gym.wrappers.explore import Explore, HoldsExplorer

OracleSource: TypeAlias = ArrayLike | TabularMDP | None


def _fixed(name: str) -> property:
    """A constructor argument that can be read back. Assigning to it would have no effect."""

    def refuse(wrapper: object, value: object) -> None:
        raise AttributeError(
            f"{name} is fixed when the wrapper is made; to anneal, pass epsilon=rates.Decay(...)"
        )

    return property(lambda wrapper: wrapper._saved_kwargs[name], refuse)


class _LOCO(HoldsExplorer):
    tau, epsilon, eta = _fixed("tau"), _fixed("epsilon"), _fixed("eta")


class HoldsOracle(_LOCO):
    """What the single and the vector forms of ε-LOCO share."""

    @property
    def oracle(self) -> Floats:
        """The local complexity of each state of the model."""
        return cast(rates.Oracle, self.explorer.rate).oracle


class HoldsMemory(_LOCO):
    """What the single and the vector forms of m-LOCO share."""

    @property
    def buffer(self) -> ReplayBuffer:
        """The executed transitions, for an agent to sample from."""
        if isinstance(self.explorer.link.actions.space, gym.spaces.Box):
            raise AttributeError("buffer holds only Discrete actions: use your agent's own")
        return cast(rates.Memory, self.explorer.rate).buffer


class EpsilonLOCO(Explore, HoldsOracle):
    """ε-LOCO (Algorithm 2): acts at random with chance (1 − η)·ε + η·O(s), for an oracle O.

    On MiniGrid the oracle is for one layout: the present one, or else that of the first `reset`.
    See `Explore` for `info`, seeding, evaluation mode and the last two arguments.

    Args:
        env: An environment that, unless `oracle` is given, has a model.
        tau: The size of the oracle's neighbourhoods.
        epsilon: The preset rate ε, or a `rates.Decay` of it.
        eta: The weight η of the oracle.
        cover: "static" or "monte_carlo": see `local_complexity`.
        oracle: A model to compute it from, such as `estimate_model` returns. Or a ready value in
            [0, 1] for each state, in place of `tau` and `cover`.
        seed: Seeds the explorer and the oracle's walks.
    """

    def __init__(
        self,
        env: Env,
        tau: int = DEFAULT_TAU,
        epsilon: float | Decay = DEFAULT_EPSILON,
        eta: float = DEFAULT_ETA,
        cover: CoverName = "static",
        oracle: OracleSource = None,
        *,
        seed: int | None = None,
        state_fn: StateFn | None = None,
        use_action_mask: bool = False,
    ) -> None:
        values = oracle_values(check_env_type(env), tau, cover, oracle, seed, state_fn)
        rate = rates.Oracle(values, epsilon, eta)
        if oracle is not None:
            # A list where that loses nothing, so that specs compare and can be written as JSON.
            oracle = rate.oracle if len(rate.keys) else rate.values.tolist()
        gym.utils.RecordConstructorArgs.__init__(
            self,
            tau=tau,
            epsilon=epsilon,
            eta=eta,
            cover=cover,
            oracle=oracle,
            seed=seed,
            state_fn=state_fn,
            use_action_mask=use_action_mask,
        )
        super().__init__(
            env, Explorer(rate), seed=seed, state_fn=state_fn, use_action_mask=use_action_mask
        )
        is_guess = oracle is None and is_minigrid(env) and not hasattr(env.unwrapped, "step_count")
        self._guess = rate if is_guess else None

    def _enter_layout(self, layout: int) -> None:
        guess, self._guess = self._guess, None
        if guess is not None and guess is self.explorer.rate and guess.layout != layout:
            cover, seed = self._saved_kwargs["cover"], self._saved_kwargs["seed"]
            values = oracle_values(self.env, self.tau, cover, None, seed, None)
            self.explorer.use(rates.Oracle(values, self.epsilon, self.eta), self.explorer.move)
        super()._enter_layout(layout)


class MemoryLOCO(Explore, HoldsMemory):
    """m-LOCO (Algorithm 6): acts at random with chance (1 − η)·ε + η·κ, and needs no model.

    κ is estimated from the last τ transitions. See `Explore` for `info`, seeding, evaluation mode
    and the last two arguments.

    Args:
        env: An environment whose actions are `Discrete`, or in a bounded `Box`.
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
        state_fn: StateFn | None = None,
        use_action_mask: bool = False,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self,
            tau=tau,
            epsilon=epsilon,
            eta=eta,
            capacity=capacity,
            seed=seed,
            state_fn=state_fn,
            use_action_mask=use_action_mask,
        )
        explorer = Explorer(rates.Memory(tau, epsilon, eta, capacity=capacity))
        super().__init__(
            env, explorer, seed=seed, state_fn=state_fn, use_action_mask=use_action_mask
        )


def oracle_values(
    env: Env,
    tau: int,
    cover: CoverName,
    oracle: OracleSource,
    seed: int | None,
    state_fn: StateFn | None,
) -> ArrayLike:
    """Return the values that `EpsilonLOCO`'s arguments stand for."""
    check_tau(tau)
    checks.choice("cover", cover, COVERS)
    if oracle is None:
        if state_fn is not None:
            raise ValueError(
                "a model's states are not state_fn's: pass "
                "oracle=estimate_model(env, state_fn=state_fn)"
            )
        oracle = _model(env)
    if isinstance(oracle, TabularMDP):
        values = local_complexity(oracle, tau, cover, seed or 0)
        runs_it = isinstance(base := env.unwrapped, TabularEnv) and base.mdp is oracle
        # A model that is run shows its own state numbers, and not the keys that it was made from.
        return np.asarray(values) if runs_it and oracle.keys is not None else values
    if is_minigrid(env) and state_fn is None and not isinstance(oracle, StateValues):
        model, given = _model(env), checks.floats("oracle", oracle)
        if given.shape != (model.n_states,):
            raise ValueError(
                f"oracle has shape {given.shape}, but this layout has {model.n_states} states: "
                "compute it for this layout"
            )
        return StateValues.of(model, given)
    return oracle


def _model(env: Env) -> TabularMDP:
    try:
        return dynamics(env)
    except ValueError as error:
        raise ValueError(
            f"{error}. Pass oracle=estimate_model(env) (--model-steps on the command line), "
            "or use m-LOCO, which needs no model"
        ) from error
