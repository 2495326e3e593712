"""`train` and `evaluate`."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext

import numpy as np

from loco_gym import checks, stack
from loco_gym.agents import Agent, TabularAgent
from loco_gym.envs import TabularEnv
from loco_gym.exploration import Explorer, check_explorer
from loco_gym.states import DiscreteStates, is_minigrid
from loco_gym.streams import Role, new_stream
from loco_gym.training import inspection, pauses
from loco_gym.training.adapters import TemporaryExplore
from loco_gym.training.result import Result
from loco_gym.training.runner import UNLIMITED, Progress, Runner
from loco_gym.wrappers import Explore, find_wrapper
from loco_gym.wrappers.starts import find_starts


def train(
    env: stack.Env,
    agent: Agent,
    *,
    episodes: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    explorer: Explorer | None = None,
    compiled: bool = True,
    progress: Progress | None = None,
) -> Result:
    """Train an agent on the actions that were executed.

    Our agents run compiled on our environments, under our wrappers and time limits. The rest
    runs step by step, through every wrapper. One seed gives the same result on both paths.

    Args:
        env: An environment with `Discrete` actions, under an exploring wrapper or not.
        agent: One of `lg.agents`, or any object with `act` and `learn`.
        episodes: Stop after this many episodes.
        steps: Stop after this many steps. With both limits, the first to be reached counts.
        seed: A number starts a run: it seeds the environment, the agent and the explorer, and
            clears the explorer's memory. None continues one. The agent keeps what it has learned.
        explorer: How to explore an unwrapped `env`. By default, the agent's `default_explorer`.
            Ours keep it as that, so later calls and `save` carry on with it.
        compiled: False forces the step-by-step path.
        progress: Called about 20 times a second with the steps and the episodes done. It may
            raise `StopIteration` to end the call early.
    """
    if episodes is None and steps is None:
        raise TypeError("train needs episodes= or steps=")
    episodes = UNLIMITED if episodes is None else checks.integer("episodes", episodes, 1)
    steps = UNLIMITED if steps is None else checks.integer("steps", steps, 1)
    seed = checks.seed(seed)
    if progress is not None and not callable(progress):
        raise TypeError(f"progress must be a function of (steps, episodes), got {progress!r}")
    if steps == UNLIMITED:
        inspection.check_episodes_end(stack.check_env_type(env))
    pause = pauses.current_pause(stack.check_env_type(env), agent) if seed is None else None
    runner = prepare(env, agent, explorer, seed, compiled)
    if pause is None:
        runner.begin(seed)
    else:
        runner.resume(pause)
    is_visible = pause or find_wrapper(env) or isinstance(env.unwrapped, TabularEnv)
    start = None if is_visible else pauses.position(env)
    result = runner.run(steps=steps, episodes=episodes, progress=progress)
    # If the run has left no visible mark, neither would a reset before the next call.
    if result.unfinished and (end := pauses.position(env)) != start:
        pauses.set_pause(agent, runner.pause(end))
    return result


def prepare(
    env: stack.Env,
    agent: Agent,
    explorer: Explorer | None,
    seed: int | None,
    may_compile: bool = True,
) -> Runner:
    """Check that an agent can be trained, seed it and its explorer, and return their runner."""
    inspection.check_agent(env, agent)
    explored, wrapper = _with_explorer(env, agent, explorer)
    inspection.check_outer_layers(explored, wrapper, agent)
    if not wrapper.explorer.training:
        warnings.warn("training in evaluation mode never explores: call env.train()", stacklevel=3)
    runner = Runner(explored, wrapper, agent, learning=True, may_compile=may_compile)
    if explorer is not None and isinstance(agent, TabularAgent):
        agent.default_explorer = explorer
    pauses.set_pause(agent, None)
    if seed is not None:
        wrapper.explorer.reset(seed)
        if starts := find_starts(env):
            starts.forget(seed)
        if callable(reseed := getattr(agent, "seed", None)):
            reseed(seed)
    return runner


def evaluate(
    env: stack.Env,
    agent: Agent,
    *,
    episodes: int = 10,
    seed: int | None = None,
    max_steps: int | None = None,
) -> Result:
    """Run an agent's greedy policy, with no exploring and no learning.

    Args:
        env: An environment with `Discrete` actions. An exploring wrapper is frozen meanwhile.
        agent: One of `lg.agents`, or any object with `act` and `learn`.
        episodes: How many episodes to run.
        seed: Seeds the environment and tie-breaking.
        max_steps: Cuts an episode short. A greedy policy can loop for ever, so a task with no
            time limit gets max(1000, 4 × states), or 10,000 unless they are `Discrete`.
    """
    episodes = checks.integer("episodes", episodes, 1)
    inspection.check_agent(env, agent)
    seed = checks.seed(seed)
    explored, wrapper = _with_explorer(env, agent, None if find_wrapper(env) else Explorer(0.0))
    runner = Runner(explored, wrapper, agent, learning=False, may_compile=True)
    if max_steps is None:
        is_limited = stack.time_limits(env) or is_minigrid(env)
        n_states = runner.states.size if isinstance(runner.states, DiscreteStates) else 2500
        max_steps = UNLIMITED if is_limited else max(1000, 4 * n_states)
    max_steps = checks.integer("max_steps", max_steps, 1)

    no_walks = starts.evaluation() if (starts := find_starts(env)) else nullcontext()
    with wrapper.evaluation(), no_walks, _separate_randomness(env.unwrapped, agent, seed):
        runner.begin(seed)
        return runner.run(episodes=episodes, time_limit=max_steps)


@contextmanager
def _separate_randomness(base: stack.Env, agent: Agent, seed: int | None) -> Iterator[None]:
    """Lend an evaluation its own random numbers, so as not to spend or rewind training's."""
    with ExitStack() as undo:
        for name in ("_np_random", "_np_random_seed"):
            undo.callback(setattr, base, name, getattr(base, name))
        base.np_random = np.random.default_rng()
        if isinstance(base, TabularEnv):
            undo.enter_context(base.stream_preserved())
        if isinstance(agent, TabularAgent):
            undo.callback(np.copyto, agent.core.stream, agent.core.stream.copy())
            agent.core.stream[:] = new_stream(Role.EVALUATION, seed)
        yield


def _with_explorer(
    env: stack.Env, agent: Agent, explorer: Explorer | None
) -> tuple[stack.Env, Explore]:
    """Return a stack that explores, and the wrapper in it that does."""
    wrapper = find_wrapper(env)
    if wrapper is not None and explorer is None:
        return env, wrapper
    if explorer is None:
        explorer = getattr(agent, "default_explorer", None) or Explorer(0.0)
    state_fn = inspection.state_fn_of(env, agent) or check_explorer(explorer).state_fn
    wrapper = TemporaryExplore(env, explorer, state_fn)
    return wrapper, wrapper
