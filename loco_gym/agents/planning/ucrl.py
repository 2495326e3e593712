"""Optimism: act as if the best model that the data allow were true."""

import math
from typing import Any

import numpy as np

from loco_gym import checks, stack
from loco_gym.agents.planning.balls import Ball, KLBall, L1Ball, NormBall
from loco_gym.agents.planning.base import PlanningAgent, RewardRange
from loco_gym.agents.planning.experience import NONE, Experience
from loco_gym.agents.planning.replanner import Replanner
from loco_gym.arrays import Floats, Ints
from loco_gym.hardness import smallest_probability
from loco_gym.jit import compilable
from loco_gym.mdp import reachable_part
from loco_gym.mdp.sweeps import Rows
from loco_gym.states import StateFn

_FOR_EVER = 2**60


@compilable
class Optimism:
    """Each row holds the seen successors, then the best state, then the replanner's own entry."""

    ball: Ball
    delta: float
    empirical: Floats
    radii: Floats

    def __init__(self, ball: Ball, delta: float, experience: Experience) -> None:
        self.ball, self.delta, self.radii = ball, delta, np.zeros(len(experience.tries))
        self.empirical = np.zeros(len(experience.counts) + 2 * len(experience.tries))

    def write(self, rows: Rows, pair: int, experience: Experience, candidates: Ints) -> None:
        """Take the top of the reward's interval, r̂ + √(7·ln(2SAt/δ)/(2n))."""
        time, tries = experience.steps() + 1, max(1, experience.tries[pair])
        level = math.log(2 * len(self.radii) * time / self.delta)
        reward = experience.reward_sums[pair] / tries + math.sqrt(3.5 * level / tries)
        rows.begin(pair, min(reward, 1.0))
        samples, entry = experience.moves(pair), experience.last_entry[pair]
        while entry != NONE:
            self.empirical[rows.offsets[pair + 1]] = experience.counts[entry] / samples
            rows.add(pair, experience.successors[entry], 0.0)
            entry = experience.entry_before[entry]
        rows.add(pair, candidates[0], 1.0)
        self.radii[pair] = self.ball.radius(max(1, samples), time)

    def adapt(self, rows: Rows, values: Floats, candidates: Ints) -> None:
        """Choose each pair's most hopeful distribution."""
        best = candidates[0]
        for state in candidates:
            best = state if values[state] > values[best] else best
        for pair in range(len(self.radii)):
            start, slot = rows.offsets[pair], rows.offsets[pair + 1] - 2
            if slot >= start:
                rows.successors[slot] = best
            if slot > start:
                self.ball.tilt(
                    self.empirical[start:slot],
                    rows.successors[start : slot + 1],
                    values,
                    self.radii[pair],
                    rows.chances[start : slot + 1],
                )

    def doubts(self, tries: int, time: int) -> bool:
        """Say whether a pair's tries may, with a chance over δ/(SAt), have missed a successor."""
        return tries * self.ball.least_chance(time) < math.log(len(self.radii) * time / self.delta)

    def patience(self, time: int) -> int:
        """Follow a plan until a count doubles."""
        return _FOR_EVER


class _UCRL(PlanningAgent):
    core: Replanner

    @property
    def optimistic_gain(self) -> float:
        """The best gain of any model in the confidence sets at the latest plan, from above."""
        low, high = self.reward_range
        return low + (high - low) * float(self.core.gain[0])

    def _build(self, ball: Ball, most_successors: int | None = None) -> None:
        experience = self._new_experience(most_successors)
        belief = Optimism(ball, self.settings["delta"], experience)
        self._use(Replanner(experience, belief, 1, self._occurring(), self._stream))


class UCRL2(_UCRL):
    """UCRL2, with the constants of Jaksch, Ortner and Auer (2010).

    Args:
        env: An environment with `Discrete` actions and finitely many states.
        delta: The chance that the confidence sets may fail.
        reward_range: The least and the greatest reward. By default, those of `env`'s model.
        seed: Seeds the choice between equally good actions.
        state_fn: A `States` of known size, such as `Tiles`, in place of the default.
    """

    _BALL: Any = L1Ball

    def __init__(
        self,
        env: stack.Env,
        delta: float = 0.05,
        *,
        reward_range: RewardRange | None = None,
        seed: int | None = None,
        state_fn: StateFn | None = None,
    ) -> None:
        delta = checks.confidence("delta", delta)
        super().__init__(env, reward_range, seed, state_fn, delta=delta)
        self._build(self._BALL(*self._shape, delta))


class KLUCRL(UCRL2):
    """KL-UCRL (Filippi, Cappé and Garivier, 2010): UCRL2 with Kullback–Leibler balls."""

    _BALL = KLBall


class DistributionNormUCRL(_UCRL):
    """UCRL2 with balls of the dual distribution norm ("How hard is my MDP?", condition 4).

    Args:
        env: An environment with `Discrete` actions and finitely many states.
        p0: At most the least chance of any possible transition. The end of an episode counts as a
            move to the next start.
        delta: The chance that the confidence sets may fail.
        reward_range: The least and the greatest reward. By default, those of `env`'s model.
        seed: Seeds the choice between equally good actions.
        state_fn: A `States` of known size, such as `Tiles`, in place of the default.
    """

    def __init__(
        self,
        env: stack.Env,
        p0: float,
        delta: float = 0.05,
        *,
        reward_range: RewardRange | None = None,
        seed: int | None = None,
        state_fn: StateFn | None = None,
    ) -> None:
        p0, delta = checks.real("p0", p0, 1e-12, 1), checks.confidence("delta", delta)
        super().__init__(env, reward_range, seed, state_fn, p0=p0, delta=delta)
        if self._task is not None:
            true = smallest_probability(reachable_part(self._task))
            if p0 > true * (1 + 1e-6):
                raise ValueError(
                    f"p0 must be at most {true:.7g}, this task's least chance; got {p0}"
                )
        support = min(self._shape[0], int((1 + 1e-6) / p0))
        self._build(NormBall(*self._shape, delta, p0, support), support)
