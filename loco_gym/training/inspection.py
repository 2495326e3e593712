"""What `train` can tell about an environment before it runs, and what it must refuse."""

from collections.abc import Hashable
from numbers import Integral
from weakref import WeakKeyDictionary

import gymnasium as gym

from loco_gym import stack
from loco_gym.agents import Agent, QLearning
from loco_gym.envs import GridWorld, TabularEnv
from loco_gym.exploration import rates
from loco_gym.mdp import TabularMDP, dynamics
from loco_gym.spaces import indexers
from loco_gym.training.adapters import PUT_EXPLORER_OUTSIDE, TemporaryExplore
from loco_gym.wrappers import EpsilonLOCO, Explore, MemoryLOCO, find_wrapper

_REPRESENTED = {
    EpsilonLOCO,
    Explore,
    GridWorld,
    MemoryLOCO,
    TabularEnv,
    TemporaryExplore,
    gym.wrappers.OrderEnforcing,
    gym.wrappers.PassiveEnvChecker,
    gym.wrappers.TimeLimit,
}
_models: WeakKeyDictionary[stack.Env, TabularMDP | None] = WeakKeyDictionary()


def can_compile(env: stack.Env) -> bool:
    """Say whether the compiled loop does exactly what every layer of `env` would."""
    base = env.unwrapped
    if not isinstance(base, TabularEnv) or env.render_mode == "human":
        return False
    spaces = [(each.start, each.size) for each in indexers(env)]
    return spaces == [(0, base.mdp.n_states), (0, base.mdp.n_actions)] and all(
        type(layer) in _REPRESENTED and stack.is_faithful(layer) for layer in stack.layers(env)
    )


def is_plain_q_learning(agent: Agent) -> bool:
    """Say whether an agent's behaviour is just that of its `core`."""
    return type(agent) is QLearning and not vars(agent).keys() & {"act", "learn"}


def model_if_any(env: stack.Env) -> TabularMDP | None:
    """Return the environment's transitions, if they are known. A table is read only once."""
    base = env.unwrapped
    if not isinstance(base, Hashable) or any(map(stack.remaps_spaces, stack.layers(env))):
        return None
    if base not in _models:
        try:
            _models[base] = dynamics(base)
        except (TypeError, ValueError):
            _models[base] = None
    return _models[base]


def position(env: stack.Env) -> tuple[int | None, ...] | None:
    """Return where an episode stands, to tell later whether it has moved. None if it is hidden."""
    base, wrapper = env.unwrapped, find_wrapper(env)
    state: object
    if isinstance(base, TabularEnv):
        state = base.simulator.state[0]
    else:
        state = getattr(base, "s", None) if wrapper is None else wrapper.observation  # s: toy text
    if not isinstance(state, Integral):
        return None
    return int(state), *(limit._elapsed_steps for limit in stack.time_limits(env))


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
    spaces = [indexer.space for indexer in indexers(env)]
    if isinstance(agent, type) or not isinstance(agent, Agent):
        raise TypeError(f"agent must be an object with the methods act and learn, got {agent!r}")
    if isinstance(agent, QLearning) and spaces != [agent.states.space, agent.actions.space]:
        raise ValueError(
            f"agent was made for the spaces {agent.states.space} and {agent.actions.space}, "
            f"but env has {spaces[0]} and {spaces[1]}"
        )


def check_outer_layers(env: stack.Env, wrapper: Explore, agent: Agent) -> None:
    """Refuse wrappers outside the explorer that would make the agent learn something false."""
    rate = wrapper.explorer.rate
    shares_buffer = (
        isinstance(agent, QLearning)
        and isinstance(rate, rates.Memory)
        and agent.core.buffer is rate.buffer
    )
    layers = stack.layers(env)
    for layer in layers[: layers.index(wrapper)]:
        name = type(layer).__name__
        if stack.remaps_actions(layer):
            raise ValueError(f"{name} changes actions. {PUT_EXPLORER_OUTSIDE}")
        if shares_buffer and not stack.is_faithful(layer):
            raise ValueError(
                f"replay would skip {name}, which is outside the wrapper that fills the buffer: "
                "apply the exploring wrapper last, or let the agent keep its own buffer"
            )
