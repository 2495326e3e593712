"""Exploration for agents that must take their own actions, such as PPO."""

from typing import Any, SupportsFloat

import gymnasium as gym

from loco_gym import checks, stack
from loco_gym.exploration import Explorer, moves
from loco_gym.jit import bind
from loco_gym.spaces import Indexer
from loco_gym.states import StateFn
from loco_gym.streams import uniform

_MOST_STEPS = 10_000


class ExploringStarts(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """On `reset`, walks to the frontier of what has been tried, and hands over there.

    `step` never changes an action, so any agent learns correctly. `reset` reports the walk's
    length as `info["walked"]`. Evaluate on an environment without this wrapper.

    Args:
        env: An environment with `Discrete` actions. A walk uses up its time limit.
        chance: The share of episodes that begin with a walk.
        max_steps: The longest walk. By default ¾ of the time limit, and at most 10,000.
        seed: Seeds the walks. Without it, the first seeded `reset` does.
        state_fn: Names the state of an observation.

    Attributes:
        walked: The steps of all walks so far, which the agent has not seen.
        first_reward: The step of the first reward above 0, walks included, or None.
    """

    def __init__(
        self,
        env: stack.Env,
        chance: float = 0.75,
        *,
        max_steps: int | None = None,
        seed: int | None = None,
        state_fn: StateFn | None = None,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self, chance=chance, max_steps=max_steps, seed=seed, state_fn=state_fn
        )
        super().__init__(stack.check_env_type(env))
        self._actions = Indexer(env.action_space, "action")
        self._chance, frontier = checks.probability("chance", chance), moves.Frontier()
        self._explorer = Explorer(1.0, frontier, seed=seed).attach(env, state_fn)
        self._frontier, self._key = bind(frontier), self._explorer.link.states.key
        usual = min(3 * (stack.episode_limit(env) or 2 * _MOST_STEPS) // 4, _MOST_STEPS)
        self._max_steps = usual if max_steps is None else checks.integer("max_steps", max_steps)
        self._state, self._steps, self.walked = 0, 0, 0
        self.first_reward: int | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode, and perhaps walk. If the walk ends the episode, begin a plain one."""
        self._explorer.offer_seed(seed)
        observation, info = self._begin(seed, options)
        before, explorer = self.walked, self._explorer
        for _ in range(self._max_steps if uniform(explorer.core.stream) < self._chance else 0):
            has_arrived = self._frontier.has_arrived(self._state)
            # Asked for on arrival too, or an agent that shuns the action would pin the frontier.
            action, *_ = explorer.bound.choose(self._state, 0, self._actions.size)
            if has_arrived:
                break
            observation, _, terminated, truncated, info = self.step(action + self._actions.start)
            self.walked += 1
            if terminated or truncated:
                observation, info = self._begin(None, options)
                break
        return observation, {**info, "walked": self.walked - before}

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        """Execute the agent's action, and note where it led."""
        observation, reward, terminated, _, _ = step = self.env.step(action)
        state, self._state = self._state, self._key(observation)
        index, self._steps = self._actions.index(action), self._steps + 1
        self._explorer.bound.observe(state, index, float(reward), self._state, terminated)
        if self.first_reward is None and float(reward) > 0:
            self.first_reward = self._steps
        return step

    def _begin(
        self, seed: int | None, options: dict[str, Any] | None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._state = self._key(observation)
        self._explorer.bound.start_episode()
        return observation, info
