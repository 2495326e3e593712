import numpy as np
import pandas as pd
import pytest
from scipy import stats

import loco_gym as lg

RANDOM = np.random.default_rng(0)
STEPS = {
    method: np.ceil(RANDOM.lognormal([[3], [5], [6.5]], 1, (3, 15)) * scale)
    for method, scale in (("fast", 1), ("slow", 2))
}
BUDGET = 1500


@pytest.fixture
def table():
    rows = [
        (f"env{env}", method, seed, steps if steps <= BUDGET else np.nan, -steps)
        for method, runs in STEPS.items()
        for (env, seed), steps in np.ndenumerate(runs)
    ]
    table = pd.DataFrame(rows, columns=["env", "method", "seed", "first_reward", "final_return"])
    return table.assign(budget=BUDGET, error="", solved=table.first_reward, checked=True)


def test_steps_agree_with_scipy(table):
    def iqm(*strata, axis):
        return np.exp(stats.trim_mean(np.log(np.concatenate(strata, axis)), 0.25, axis))

    row, runs = lg.sweeps.summary(table).iloc[1], np.minimum(STEPS["slow"], BUDGET)
    interval = stats.bootstrap(tuple(runs), iqm, method="percentile", rng=1).confidence_interval
    assert row.iqm == pytest.approx(iqm(*runs, axis=0))
    assert (row.iqm_low, row.iqm_high) == pytest.approx(interval, rel=0.03)
    assert row["median"] == pytest.approx(stats.gmean(np.median(runs, axis=1)))
    assert row.cut_off == (STEPS["slow"] > BUDGET).mean() > 0
    assert lg.sweeps.summary(table).equals(lg.sweeps.summary(table))


def test_returns_are_scaled_within_each_environment(table):
    both = -np.hstack(list(STEPS.values()))
    scaled = (both - both.min(axis=1, keepdims=True)) / np.ptp(both, axis=1, keepdims=True)
    row = lg.sweeps.summary(table, "final_return").iloc[0]
    assert row.iqm == pytest.approx(stats.trim_mean(scaled[:, :15].ravel(), 0.25))


def test_improvement_agrees_with_counting_pairs(table):
    def chance(*strata, axis):
        pairs = zip(strata[:3], strata[3:], strict=True)
        signs = [np.sign(y[..., None, :] - x[..., None]).mean(axis=(-1, -2)) for x, y in pairs]
        return (np.mean(signs, axis=0) + 1) / 2

    strata = tuple(np.minimum(np.vstack(list(STEPS.values())), BUDGET))
    interval = stats.bootstrap(strata, chance, method="percentile", rng=1).confidence_interval
    fast, slow = (row for _, row in lg.sweeps.improvement(table).iterrows())
    assert fast.probability == pytest.approx(chance(*strata, axis=-1))
    assert (fast.low, fast.high) == pytest.approx(interval, abs=0.012)
    assert (slow.probability, slow.low) == pytest.approx((1 - fast.probability, 1 - fast.high))
    by_return = lg.sweeps.improvement(table, "final_return", baseline="slow")
    assert by_return.method.tolist() == ["fast"]
    assert by_return.probability[0] > 0.6


def test_failed_and_unchecked_runs_are_not_taken_for_cut_off(table):
    table.loc[table.env == "env2", "checked"] = False
    table.loc[table.env == "env1", "error"] = "failed"
    rows = lg.sweeps.summary(table, "solved")
    assert rows[["envs", "runs", "cut_off"]].to_numpy().tolist() == [[1, 15, 0]] * 2
    with pytest.raises(ValueError, match="Did you mean solved"):
        lg.sweeps.summary(table, "solve")


def test_a_method_that_fails_in_the_hardest_environment_gains_nothing(table):
    table.loc[(table.env == "env2") & (table.method == "slow"), "error"] = "failed"
    assert lg.sweeps.summary(table).equals(lg.sweeps.summary(table[table.env != "env2"]))


def test_one_seed_gives_no_interval_and_one_environment_no_scaling(table):
    row = lg.sweeps.summary(table.query("seed == 0 and env == 'env0'"), "final_return").iloc[0]
    assert row.iqm == -STEPS["fast"][0, 0]
    assert np.isnan(row.iqm_low)
