"""Time two jobs side by side, and print a table's row."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

ROUNDS = 5


class Job(NamedTuple):
    name: str
    work: int  # steps or walks
    run: Callable[[], object]


def compare(ours, peer, target):
    """Time two jobs in turns, so that both see the same machine, and report their median rates."""
    our_rate, peer_rate = rates(ours, peer) / 1e6
    ratio = our_rate / peer_rate
    met = target is None or ratio >= target
    verdict = "none" if target is None else f"{target}×{'' if met else ' MISSED'}"
    ratio_text = f"{ratio:.{3 if ratio < 999 else 4}g}×"
    print_row(ours.name, f"{our_rate:.3g}", peer.name, f"{peer_rate:.3g}", ratio_text, verdict)
    return met


def overhead(ours, bare, limit):
    """Report how much longer a step takes with an explorer than without."""
    with_us, without = 1e6 / rates(ours, bare)
    added = with_us / without - 1
    met = limit is None or added < limit
    verdict = "none" if limit is None else f"{limit:.0%}{'' if met else ' MISSED'}"
    print_row(ours.name, f"{without:.3g}", f"{with_us:.3g}", f"{added:+.1%}", verdict)
    return met


def rates(*jobs):
    seconds = np.array([[elapsed(job.run) for job in jobs] for _ in range(ROUNDS + 1)])
    return [job.work for job in jobs] / np.median(seconds[1:], axis=0)


def elapsed(function):
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)
