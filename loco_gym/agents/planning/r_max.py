"""R-MAX: act as if every action that is not yet known paid the most for ever."""

from typing import Any, Self

import numpy as np

from loco_gym import checks, stack
from loco_gym.agents.planning.base import PlanningAgent, RewardRange
from loco_gym.agents.planning.experience import NONE, Experience
from loco_gym.agents.planning.replanner import choose_least_tried
from loco_gym.arrays import Floats, Ints
from loco_gym.hardness import known_threshold
from loco_gym.jit import compilable
from loco_gym.mdp.sweeps import Rows, Sweeper
from loco_gym.states import StateFn
from loco_gym.streams import Stream

_TOLERANCE = 1e-7  # of the range of values


@compilable
class KnownModel:
    """Plans with a discount in the known part of the model. The end of an episode is worth 0."""

    experience: Experience
    known: int
    stream: Stream
    sweeper: Sweeper
    deadline: Ints  # the step from which the plan is out of date

    def __init__(self, experience: Experience, known: int, gamma: float, stream: Stream) -> None:
        self.experience, self.known, self.stream = experience, known, stream
        rows = Rows.blank(len(experience.tries), len(experience.counts))
        self.sweeper = Sweeper(rows, experience.n_actions, gamma, in_place=True)
        self.deadline = np.zeros(1, np.int64)

    def arrays(self) -> dict[str, Floats | Ints]:
        """Return what a checkpoint must hold, beside the experience."""
        return {"deadline": self.deadline, "policy": self.sweeper.policy}

    def act(self, state: int) -> int:
        """Return an unknown action, which nothing can beat, or else the plan's."""
        tries, first = self.experience.tries, state * self.experience.n_actions
        rarest = 0
        for action in range(1, self.experience.n_actions):
            rarest = action if tries[first + action] < tries[first + rarest] else rarest
        if tries[first + rarest] < self.known:
            return rarest
        if self.experience.steps() >= self.deadline[0]:
            self._plan()
        return int(self.sweeper.policy[state])

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        """Count a transition."""
        self.experience.add(state, action, reward, next_state, terminated)
        if self.experience.tries[state * self.experience.n_actions + action] == self.known:
            self.deadline[0] = 0

    def _plan(self) -> None:
        experience, sweeper, rows = self.experience, self.sweeper, self.sweeper.rows
        width, horizon = experience.high - experience.low, 1 / (1 - sweeper.gamma)
        best = max(experience.high, experience.high * horizon)  # an episode may end at once
        worst = min(experience.low, experience.low * horizon)
        for pair in range(len(experience.tries)):
            tries, entry = experience.tries[pair], experience.last_entry[pair]
            if tries < self.known:
                rows.begin(pair, best)
                continue
            rows.begin(pair, experience.low + width * experience.reward_sums[pair] / tries)
            while entry != NONE:
                rows.add(
                    pair, experience.successors[entry], experience.direct_counts[entry] / tries
                )
                entry = experience.entry_before[entry]
        # From below, good news spreads a step a sweep. From above, bad news would fade in by γ.
        for state in range(len(sweeper.values)):
            sweeper.values[state], sweeper.order[state] = worst, state
        while sweeper.improve(0)[1] * horizon > _TOLERANCE * (best - worst):
            for place in range(len(sweeper.order)):
                sweeper.order[place] = len(sweeper.order) - 1 - sweeper.order[place]
        choose_least_tried(sweeper, experience.tries, self.stream)
        self.deadline[0] = 2 * experience.steps()


class RMax(PlanningAgent):
    """R-MAX (Brafman and Tennenholtz, 2002), with a discount.

    It plans again when a pair becomes known, and, to use later samples, when the time has doubled.

    Args:
        env: An environment with `Discrete` actions and finitely many states.
        known: The tries after which a state and action count as known. See `for_accuracy`.
        gamma: The discount.
        reward_range: The least and the greatest reward. By default, those of `env`'s model.
        seed: Seeds the choice between equally good actions.
        state_fn: A `States` of known size, such as `Tiles`, in place of the default.
    """

    def __init__(
        self,
        env: stack.Env,
        known: int = 20,
        gamma: float = 0.99,
        *,
        reward_range: RewardRange | None = None,
        seed: int | None = None,
        state_fn: StateFn | None = None,
    ) -> None:
        known, gamma = checks.integer("known", known, 1), checks.real("gamma", gamma, 0, 0.99999)
        super().__init__(env, reward_range, seed, state_fn, known=known, gamma=gamma)
        self._use(KnownModel(self._new_experience(), known, gamma, self._stream))

    @classmethod
    def for_accuracy(
        cls,
        env: stack.Env,
        accuracy: float,
        *,
        norm: float,
        p0: float,
        gamma: float = 0.99,
        delta: float = 0.05,
        **options: Any,
    ) -> Self:
        """Return an agent that waits for the samples that the simulation lemma asks for.

        Args:
            env: The environment.
            accuracy: The error allowed in a policy's values.
            norm: A bound on the environmental norm C of every policy.
            p0: At most the least chance of any possible transition.
            gamma: The discount.
            delta: The chance that the error may be larger.
            **options: The constructor's keyword arguments.
        """
        blank = cls(env, 1, gamma, **options)
        width = blank.reward_range[1] - blank.reward_range[0]
        known = known_threshold(*blank._shape, accuracy, norm, p0, gamma, delta, width)
        return cls(env, known, gamma, **options)
