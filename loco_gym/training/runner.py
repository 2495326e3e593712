"""Drive the loop in chunks, on the path that suits the environment and the agent."""

from collections.abc import Callable
from typing import cast

import numpy as np

from loco_gym import checks, stack
from loco_gym.agents import Agent, QLearning
from loco_gym.envs import TabularEnv
from loco_gym.jit import bind, chunk_sizes, is_compilable, pack, uncompiled
from loco_gym.spaces import indexers
from loco_gym.training import inspection
from loco_gym.training.adapters import GymWorld, IndexedAgent, SimulatedWorld
from loco_gym.training.loop import BETWEEN_EPISODES, Episode, Log, World, interact
from loco_gym.training.result import Result
from loco_gym.wrappers import Explore

UNLIMITED = checks.LARGEST_INTEGER
_EPISODES_PER_CHUNK = 16_384
_DISTURBED = "progress must not step or reset the environment in training: give it a second one"
_reporting: set[int] = set()  # the environments whose runs are waiting on a progress callback

Progress = Callable[[int, int], object]


class Runner:
    """Runs one agent in one stack `env`, which holds the exploring `wrapper`."""

    def __init__(self, env: stack.Env, wrapper: Explore, agent: Agent, may_compile: bool) -> None:
        if id(env.unwrapped) in _reporting:
            raise ValueError(_DISTURBED)
        self._env, self._wrapper, self._agent = env, wrapper, agent
        self._states, _ = indexers(env)
        self._visits = np.zeros(self._states.size, np.int64)
        self._compiled = (
            may_compile
            and inspection.can_compile(env)
            and inspection.is_plain_q_learning(agent)
            and is_compilable(cast(QLearning, agent).core)
            and is_compilable(wrapper.explorer.core)
        )
        self.episode = Episode()

    def begin(self, seed: int | None) -> None:
        """Reset the environment, through all its wrappers."""
        self.resume(Episode(self._states.index(self._env.reset(seed=seed)[0])))

    def resume(self, episode: Episode) -> None:
        """Carry on from an episode that the environment is known to be in."""
        self.episode = episode
        self._visits[episode.state] += 1
        if self._wrapper.observation is None:  # made for this call, so it has seen no reset
            self._wrapper.catch_up(episode.state + self._states.start)

    def run(
        self,
        *,
        learning: bool,
        steps: int = UNLIMITED,
        episodes: int = UNLIMITED,
        time_limit: int = UNLIMITED,
        progress: Progress | None = None,
    ) -> Result:
        """Interact until either `steps` or `episodes` is reached."""
        world: World
        if self._compiled:
            simulator = cast(TabularEnv, self._env.unwrapped).simulator
            world = pack(SimulatedWorld(simulator, self._wrapper.explorer.core))
            limits = [limit._max_episode_steps for limit in stack.time_limits(self._env)]
            time_limit = min([time_limit, *limits])
        else:
            world = GymWorld(self._env, learning)
        loop = interact if self._compiled else uncompiled(interact)

        logs, steps_done, episodes_done = [], 0, 0
        sizes = chunk_sizes(4096 if self._compiled else 64)
        while steps_done < steps and episodes_done < episodes:
            chunk = min(next(sizes), steps - steps_done)
            log = _empty_log(min(chunk, episodes - episodes_done, _EPISODES_PER_CHUNK))
            n_steps, n_episodes, episode = loop(
                world, self._learner(), learning, self.episode, chunk, time_limit, log, self._visits
            )
            self.episode = Episode(*episode)
            if self._compiled:
                self._update_wrappers(self.episode.length or int(log.lengths[n_episodes - 1]))
            logs.append([column[:n_episodes].copy() for column in log])
            steps_done, episodes_done = steps_done + n_steps, episodes_done + n_episodes
            if progress is not None:
                self._report(progress, steps_done, episodes_done)
        if self.episode.state != BETWEEN_EPISODES:
            _, length, total_reward, total_epsilon = self.episode
            logs.append([np.array([each]) for each in (total_reward, length, total_epsilon, False)])
        return self._result(Log._make(map(np.concatenate, zip(*logs, strict=True))), steps_done)

    def _learner(self) -> Agent:
        """Return the agent on indices. A progress callback may have changed its settings."""
        if not inspection.is_plain_q_learning(self._agent):
            return IndexedAgent(self._agent, self._env)
        core = cast(QLearning, self._agent).core
        return pack(core) if self._compiled else bind(core)

    def _report(self, progress: Progress, steps: int, episodes: int) -> None:
        """Call back. Moving the environment there would teach the agent a jump that never was."""
        position = inspection.position(self._env)
        _reporting.add(id(self._env.unwrapped))
        try:
            progress(steps, episodes)
        finally:
            _reporting.discard(id(self._env.unwrapped))
        if inspection.position(self._env) != position:
            raise ValueError(_DISTURBED)

    def _update_wrappers(self, elapsed_steps: int) -> None:
        """Leave the wrappers as they would be had every step gone through them."""
        self._wrapper.catch_up(cast(TabularEnv, self._env.unwrapped).state)
        for limit in stack.time_limits(self._env):
            limit._elapsed_steps = elapsed_steps  # type: ignore[assignment]

    def _result(self, log: Log, steps: int) -> Result:
        model, visited = inspection.model_if_any(self._env), self._visits > 0
        reachable = len(visited) if model is None else np.count_nonzero(model.reachable | visited)
        return Result(
            returns=log.returns,
            lengths=log.lengths,
            epsilons=log.total_epsilons / log.lengths,
            terminated=log.terminated,
            unfinished=self.episode.state != BETWEEN_EPISODES,
            visits=self._visits,
            coverage=float(np.count_nonzero(visited) / reachable),
            steps=steps,
            compiled=self._compiled,
        )


def _empty_log(size: int) -> Log:
    return Log(np.empty(size), np.empty(size, np.int64), np.empty(size), np.empty(size, np.bool_))
