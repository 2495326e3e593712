"""Measures of how many samples it takes to learn the values."""

from typing import Any

import numpy as np

from loco_gym.analysis.findings import Finding, Kind, Section, left_out, number
from loco_gym.analysis.structure import endless
from loco_gym.analysis.subject import Subject, shared
from loco_gym.hardness.guarantees import sizes_for
from loco_gym.hardness.measures import gaps_of, norm_map
from loco_gym.mdp import AverageSolution, Solution, solve, solve_average

_ACCURACY, _DELTA = 0.1, 0.05
_FAINT = 1e-7  # of the largest reward

measure = Section("Learning")


@measure("Start value", "The best expected discounted return.")
def start_value(subject: Subject) -> Finding:
    values = _discounted(subject).values
    subject.draw("value", values)
    return Finding(float(subject.mdp.initial @ values))


@measure("Largest value, V_max", "What classical sample bounds grow with.")
def max_value(subject: Subject) -> Finding:
    return Finding(float(_discounted(subject).values.max()))


@measure("Span", "The largest optimal value minus the least.")
def span(subject: Subject) -> Finding:
    return Finding(_denoised(subject, np.ptp(_discounted(subject).values)))


@measure("Environmental norm, C", "The largest standard deviation of the next state's value.")
def environmental_norm(subject: Subject) -> Finding:
    mdp = subject.mdp
    norms = norm_map(mdp, _discounted(subject).values).max(axis=1)
    subject.draw("environmental_norm", norms)
    note = "no next state is random"
    return Finding(_denoised(subject, norms.max()), note=note * mdp.is_deterministic)


@measure(
    "Least action gap", "The smallest loss from a wrong action. Small ones are slow to notice."
)
def action_gap(subject: Subject) -> Finding:
    gaps = gaps_of(subject.mdp, _discounted(subject).q)
    if not gaps.any():
        return Finding(np.inf, note="every action is optimal")
    least = float(gaps[gaps > 0].min())
    if least < _FAINT * subject.mdp.reward_scale:
        return Finding(least, Kind.UPPER_BOUND, "gaps fade away until rounding hides them")
    return Finding(least)


@measure(
    "Samples",
    "Of each state and action, for values within a tenth of the span, if rewards are known.",
)
def samples(subject: Subject) -> Finding:
    values = _discounted(subject).values
    if not (error := _ACCURACY * span(subject).value * (1 - subject.gamma)):
        return left_out("the span is 0")
    sizes = sizes_for(subject.mdp, values, error, _DELTA)
    by_norm, by_span = (float(each) if each < 1e308 else np.inf for each in sizes)
    note = f"{number(by_norm)} by the distribution norm, {number(by_span)} by Weissman's bound"
    return Finding(min(by_norm, by_span), Kind.UPPER_BOUND, note)


@measure("Gain", "The best long-run reward a step, with no discount.")
def gain(subject: Subject) -> Finding:
    return Finding(_denoised(subject, endless(subject).initial @ _average(subject).gain))


@measure("Bias span", "The span with no discount: what the best state is worth over the worst.")
def bias_span(subject: Subject) -> Finding:
    return Finding(_denoised(subject, np.ptp(_average(subject).bias[endless(subject).reachable])))


@measure("Undiscounted norm", "C for the bias, which bounds regret.")
def undiscounted_norm(subject: Subject) -> Finding:
    mdp = endless(subject)
    norm = _denoised(subject, norm_map(mdp, _average(subject).bias)[mdp.reachable].max())
    is_from_starts = subject.mdp.is_deterministic and norm > 0
    return Finding(norm, note="the only chance is in where an episode starts" * is_from_starts)


def _denoised(subject: Subject, value: Any) -> float:
    """Return 0 for what only rounding can have made."""
    return (
        float(value) if abs(value) > 1e-13 * subject.mdp.reward_scale / (1 - subject.gamma) else 0.0
    )


@shared
def _discounted(subject: Subject) -> Solution:
    return solve(subject.mdp, subject.gamma)


@shared
def _average(subject: Subject) -> AverageSolution:
    return solve_average(endless(subject))
