"""The exploring wrappers for Gymnasium's vector environments."""

from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from loco_gym import stack
from loco_gym.complexity.walks import CoverName
from loco_gym.exploration import Explorer, check_explorer, rates
from loco_gym.exploration.actions import mask_in
from loco_gym.exploration.buffer import DEFAULT_CAPACITY
from loco_gym.exploration.rates import DEFAULT_EPSILON, DEFAULT_ETA, DEFAULT_TAU, Decay
from loco_gym.exploration.vector import VectorEnv, VectorLink
from loco_gym.mdp import layout_of
from loco_gym.states import StateFn, is_minigrid
from loco_gym.wrappers.explore import HoldsExplorer
from loco_gym.wrappers.loco import HoldsMemory, HoldsOracle, OracleSource, oracle_values

__all__ = ["EpsilonLOCO", "Explore", "MemoryLOCO"]

_KEYS = ("executed_action", "explored", "epsilon")


class Explore(gym.vector.VectorWrapper, HoldsExplorer):
    """`loco_gym.Explore` for a vector environment, in any autoreset mode.

    Each copy has its own recent past, and all share schedules and frontiers. The three keys are
    at the top level of `info`, for the step just taken. `info["_executed_action"]` is False where
    that step was an autoreset, which is no transition to learn from.
    """

    def __init__(
        self,
        env: VectorEnv,
        explorer: Explorer | None = None,
        *,
        seed: int | None = None,
        state_fn: StateFn | None = None,
        use_action_mask: bool = False,
    ) -> None:
        super().__init__(_check_type(env))
        self._explorer = check_explorer(explorer, env.single_action_space).attach(env, state_fn)
        self._link = cast(VectorLink, self._explorer.link)
        if seed is not None:
            self._explorer.seed(seed)
        self._use_action_mask = use_action_mask
        self._states: Any = None
        self._masks: Any = None
        self._is_stepping = np.ones(env.num_envs, np.bool_)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin episodes: in every copy, or in those of `options["reset_mask"]`."""
        copies = (options or {}).get("reset_mask", slice(None))  # the environment may pop it
        observations, info = self.env.reset(seed=seed, options=options)
        self._states = self._link.keys(observations)
        self._is_stepping[copies] = True
        self._link.start_episodes(copies)
        self._read_masks(info)
        seeds = seed if np.iterable(seed) else [seed]
        self._explorer.offer_seed(next((each for each in seeds if each is not None), None))
        return observations, info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Execute the agent's actions, or the explorer's in their place."""
        link, states, is_stepping = self._link, self._states, self._is_stepping
        if states is None:
            raise gym.error.ResetNeeded("call env.reset() first")
        choice = link.decide(states, actions, self._masks, is_stepping)
        observations, rewards, terminated, truncated, info = self.env.step(choice.action)
        next_states = self._states = link.keys(observations)
        ended = terminated | truncated
        if link.mode is AutoresetMode.NEXT_STEP:
            self._is_stepping = ~ended
        elif link.mode is AutoresetMode.SAME_STEP and ended.any():
            next_states = next_states.copy()
            next_states[ended] = [link.states.final_key(each) for each in info["final_obs"][ended]]
        link.record(states, choice.action, rewards, next_states, terminated, truncated, is_stepping)
        self._read_masks(info)
        info = dict(info)
        for key, values in zip(_KEYS, choice, strict=True):
            info[key], info[f"_{key}"] = values, is_stepping.copy()
        return observations, rewards, terminated, truncated, info

    def _read_masks(self, info: dict[str, Any]) -> None:
        if self._use_action_mask:
            masks = np.array(mask_in(info))
            if self._masks is not None:  # a partial reset reports only some
                is_stale = ~info.get("_action_mask", np.ones(len(masks), np.bool_))
                masks[is_stale] = self._masks[is_stale]
            self._masks = masks


class EpsilonLOCO(Explore, HoldsOracle):
    """`loco_gym.EpsilonLOCO` for a vector environment whose copies share one layout."""

    def __init__(
        self,
        env: VectorEnv,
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
        self._saved_kwargs = {"tau": tau, "epsilon": epsilon, "eta": eta}
        copies = _copies(_check_type(env))
        if oracle is None and not is_minigrid(copies[0]):
            stack.check_keeps_spaces(env)  # type: ignore[arg-type]
        values = oracle_values(copies[0], tau, cover, oracle, seed, state_fn)
        rate = rates.Oracle(values, epsilon, eta)
        for copy in copies:
            if not is_minigrid(copy):
                rate.check_layout(layout_of(copy))
        super().__init__(
            env, Explorer(rate), seed=seed, state_fn=state_fn, use_action_mask=use_action_mask
        )


class MemoryLOCO(Explore, HoldsMemory):
    """`loco_gym.MemoryLOCO` for a vector environment. All copies fill one `buffer`."""

    def __init__(
        self,
        env: VectorEnv,
        tau: int = DEFAULT_TAU,
        epsilon: float | Decay = DEFAULT_EPSILON,
        eta: float = DEFAULT_ETA,
        *,
        capacity: int = DEFAULT_CAPACITY,
        seed: int | None = None,
        state_fn: StateFn | None = None,
        use_action_mask: bool = False,
    ) -> None:
        self._saved_kwargs = {"tau": tau, "epsilon": epsilon, "eta": eta}
        explorer = Explorer(rates.Memory(tau, epsilon, eta, capacity=capacity))
        super().__init__(
            env, explorer, seed=seed, state_fn=state_fn, use_action_mask=use_action_mask
        )


def _check_type(env: VectorEnv) -> VectorEnv:
    if not isinstance(env, gym.vector.VectorEnv):
        raise TypeError(
            f"env must be a vector environment, such as gym.make_vec() returns, got {env!r}. "
            "For Stable-Baselines3's and Tianshou's, see loco_gym.integrations"
        )
    return env


def _copies(env: VectorEnv) -> list[Any]:
    """Return environments to read a model from. Those in subprocesses are made again here."""
    base: Any = env.unwrapped
    if not isinstance(base, gym.vector.AsyncVectorEnv):
        return list(getattr(base, "envs", [base]))
    copies = [make() for make in base.env_fns]
    for copy in copies:
        copy.close()
    return copies
