"""Exploration for agents that must take their own actions, such as PPO."""

import math
from contextlib import AbstractContextManager
from typing import Any, SupportsFloat, cast

import gymnasium as gym

from loco_gym import checks, stack
from loco_gym.exploration import Explorer, StateDict, moves
from loco_gym.exploration.actions import mask_in
from loco_gym.exploration.single import SingleLink
from loco_gym.jit import bind
from loco_gym.spaces import Indexer
from loco_gym.states import StateFn
from loco_gym.streams import uniform
from loco_gym.wrappers.callers import Caller, find_caller

_MOST_STEPS = 10_000


class ExploringStarts(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """On `reset`, walks to the frontier of what has been tried, takes one step, and hands over.

    `step` never changes an action, so any agent learns correctly. `reset` reports the walk's
    length as `info["walked"]`. Under `lg.evaluate` or SB3's `evaluate_policy` it never walks.

    Args:
        env: An environment with `Discrete` actions. A walk uses up its time limit.
        chance: The share of episodes that begin with a walk.
        max_steps: The longest walk. By default ¾ of the time limit, and at most 10,000.
        seed: Seeds the walks. Without it, the first seeded `reset` does.
        state_fn: Names the state of an observation.
        use_action_mask: Whether walks keep to the actions of `info["action_mask"]`.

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
        use_action_mask: bool = False,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self,
            chance=chance,
            max_steps=max_steps,
            seed=seed,
            state_fn=state_fn,
            use_action_mask=use_action_mask,
        )
        super().__init__(stack.check_env_type(env))
        if find_starts(env) is not None:
            raise ValueError("env has ExploringStarts already: wrap it once")
        self._actions = Indexer(env.action_space, "action")
        self._chance, frontier = checks.probability("chance", chance), moves.Frontier()
        self._explorer = Explorer(1.0, frontier, seed=seed).attach(env, state_fn)
        self._frontier, self._link = bind(frontier), cast(SingleLink, self._explorer.link)
        self._key, self._use_action_mask = self._link.states.key, use_action_mask
        usual = min(3 * (stack.episode_limit(env) or 2 * _MOST_STEPS) // 4, _MOST_STEPS)
        self._max_steps = usual if max_steps is None else checks.integer("max_steps", max_steps)
        self._state, self._steps, self.walked = 0, 0, 0
        self.first_reward: int | None = None
        self._way_back = 0  # the steps to the best reward, once a walk has returned to it

    def evaluation(self) -> AbstractContextManager[None]:
        """Neither walk nor observe, in a `with` block."""
        return self._explorer.evaluation()

    def forget(self, seed: int | None = None) -> None:
        """Start afresh, as `train` does when it is given a seed."""
        self._explorer.reset(seed)
        self._steps, self.walked, self.first_reward, self._way_back = 0, 0, None, 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode, and perhaps walk. If the walk ends the episode, begin a plain one."""
        self._explorer.offer_seed(seed)
        (observation, info), before = self._begin(seed, options), self.walked
        may_walk = self._explorer.training and find_caller() is not Caller.SB3_EVALUATION
        if may_walk and uniform(self._explorer.core.stream) < self._chance:
            observation, info = self._walk(observation, info) or self._begin(None, options)
        return observation, {**info, "walked": self.walked - before}

    def _walk(self, observation: Any, info: dict[str, Any]) -> tuple[Any, dict[str, Any]] | None:
        """Return where a walk has led, or None if it ended the episode."""
        # The agent must learn the whole way to a reward, so a return trip may stop anywhere on it.
        stop = 1.25 * (self._way_back or math.inf) * (1 - uniform(self._explorer.core.stream))
        for steps in range(self._max_steps):
            has_arrived = self._frontier.has_arrived(self._state)
            if self._frontier.is_returning() and (has_arrived or steps >= stop):
                self._way_back = steps if has_arrived else self._way_back
                break
            mask = mask_in(info) if self._use_action_mask else None
            action, *_ = self._link.decide(self._state, self._actions.start, mask)
            observation, _, terminated, truncated, latest = self.step(action)
            info, self.walked = info | latest, self.walked + 1
            if terminated or truncated:
                return None
            if has_arrived:  # we have tried the new action ourselves, since the agent may shun it
                break
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        """Execute the agent's action, and note where it led."""
        observation, reward, terminated, _, _ = step = self.env.step(action)
        state, self._state = self._state, self._key(observation)
        index = self._actions.index(action)
        self._explorer.engine.bound.observe(state, index, float(reward), self._state, terminated)
        if self.first_reward is None and self._explorer.training:
            self._steps += 1
            self.first_reward = self._steps if float(reward) > 0 else None
        return step

    def state_dict(self) -> StateDict:
        """Return the frontier and the counts as plain data."""
        counts = [self._steps, self.walked, self.first_reward, self._way_back]
        return {"explorer": self._explorer.state_dict(), "counts": counts}

    def load_state_dict(self, state: StateDict) -> None:
        """Carry on from what `state_dict` returned."""
        self._explorer.take_over(Explorer.from_state_dict(state["explorer"]))
        self._frontier = bind(cast(moves.Frontier, self._explorer.move))
        self._steps, self.walked, self.first_reward, self._way_back = state["counts"]

    def _begin(
        self, seed: int | None, options: dict[str, Any] | None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._state = self._key(observation)
        self._explorer.engine.bound.start_episode()
        return observation, info


def find_starts(env: stack.Env) -> ExploringStarts | None:
    """Return the `ExploringStarts` in an environment's stack, if it has one."""
    return next((each for each in stack.layers(env) if isinstance(each, ExploringStarts)), None)
