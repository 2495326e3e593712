"""One run: train, watch for milestones, and measure."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, TypeAlias

import cloudpickle
import numpy as np

from loco_gym.exploration import Explorer
from loco_gym.recipes.worlds import World
from loco_gym.sweeps.fingerprints import versions
from loco_gym.sweeps.judge import Judge
from loco_gym.sweeps.methods import Method
from loco_gym.training import Result, evaluate, train
from loco_gym.wrappers.starts import find_starts

Outcome: TypeAlias = dict[str, Any]

MEASURES = (
    "steps",
    "first_reward",
    "solved",
    "checked",
    "mean_return",
    "final_return",
    "greedy_return",
    "coverage",
    "mean_epsilon",
    "mean_rate",
)
_FIRST_CHECK = 10
_GROWTH = 1.25
_GREEDY_EPISODES = 20


@dataclass(frozen=True)
class Job:
    """All that decides a run."""

    world: World
    method: Method
    seed: int
    steps: int
    until: str | None
    epsilon: float | None = None
    """For a matched control, the constant that replaces the explorer's rate."""

    def pack(self) -> bytes:
        """Return the job for `execute`. Plain pickle would refuse lambdas and notebook classes."""
        return bytes(cloudpickle.dumps((versions(), self)))


class Run:
    """A job's environment, agent and explorer."""

    def __init__(self, job: Job) -> None:
        self.job, self.env = job, job.world.make()
        self._walker = find_starts(self.env)  # its steps count, but are no part of the task
        task = self.env if self._walker is None else self._walker.env
        self.agent = job.method.agent.make(self.env, job.seed)
        self.explorer = job.method.explorer.make(self.env, job.seed)
        if not isinstance(self.explorer, Explorer):
            raise TypeError(f"an explorer's function must return an Explorer: {self.explorer!r}")
        if job.epsilon is not None:
            self.explorer = Explorer(job.epsilon, self.explorer.move)
        self.judge = None if job.until == "first_reward" else Judge.of(task, self.agent)

    def close(self) -> None:
        """Close the environment."""
        self.env.close()

    def measure(self) -> Outcome:
        """Train, and return a value for each of `MEASURES`."""
        job, solved = self.job, math.nan
        result = self._train(1, job.seed)
        for check in _checks(job.steps):
            result = self._train_to(check, result)
            if self.judge and self._spent(result) <= job.steps and self.judge.is_solved():
                solved = self._spent(result)
                break
            if job.until == "first_reward" and self._first_reward(result) <= job.steps:
                break
        if job.until is None:
            result = self._train_to(job.steps, result)
        steps, first_reward = self._spent(result), self._first_reward(result)
        greedy = evaluate(self.env, self.agent, episodes=_GREEDY_EPISODES, seed=job.seed + 1)
        asked = result.steps - int(self.explorer.core.insisted[0])
        return {
            "steps": steps,
            "first_reward": first_reward if first_reward <= job.steps else math.nan,
            "solved": solved,
            "checked": self.judge is not None,
            "mean_return": _mean_return(result, 1.0),
            "final_return": _mean_return(result, 0.1),
            "greedy_return": greedy.mean_return,
            "coverage": float(result.coverage),
            "mean_epsilon": result.mean_epsilon,
            "mean_rate": max(0.0, 1 - (1 - result.mean_epsilon) * result.steps / asked),
        }

    def _train(self, steps: int, seed: int | None = None) -> Result:
        episodes = None if self._walker is None else 1
        return train(
            self.env, self.agent, steps=steps, episodes=episodes, seed=seed, explorer=self.explorer
        )

    def _train_to(self, total: int, result: Result) -> Result:
        while (left := total - self._spent(result)) > 0:
            may_walk = self._walker is not None and not result.unfinished  # who knows how far
            result = result.then(self._train(1 if may_walk else left))
        return result

    def _spent(self, result: Result) -> int:
        return result.steps + (0 if self._walker is None else self._walker.walked)

    def _first_reward(self, result: Result) -> float:
        return float((result if self._walker is None else self._walker).first_reward or math.nan)


def execute(packed: bytes) -> Outcome:
    """Do a packed job, in any process. A failure comes back as `error`."""
    try:
        wanted, job = cloudpickle.loads(packed)
        for name, version in versions().items():
            if wanted.get(name, version) != version:
                raise RuntimeError(f"the worker has {name} {version}, not {wanted[name]}")
        with closing(Run(job)) as run:
            return run.measure()
    except (Exception, SystemExit) as error:
        return failure(error)


def failure(error: BaseException) -> Outcome:
    """Return the outcome of a run that failed."""
    return {"error": " ".join(f"{type(error).__name__}: {error}".split())[:500]}


def _checks(steps: int) -> Iterator[int]:
    check = _FIRST_CHECK
    while check < steps:
        yield check
        check = math.ceil(check * _GROWTH)
    yield steps


def _mean_return(result: Result, share: float) -> float:
    """Average the episodes that ended in the last `share` of steps, or else the unfinished one."""
    ends = np.cumsum(result.lengths)
    counted = ends > (1 - share) * ends[-1]
    if result.unfinished and counted.sum() > 1:
        counted[-1] = False
    return float(result.returns[counted].mean())
