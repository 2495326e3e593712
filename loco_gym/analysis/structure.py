"""Measures of a model's size and connections."""

import numpy as np
from scipy import sparse

from loco_gym import chains, hardness
from loco_gym.analysis.findings import Finding, Kind, Section
from loco_gym.analysis.subject import FAILURES, Subject, shared, uniform_chain
from loco_gym.arrays import Ints
from loco_gym.chains.graph import closed_classes
from loco_gym.hardness.travel import DiameterSearch
from loco_gym.mdp import TabularMDP, continuing, reachable_part

measure = Section("Structure")


@measure("States", "Those that an episode can visit. All else is measured on them.")
def states(subject: Subject) -> Finding:
    others = subject.whole.n_states - subject.mdp.n_states
    fate = "cannot be reached" if subject.whole.counts is None else "were never visited"
    return Finding(subject.mdp.n_states, note=f"{others:,} more {fate}" * (others > 0))


@measure("Actions", "The choices in each state.")
def actions(subject: Subject) -> Finding:
    return Finding(subject.mdp.n_actions)


@measure("Least chance, p0", "Of any possible transition. Rare ones take long to learn.")
def smallest_probability(subject: Subject) -> Finding:
    return Finding(hardness.smallest_probability(subject.mdp))


@measure(
    "Communicating classes", "More than 1 means that some moves are never undone, even by a reset."
)
def classes(subject: Subject) -> Finding:
    return Finding(len(closed_classes(uniform_chain(subject))[1]))


@measure("Period", "Above 1, random play cycles through sets of states in turn.")
def period(subject: Subject) -> Finding:
    return Finding(chains.period(uniform_chain(subject)))


@measure("Diameter", "Expected steps between the farthest two states, by the best route.")
def diameter(subject: Subject) -> Finding:
    whole = endless(subject)
    mdp = reachable_part(whole)
    search = DiameterSearch(mdp)
    try:
        value = search.finish()
    except FAILURES:
        return Finding(search.lower_bound, Kind.LOWER_BOUND, "it is too costly to try every target")
    if value < np.inf:
        note = "a terminal state is no target, since entering one leads straight to a start"
        return Finding(value, note=note * bool(subject.mdp.terminal.any()))
    return Finding(value, note=trap(mdp.predecessors().T.tocsr(), subject.numbers[whole.reachable]))


@shared
def endless(subject: Subject) -> TabularMDP:
    """Return the task run for ever."""
    return continuing(subject.mdp)


def trap(graph: sparse.csr_array, numbers: Ints) -> str:
    """Name two states that show a graph to be reducible."""
    class_of, closed = closed_classes(graph)
    inside = closed[class_of].argmax()
    outside = (class_of != class_of[inside]).argmax()
    return f"no path leads from state {numbers[inside]} to state {numbers[outside]}"
