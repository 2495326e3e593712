"""Explore with Stable-Baselines3's off-policy models."""

from typing import TypeVar

try:
    from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
except ModuleNotFoundError as error:
    raise ImportError("this needs loco_gym's `sb3` extra: pip install stable-baselines3") from error

from loco_gym.exploration import Explorer
from loco_gym.integrations.sb3.hook import Hook, hook_of
from loco_gym.integrations.sb3.sources import OwnExplorer
from loco_gym.states import StateFn

__all__ = ["explorer_of", "wrap"]

ModelT = TypeVar("ModelT", bound=OffPolicyAlgorithm)


def wrap(
    model: ModelT, explorer: Explorer | None = None, *, state_fn: StateFn | None = None
) -> ModelT:
    """Make a DQN, SAC, TD3 or other off-policy model explore with an explorer, in place.

    DQN's own ε is switched off, and the replay buffer gets the executed actions. `predict` and
    evaluation stay greedy. `model.save` keeps the explorer, and a loaded model carries on with it.

    Args:
        model: A model that has its environment.
        explorer: For a plain environment; by default, the saved one or else the default one. If
            the environment has an exploring wrapper, leave it out.
        state_fn: Names the state of an observation, as it is before any `VecNormalize`.
    """
    if not isinstance(model, OffPolicyAlgorithm):
        raise TypeError(
            f"model must be off-policy, like DQN, SAC or TD3, got {type(model).__name__}. PPO and "
            "A2C learn from the chances of their own actions: give them lg.ExploringStarts(env)"
        )
    hook = hook_of(model)
    if hook is not None and hook.source is not None:
        if explorer is None and state_fn is None and hook.follow(model):
            return model
        raise ValueError("model is wrapped already, and two explorers would add up: wrap it once")
    if hook is None or explorer is not None:
        hook = Hook()
    hook.connect(model, explorer, state_fn)
    return model


def explorer_of(model: OffPolicyAlgorithm) -> Explorer:
    """Return the explorer of a wrapped or loaded model whose environment is plain."""
    hook = hook_of(model)
    if hook is not None and hook.source is None:
        hook.connect(model, None, None)
    if hook is None or not isinstance(hook.source, OwnExplorer):
        raise ValueError("model has no explorer of its own: call wrap, or ask the env's wrapper")
    return hook.source.explorer
