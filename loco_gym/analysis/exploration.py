"""Measures of how random play fares. After an episode's end comes a new start."""

import math
from contextlib import suppress

import numpy as np
from scipy import sparse

from loco_gym import chains, complexity
from loco_gym.analysis.findings import Finding, Kind, Section, left_out, number
from loco_gym.analysis.structure import trap
from loco_gym.analysis.subject import FAILURES, Subject, shared, uniform_chain
from loco_gym.arrays import Bools, Floats
from loco_gym.chains.cover import cover_time_floor
from loco_gym.chains.graph import breadth_first, closed_classes, mixes
from loco_gym.chains.hitting import times_to
from loco_gym.chains.linear import Stopped
from loco_gym.chains.matrices import entry_rows
from loco_gym.chains.spectrum import slem_floor
from loco_gym.effort import cache_penalty
from loco_gym.mdp import TabularMDP

_WALKS = 32
_FROM_SLEM = "the exact figure is too costly, so this comes from the SLEM"

measure = Section("Random exploration")


@measure("Time to reward", "Expected random steps from the start until the best reward is paid.")
def hitting_time(subject: Subject) -> Finding:
    mdp, note = subject.mdp, ""
    is_goal = _best_paid(mdp)
    if not 0 < is_goal.mean() <= 0.5:
        order, _ = breadth_first(uniform_chain(subject), np.flatnonzero(mdp.initial))
        is_goal = mdp.transitions.indices == order[-1]
        note = (
            f"no reward stands out, so this is to the farthest state, {subject.numbers[order[-1]]}"
        )
    times, value = _times_until(mdp, is_goal)
    subject.draw("hitting_time", np.where(mdp.terminal, np.nan, times))
    if value == math.inf:
        note = f"{note}{'; ' * bool(note)}random play can be trapped for good before it gets there"
    return Finding(value, note=note)


@measure("Cover time", "Expected random steps to visit every state, from the worst start.")
def cover_time(subject: Subject) -> Finding:
    chain = uniform_chain(subject)
    step_cost = (8 + 4 * math.log2(chain.nnz / chain.shape[0])) * cache_penalty(chain.nnz)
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
        with suppress(*FAILURES):
            reason = "rounding upsets the eigenvalues, so this is κ_gen"
            return Finding(_kappa_gen(subject), Kind.UPPER_BOUND, reason)
        raise


@measure("Mixing time", "Random steps until the start is forgotten, to within ¼.")
def mixing_time(subject: Subject) -> Finding:
    chain = uniform_chain(subject)
    try:
        return Finding(chains.mixing_time(chain), note=_why_no_mixing(chain))
    except FAILURES:
        # Levin and Peres, Theorem 12.5, whose proof does not need reversibility.
        modulus, kind, *_ = slem(subject)
        if modulus == 1 or kind is Kind.UPPER_BOUND:
            raise
        return Finding(modulus / (1 - modulus) * math.log(2), Kind.LOWER_BOUND, _FROM_SLEM)


@measure("κ_gen", "The contraction coefficient. Mixing takes about 1/(1 − κ_gen) steps.")
def kappa_gen(subject: Subject) -> Finding:
    try:
        return Finding(_kappa_gen(subject))
    except FAILURES:
        return Finding(slem(subject).value, Kind.LOWER_BOUND, _FROM_SLEM)


@measure("Local complexity", "LOCO's κ_gen around a state, averaged. Corridors score above rooms.")
def local_complexity(subject: Subject) -> Finding:
    walk_cost = 10 * subject.tau**2 * cache_penalty(subject.mdp.transitions.nnz) ** 0.5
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


@shared
def _kappa_gen(subject: Subject) -> float:
    return chains.kappa_gen(uniform_chain(subject))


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
    """Mark the transitions that pay most. If some of them end the episode, mark only those."""
    table = mdp.transitions
    is_live = ~mdp.terminal[entry_rows(table.indptr) // mdp.n_actions]
    best = mdp.transition_rewards[is_live].max(initial=-np.inf)
    is_best = is_live & np.isclose(mdp.transition_rewards, best, rtol=1e-9, atol=0)
    ends_well: Bools = is_best & mdp.terminal[table.indices]
    return ends_well if ends_well.any() else is_best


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
