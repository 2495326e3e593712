"""Time two jobs side by side, and print a table's row."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

ROUNDS = 7
OVERHEAD_ROUNDS = 60  # many short ones, since a few per cent is less than a machine drifts


class Job(NamedTuple):
    name: str
    work: int  # steps or walks
    run: Callable[[], object]


def stepping(name, env, steps):
    actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()

    def run():
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return Job(name, steps, run)


def compare(ours, peer, target, rounds=ROUNDS):
    """Time two jobs in turns, so that both see the same machine, and report their median rates."""
    our_rate, peer_rate = np.median(rates([ours, peer], rounds), axis=0) / 1e6
    ratio = our_rate / peer_rate
    met = target is None or ratio >= target
    verdict = "none" if target is None else f"{target}×{'' if met else ' MISSED'}"
    ratio_text = f"{ratio:.{3 if ratio < 999 else 4}g}×"
    print_row(ours.name, f"{our_rate:.3g}", peer.name, f"{peer_rate:.3g}", ratio_text, verdict)
    return met


def race(name, ours, peer_name, peer, target, rounds=5):
    """Check that two functions give the same answer, and report their median times."""
    np.testing.assert_allclose(ours(), peer(), rtol=0, atol=1e-6)
    seconds = np.median([[elapsed(ours), elapsed(peer)] for _ in range(rounds)], axis=0)
    ratio = seconds[1] / seconds[0]
    verdict = f"{target}×{'' if ratio >= target else ' MISSED'}"
    ours_ms, peer_ms = (f"{float(f'{each * 1000:.3g}'):,g}" for each in seconds)
    print_row(name, ours_ms, peer_name, peer_ms, f"{ratio:.3g}×", verdict)
    return ratio >= target


def overhead(ours, bare, limit):
    """Report how much longer a step takes with an explorer than without."""
    microseconds = 1e6 / rates([ours, bare], OVERHEAD_ROUNDS)
    without = np.median(microseconds[:, 1])
    added = np.median(microseconds[:, 0] / microseconds[:, 1]) - 1
    met = limit is None or added < limit
    verdict = "none" if limit is None else f"{limit:.0%}{'' if met else ' MISSED'}"
    print_row(ours.name, f"{without:.3g}", f"{added:+.1%}", verdict)
    return met


def rates(jobs, rounds):
    """Return each job's rate in each round, after one round to warm up."""
    seconds = np.array([[elapsed(job.run) for job in jobs] for _ in range(rounds + 1)])
    return [job.work for job in jobs] / seconds[1:]


def elapsed(function):
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)
