"""Tell from a model whether an agent's greedy policy is close to the best."""

from typing import Self

import numpy as np

from loco_gym.agents import Agent, TabularAgent
from loco_gym.arrays import Bools, Floats
from loco_gym.mdp import TabularMDP, policy_values, solve
from loco_gym.mdp.policies import expected
from loco_gym.stack import Env
from loco_gym.states import DiscreteStates, is_minigrid

_GAMMA = 0.99
_SHORTFALL = 0.1
_ROUNDING = 1e-12
_TOLERANCE = 1e-10
_BACKUPS = 48  # about as dear as one exact evaluation


class Judge:
    """Accepts a greedy policy, ties uniform, whose start value is within 10% of |V*| of V*."""

    def __init__(self, model: TabularMDP, agent: TabularAgent) -> None:
        gamma = getattr(agent, "gamma", getattr(agent, "settings", {}).get("gamma", _GAMMA))
        self._model, self._agent, self._gamma = model, agent, gamma if gamma < 1 else _GAMMA
        self._optimal = solve(model, self._gamma, tolerance=_TOLERANCE).values
        best = float(model.initial @ self._optimal)
        self._enough = best - _SHORTFALL * abs(best) - _ROUNDING * model.reward_scale
        self._rejected: Bools | None = None

    @classmethod
    def of(cls, env: Env, agent: Agent) -> Self | None:
        """Return a judge, if there is an exact model over the agent's states."""
        if not isinstance(agent, TabularAgent) or agent.state_fn is not None or is_minigrid(env):
            return None
        try:
            model = TabularMDP.from_env(env)
        except (TypeError, ValueError):
            return None
        fits = isinstance(agent.states, DiscreteStates) and agent.states.size == model.n_states
        return cls(model, agent) if fits else None

    def is_solved(self) -> bool:
        """Say whether the policy is good enough now."""
        q = self._agent.q
        greedy = q == q.max(axis=1, keepdims=True)
        if self._rejected is not None and np.array_equal(greedy, self._rejected):
            return False
        if self._is_enough(greedy / greedy.sum(axis=1, keepdims=True)):
            return True
        self._rejected = greedy
        return False

    def _is_enough(self, policy: Floats) -> bool:
        model, gamma = self._model, self._gamma
        # Following the policy for a few steps, and the best one after, bounds its value from above.
        bound = self._optimal + 2 * _TOLERANCE * model.reward_scale
        for _ in range(_BACKUPS):
            bound = np.einsum("sa,sa->s", policy, model.rewards + gamma * expected(model, bound))
            if model.initial @ bound < self._enough:
                return False
        return bool(model.initial @ policy_values(model, policy, gamma) >= self._enough)
