"""Drive the loop in chunks, on the path that suits the environment and the agent."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from loco_gym import checks, stack
from loco_gym.agents import Agent, QLearning, TabularAgent
from loco_gym.arrays import Ints
from loco_gym.envs import TabularEnv
from loco_gym.exploration.protocols import listens
from loco_gym.jit import bind, chunk_sizes, is_compilable, pack, uncompiled
from loco_gym.states import DiscreteStates, MiniGridStates, states_of
from loco_gym.training import inspection
from loco_gym.training.adapters import (
    CountingAgent,
    GymWorld,
    KeyedAgent,
    ObservingAgent,
    SimulatedWorld,
    TellingAgent,
)
from loco_gym.training.loop import BETWEEN_EPISODES, Episode, Log, World, interact
from loco_gym.training.pauses import MAX_TRAIL, Pause, Trail, position
from loco_gym.training.result import Result
from loco_gym.wrappers import Explore

UNLIMITED = checks.LARGEST_INTEGER
_EPISODES_PER_CHUNK = 16_384
_DISTURBED = "progress must not step or reset the environment in training: give it a second one"
_reporting: set[int] = set()  # the environments whose runs are waiting on a progress callback

Progress = Callable[[int, int], object]


class Runner:
    """Runs one agent in one stack `env`, which holds the exploring `wrapper`."""

    def __init__(
        self, env: stack.Env, wrapper: Explore, agent: Agent, *, learning: bool, may_compile: bool
    ) -> None:
        if id(env.unwrapped) in _reporting:
            raise ValueError(_DISTURBED)
        self._env, self._wrapper, self._agent, self._learning = env, wrapper, agent, learning
        state_fn = inspection.state_fn_of(env, agent)
        is_shared = env is wrapper and state_fn is wrapper.state_fn
        self.states = wrapper.states if is_shared else states_of(env, state_fn)
        self._world = GymWorld(env, wrapper, self.states, learning)
        self._visits: Any = defaultdict(int)
        if isinstance(self.states, DiscreteStates):
            self._visits = np.zeros(self.states.size, np.int64)
        self._compiled = (
            may_compile
            and inspection.can_compile(env, [self.states, wrapper.states])
            and inspection.is_ours(agent)
            and is_compilable(cast(TabularAgent, agent).core)
            and is_compilable(wrapper.explorer.core)
        )
        self.episode = Episode()
        self._tally: Ints | None = None
        self._greedy = (
            None if learning or not isinstance(agent, TabularAgent) else agent.greedy_core()
        )

    def count_actions(self) -> Ints:
        """Return an array [S, A] that counts the actions executed from now on."""
        self._tally = np.zeros((len(self._visits), self._world.actions.size), np.int64)
        return self._tally

    def begin(self, seed: int | None) -> None:
        """Reset the environment, through all its wrappers."""
        self.episode = Episode(self._world.reset(stack.usable_seed(self._env, seed)))
        self._visits[self.episode.state] += 1

    def resume(self, pause: Pause) -> None:
        """Carry on from an episode that the environment is known to be in."""
        _, self.episode, self._world.observation, self._world.trail = pause
        if self._wrapper.state_key is None:  # made for this call, so it has seen no reset
            self._wrapper.catch_up(self._wrapper.states.key(pause.observation))

    def pause(self, at: int) -> Pause:
        """Return what `resume` needs, for an environment at this `position`."""
        observation = self.episode.state if self._compiled else self._world.observation
        return Pause(at, self.episode, observation, self._world.trail)

    def run(
        self,
        *,
        steps: int = UNLIMITED,
        episodes: int = UNLIMITED,
        time_limit: int = UNLIMITED,
        progress: Progress | None = None,
    ) -> Result:
        """Interact until either `steps` or `episodes` is reached, or `progress` says to stop."""
        world: World = self._world
        if self._compiled:
            simulator = cast(TabularEnv, self._env.unwrapped).simulator
            world = pack(SimulatedWorld(simulator, self._wrapper.explorer.core))
            limits = [limit._max_episode_steps for limit in stack.time_limits(self._env)]
            time_limit = min([time_limit, *limits])
        loop = interact if self._compiled else uncompiled(interact)

        logs, steps_done, episodes_done, first_reward = [], 0, 0, None
        sizes = chunk_sizes(4096 if self._compiled and isinstance(self._agent, QLearning) else 64)
        while steps_done < steps and episodes_done < episodes:
            chunk = min(next(sizes), steps - steps_done)
            log = _empty_log(min(chunk, episodes - episodes_done, _EPISODES_PER_CHUNK))
            n_steps, n_episodes, rewarded, episode = loop(
                world,
                self._learner(),
                self._learning,
                self.episode,
                chunk,
                time_limit,
                log,
                self._visits,
            )
            self.episode = Episode(*episode)
            if rewarded and first_reward is None:
                first_reward = steps_done + rewarded
            if self._compiled:
                elapsed = self.episode.length or int(log.lengths[n_episodes - 1])
                update_wrappers(self._env, elapsed)
            elif len(self._world.trail.actions) > MAX_TRAIL:
                self._world.trail = Trail.unknown()
            logs.append([column[:n_episodes].copy() for column in log])
            steps_done, episodes_done = steps_done + n_steps, episodes_done + n_episodes
            if progress is not None and not self._report(progress, steps_done, episodes_done):
                break
        if self.episode.state != BETWEEN_EPISODES:
            _, length, total_reward, total_epsilon = self.episode
            logs.append([np.array([each]) for each in (total_reward, length, total_epsilon, False)])
        log = Log._make(map(np.concatenate, zip(*logs, strict=True)))
        return self._result(log, steps_done, first_reward)

    def _learner(self) -> Agent:
        """Return the agent on keys. A progress callback may have changed its settings."""
        agent = cast(TabularAgent, self._agent)
        if not inspection.is_ours(agent):
            learner: Any = ObservingAgent(agent, self._world)
        elif agent.grows:
            learner = KeyedAgent(cast(QLearning, agent), self.states)
        else:
            learner = self._greedy or agent.core
        if self._learning and type(agent) is QLearning and not isinstance(learner, ObservingAgent):
            for rule in filter(listens, (self._wrapper.explorer.rate, self._wrapper.explorer.move)):
                learner = TellingAgent(learner, rule)
        if self._tally is not None:
            learner = CountingAgent(learner, self._tally)
        return cast(Agent, pack(learner) if self._compiled else bind(learner))

    def _report(self, progress: Progress, steps: int, episodes: int) -> bool:
        """Call back, and say whether to go on."""
        before, goes_on = position(self._env), True
        _reporting.add(id(self._env.unwrapped))
        try:
            progress(steps, episodes)
        except StopIteration:
            goes_on = False
        finally:
            _reporting.discard(id(self._env.unwrapped))
        if position(self._env) != before:  # the agent would learn a jump that never was
            raise ValueError(_DISTURBED)
        return goes_on

    def _result(self, log: Log, steps: int, first_reward: int | None) -> Result:
        visits, keys = self._visits, None
        if isinstance(visits, dict):
            keys, visits = np.fromiter(visits, np.int64), np.fromiter(visits.values(), np.int64)
        return Result(
            returns=log.returns,
            lengths=log.lengths,
            epsilons=log.total_epsilons / log.lengths,
            terminated=log.terminated,
            unfinished=self.episode.state != BETWEEN_EPISODES,
            visits=visits,
            keys=keys,
            n_reachable=self._count_reachable(keys),
            steps=steps,
            compiled=self._compiled,
            first_reward=first_reward,
        )

    def _count_reachable(self, keys: Any) -> int | None:
        if isinstance(self.states, MiniGridStates):
            return inspection.count_minigrid_states(self._env, keys)
        model = inspection.model_if_any(self._env) if keys is None else None
        if model is None or model.n_states != len(self._visits):
            return self.states.size
        return int(np.count_nonzero(model.reachable | (self._visits > 0)))


def update_wrappers(env: stack.Env, elapsed_steps: int) -> None:
    """Leave a `TabularEnv`'s wrappers as they would be had every step gone through them."""
    for layer in stack.layers(env):
        if isinstance(layer, Explore):
            layer.catch_up(cast(TabularEnv, env.unwrapped).state)
    for limit in stack.time_limits(env):
        limit._elapsed_steps = elapsed_steps  # type: ignore[assignment]


def _empty_log(size: int) -> Log:
    return Log(np.empty(size), np.empty(size, np.int64), np.empty(size), np.empty(size, np.bool_))
