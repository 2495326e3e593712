"""Draw a sweep's interquartile means."""

import textwrap
from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from loco_gym.plots.figures import new_figure
from loco_gym.sweeps.statistics import STEP_METRICS, metrics_of, summary

TITLES = {
    "first_reward": "Steps to the first reward",
    "solved": "Steps to a near-optimal policy",
    "mean_return": "Mean training return",
    "final_return": "Final training return",
    "greedy_return": "Greedy return",
    "coverage": "Coverage",
    "mean_epsilon": "Mean ε",
}
_TALLEST = 60  # inches


def plot(table: pd.DataFrame, metrics: Sequence[str] | None = None) -> Figure:
    """Return a figure of each method's interquartile mean and its interval, a panel a metric."""
    metrics = metrics_of(table) if metrics is None else metrics
    if not metrics:
        raise ValueError("there is nothing to plot: no metric was measured")
    methods = list(table["method"].unique())
    labels = ["\n".join(textwrap.wrap(str(method), 40)[:3]) for method in methods]
    lines = max(label.count("\n") + 1 for label in labels)
    is_single = table["env"].nunique() == 1
    figure = new_figure(
        "Interquartile means and 95% intervals" + f": {table['env'].iloc[0]:.40}" * is_single,
        max(8, 2.5 + 3.2 * len(metrics)),
        min(_TALLEST, 1.5 + (0.2 + 0.16 * lines) * len(methods)),
    )
    panels = figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
    for axes, metric in zip(panels, metrics, strict=True):
        _panel(axes, summary(table, metric), metric, methods)
    panels[0].set_yticks(range(len(methods)), labels, parse_math=False)
    panels[0].set_ylim(len(methods) - 0.5, -0.7)
    return figure


def _panel(axes: Axes, rows: pd.DataFrame, metric: str, methods: list[str]) -> None:
    envs = max(rows["envs"], default=0)
    axes.set_title(TITLES[metric] + f"\nin {envs} environments" * (envs > 1), fontsize=10)
    if metric in STEP_METRICS and len(rows):
        ends = rows[["iqm", "iqm_low", "iqm_high"]]
        low, high = ends.min().min() / 2, ends.max().max() * 2
        axes.set(xlim=(low, high), xscale="log", xlabel="fewer is better")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 30 * low else (1,)))
        axes.xaxis.set_major_formatter(lambda x, _: f"{x / 1000:g}k" if x >= 1000 else f"{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    elif metric.endswith("return") and envs > 1:
        axes.set(xlim=(-0.05, 1.05), xlabel="0 is the worst run, 1 the best")
    else:
        axes.locator_params("x", nbins=4)
    for row in rows.to_dict("records"):
        place = methods.index(row["method"])
        colour = f"C{place % 10}"
        axes.hlines(place, row["iqm_low"], row["iqm_high"], colour, linewidth=5, alpha=0.45)
        axes.plot(row["iqm"], place, "o", color=colour)
        if row["cut_off"] > 0:
            note, at = f"{row['cut_off']:.0%} cut off", (row["iqm"], place)
            axes.annotate(note, at, (0, 6), textcoords="offset points", ha="center", fontsize=7)
    axes.grid(axis="x", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
