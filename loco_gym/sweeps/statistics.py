"""Aggregates over environments, with 95% intervals from resampling seeds within each."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from loco_gym import checks
from loco_gym.arrays import Floats
from loco_gym.options import unknown

STEP_METRICS = "first_reward", "solved"
_RETURNS = "mean_return", "final_return", "greedy_return"
_METRICS = *STEP_METRICS, *_RETURNS, "coverage", "mean_epsilon"
_RESAMPLES = 2000
_BATCH = 2_000_000  # resampled runs in memory at once


def metrics_of(table: pd.DataFrame) -> list[str]:
    """Return the main metrics that a table measured. Returns count if no run stopped early."""
    is_whole = not (table["steps"] < table["budget"]).any()
    wanted = [*STEP_METRICS, *(("final_return", "greedy_return") if is_whole else ())]
    return [each for each in wanted if not _is_censored(table, each) and len(_scores(table, each))]


def _is_censored(table: pd.DataFrame, metric: str) -> bool:
    """Say whether some run ended early, for another reason, before it got there."""
    if metric != "first_reward" or "steps" not in table:
        return False
    return bool((table[metric].isna() & (table["steps"] < table["budget"])).any())


def summary(
    table: pd.DataFrame, metric: str = "first_reward", *, resamples: int = _RESAMPLES, seed: int = 0
) -> pd.DataFrame:
    """Return a row for each method of a table from `compare`.

    Steps are averaged on a log scale, and a run that never got there counts as its budget. Returns
    over several environments are scaled so that each one's worst run is 0 and its best 1. Failed
    runs are left out, and so is an environment in which some method has no run to count.

    Returns:
        The numbers of `envs` and `runs`; `iqm`, the mean of the middle half of all runs; `median`,
        the mean (for steps, geometric) of the environments' medians; `_low` and `_high` of both;
        and `cut_off`, the share of runs that never got there.
    """
    resamples, rows = checks.integer("resamples", resamples, 1), []
    is_steps = metric in STEP_METRICS
    for method, runs in _scores(table, metric).groupby("method", sort=False):
        strata = [each["score"].to_numpy() for _, each in runs.groupby("env")]
        random = np.random.default_rng(checks.seed(seed))
        drawn = [
            _aggregates([random.choice(each, (size, len(each))) for each in strata], is_steps)
            for size in _batches(resamples, len(runs))
        ]
        values = _aggregates([each[np.newaxis] for each in strata], is_steps)[:, 0]
        lows, highs = _interval(np.hstack(drawn), len(runs) > len(strata))
        iqm, median = zip(values, lows, highs, strict=True)
        rows.append((method, metric, len(strata), len(runs), *iqm, *median, runs["cut_off"].mean()))
    estimates = [name + end for name in ("iqm", "median") for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["method", "metric", "envs", "runs", *estimates, "cut_off"])


def improvement(
    table: pd.DataFrame,
    metric: str = "first_reward",
    *,
    baseline: str | None = None,
    resamples: int = _RESAMPLES,
    seed: int = 0,
) -> pd.DataFrame:
    """Return the chance that a run of `method` beats one of `baseline`, in a random environment.

    Fewer steps are better, and more of anything else. A tie counts as half. There is a row, with
    `probability`, `low` and `high`, for each ordered pair of methods, or for each against the
    given `baseline`.
    """
    resamples, scores = checks.integer("resamples", resamples, 1), _scores(table, metric)
    sign = -1 if metric in STEP_METRICS else 1
    runs = {
        str(method): {env: np.sort(sign * each["score"]) for env, each in own.groupby("env")}
        for method, own in scores.groupby("method", sort=False)
    }
    if baseline is not None and baseline not in runs:
        raise unknown("baseline", baseline, runs)
    found = {}
    for first, second in combinations(runs, 2):
        pairs = [(x, runs[second][env]) for env, x in runs[first].items() if env in runs[second]]
        if pairs and baseline in (None, first, second):
            chance, low, high = _chance_of_beating(pairs, resamples, checks.seed(seed))
            found[first, second] = chance, low, high
            found[second, first] = 1 - chance, 1 - high, 1 - low
    rows = [
        (method, other, metric, *found[method, other])
        for method in runs
        for other in (runs if baseline is None else [baseline])
        if (method, other) in found
    ]
    return pd.DataFrame(
        rows, columns=["method", "baseline", "metric", "probability", "low", "high"]
    )


def _scores(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return the runs that measured a metric, with `score` and `cut_off`."""
    if metric not in _METRICS:
        raise unknown("metric", metric, _METRICS)
    if _is_censored(table, metric):
        raise ValueError("some runs stopped before their first reward: compare without until")
    runs = table[table["error"].isna() | (table["error"] == "")]  # CSV gives NaN for an empty cell
    if metric != "first_reward":
        runs = runs[runs["checked"] if metric == "solved" else runs[metric].notna()]
    # Or a method that fails on the hard environments would be judged on the easy ones alone.
    runs = runs[runs.groupby("env")["method"].transform("nunique") == runs["method"].nunique()]
    if metric in STEP_METRICS:
        return runs.assign(score=runs[metric].fillna(runs["budget"]), cut_off=runs[metric].isna())
    score = runs[metric]
    if metric in _RETURNS and runs["env"].nunique() > 1:
        low, high = (score.groupby(runs["env"]).transform(end) for end in ("min", "max"))
        score = ((score - low) / (high - low)).where(high > low, 0.5)
    return runs.assign(score=score, cut_off=np.nan)


def _aggregates(strata: list[Floats], is_steps: bool) -> Floats:
    """Return the interquartile mean and the mean median, [2, B], from each stratum's [B, runs]."""
    pooled = np.sort(np.hstack(strata), axis=1)
    quarter = pooled.shape[1] // 4
    middle = pooled[:, quarter : pooled.shape[1] - quarter]
    medians = np.column_stack([np.median(each, axis=1) for each in strata])
    if is_steps:
        return np.exp([np.log(each).mean(axis=1) for each in (middle, medians)])
    return np.array([each.mean(axis=1) for each in (middle, medians)])


def _chance_of_beating(
    pairs: list[tuple[Floats, Floats]], resamples: int, seed: int | None
) -> tuple[float, float, float]:
    """Average Mann and Whitney's U over pairs of sorted samples, and return its interval too."""
    random, exact, drawn = np.random.default_rng(seed), [], []
    for x, y in pairs:
        below, up_to = np.searchsorted(y, x, "left"), np.searchsorted(y, x, "right")
        exact.append((below + up_to).mean() / (2 * len(y)))
        batches = []
        for size in _batches(resamples, len(x) + len(y)):
            counts = random.multinomial(len(y), np.full(len(y), 1 / len(y)), size)
            fewer = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0)))
            wins = (fewer[:, below] + fewer[:, up_to]) / (2 * len(y))
            picks = random.integers(len(x), size=wins.shape)
            batches.append(np.take_along_axis(wins, picks, axis=1).mean(axis=1))
        drawn.append(np.concatenate(batches))
    low, high = _interval(np.mean(drawn, axis=0), any(len(x) + len(y) > 2 for x, y in pairs))
    return float(np.mean(exact)), low, high


def _batches(resamples: int, runs: int) -> Iterator[int]:
    size = max(1, _BATCH // runs)
    return (min(size, resamples - done) for done in range(0, resamples, size))


def _interval(resampled: Floats, has_repeats: bool) -> Floats:
    ends = np.quantile(resampled, [0.025, 0.975], axis=-1)
    return np.asarray(ends if has_repeats else ends * np.nan)
