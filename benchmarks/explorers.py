"""Compare the default explorer with its baselines on the standard suite.

    python benchmarks/explorers.py [FOLDER]

Each baseline runs at the one setting that did best on the tuning suite, whose layouts and seeds
differ. The default explorer is not tuned. Finished runs are kept in FOLDER, by default
results/explorers, which also gets the figure.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from timing import print_row

import loco_gym as lg
from loco_gym.plots.figures import new_figure

STEPS = 300_000
TUNING_SEEDS, REPORTED_SEEDS, PLANNING_SEEDS = range(100, 104), range(20), range(3)
OURS = "lg.Explore"
LOCO = "epsilon=[0.03,0.1,0.3,0.6],eta=[0.1,0.3,0.9],tau=[5,10,30]"
GRIDS = {  # options of the Q-learner, and the explorer
    "ε-greedy": ("", "constant,epsilon=[0.01,0.03,0.1,0.2,0.3,0.45,0.6,0.8,1.0]"),
    "ε-LOCO": ("", f"epsilon-loco,{LOCO}"),
    "m-LOCO": ("", f"memory-loco,{LOCO}"),
    "εz-greedy": ("", "persistent,epsilon=[0.01,0.03,0.1,0.3,0.6],mu=[1.5,2,3]"),
    "VDBE": ("", "vdbe,sigma=[0.0001,0.001,0.01,0.1,1]"),
    "Boltzmann": ("", "boltzmann,temperature=[0.003,0.01,0.03,0.1,0.3,1]"),
    "Optimistic values": (",initial=[0.01,0.1,1,10,100,1000]", "constant,epsilon=[0,0.03]"),
    "Count bonus": (",bonus=[0.001,0.01,0.1,1],initial=[0,1,100]", "constant,epsilon=[0,0.1]"),
}
LEARNERS = {"first_reward": "q-learning", "solved": "q-learning,alpha=0.25,replay=16"}
EASY = "CliffWalking-v1,max_episode_steps=1000", "Taxi-v4", "FrozenLake-v1"


def run(folder, envs, methods, seeds, metric):
    table = lg.compare(envs, methods=methods, seeds=seeds, steps=STEPS, until=metric, out=folder)
    assert (table.error == "").all(), set(table.error)
    return table


def tune(folder, metric):
    """Return each baseline's best agent and explorer, and every setting's score."""
    envs = lg.sweeps.generated_worlds(True) if metric == "first_reward" else "tuning-suite"
    best, scores = {}, {}
    for name, (options, explorer) in GRIDS.items():
        methods = {name: (LEARNERS[metric] + options, explorer)}
        table = run(folder / name, envs, methods, TUNING_SEEDS, metric)
        scores[name] = lg.sweeps.summary(table, metric, resamples=1).set_index("method")["median"]
        winner = table[table.method == scores[name].idxmin()].iloc[0]
        best[name] = winner.agent, winner.explorer
    return best, scores


def print_summary(title, table, metric, settings=None):
    rows = lg.sweeps.summary(table, metric).set_index("method")
    print(f"\n| {title} | Setting | Steps | 95% interval | Ratio | Cut off |")
    print("|---|---|--:|--:|--:|--:|")
    for name, row in rows.iterrows():
        agent, explorer = (settings or {}).get(name, ("", ""))
        options = agent.removeprefix(LEARNERS[metric]).split(",")[1:] + explorer.split(",")[1:]
        interval = f"{row.median_low:,.0f}–{row.median_high:,.0f}"
        ratio = f"{row['median'] / rows['median'][OURS]:.1f}×"
        steps, cut_off = f"{row['median']:,.0f}", f"{row.cut_off:.0%}"
        print_row(name, ", ".join(options), steps, interval, ratio, cut_off)


def medians(table, metric):
    runs = table.assign(score=table[metric].fillna(STEPS))
    return runs.pivot_table("score", "env", "method", "median", sort=False)


def print_frame(title, frame, cell):
    print()
    print_row(title, *frame.columns)
    print("|---" + "|--:" * len(frame.columns) + "|")
    for name, row in frame.iterrows():
        print_row(name, *map(cell, row))


def in_steps(steps):
    return "–" if steps >= STEPS else f"{steps:,.0f}"


def draw(path, first, solved):
    """Show each task's median as a dot, and their geometric mean as a bar."""
    figure = new_figure("", 9, 3.4)
    titles = "Steps to the first reward", "Steps to a near-optimal policy"
    order = np.log(first).mean().sort_values().index
    panels = figure.subplots(1, 2, sharey=True)
    for axes, title, frame in zip(panels, titles, (first, solved), strict=True):
        for place, name in enumerate(order):
            colour = "C3" if name == OURS else "C0"
            axes.plot(frame[name], [place] * len(frame), "o", color=colour, alpha=0.3, ms=4)
            axes.vlines(
                np.exp(np.log(frame[name]).mean()), place - 0.35, place + 0.35, colour, lw=3
            )
        axes.axvline(STEPS, color="grey", linestyle=":")
        axes.set(xscale="log", title=f"{title}, {len(frame)} tasks")
        axes.set_xlabel("a dot for each task's median; cut off at 300,000")
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(range(len(order)), order)
    panels[0].invert_yaxis()
    figure.savefig(path)


def easy_tasks():
    easy = [f"{name},as_model=true" for name in EASY]
    table = lg.compare(easy, None, ["default", "constant"], seeds=REPORTED_SEEDS, steps=STEPS)
    frame = table.pivot_table("final_return", "env", "method", sort=False)
    print_frame("Final training return", frame, lambda value: f"{value:.2f}")


def planning_agents(folder, ours):
    known = {"R-MAX": ("r-max,known=[1,2,4,8]", "none")}
    table = run(folder / "r-max", lg.sweeps.generated_worlds(True), known, [100], "first_reward")
    label = lg.sweeps.summary(table).set_index("method")["median"].idxmin()
    planners = {"R-MAX": (table[table.method == label].agent.iloc[0], "none")}
    planners["PSRL"] = "psrl", "none"
    tables, suite = [ours], lg.sweeps.suite()
    for name, method in planners.items():
        # One run of PSRL on DoorKey's 9,210 states takes over ten minutes.
        envs = [each for each in suite if name != "PSRL" or "DoorKey" not in each]
        tables.append(
            run(folder / "planners", envs, {name: method}, PLANNING_SEEDS, "first_reward")
        )
    table = pd.concat(tables)
    generated = table[table.env.isin(lg.sweeps.generated_worlds())]
    print_summary("Planners", generated, "first_reward", planners)
    print_frame("Planners", medians(table, "first_reward"), in_steps)


def main(folder):
    tables, worlds = {}, lg.sweeps.generated_worlds()
    for metric, learner in LEARNERS.items():
        best, scores = tune(folder / "tuning" / metric, metric)
        methods = {OURS: (learner, "default"), **best}
        table = tables[metric] = run(folder / metric, "suite", methods, REPORTED_SEEDS, metric)
        scope = table[table.env.isin(worlds)] if metric == "first_reward" else table
        print_summary(metric, scope, metric, best)
        print_frame(metric, medians(table, metric), in_steps)
        for name in ("ε-LOCO", "m-LOCO"):
            usual = scores[name][f"{name},epsilon=0.1,eta=0.1,tau=10"]
            low, high = scores[name].min(), scores[name].max()
            print(f"Tuning, {name}: {usual:,.0f} at the defaults; {low:,.0f} to {high:,.0f} in all")
    first, solved = (medians(table, metric) for metric, table in tables.items())
    draw(folder / "explorers.png", first.loc[worlds], solved)

    easy_tasks()
    planning_agents(folder, tables["first_reward"].query("method == @OURS"))


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "results/explorers"))
