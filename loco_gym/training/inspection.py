"""What `train` can tell about an environment before it runs, and what it must refuse."""

from collections.abc import Hashable
from weakref import WeakKeyDictionary

import gymnasium as gym
import numpy as np

from loco_gym import stack
from loco_gym.agents import AGENTS, Agent, QLearning, TabularAgent
from loco_gym.agents.base import inherited_state_fn
from loco_gym.arrays import Ints
from loco_gym.envs import DeepSea, GridWorld, RiverSwim, TabularEnv, benchmarks
from loco_gym.exploration import rates
from loco_gym.mdp import TabularMDP, dynamics, minigrid
from loco_gym.spaces import Indexer
from loco_gym.states import DiscreteStates, StateFn, States, is_minigrid, states_of
from loco_gym.training.adapters import TemporaryExplore
from loco_gym.wrappers import EpsilonLOCO, Explore, MemoryLOCO
from loco_gym.wrappers.explore import check_actions_pass
from loco_gym.wrappers.policies import ExploringAgent

_REPRESENTED = {
    DeepSea,
    EpsilonLOCO,
    Explore,
    GridWorld,
    MemoryLOCO,
    RiverSwim,
    TabularEnv,
    TemporaryExplore,
    benchmarks.Bottleneck,
    benchmarks.Inventory,
    benchmarks.NoisyTaxi,
    benchmarks.RedHerring,
    gym.wrappers.OrderEnforcing,
    gym.wrappers.PassiveEnvChecker,
    gym.wrappers.TimeLimit,
}
_models: WeakKeyDictionary[stack.Env, TabularMDP | None] = WeakKeyDictionary()
_minigrid_keys: WeakKeyDictionary[stack.Env, Ints] = WeakKeyDictionary()
_MOST_COUNTED = 20_000  # MiniGrid states: about half a second's search


def can_compile(env: stack.Env, readers: list[States]) -> bool:
    """Say whether the compiled loop does exactly what every layer of `env` would."""
    base, actions = env.unwrapped, Indexer(env.action_space, "action")
    return (
        isinstance(base, TabularEnv)
        and env.render_mode != "human"
        and (actions.start, actions.size) == (0, base.mdp.n_actions)
        and all(
            type(states) is DiscreteStates and (states.start, states.size) == (0, base.mdp.n_states)
            for states in readers
        )
        and all(
            type(layer) in _REPRESENTED and stack.is_faithful(layer) for layer in stack.layers(env)
        )
    )


def state_fn_of(env: stack.Env, agent: Agent) -> StateFn | None:
    """Return the function by which a run tells states apart, if it is not the default."""
    return agent.state_fn if isinstance(agent, TabularAgent) else inherited_state_fn(env)


def is_ours(agent: Agent) -> bool:
    """Say whether an agent's behaviour is just that of its `core`."""
    return type(agent) in AGENTS.values() and not vars(agent).keys() & {"act", "learn"}


def model_if_any(env: stack.Env) -> TabularMDP | None:
    """Return the environment's transitions, if they are known. A table is read only once."""
    base = env.unwrapped
    if not isinstance(base, Hashable) or any(map(stack.remaps_spaces, stack.layers(env))):
        return None
    if is_minigrid(env):  # a search is slow, and holds for one layout
        return None
    if base not in _models:
        try:
            _models[base] = dynamics(base)
        except (TypeError, ValueError):
            _models[base] = None
    return _models[base]


def count_minigrid_states(env: stack.Env, visited: Ints) -> int | None:
    """Count a layout's states, if they are few and a run stayed among them. It is searched once."""
    base = env.unwrapped
    if base not in _minigrid_keys:
        try:
            _minigrid_keys[base] = np.asarray(minigrid.search(env, _MOST_COUNTED)[0].keys)
        except ValueError:
            _minigrid_keys[base] = np.zeros(0, np.int64)
    keys = _minigrid_keys[base]
    return int(np.count_nonzero(keys >= 0)) if len(keys) and np.isin(visited, keys).all() else None


def check_episodes_end(env: stack.Env) -> None:
    """Refuse to count episodes where one could be seen to last for ever."""
    if stack.time_limits(env) or (model := model_if_any(env.unwrapped)) is None:
        return
    may_truncate = not all(
        stack.is_faithful(layer) or isinstance(layer, gym.RewardWrapper | gym.ObservationWrapper)
        for layer in stack.layers(env)
    )
    if not may_truncate and not model.can_terminate[model.reachable].all():
        raise ValueError(
            "episodes cannot be counted: this task has no time limit, and states from which it "
            "can never end. Pass steps=, or give gym.make a max_episode_steps"
        )


def check_agent(env: stack.Env, agent: Agent) -> None:
    """Refuse an agent that does not fit the environment."""
    actions = Indexer(stack.check_env_type(env).action_space, "action")
    if isinstance(agent, ExploringAgent):
        raise ValueError(
            "agent explores already, and two explorers would add up: pass agent.unwrapped, and to "
            "train also explorer=agent.explorer"
        )
    if isinstance(agent, type) or not isinstance(agent, Agent):
        raise TypeError(f"agent must be an object with the methods act and learn, got {agent!r}")
    if isinstance(agent, TabularAgent):
        states = states_of(env, agent.state_fn)
        if (states.description, actions.space) != (agent.states.description, agent.actions.space):
            raise ValueError(
                f"agent was made for the states {agent.states} and the actions "
                f"{agent.actions.space}, but env has {states} and {actions.space}"
            )


def check_outer_layers(env: stack.Env, wrapper: Explore, agent: Agent) -> None:
    """Refuse wrappers outside the explorer that would make the agent learn something false."""
    rate = wrapper.explorer.rate
    shares_buffer = (
        isinstance(agent, QLearning)
        and isinstance(rate, rates.Memory)
        and agent.core.buffer is rate.buffer
    )
    check_actions_pass(env)
    if wrapper.is_lent and not wrapper.explorer.training:
        raise ValueError(
            "env's wrapper was switched off for Stable-Baselines3 or Tianshou, so training would "
            "never explore: call env.get_wrapper_attr('train')() to take it back"
        )
    if shares_buffer and wrapper.states.description != states_of(env).description:
        raise ValueError("the wrapper's buffer holds other states: let the agent keep its own")
    layers = stack.layers(env)
    for layer in layers[: layers.index(wrapper)]:
        name = type(layer).__name__
        if shares_buffer and not stack.is_faithful(layer):
            raise ValueError(
                f"replay would skip {name}, which is outside the wrapper that fills the buffer: "
                "apply the exploring wrapper last, or let the agent keep its own buffer"
            )
