"""Posterior sampling: act as if one model, drawn by its likelihood, were true."""

import math
from dataclasses import dataclass

from loco_gym import stack
from loco_gym.agents.planning.base import PlanningAgent, RewardRange
from loco_gym.agents.planning.experience import NONE, Experience
from loco_gym.agents.planning.replanner import Replanner
from loco_gym.arrays import Floats, Ints
from loco_gym.jit import compilable
from loco_gym.mdp.sweeps import Rows
from loco_gym.states import StateFn
from loco_gym.streams import Stream, gamma, normal, uniform

_MOST_PIECES = 16
_NEGLIGIBLE = 1e-3  # of the chance that one observation stands for
_PRIOR_MEAN, _PRIOR_SPREAD = 0.5, 1 / 12  # those of a uniform reward


@compilable
@dataclass(eq=False)
class Posterior:
    """A Dirichlet for each pair's successors, and a normal-gamma for its reward."""

    stream: Stream

    def write(self, rows: Rows, pair: int, experience: Experience, candidates: Ints) -> None:
        """Draw a row. The prior's one observation is broken into pieces, so rows stay sparse."""
        rows.begin(pair, self._reward(pair, experience))
        prior = total = -math.log(1 - uniform(self.stream))
        entry = experience.last_entry[pair]
        while entry != NONE:
            mass = gamma(self.stream, experience.counts[entry])
            rows.add(pair, experience.successors[entry], mass)
            total, entry = total + mass, experience.entry_before[entry]
        for piece in range(_MOST_PIECES):
            rest = prior * uniform(self.stream)
            rest = 0.0 if rest < _NEGLIGIBLE or piece == _MOST_PIECES - 1 else rest
            rows.add(pair, candidates[int(uniform(self.stream) * len(candidates))], prior - rest)
            if not rest:
                break
            prior = rest
        for entry in range(rows.offsets[pair], rows.offsets[pair + 1]):
            rows.chances[entry] /= total

    def adapt(self, rows: Rows, values: Floats, candidates: Ints) -> None:
        """Do nothing: a drawn model stays as it is."""

    def doubts(self, tries: int, time: int) -> bool:
        """Keep unseen states in the prior while a pair has under √t tries."""
        return tries * tries < time

    def patience(self, time: int) -> int:
        """Let plans last 1, 2, 3, … steps, so that no unlucky draw lasts long."""
        return int(math.sqrt(2 * time))

    def _reward(self, pair: int, experience: Experience) -> float:
        weight = experience.tries[pair] + 1
        mean = (experience.reward_sums[pair] + _PRIOR_MEAN) / weight
        scatter = max(experience.reward_squares[pair] + _PRIOR_MEAN**2 - weight * mean**2, 0)
        variance = (_PRIOR_SPREAD + scatter / 2) / gamma(self.stream, (weight + 1) / 2)
        return float(min(max(mean + normal(self.stream) * math.sqrt(variance / weight), 0.0), 1.0))


class PSRL(PlanningAgent):
    """Posterior sampling for reinforcement learning (Osband, Russo and Van Roy, 2013).

    It draws a new model whenever a pair's count has doubled, or after √(2t) steps.

    Args:
        env: An environment with `Discrete` actions and finitely many states.
        reward_range: The least and the greatest reward. By default, those of `env`'s model.
        seed: Seeds the draws.
        state_fn: A `States` of known size, such as `Tiles`, in place of the default.
    """

    def __init__(
        self,
        env: stack.Env,
        *,
        reward_range: RewardRange | None = None,
        seed: int | None = None,
        state_fn: StateFn | None = None,
    ) -> None:
        super().__init__(env, reward_range, seed, state_fn)
        experience, belief = self._new_experience(), Posterior(self._stream)
        self._use(Replanner(experience, belief, _MOST_PIECES, self._occurring(), self._stream))
