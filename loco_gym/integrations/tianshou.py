"""Explore with Tianshou's DQN and its relatives."""

from contextlib import ExitStack
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np

try:
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.data import AsyncCollector, Batch, Collector
    from tianshou.env import VectorEnvNormObs
except ModuleNotFoundError as error:
    raise ImportError("this needs loco_gym's `tianshou` extra: pip install tianshou") from error

from loco_gym import stack
from loco_gym.exploration import Explorer, check_explorer
from loco_gym.exploration.copies import CopiesLink
from loco_gym.states import StateFn
from loco_gym.wrappers import find_wrapper
from loco_gym.wrappers.explore import PUT_EXPLORER_OUTSIDE, check_actions_pass

__all__ = ["wrap"]

CollectorT = TypeVar("CollectorT", bound=Collector[Any])

_USE_PLAIN = "make the environments without them, and call tianshou.wrap(collector, explorer)"


def wrap(
    collector: CollectorT,
    explorer: Explorer | None = None,
    *,
    state_fn: StateFn | None = None,
    test_collector: Collector[Any] | None = None,
) -> CollectorT:
    """Make a training collector explore with an explorer, in place.

    The policy's own ε is no longer used there, and the buffer gets the executed actions.

    Args:
        collector: Collects for a Q-learning policy, such as DQN's.
        explorer: For plain environments; by default, the default one. If the environments have
            exploring wrappers, which must be in this process, leave it out.
        state_fn: Names the state of an observation.
        test_collector: One whose environments have exploring wrappers too, to switch them off.
    """
    if not isinstance(collector, Collector) or isinstance(collector, AsyncCollector):
        raise TypeError(f"pass the training Collector, got {type(collector).__name__}")
    if not isinstance(collector.policy, DiscreteQLearningPolicy):
        raise TypeError(
            f"the policy must be a DiscreteQLearningPolicy, got {type(collector.policy).__name__}. "
            "An on-policy one learns from the chances of its own actions, so cannot be given others"
        )
    if "run_on_step_hook" in vars(collector):
        raise ValueError(
            "collector is wrapped already, and two explorers would add up: wrap it once"
        )
    local, sample = _inspect(collector.env)
    if test_collector is not None:
        for wrapper in filter(None, map(find_wrapper, _inspect(test_collector.env)[0])):
            wrapper.set_exploring(False)
    if sample is not None and find_wrapper(sample) is not None:
        if explorer is not None or state_fn is not None:
            raise stack.already_explores("a wrapper")
        check_actions_pass(sample)
        _WrapperExplorers(collector, local)
    else:
        _OwnExplorer(collector, check_explorer(explorer), local, sample, state_fn)
    collector.exploration_noise = False  # a trainer may set the policy's ε again at any time
    collector.policy.set_eps_training(0.0)
    return collector


class _OwnExplorer:
    """Replaces actions before they reach plain environments."""

    def __init__(
        self,
        collector: Any,
        explorer: Explorer,
        local: list[stack.Env],
        sample: stack.Env | None,
        state_fn: StateFn | None,
    ) -> None:
        env, self._collector = collector.env, collector
        space = (sample or env).observation_space
        if isinstance(env, VectorEnvNormObs):  # the space's bounds no longer hold
            space = gym.spaces.Box(-np.inf, np.inf, space.shape)
        actions = collector.policy.action_space
        self._link = CopiesLink(explorer, space, actions, len(env), local, state_fn)
        explorer.offer_seed(np.random.randint(2**31))  # noqa: NPY002 (Tianshou's users seed this)
        collector._compute_action_policy_hidden = self._act
        collector.run_on_step_hook = self._after_step

    def _act(self, **given: Any) -> Any:
        link, observations = self._link, given["last_obs_RO"]
        batch = type(self._collector)._compute_action_policy_hidden(self._collector, **given)
        masks = getattr(Batch(obs=observations).obs, "mask", None)
        self._steps, actions = [], np.array(batch.act)
        for row, copy in enumerate(given["ready_env_ids_R"].tolist()):
            state = link.key(copy, observations[row])
            index, explored, epsilon = link.bound.choose(copy, state, link.actions.size)
            if explored:
                actions[row] = link.exploring_action(index, None if masks is None else masks[row])
            self._steps.append((copy, state, explored, epsilon))
        batch.act = batch.act_normalized = actions
        return batch

    def _after_step(self, actions: Any, step: Any) -> None:
        link = self._link
        copies, states, explored, epsilons = zip(*self._steps, strict=True)
        for row, (copy, state) in enumerate(zip(copies, states, strict=True)):
            action = link.actions.index(step.act[row])
            next_state = link.key(copy, step.obs_next[row])
            flags = bool(step.terminated[row]), bool(step.truncated[row])
            link.bound.observe(copy, state, action, float(step.rew[row]), next_state, *flags)
        step.info.update(executed_action=step.act, explored=explored, epsilon=epsilons)
        type(self._collector).run_on_step_hook(self._collector, actions, step)


class _WrapperExplorers:
    """Stores what the environments' wrappers executed. They explore only meanwhile."""

    def __init__(self, collector: Any, local: list[stack.Env]) -> None:
        self._collector = collector
        self._wrappers = list(filter(None, map(find_wrapper, local)))
        for wrapper in self._wrappers:
            wrapper.set_exploring(False)
        collector._collect, collector.run_on_step_hook = self._collect, self._after_step

    def _collect(self, *args: Any, **kwargs: Any) -> Any:
        observations = Batch(obs=self._collector._pre_collect_obs_RO).obs  # spaces may omit a mask
        if hasattr(observations, "mask") and not all(w.use_action_mask for w in self._wrappers):
            raise ValueError(f"exploring wrappers cannot see an observation's mask: {_USE_PLAIN}")
        with ExitStack() as undo:
            for wrapper in self._wrappers:
                wrapper.set_exploring(True, np.random.randint(2**31))  # noqa: NPY002
                undo.callback(wrapper.set_exploring, False)
            return type(self._collector)._collect(self._collector, *args, **kwargs)

    def _after_step(self, actions: Any, step: Any) -> None:
        if "executed_action" not in step.info:
            raise ValueError(f"a wrapper dropped info['executed_action']. {PUT_EXPLORER_OUTSIDE}")
        if ((step.info.executed_action != step.act) & ~step.info.explored).any():
            raise ValueError(f"a wrapper changes actions. {PUT_EXPLORER_OUTSIDE}")
        step.act = step.info.executed_action.copy()
        type(self._collector).run_on_step_hook(self._collector, actions, step)


def _inspect(env: Any) -> tuple[list[stack.Env], Any]:
    """Return the copies that live in this process, and one like them, if there is any way to."""
    while hasattr(env, "venv"):
        env = env.venv
    local = [worker.env for worker in getattr(env, "workers", []) if hasattr(worker, "env")]
    if len({find_wrapper(each) is None for each in local}) > 1:
        raise ValueError("only some copies of the environment have an exploring wrapper: wrap all")
    if local or not hasattr(env, "_env_fns"):
        return local, next(iter(local), None)
    with env._env_fns[0]() as sample:  # a subprocess can be asked for attributes, but not wrappers
        if find_wrapper(sample) is not None:
            raise ValueError(
                f"exploring wrappers in subprocesses cannot be seeded or switched off: {_USE_PLAIN}"
            )
        return [], sample
