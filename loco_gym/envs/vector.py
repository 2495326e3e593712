"""Many copies of a tabular environment, stepped in one compiled call."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from loco_gym import checks
from loco_gym.arrays import Bools, Floats, Ints
from loco_gym.envs.benchmarks import Rooms
from loco_gym.envs.gridworld import GridWorld
from loco_gym.envs.tabular import Simulator, TabularEnv, streams_for
from loco_gym.jit import bind, compilable, unsigned
from loco_gym.mdp import TabularMDP
from loco_gym.spaces import Indexer
from loco_gym.streams import Stream

MAX_COPIES = 10_000_000


@compilable
class _Fleet:
    """Every copy's state. Fill in `actions`, call `step`, and read the other arrays."""

    simulator: Simulator
    time_limit: int
    streams: Stream
    actions: Ints
    states: Ints
    elapsed: Ints
    rewards: Floats
    terminated: Bools
    truncated: Bools
    ended: Bools

    def __init__(self, simulator: Simulator, copies: int, time_limit: int) -> None:
        self.simulator, self.time_limit = simulator, time_limit
        self.streams = streams_for(None, copies)
        self.actions, self.states, self.elapsed = np.zeros((3, copies), np.int64)
        self.rewards = np.zeros(copies)
        self.terminated, self.truncated, self.ended = np.zeros((3, copies), np.bool_)

    def has_valid_actions(self) -> bool:
        largest = unsigned(0)
        for action in self.actions:
            largest = max(largest, unsigned(action))  # a negative one wraps round
        return bool(largest < unsigned(self.simulator.n_actions))

    def step(self) -> int:
        """Step each copy, or reset it if its episode has ended. Return how many end now."""
        n_ended = 0
        for copy in range(len(self.states)):
            stream = self.streams[copy : copy + 1]
            if self.ended[copy]:
                state, reward, terminated, elapsed = self.simulator.start(stream), 0.0, False, 0
            else:
                state, reward, terminated = self.simulator.outcome(
                    stream, self.states[copy], self.actions[copy]
                )
                elapsed = self.elapsed[copy] + 1
            truncated = elapsed >= self.time_limit
            self.states[copy], self.rewards[copy], self.elapsed[copy] = state, reward, elapsed
            self.terminated[copy], self.truncated[copy] = terminated, truncated
            self.ended[copy] = terminated | truncated
            n_ended += terminated | truncated
        return n_ended

    def restart_ended(self) -> None:
        for copy in range(len(self.states)):
            if self.ended[copy]:
                self.states[copy] = self.simulator.start(self.streams[copy : copy + 1])
                self.elapsed[copy], self.ended[copy] = 0, False


class TabularVectorEnv(gym.vector.VectorEnv):
    """Runs `num_envs` copies of an environment. Given the same seed, `SyncVectorEnv` would agree.

    Args:
        env: A `TabularEnv`, of which only the model and the rendering are used.
        num_envs: The number of copies.
        max_episode_steps: The time limit, if any.
        autoreset_mode: One of Gymnasium's three.
    """

    def __init__(
        self,
        env: TabularEnv,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        if not isinstance(env, TabularEnv):
            raise TypeError(f"env must be a TabularEnv with no wrappers, got {env!r}")
        if env.render_mode == "human":
            raise ValueError('a vector environment has no window: use render_mode="rgb_array"')
        self._env, self.render_mode = env, env.render_mode
        self.num_envs = checks.integer("num_envs", num_envs, 1, MAX_COPIES)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**env.metadata, "autoreset_mode": self.autoreset_mode}
        self.single_observation_space = env.observation_space
        self.single_action_space = env.action_space
        self.observation_space = batch_space(env.observation_space, self.num_envs)
        self.action_space = batch_space(env.action_space, self.num_envs)
        if max_episode_steps in (None, -1):  # −1 is Gymnasium's way to lift an ID's limit
            max_episode_steps = checks.LARGEST_INTEGER
        limit = checks.integer("max_episode_steps", max_episode_steps, 1)
        self._fleet = _Fleet(env.simulator, self.num_envs, limit)
        self._bound = bind(self._fleet)
        self._has_reset = False

    @property
    def mdp(self) -> TabularMDP:
        """The model."""
        return self._env.mdp

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Ints, dict[str, Any]]:
        """Begin episodes: in every copy, or in those of `options["reset_mask"]`.

        Copy i is seeded with `seed + i`, or with the i-th of a list of seeds.
        """
        fleet = self._fleet
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, one for each copy")
        if not (self._has_reset or chosen.all()):
            raise gym.error.ResetNeeded("reset every copy before resetting some")
        if np.iterable(seed):
            seed = list(seed)
            if len(seed) != self.num_envs:
                raise ValueError(f"seed must be one number or {self.num_envs}, got {len(seed)}")
            for copy in np.flatnonzero(chosen):
                if seed[copy] is not None:
                    fleet.streams[copy] = streams_for(seed[copy], 1)[0]
        elif seed is not None:
            fleet.streams[chosen] = streams_for(seed, self.num_envs)[chosen]
            super().reset(seed=checks.seed(seed))
        still_ended = fleet.ended & ~chosen
        fleet.ended[:] = chosen
        self._bound.restart_ended()
        fleet.ended[:], self._has_reset = still_ended, True
        return fleet.states.copy(), {}

    def step(self, actions: Any) -> tuple[Ints, Floats, Bools, Bools, dict[str, Any]]:
        """Take one action in each copy."""
        fleet, mode, actions = self._fleet, self.autoreset_mode, np.asarray(actions)
        if not self._has_reset:
            raise gym.error.ResetNeeded("call env.reset() first")
        if mode is AutoresetMode.DISABLED and fleet.ended.any():
            raise gym.error.ResetNeeded(f"copy {fleet.ended.argmax()} has ended: use reset_mask")
        if actions.shape != fleet.actions.shape or actions.dtype.kind not in "iu":
            raise ValueError(f"actions must be {self.num_envs} integers, got {actions!r:.60}")
        fleet.actions[:] = actions
        if not self._bound.has_valid_actions():
            Indexer(self.single_action_space, "action").indices(actions)  # names the bad one
        info = {}
        if self._bound.step() and mode is AutoresetMode.SAME_STEP:
            final = np.full(self.num_envs, None)
            final[fleet.ended] = fleet.states[fleet.ended]
            info = {"final_obs": final, "final_info": {}}
            info |= {f"_{key}": fleet.ended.copy() for key in info}
            self._bound.restart_ended()
        outputs = fleet.rewards.copy(), fleet.terminated.copy(), fleet.truncated.copy()
        return fleet.states.copy(), *outputs, info

    def render(self) -> tuple[Any, ...] | None:
        """Return a frame of each copy."""
        if self.render_mode is None or not isinstance(self._env, GridWorld | Rooms):
            return None
        return tuple(map(self._env.frame, self._fleet.states))
