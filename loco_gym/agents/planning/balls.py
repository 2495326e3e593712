"""Confidence sets around an empirical distribution p̂, and the most hopeful q in each.

`tilt` takes p̂, its `successors` with one more slot that names the best state of all, and their
`values`. It writes the q that maximises Σ q·value into `chances`, and may reorder the entries.
"""

import math
from dataclasses import dataclass
from typing import Protocol

from loco_gym.arrays import Floats, Ints
from loco_gym.jit import compilable, kernel, unsigned

_NEWTON_STEPS = 60


class Ball(Protocol):
    """A kind of confidence set."""

    def radius(self, samples: int, time: int) -> float:
        """Return the size of a pair's set, in the units that `tilt` takes."""

    def least_chance(self, time: int) -> float:
        """Return the chance below which a transition to an unseen state is not waited for."""

    def tilt(
        self, empirical: Floats, successors: Ints, values: Floats, radius: float, chances: Floats
    ) -> None:
        """Find the most hopeful distribution in the set."""


@compilable
@dataclass(eq=False)
class L1Ball:
    """‖q − p̂‖₁ ≤ √(14·S·ln(2At/δ)/n) (Jaksch, Ortner and Auer, 2010)."""

    n_states: int
    n_actions: int
    delta: float

    def radius(self, samples: int, time: int) -> float:
        """Return the bound on the L1 distance."""
        level = math.log(2 * self.n_actions * time / self.delta)
        return math.sqrt(14 * self.n_states * level / samples)

    def least_chance(self, time: int) -> float:
        """Return 1/√t, which adds no more to the regret than its order."""
        return 1 / math.sqrt(time)

    def tilt(
        self, empirical: Floats, successors: Ints, values: Floats, radius: float, chances: Floats
    ) -> None:
        """Move half the radius from the worst successors to the best state."""
        size = len(empirical)
        for entry in range(1, size if radius < 2 else 0):  # the last call left them nearly sorted
            mass, state, place = empirical[entry], successors[entry], entry
            while place and values[unsigned(successors[place - 1])] > values[unsigned(state)]:
                empirical[place], successors[place] = empirical[place - 1], successors[place - 1]
                place -= 1
            empirical[place], successors[place] = mass, state
        moved = 0.0
        for entry in range(size):
            taken = min(empirical[entry], radius / 2 - moved)
            chances[entry], moved = empirical[entry] - taken, moved + taken
        chances[size] = moved


@compilable
@dataclass(eq=False)
class NormBall:
    """‖p̂ − q‖⋆,q ≤ B, or Σ p̂²/q ≤ 1 + B² (condition 4), with B from `dual_norm_bound`."""

    n_states: int
    n_actions: int
    delta: float
    p0: float
    support: int  # K, the most successors that a pair can have

    def radius(self, samples: int, time: int) -> float:
        """Return ln(1 + B²)."""
        level = math.log(time * self.n_states * self.n_actions / self.delta)
        rate = math.sqrt(self.support - 1) + math.sqrt(level / self.p0)
        return math.log(min(1 / self.p0, 1 + rate**2 / samples)) if self.support > 1 else 0.0

    def least_chance(self, time: int) -> float:
        """Return p0."""
        return self.p0

    def tilt(
        self, empirical: Floats, successors: Ints, values: Floats, radius: float, chances: Floats
    ) -> None:
        """Leave out unseen states, once the set has less than p0 to give them."""
        is_open = radius >= -math.log(1 - self.p0) - 1e-12
        _tilt(self, empirical, successors, values, radius, chances, is_open)

    def weight(self, loss: float) -> float:
        """Return q/p̂ up to a factor, for a successor whose value is `loss` below the level ν."""
        return 1 / math.sqrt(loss)

    def moment(self, loss: float, weight: float) -> float:
        """Return the term whose mean under p̂ the divergence needs."""
        return loss * weight

    def divergence(self, moment: float, weight: float, slope: float) -> tuple[float, float]:
        """Return ln Σ p̂²/q and its derivative in ν, from three means under p̂."""
        return math.log(moment * weight), (weight / moment - slope / weight) / 2


@compilable
@dataclass(eq=False)
class KLBall:
    """n·KL(p̂ ‖ q) ≤ ln(SA/δ) + ln C(n + S − 1, n).

    That holds at all times, by Ville's inequality for the uniform mixture over q.
    """

    n_states: int
    n_actions: int
    delta: float

    def radius(self, samples: int, time: int) -> float:
        """Return the bound on the divergence."""
        size = self.n_states
        types = math.lgamma(samples + size) - math.lgamma(samples + 1) - math.lgamma(size)
        return (math.log(size * self.n_actions / self.delta) + types) / samples

    def least_chance(self, time: int) -> float:
        """Return 1/√t, which adds no more to the regret than its order."""
        return 1 / math.sqrt(time)

    def tilt(
        self, empirical: Floats, successors: Ints, values: Floats, radius: float, chances: Floats
    ) -> None:
        """Tilt as Filippi, Cappé and Garivier (2010) do."""
        _tilt(self, empirical, successors, values, radius, chances, True)

    def weight(self, loss: float) -> float:
        """Return q/p̂ up to a factor, for a successor whose value is `loss` below the level ν."""
        return 1 / loss

    def moment(self, loss: float, weight: float) -> float:
        """Return the term whose mean under p̂ the divergence needs."""
        return math.log(loss)

    def divergence(self, moment: float, weight: float, slope: float) -> tuple[float, float]:
        """Return KL(p̂ ‖ q) and its derivative in ν, from three means under p̂."""
        return moment + math.log(weight), weight - slope / weight


@kernel
def _tilt(
    ball: NormBall | KLBall,
    empirical: Floats,
    successors: Ints,
    values: Floats,
    radius: float,
    chances: Floats,
    is_open: bool,
) -> None:
    """Solve the dual: find the level ν, above every value, at which q is on the ball's edge.

    If q is inside even at the lowest level, the mass to spare goes to the best state.
    """
    size, top = len(empirical), 0
    for entry in range(1, size):
        top = entry if values[successors[entry]] > values[successors[top]] else top
    successors[size] = successors[size] if is_open else successors[top]
    highest, mean, square = values[successors[top]], 0.0, 0.0
    for entry in range(size):
        loss = highest - values[unsigned(successors[entry])]
        mean, square = mean + empirical[entry] * loss, square + empirical[entry] * loss * loss
    distance, total = 0.0, 1.0
    if mean > 0 and radius > 0:
        lowest = max(values[successors[size]] - highest, 1e-13 * square / mean)
        # From the divergence's decay as variance/(2ν²), Newton's method works on log scales.
        level = max(lowest, math.sqrt(max(square - mean**2, 0) / (2 * radius)) - mean, mean / 100)
        below, above = 0.0, math.inf
        for _ in range(_NEWTON_STEPS):
            moment, total, slope = 0.0, 0.0, 0.0
            for entry in range(size):
                loss = level + (highest - values[unsigned(successors[entry])])
                weight = ball.weight(loss)
                chances[entry] = empirical[entry] * weight
                moment += empirical[entry] * ball.moment(loss, weight)
                total, slope = total + chances[entry], slope + chances[entry] / loss
            distance, derivative = ball.divergence(moment, total, slope)
            if abs(distance - radius) < 1e-8 * radius + 1e-14:
                distance = radius
            if distance == radius or (distance < radius and level == lowest):
                break
            below, above = (level, above) if distance > radius else (below, level)
            step = math.log(radius / distance) * distance / (derivative * level)
            level *= math.exp(min(step, 10) if step == step else -10)  # NaN where rounding rules
            level = max(level if below < level < above else math.sqrt(below * above), lowest)
    else:
        for entry in range(size):
            chances[entry] = empirical[entry]
    kept = math.exp(min(distance - radius, 0))
    for entry in range(size):
        chances[entry] *= kept / total
    chances[size] = 1 - kept
