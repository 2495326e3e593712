"""What the planning agents share."""

import warnings
from typing import Any, Self, TypeAlias

import numpy as np

from loco_gym import checks, stack
from loco_gym.agents.base import TabularAgent
from loco_gym.agents.planning.experience import Experience
from loco_gym.agents.q_table import QTable
from loco_gym.arrays import Bools, Floats, Ints
from loco_gym.exploration import Explorer, ReplayBuffer, StateDict
from loco_gym.mdp import TabularMDP, continuing, dynamics, reachable_part, solve
from loco_gym.spaces import Indexer
from loco_gym.states import DiscreteStates, StateFn
from loco_gym.streams import Role, new_stream

RewardRange: TypeAlias = tuple[float, float]

MAX_PAIRS = 250_000
_GAMMA = 0.99


class PlanningAgent(TabularAgent):
    """Counts transitions, which must come in order, and plans. `act` explores; `policy` does not.

    Attributes:
        settings: The constructor's arguments that shape the agent.
        reward_range: The least and the greatest reward.
    """

    def __init__(
        self,
        env: stack.Env,
        reward_range: RewardRange | None,
        seed: int | None,
        state_fn: StateFn | None,
        **settings: Any,
    ) -> None:
        super().__init__(env, state_fn)
        if self.states.size is None:
            raise ValueError(
                f"{type(self).__name__} must know how many states there are, and cannot count "
                f"{self.states}: pass Tiles of a bounded Box as state_fn, or train it on "
                "lg.envs.TabularEnv(model), with an exact or estimated model of the task"
            )
        self._shape = self.states.size, self.actions.size
        checks.integer("states × actions", self.states.size * self.actions.size, 1, MAX_PAIRS)
        self.reward_range = _checked(_rewards_of(env) if reward_range is None else reward_range)
        if (model := _exact_model(env, self)) and "gamma" not in settings:
            self._warn_of_endless_episodes(model)
        self.settings, self.default_explorer = settings, Explorer(0.0)
        self._stream, self._task = new_stream(Role.AGENT, seed), model and continuing(model)

    def __repr__(self) -> str:
        settings = "".join(f", {name}={value}" for name, value in self.settings.items())
        return f"{type(self).__name__}({self._shape}{settings})"

    @property
    def counts(self) -> Ints:
        """How often each action was tried, [S, A]."""
        return np.array(self.core.experience.tries).reshape(self._shape)

    @property
    def model(self) -> TabularMDP:
        """The most likely model, with one more state for the end of an episode."""
        experience: Experience = self.core.experience
        return experience.model()

    @property
    def q(self) -> Floats:
        """The optimal action values of `model`, at the agent's γ or else at 0.99."""
        return solve(self.model, self.settings.get("gamma", _GAMMA)).q[:-1]

    def greedy_core(self) -> QTable:
        """Return a core that is greedy for `q`, with no optimism."""
        buffer = ReplayBuffer(1)
        return QTable(
            self.q, 0.0, 0.0, self._stream, 0, buffer, buffer.added, 0.0, np.zeros((0, 0))
        )

    def seed(self, seed: int | None) -> None:
        """Reseed the agent's own choices. What it has learned stays."""
        self._stream[:] = new_stream(Role.AGENT, seed)

    def state_dict(self) -> StateDict:
        """Return the agent as plain data, but for its default explorer."""
        return {
            "settings": self.settings,
            "reward_range": self.reward_range,
            "spaces": self._spaces(),
            "experience": self.core.experience.state_dict(),
            "plan": self.core.arrays(),
            "stream": int(self._stream[0]),
        }

    @classmethod
    def from_state_dict(cls, state: StateDict, env: stack.Env, state_fn: StateFn | None) -> Self:
        """Rebuild an agent."""
        agent = cls(
            env, reward_range=state["reward_range"], seed=0, state_fn=state_fn, **state["settings"]
        )
        agent._check_spaces(state["spaces"])
        agent.core.experience.load(state["experience"])
        for name, array in agent.core.arrays().items():
            array[:] = state["plan"][name]
            if not np.isfinite(array).all():
                raise ValueError(f"its {name} are not finite")
        if not np.isin(agent.core.sweeper.policy, range(agent.actions.size)).all():
            raise ValueError("its policy holds actions from outside the action space")
        agent._stream[0] = state["stream"]
        return agent

    def _warn_of_endless_episodes(self, model: TabularMDP) -> None:
        if model.terminal.any() and (model.rewards[model.reachable & ~model.terminal] < 0).all():
            warnings.warn(
                f"every step of this task costs, and {type(self).__name__} maximises the reward a "
                "step, so it has no reason to end an episode: use RMax, which discounts",
                stacklevel=4,
            )

    def _occurring(self) -> Bools | None:
        """Mark the states that can occur, which is all that an agent takes from a model."""
        return None if self._task is None else self._task.reachable

    def _new_experience(self, most_successors: int | None = None) -> Experience:
        return Experience(self._shape, self.reward_range, most_successors or self._shape[0])


def _exact_model(env: stack.Env, agent: TabularAgent) -> TabularMDP | None:
    """Return the task's exact model, if it has one over the agent's states."""
    try:
        model = dynamics(env) if isinstance(agent.states, DiscreteStates) else None
    except (TypeError, ValueError):
        return None
    return model if model and model.counts is None and model.n_states == agent.states.size else None


def _rewards_of(env: stack.Env) -> RewardRange:
    """Return the range of a model's rewards, widened to [0, 1] if they lie within that."""
    try:
        model = TabularMDP.from_env(env)
    except (TypeError, ValueError) as error:
        raise ValueError(
            "the range of rewards is unknown, so pass reward_range=(low, high), or "
            f"--reward-range LOW HIGH: {error}"
        ) from error
    rewards = reachable_part(model).transition_rewards.tolist()
    if isinstance(table := getattr(env.unwrapped, "P", None), dict):  # a model merges outcomes
        start = Indexer(env.observation_space, "observation").start
        rows = (table[start + state] for state in np.flatnonzero(model.reachable & ~model.terminal))
        rewards += [each[2] for row in rows for outcomes in row.values() for each in outcomes]
    low, high = min(rewards), max(rewards)
    if low >= 0 and high <= 1:
        return 0.0, 1.0
    return (low, high) if low < high else (low, high + 1)


def _checked(reward_range: Any) -> RewardRange:
    if np.shape(reward_range) != (2,):
        raise TypeError(f"reward_range must be a pair (low, high), got {reward_range!r}")
    low, high = (checks.real("reward_range", each) for each in reward_range)
    if low >= high:
        raise ValueError(f"reward_range must have its low below its high, got {reward_range}")
    return low, high
