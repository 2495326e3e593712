"""Save where an environment stands, and lead a new one there.

Our own environments are simply put into their state, unless a wrapper may have a memory. Any other
is reset as it was before, and given the unfinished episode's actions again.
"""

import warnings
from array import array
from contextlib import nullcontext
from typing import Any

import gymnasium as gym
import numpy as np

from loco_gym import checks, stack
from loco_gym.agents import TabularAgent
from loco_gym.checkpoints import wrappers
from loco_gym.envs import GridWorld, TabularEnv
from loco_gym.envs.benchmarks import ContinuousEnv
from loco_gym.envs.tabular import NOT_STARTED
from loco_gym.exploration import StateDict
from loco_gym.mdp import layout_of
from loco_gym.mdp.origin import UNKNOWN_LAYOUT
from loco_gym.spaces import Indexer
from loco_gym.states import is_minigrid, states_of
from loco_gym.states.hashing import key_of
from loco_gym.training import pauses
from loco_gym.training.loop import Episode
from loco_gym.training.runner import update_wrappers
from loco_gym.wrappers import Explore, find_wrapper


def dump_env(env: stack.Env, agent: TabularAgent | None) -> StateDict:
    """Return an environment's random state, and the agent's unfinished episode in it."""
    base, pause = env.unwrapped, pauses.current_pause(env, agent)
    state: StateDict = {
        "layout": _layout(env),
        "map": _map(env),
        "minigrid": _minigrid_task(env),
        "generator": pauses.generator_state(base),
        "wrappers": wrappers.dump(env),
        "can_jump": wrappers.are_stateless(env),  # a new wrapper may not show its state yet
    }
    if pause is not None:
        state["episode"] = list(pause.episode)
        if pause.trail.is_known:
            state["trail"] = {**pause.trail._asdict(), "actions": np.array(pause.trail.actions)}
    elapsed = max((limit._elapsed_steps or 0 for limit in stack.time_limits(env)), default=0)
    if isinstance(base, TabularEnv) and base.simulator.state[0] != NOT_STARTED:
        state["simulator"] = [base.state, int(base.simulator.stream[0]), elapsed]
    elif isinstance(base, ContinuousEnv) and base.has_reset:
        state["point"] = [base.point, int(base.stream[0]), elapsed]
    return state


def check_env_fits(env: stack.Env, state: StateDict) -> None:
    """Refuse another map, whose states a saved table would not describe."""
    layouts = {state["layout"], _layout(env)}
    if len(layouts - {UNKNOWN_LAYOUT}) > 1 or len({state.get("map"), _map(env)} - {None}) > 1:
        raise ValueError("it was saved on another map: pass the environment that it was trained on")
    saved, here = state["minigrid"] or {}, _minigrid_task(env)
    for name, value in here.items():
        if saved.get(name, value) != value:
            raise ValueError(
                f"it was saved on another MiniGrid task, whose {name} was {saved[name]} and not "
                f"{value}: pass the environment that it was trained on"
            )


def restore_env(env: stack.Env, agent: TabularAgent | None, state: StateDict) -> None:
    """Bring an environment to where the saved one stood."""
    base, wrapper = env.unwrapped, find_wrapper(env)
    observation: Any = None
    can_jump = state["can_jump"] and wrappers.are_stateless(env)
    trail = pauses.Trail.unknown()
    # A compiled run leaves its trail behind, so one of our worlds that can jump must not keep it.
    if "trail" in state and not (can_jump and state.keys() & {"simulator", "point"}):
        trail = pauses.Trail(**{**state["trail"], "actions": array("q", state["trail"]["actions"])})
    with (
        wrapper.evaluation() if wrapper else nullcontext(),
        wrappers.restored(env, state["wrappers"], n_resets=1 + trail.actions.count(pauses.RESET)),
    ):
        if can_jump and "simulator" in state and isinstance(base, TabularEnv):
            place, stream, elapsed = state["simulator"]
            place = checks.integer("state", place, 0, base.mdp.n_states - 1)
            env.reset()
            base.simulator.state[0], base.simulator.stream[0] = place, stream
            update_wrappers(env, checks.integer("elapsed", elapsed))
            observation = _seen_through_wrappers(env, place)
        elif can_jump and "point" in state and isinstance(base, ContinuousEnv):
            env.reset()
            base.point, base.stream[0], elapsed = state["point"]
            update_wrappers(env, checks.integer("elapsed", elapsed))
            observation = _seen_through_wrappers(env, base.state)
        elif trail.is_known:
            observation = _follow(env, trail)
        elif "simulator" in state:
            _set_stream(base, state["simulator"][1])
    _set_generator(base, state["generator"])
    if unlike := wrappers.unlike(env, state["wrappers"]):
        message = (
            f"the state of {', '.join(unlike)} is not saved, and is not what it was, so the run "
            "may go on differently: keep that state in extra=, and put it back after load"
        )
        warnings.warn(message, stacklevel=3)
    if agent is None or "episode" not in state:
        return
    key, length, total_reward, total_epsilon = state["episode"]
    episode = Episode(int(key), int(length), float(total_reward), float(total_epsilon))
    states = states_of(env, agent.state_fn)
    if observation is not None and states.key(observation) == episode.state:
        pauses.set_pause(agent, pauses.Pause(pauses.position(env), episode, observation, trail))
    else:
        message = "the environment did not repeat the unfinished episode, so a new one will begin"
        warnings.warn(message, stacklevel=3)


def _layout(env: stack.Env) -> int:
    return UNKNOWN_LAYOUT if is_minigrid(env) else layout_of(env)  # MiniGrid's keys hold its layout


def _map(env: stack.Env) -> int | None:
    """Hash a gridworld's starts and goals too, which its layout leaves out."""
    base = env.unwrapped
    return key_of(str(base.layout)) if isinstance(base, GridWorld) else None


def _minigrid_task(env: stack.Env) -> StateDict:
    """Return what is known to fix a MiniGrid task, whose spaces are the same as any other's."""
    if not is_minigrid(env):
        return {}
    world: Any = env.unwrapped
    task: StateDict = {"class": type(world).__name__, "size": [int(world.width), int(world.height)]}
    if hasattr(world, "start_positions"):  # one of our maps, which may have any ID
        task["map"] = key_of([cell and cell.type for cell in world._cells])
    elif world.spec is not None:
        task["ID"] = world.spec.id
    if seeds := stack.pinned_seeds(env):
        task["list of seeds"] = list(map(int, seeds))
    return task


def _seen_through_wrappers(env: stack.Env, observation: Any) -> Any:
    for layer in reversed(stack.layers(env)):
        if isinstance(layer, gym.ObservationWrapper):
            observation = layer.observation(observation)
        elif isinstance(layer, Explore):
            layer.catch_up(layer.states.key(observation))
    return observation


def _follow(env: stack.Env, trail: pauses.Trail) -> Any:
    """Return the observation at the end of a trail, or None if an episode ends too soon."""
    _set_stream(env.unwrapped, trail.stream)
    _set_generator(env.unwrapped, trail.generator)
    observation, _ = env.reset(seed=trail.seed)
    actions, has_ended = Indexer(env.action_space, "action"), False
    for index in trail.actions:
        if index == pauses.RESET:
            (observation, _), has_ended = env.reset(), False
        elif has_ended:
            return None
        else:
            observation, _, terminated, truncated, _ = env.step(index + actions.start)
            has_ended = terminated or truncated
    return None if has_ended else observation


def _set_stream(base: stack.Env, stream: int | None) -> None:
    if stream is not None and isinstance(base, TabularEnv):
        base.reset()  # the first one would draw the stream afresh
        base.simulator.stream[0] = stream


def _set_generator(base: stack.Env, state: dict[str, Any] | None) -> None:
    if state is not None:
        base.np_random.bit_generator.state = state
