"""Check every pairing of an environment and a method, before any run starts."""

import pickle
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from loco_gym import checks
from loco_gym.exploration import rates
from loco_gym.sweeps.entries import MAX_RUNS, check_count, check_distinct
from loco_gym.sweeps.fingerprints import fingerprint, versions
from loco_gym.sweeps.run import Job, Run
from loco_gym.training.runs import prepare


@dataclass(frozen=True)
class Cell:
    """One method in one environment."""

    env: str
    template: Job
    digest: str
    """Of all that decides a run but for its seed and a matched ε. Labels decide nothing."""
    is_constant: bool

    def job(self, seed: int, epsilon: float | None = None) -> tuple[str, Job]:
        """Return a run's key and its job."""
        key = fingerprint((self.digest, seed, epsilon))
        return key, replace(self.template, seed=seed, epsilon=epsilon)


def check_cell(env: str, job: Job) -> Cell:
    """Build all that a run would, so that whatever would refuse it does so now."""
    method, where = job.method, f"{job.method.label} on {env}"
    makers = [
        (each.function, sorted(each.options.items())) for each in (method.agent, method.explorer)
    ]
    digest = fingerprint((versions(), job.world, makers, job.steps, job.until))
    try:
        job.pack()
    except (pickle.PicklingError, TypeError) as error:
        raise TypeError(f"{where} cannot be sent to a worker: {error}") from error
    try:
        with closing(Run(job)) as run:
            prepare(run.env, run.agent, run.explorer, job.seed)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{where}: {error}") from error
    if job.until == "solved" and run.judge is None:
        raise ValueError(
            f"{where}: until solved needs an exact model over the agent's states. For MiniGrid, "
            "add the option as_model=true"
        )
    return Cell(env, job, digest, isinstance(run.explorer.rate, rates.Constant))


def check_seeds(seeds: Any) -> list[int]:
    """Return the seeds that a count or a list stands for."""
    if isinstance(seeds, Real):
        check_count(count := checks.integer("seeds", seeds, 1))
        return list(range(count))
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        raise TypeError(f"seeds must be a count or a list of seeds, got {seeds!r}")
    found = [
        checks.integer("seed", seed) for seed, _ in zip(seeds, range(MAX_RUNS + 1), strict=False)
    ]
    if not found:
        raise ValueError("a sweep needs at least one seed")
    check_distinct("seed", found)
    return found
