"""Measures of how random play fares. After an episode's end comes a new start."""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from scipy import sparse

from loco_gym import chains, complexity, effort
from loco_gym.analysis.findings import Finding, Kind, Section, left_out, number
from loco_gym.analysis.structure import trap
from loco_gym.analysis.subject import FAILURES, Subject, shared, uniform_chain
from loco_gym.arrays import Bools, Floats
from loco_gym.chains.cover import cover_time_floor
from loco_gym.chains.graph import breadth_first, closed_classes, mixes
from loco_gym.chains.hitting import times_to
from loco_gym.chains.linear import Stopped
from loco_gym.chains.matrices import entry_rows
from loco_gym.chains.powers import product_work
from loco_gym.chains.spectrum import slem_floor
from loco_gym.mdp import TabularMDP

_WALKS = 32
_FROM_SLEM = "the exact figure is too costly, so this comes from the SLEM"

measure = Section("Random exploration")


@measure("Time to reward", "Expected random steps from the start until the best reward is paid.")
def hitting_time(subject: Subject) -> Finding:
    mdp, note = subject.mdp, ""
    is_goal = _best_paid(mdp)
    if not is_goal.any():
        order, depth = breadth_first(uniform_chain(subject), np.flatnonzero(mdp.initial))
        if mdp.counts is not None or not depth.any():
            return left_out(f"no reward {'was seen that ' * (mdp.counts is not None)}stands out")
        is_goal, farthest = mdp.transitions.indices == order[-1], subject.numbers[order[-1]]
        note = f"no reward stands out, so this is to the farthest state, {farthest}"
    times, value = _times_until(mdp, is_goal)
    subject.draw("hitting_time", np.where(mdp.terminal, np.nan, times))
    if value == math.inf:
        note = f"{note}{'; ' * bool(note)}random play can be trapped for good before it gets there"
    return Finding(value, note=note)


@measure("Cover time", "Expected random steps to visit every state, from the worst start.")
def cover_time(subject: Subject) -> Finding:
    chain = uniform_chain(subject)
    step_cost = (6 + 2 * math.log2(chain.nnz / chain.shape[0]) ** 2) * effort.cache_penalty(
        chain.nnz
    )
    try:
        estimate = chains.cover_time(chain, subject.seed, max_steps=int(subject.budget / step_cost))
    except FAILURES:
        reason = "a cover is too long to simulate, so this is the time to reach the rarest state"
        return Finding(cover_time_floor(chain), Kind.LOWER_BOUND, reason)
    if estimate.value == math.inf:
        return Finding(math.inf, note=trap(chain, subject.numbers))
    if estimate.low == estimate.high:
        return Finding(estimate.value, Kind.ESTIMATED)
    return Finding(estimate.value, Kind.ESTIMATED, interval=(estimate.low, estimate.high))


@measure("SLEM", "The second largest eigenvalue modulus. Near 1, some region is hard to leave.")
@shared
def slem(subject: Subject) -> Finding:
    chain = uniform_chain(subject)
    try:
        return Finding(chains.slem(chain), note=_why_no_mixing(chain))
    except FAILURES as error:
        with suppress(*FAILURES):
            return Finding(_slem_floor(subject), Kind.LOWER_BOUND, str(error))
        return left_out(str(error).partition(";")[0])


@measure("Mixing time", "Random steps until the start is forgotten, to within ¼.")
def mixing_time(subject: Subject) -> Finding:
    def floor(modulus: float) -> float:
        """Levin and Peres, Theorem 12.5, whose proof does not need reversibility."""
        return math.ceil(modulus / max(1 - modulus, 1e-15) * math.log(2) * (1 - 1e-6))

    return _by_powers(subject, chains.mixing_time, floor)


@measure("κ_gen", "The contraction coefficient. Mixing takes about 1/(1 − κ_gen) steps.")
def kappa_gen(subject: Subject) -> Finding:
    return _by_powers(subject, chains.kappa_gen, float)


@measure("Local complexity", "LOCO's κ_gen around a state, averaged. Corridors score above rooms.")
def local_complexity(subject: Subject) -> Finding:
    walk_cost = 10 * subject.tau**2 * effort.cache_penalty(subject.mdp.transitions.nnz) ** 0.5
    affordable = subject.budget / (subject.mdp.n_states * walk_cost)
    if affordable < 0.1:
        return left_out(f"it is too costly at this size with τ = {subject.tau}")
    walks = int(np.clip(affordable, 1, _WALKS))
    values = np.asarray(
        complexity.local_complexity(subject.mdp, subject.tau, seed=subject.seed, walks=walks)
    )
    subject.draw("local_complexity", values)
    extremes = f"states range from {number(values.min())} to {number(values.max())}"
    return Finding(float(values.mean()), Kind.ESTIMATED, f"{extremes}, at τ = {subject.tau}")


def _by_powers(
    subject: Subject, exact: Callable[[sparse.csr_array], float], floor: Callable[[float], float]
) -> Finding:
    """Take a measure that needs dense powers, or else bound it by a function of the SLEM."""
    chain, modulus = uniform_chain(subject), slem(subject).value
    try:
        if modulus < 1:  # do not even begin what is bound to run out
            effort.require(2 * math.log2(10 / (1 - modulus)) * product_work(chain.shape[0]))
        return Finding(exact(chain), note=_why_no_mixing(chain))
    except FAILURES as error:
        if math.isnan(modulus):
            return left_out(str(error))
        return Finding(floor(modulus), Kind.LOWER_BOUND, _FROM_SLEM)


@shared
def _slem_floor(subject: Subject) -> float:
    return slem_floor(uniform_chain(subject))


def _why_no_mixing(chain: sparse.csr_array) -> str:
    if mixes(chain):
        return ""
    if (count := closed_classes(chain)[1].sum()) > 1:
        return f"random play never forgets its start: it ends up in one of {count:,} closed classes"
    return f"random play never forgets its start: it has period {chains.period(chain)}"


def _best_paid(mdp: TabularMDP) -> Bools:
    """Mark the transitions that pay most, or none if they are over half of all.

    Where every step costs, the goal is to end the episode.
    """
    table = mdp.transitions
    is_live = ~mdp.terminal[entry_rows(table.indptr) // mdp.n_actions]
    best = mdp.transition_rewards[is_live].max()
    is_best: Bools = is_live & np.isclose(mdp.transition_rewards, best, rtol=1e-9, atol=0)
    is_common = is_best.sum() > is_live.sum() / 2
    ends_well: Bools = is_best & mdp.terminal[table.indices]
    is_escape = best < 0 or (best == 0 and not is_common) or (is_best == ends_well).all()
    return ends_well if is_escape and ends_well.any() else is_best & ~is_common


def _times_until(mdp: TabularMDP, is_goal: Bools) -> tuple[Floats, float]:
    """Return the steps until a marked transition, from each state and from a new start.

    Episodes are solved for one at a time, which keeps the digits of a tiny chance of success.
    """
    table, done = mdp.transitions, mdp.n_states
    sources = np.append(entry_rows(table.indptr) // mdp.n_actions, done)
    targets = np.append(np.where(is_goal, done, table.indices), done)
    chain = sparse.csr_array((np.append(table.data / mdp.n_actions, 1), (sources, targets)))
    is_over, starts = np.append(mdp.terminal, True), np.flatnonzero(mdp.initial)
    lengths = times_to(chain, is_over)
    episode = Stopped(chain, np.isfinite(lengths) & ~is_over)
    success = episode.totals(chain[:, [done]].toarray().ravel())
    failure = np.maximum(episode.totals(chain @ np.append(mdp.terminal, False)), 0)
    length, chance = (float(mdp.initial[starts] @ each[starts]) for each in (lengths, success))
    if length < math.inf and chance < 1e-290:
        raise ArithmeticError("it takes over 1e290 steps")
    anew = length / chance if length < math.inf else math.inf
    return (lengths + np.where(failure > 0, anew, 0) * failure)[:done], anew
