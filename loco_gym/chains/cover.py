"""The cover time: the expected steps to visit every state, from the worst start."""

import math

import numpy as np
from scipy import sparse, special

from loco_gym import checks
from loco_gym.arrays import Floats, Ints
from loco_gym.chains.graph import is_irreducible
from loco_gym.chains.hitting import times_to
from loco_gym.chains.long_run import LongRun
from loco_gym.chains.matrices import Matrix, as_chain
from loco_gym.chains.results import Bound, Estimate, unmet
from loco_gym.chains.reversibility import is_balanced
from loco_gym.chains.spectrum import one_sided_gap
from loco_gym.effort import TooCostlyError
from loco_gym.jit import bind, compilable, unsigned
from loco_gym.streams import Role, Stream, cumulate, draw_entry, new_stream

_FEWEST_RUNS = 20
_FIRST_RUNS = 500  # enough for the spread of a skewed time to show
_LOW_SPREAD = 0.6  # a typical cover time's standard deviation, as a share of its mean


def cover_time(
    matrix: Matrix, seed: int | None = 0, *, precision: float = 0.02, max_steps: int = 10**10
) -> Estimate:
    """Estimate the cover time, LOCO's global complexity (equations 3 and 6), with a 95% interval.

    One long walk finds the worst start. Fresh walks then time it, since the largest of many noisy
    means is biased upwards. The time is infinite unless the chain is irreducible.

    Args:
        matrix: The chain.
        seed: Seeds the walks.
        precision: The interval's half-width to aim for, as a share of the estimate.
        max_steps: The steps to simulate at most. If they run out, the interval is wider.

    Raises:
        ValueError: If `max_steps` are too few for 20 walks that cover the chain.
    """
    chain = as_chain(matrix)
    precision = checks.real("precision", precision, 1e-4, 1)
    max_steps, stream = checks.integer("max_steps", max_steps, 1), new_stream(Role.COVER, seed)
    if not is_irreducible(chain):
        return Estimate(math.inf, math.inf, math.inf)
    if chain.shape[0] == 1:
        return Estimate(0.0, 0.0, 0.0)
    if (floor := cover_time_floor(chain)) * 3 * _FEWEST_RUNS > max_steps:
        raise _too_slow(floor, max_steps)
    covers = math.ceil((2 * _LOW_SPREAD / precision) ** 2) + _FIRST_RUNS
    start, spent = _worst_start(chain, stream, covers, max_steps // 2)
    times = _time_covers(chain, stream, start, precision, max_steps - spent)
    if len(times) < _FEWEST_RUNS:
        raise _too_slow(floor, max_steps)
    mean, margin = float(times.mean()), _margin(times)
    return Estimate(mean, mean - margin, mean + margin)


def cover_time_floor(chain: sparse.csr_array) -> float:
    """Bound an irreducible chain's cover time from below, by the time to reach its rarest state."""
    states = np.arange(chain.shape[0])
    rarest = states == LongRun(chain).masses.argmin()
    return max(float(times_to(chain, rarest).max()), len(states) - 1)


def broder_karlin_bound(matrix: Matrix) -> Bound:
    """Bound the cover time from above by n²·ln n/(1 − λ₂), for n states (LOCO, Lemma 2).

    The lemma is for walks on graphs, as n grows. It holds at any n if the chain is irreducible and
    reversible, and its two least stationary masses have (1/π₁ + 1/π₂)·(1 + ½ + … + 1/(n − 1))
    ≤ n²·ln n. That follows from Matthews' bound and the spectral form of commute times.
    """
    chain = as_chain(matrix)
    return cover_bound_from_gap(chain, one_sided_gap(chain))


def cover_bound_from_gap(chain: sparse.csr_array, gap: float) -> Bound:
    """Return the Broder–Karlin bound for 1 − λ₂, or for a lower bound on that."""
    size, irreducible = chain.shape[0], is_irreducible(chain)
    scale = size**2 * math.log(size)
    conditions = {
        "the chain is reducible": irreducible,
        "the chain is not reversible": is_balanced(chain),
    }
    if all(conditions.values()) and size > 1:
        least, second = np.sort(LongRun(chain).masses)[:2]
        needed = (least + second) * (1 / np.arange(1, size)).sum()
        conditions["its rarest states are too rare"] = 0 < needed <= scale * least * second
    return Bound(scale / gap if gap > 0 else math.inf, unmet(conditions))


def _too_slow(floor: float, max_steps: int) -> TooCostlyError:
    return TooCostlyError(
        f"the cover time is at least {floor:.3g} steps, and max_steps={max_steps:.3g} are too few "
        f"to simulate it {_FEWEST_RUNS} times"
    )


def _margin(times: Floats) -> float:
    quantile = special.stdtrit(len(times) - 1, 0.975)
    return float(quantile * times.std(ddof=1) / math.sqrt(len(times)))


def _worst_start(
    chain: sparse.csr_array, stream: Stream, covers: int, max_steps: int
) -> tuple[int, int]:
    """Return the state whose visits were followed by the longest covers, and the steps taken."""
    search, steps = _Search(chain, stream), 0
    bound, mean = bind(search), math.inf
    while 2 * steps < max_steps and steps < covers * mean:
        size = min(2**14 + steps // 4, 2**23, max_steps // 2 + 1 - steps)
        bound.advance(size)
        steps += size
        mean = search.totals.sum() / search.samples.sum() if search.samples.any() else math.inf
    return int((search.totals / np.maximum(search.samples, 1)).argmax()), 2 * steps


def _time_covers(
    chain: sparse.csr_array, stream: Stream, start: int, precision: float, max_steps: int
) -> Floats:
    walk, times, wanted, left = bind(_Walk(chain, stream)), list[int](), _FIRST_RUNS, max_steps
    # The last walk may overrun: dropping it for being long would bias the mean.
    while len(times) < wanted and left > 0:
        steps = walk.cover(start, max_steps)
        if steps == max_steps:
            return np.zeros(0)
        times.append(steps)
        left -= steps
        if len(times) == wanted:
            excess = _margin(np.array(times, np.float64)) / (precision * np.mean(times))
            wanted = math.ceil(1.02 * wanted * excess**2) if excess > 1 else wanted
    return np.array(times, np.float64)


@compilable
class _Walk:
    offsets: Ints
    successors: Ints
    cumulative: Floats
    stream: Stream
    visits: Ints

    def __init__(self, chain: sparse.csr_array, stream: Stream) -> None:
        self.offsets, self.successors = chain.indptr, chain.indices
        self.cumulative, self.stream = cumulate(chain.indptr, chain.data), stream
        self.visits = np.zeros(chain.shape[0], np.int64)

    def after(self, state: int) -> int:
        entry = draw_entry(self.stream, self.offsets, self.cumulative, state)
        return int(self.successors[unsigned(entry)])

    def visit(self, state: int) -> bool:
        """Count a visit, and say whether it is the first."""
        self.visits[unsigned(state)] += 1
        return bool(self.visits[unsigned(state)] == 1)

    def cover(self, state: int, max_steps: int) -> int:
        for each in range(len(self.visits)):
            self.visits[each] = 0
        unseen, steps = len(self.visits) - self.visit(state), 0
        while unseen and steps < max_steps:
            state = self.after(state)
            unseen -= self.visit(state)
            steps += 1
        return steps


@compilable
class _Search:
    """Times a cover from every step of one walk.

    A second walker draws the same numbers, and trails the first by just one cover.
    """

    leader: _Walk
    follower: _Walk
    progress: Ints  # both states, the steps between them, and the states that those steps miss
    totals: Floats
    samples: Floats

    def __init__(self, chain: sparse.csr_array, stream: Stream) -> None:
        self.leader, self.follower = _Walk(chain, stream), _Walk(chain, stream.copy())
        self.leader.visits[0] = 1
        self.progress = np.array([0, 0, 0, chain.shape[0] - 1])
        self.totals, self.samples = np.zeros((2, chain.shape[0]))

    def advance(self, steps: int) -> None:
        front, back, lead, unseen = self.progress
        for _ in range(steps):
            front = self.leader.after(front)
            unseen -= self.leader.visit(front)
            lead += 1
            while unseen == 0:
                self.totals[back] += lead
                self.samples[back] += 1
                self.leader.visits[back] -= 1
                unseen += self.leader.visits[back] == 0
                back = self.follower.after(back)
                lead -= 1
        self.progress[0], self.progress[1] = front, back
        self.progress[2], self.progress[3] = lead, unseen
