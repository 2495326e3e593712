"""Connect an explorer to one environment."""

from typing import TYPE_CHECKING, Any, SupportsFloat

from loco_gym.exploration.actions import actions_of, exploring_action
from loco_gym.exploration.protocols import Choice
from loco_gym.mdp import layout_of
from loco_gym.stack import Env
from loco_gym.states import StateFn, is_minigrid, states_of

if TYPE_CHECKING:
    from loco_gym.exploration.explorer import Explorer


class SingleLink:
    """Translates an environment's observations and actions to the explorer's keys and indices."""

    def __init__(self, explorer: "Explorer", env: Env, state_fn: StateFn | None) -> None:
        self._engine = explorer.engine
        self.states, self.actions = states_of(env, state_fn), actions_of(env.action_space)
        self._start: int | None = getattr(self.actions, "start", None)
        # MiniGrid's layout may change at the next reset, so it is checked then.
        self.layouts = set() if is_minigrid(env) else {layout_of(env)}
        explorer.check_fit(self)

    def decide(self, state: int, action: Any, mask: Any) -> tuple[Any, int, bool, float]:
        """Return the action to execute, its index, whether it explores, and the chance of that."""
        engine, actions = self._engine, self.actions
        index, explored, epsilon = engine.bound.choose(state, actions.index(action), actions.size)
        if explored:
            action = exploring_action(actions, index, mask, engine.core.stream)
            index = actions.index(action)
        elif self._start is not None:
            action = index + self._start  # a plain int, whatever the agent gave
        return action, index, explored, epsilon

    def choose(self, observation: Any, action: Any, mask: Any) -> Choice:
        """See `Explorer.choose`."""
        executed, _, explored, epsilon = self.decide(self.states.recall(observation), action, mask)
        return Choice(executed, explored, epsilon)

    def observe(
        self,
        observation: Any,
        action: Any,
        reward: SupportsFloat,
        next_observation: Any,
        terminated: bool,
        truncated: bool,
    ) -> None:
        """See `Explorer.observe`."""
        state, next_state = self.states.recall_step(observation, next_observation)
        self._engine.bound.observe(
            state, self.actions.index(action), float(reward), next_state, bool(terminated)
        )
        if truncated:
            self._engine.core.start_episode()
