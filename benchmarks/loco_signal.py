"""Ask whether LOCO's signal speeds up the first reward, in three uses.

    python benchmarks/loco_signal.py

Each use is tuned on the tuning worlds, where it may favour hard states or easy ones. It then runs
on the suite's generated worlds, beside a constant with the same mean and a shuffled signal.
"""

import signal_uses as uses
from timing import print_row

import loco_gym as lg

SIGNALS = ["hard", "easy"]
USES = {
    "The rate of frontier moves": (uses.frontier_rate, [0.1, 0.3, 0.9], {}),
    "The length of persistent moves": (uses.run_length, [2, 8, 32], {"epsilon": [0.03, 0.1, 0.3]}),
    "The rank of frontiers": (uses.frontier_rank, [3, 10, 30], {}),
}


def run(explorers, tuning=False, **settings):
    seeds = range(100, 110) if tuning else 40
    worlds = lg.sweeps.generated_worlds(tuning)
    table = lg.compare(
        worlds, None, explorers, seeds=seeds, steps=300_000, until="first_reward", **settings
    )
    assert (table.error == "").all(), set(table.error)
    return table


def tune(function, **grid):
    scores = lg.sweeps.summary(run({"name": function, **grid}, True), resamples=1)
    return lg.options.parse(scores.method[scores["median"].idxmin()])[1]


def report(name, setting, table):
    steps = lg.sweeps.summary(table).set_index("method")["median"]
    chances = lg.sweeps.improvement(table).query("method == 'signal'")
    cells = [name, ", ".join(f"{key} {value}" for key, value in setting.items())]
    cells.append(f"{steps['signal']:,.0f}")
    for row in chances.itertuples():
        chance = f"{row.probability:.2f} ({row.low:.2f}–{row.high:.2f})"
        cells += [f"{steps[row.baseline]:,.0f}", chance]
    print_row(*cells)


if __name__ == "__main__":
    print("| Use | Setting | Steps | Constant | Chance to beat it | Shuffled | Chance to beat it |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name, (function, strengths, more) in USES.items():
        best = tune(function, signal=SIGNALS, strength=strengths, **more)
        variants = {"signal": best["signal"], "constant": "constant", "shuffled": "shuffled"}
        named = [{"name": function, **best, "signal": v, "label": k} for k, v in variants.items()]
        report(name, best, run(named))
    best = tune(uses.memory_rate, strength=[0.1, 0.3, 0.9])
    table = run({"name": uses.memory_rate, **best, "label": "signal"}, matched=True)
    report("The rate of frontier moves, from m-LOCO's memory", best, table)
