"""The diameter: the largest expected time to get from one state to another, by the best policy."""

import math
from collections.abc import Iterator

import numpy as np

from loco_gym import effort
from loco_gym.arrays import Floats, Ints
from loco_gym.chains.graph import breadth_first, is_irreducible
from loco_gym.chains.hitting import times_to
from loco_gym.jit import bind
from loco_gym.mdp import TabularMDP, continuing, reachable_part
from loco_gym.mdp.model import Source, as_mdp
from loco_gym.mdp.policies import expected, follow, improved
from loco_gym.mdp.sweeps import sweeper_for

MAX_WORK = 2e10  # states × transitions, for a model with chance in it
_TOLERANCE = 1e-10
_BEST_GUESSES = 4  # the targets to try, where all of them would be too costly
_MAX_SWEEPS = 2_000  # after which exact steps are likely to be quicker


def diameter(env_or_mdp: Source) -> float:
    """Return the diameter (Jaksch, Ortner and Auer, 2010), over the states that can be reached.

    An episodic task is run for ever: see `mdp.continuing`. The diameter is infinite if some state
    cannot be reached from some other.
    """
    mdp = reachable_part(continuing(as_mdp(env_or_mdp)))
    search = DiameterSearch(mdp)
    work = mdp.n_states * mdp.transitions.nnz
    if work > MAX_WORK and not (mdp.is_deterministic or search.lower_bound == math.inf):
        raise effort.TooCostlyError(
            f"an exact diameter takes at most {MAX_WORK:.0e} states × transitions, and this model "
            f"has {work:.1e}. analyze gives a lower bound"
        )
    return search.finish()


class DiameterSearch:
    """Solves for one target after another, so a search that is cut short leaves a lower bound."""

    def __init__(self, mdp: TabularMDP) -> None:
        self._mdp, self._backward = mdp, mdp.predecessors()
        self.lower_bound = 0.0 if is_irreducible(self._backward) else math.inf

    def finish(self) -> float:
        """Return the diameter."""
        if self.lower_bound < math.inf:
            bounds = self._by_paths() if self._mdp.is_deterministic else self._by_sweeps()
            for bound in bounds:
                self.lower_bound = max(self.lower_bound, float(bound))
        return self.lower_bound

    def _by_paths(self) -> Iterator[float]:
        """Skip each target t for which some u has max d(·, u) + d(u, t) ≤ the best so far."""
        forward, size = self._backward.T.tocsr(), self._mdp.n_states
        floors, ceilings, is_outer_turn = np.zeros(size), np.full(size, np.inf), True
        while ceilings.max() > self.lower_bound:
            effort.spend(5 * forward.nnz + 20 * size)
            # Outer targets raise the best so far, and central ones lower the others' ceilings.
            target = int(ceilings.argmax() if is_outer_turn else floors.argmin())
            _, inward = breadth_first(self._backward, [target])
            _, outward = breadth_first(forward, [target])
            yield max(inward.max(), outward.max())
            np.minimum(ceilings, inward.max() + outward, out=ceilings)
            np.maximum(floors, np.maximum(outward, inward.max() - inward), out=floors)
            floors[target], is_outer_turn = np.inf, not is_outer_turn

    def _by_sweeps(self) -> Iterator[float]:
        mdp = self._mdp
        sweeper = sweeper_for(mdp.transitions, -np.ones(mdp.rewards.shape), 1.0, in_place=True)
        improve, entries = bind(sweeper).improve, mdp.transitions.nnz
        work = (entries + 2 * mdp.rewards.size) * effort.cache_penalty(entries) + 2_000
        for tried, target in enumerate(self._outer_states_first()):
            if tried == _BEST_GUESSES:
                effort.require(2 * work * (mdp.n_states - tried))
            sweeper.order[:], depth = breadth_first(self._backward, [target])
            sweeper.values[:] = -depth  # minus the times, which no path can beat
            for _ in range(_MAX_SWEEPS):
                effort.spend(work)
                rise = -improve(1)[0]
                longest = -sweeper.values.min()
                yield longest
                # Times that rose by at most this much are at most a share as large below the truth.
                if longest * (1 - _TOLERANCE) <= (1 - rise) * self.lower_bound:
                    break
            else:
                yield _exact_times(mdp, sweeper.policy, depth).max()

    def _outer_states_first(self) -> list[int]:
        """Order targets so that the longest time comes early, and soon rules the others out."""
        forward, state, farthest = self._backward.T.tocsr(), 0, np.zeros(self._mdp.n_states)
        for _ in range(4):
            order, depth = breadth_first(forward, [state])
            state, farthest = order[-1], np.maximum(farthest, depth)
        return list(np.argsort(-farthest, kind="stable").tolist())


def _exact_times(mdp: TabularMDP, policy: Ints, depth: Ints) -> Floats:
    """Return the least times to the state at depth 0, by policy iteration."""
    target, table = depth == 0, mdp.transitions
    nearest = np.minimum.reduceat(depth[table.indices], table.indptr[:-1])
    closer = nearest.reshape(mdp.rewards.shape).argmin(axis=1)
    policy = np.where(times_to(follow(mdp, policy)[0], target) < np.inf, policy, closer)
    times = np.full(mdp.n_states, np.inf)
    while (new_times := times_to(follow(mdp, policy)[0], target)).sum() < times.sum():
        times = new_times
        policy = improved(policy, (-expected(mdp, times), 1e-14 * times.max()))
    return times
