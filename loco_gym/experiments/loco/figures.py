"""The paper's figures, drawn from the measured tables."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from loco_gym import plots
from loco_gym.experiments.loco.learning import EPISODES, LOW_EPSILON, METHODS
from loco_gym.experiments.loco.worlds import PAPER_WORLDS, WALK_STEPS, layout
from loco_gym.plots.figures import new_figure

_COVER_NAMES = {"static": "static", "monte_carlo": "Monte Carlo"}
_METHOD_NAMES = {"oracle": "ε-LOCO (oracle)", "memory": "m-LOCO (memory)"}


def complexity_maps(title: str, table: pd.DataFrame, value: str) -> Figure:
    """Figures 1, 2 and 7 to 10: a row of maps for each world and cover, a column for each τ."""
    rows = list(table.groupby(["world", "cover"], sort=False))
    taus = table.tau.unique()
    shapes = [layout(str(world)).grid.shape for (world, _), _ in rows]
    aspects = [height / width for height, width in shapes]
    panel_width = 7.0 if len(taus) == 1 else 2.6
    figure = new_figure(title, panel_width * len(taus) + 1.3, panel_width * sum(aspects) + 0.8)
    grid = figure.subplots(len(rows), len(taus), squeeze=False, height_ratios=aspects)
    limits = {"vmin": table[value].min(), "vmax": table[value].max()}
    for panels, ((world, cover), cells) in zip(grid, rows, strict=True):
        for axes, tau in zip(panels, taus, strict=True):
            values = cells[value][cells.tau == tau]
            image = plots.heat_map(axes, layout(str(world)), values, **limits)
        panels[0].set_ylabel(_COVER_NAMES[str(cover)] if table.cover.nunique() > 1 else world)
    for axes, tau in zip(grid[0], taus, strict=True):
        axes.set_title(f"τ = {tau}")
    label = "local complexity" if value == "complexity" else "min-max scaled in each panel"
    figure.colorbar(image, ax=grid, label=label, aspect=12 + 6 * len(rows))
    return figure


def learning(summary: pd.DataFrame) -> Figure:
    """Figure 3: return and coverage against η, with the controls."""
    title = f"Figure 3. Q-learning for {EPISODES} episodes, with ε = 1"
    figure = new_figure(f"{title} ({summary.trials.iloc[0]} trials, 95% intervals)", 11, 6.4)
    grid = figure.subplots(2, len(PAPER_WORLDS), sharex=True)
    for panels, world in zip(grid.T, PAPER_WORLDS, strict=True):
        lines = dict(iter(summary[summary.world == world].groupby(["method", "explorer"])))
        for axes, measure in zip(panels, ("return", "coverage"), strict=True):
            for colour, method in zip(("C0", "C1"), METHODS, strict=True):
                name = _METHOD_NAMES[method]
                _band(
                    axes,
                    lines[method, "loco"],
                    "eta",
                    measure,
                    color=colour,
                    label=name,
                    marker=".",
                )
                label = f"constant ε at {name.split()[0]}'s mean rate"
                _band(
                    axes,
                    lines[method, "matched"],
                    "eta",
                    measure,
                    color=colour,
                    label=label,
                    ls="--",
                )
            label = f"constant ε = {LOW_EPSILON}"
            _band(axes, lines["memory", "low"], "eta", measure, color="0.3", label=label, ls=":")
        panels[0].set_title(world)
        panels[1].set_xlabel("η")
    grid[0, 0].set_ylabel("mean return of an episode")
    grid[1, 0].set_ylabel("share of states visited")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def slem_estimates(summary: pd.DataFrame) -> Figure:
    """Figure 4: both estimates against the sample size, with each world's true SLEM."""
    title = "Figure 4. Estimates of the SLEM (5 rollouts, 95% intervals; dashed: the true value)"
    figure = new_figure(title, 11, 4.2)
    panels = figure.subplots(1, 2, sharey=True)
    names = {"mle": "(a) SLEM of the empirical matrix", "kappa_gen": "(b) estimate of κ_gen"}
    for axes, (measure, name) in zip(panels, names.items(), strict=True):
        for index, (world, rows) in enumerate(summary.groupby("world", sort=False)):
            _band(axes, rows, "samples", measure, color=f"C{index}", label=world)
            axes.axhline(rows.slem.iloc[0], color=f"C{index}", linestyle="--", linewidth=1)
        axes.set(title=name, xlabel="steps")
    panels[0].legend(loc="lower right")
    return figure


def worlds() -> Figure:
    """Figure 5: the three maps."""
    figure = new_figure("Figure 5. The three gridworlds", 10, 3.9)
    for axes, world in zip(figure.subplots(1, len(PAPER_WORLDS)), PAPER_WORLDS, strict=True):
        plots.draw_map(axes, layout(world))
        axes.set_title(f"{world} ({layout(world).n_cells} cells)")
    return figure


def random_exploration(summary: pd.DataFrame, cells: pd.DataFrame) -> Figure:
    """Figure 6: where uniform walks get to, and how fast."""
    title = f"Figure 6. Random exploration for {WALK_STEPS:,} steps"
    figure = new_figure(f"{title} ({summary.trials.iloc[0]} walks, 95% intervals)", 14, 3.8)
    *maps, curves = figure.subplots(1, len(PAPER_WORLDS) + 1, width_ratios=[1, 1, 1, 1.3])
    for axes, world in zip(maps, PAPER_WORLDS, strict=True):
        reached = cells.reached[cells.world == world]
        image = plots.heat_map(axes, layout(world).without_goal(), reached, vmin=0, vmax=1)
        axes.set_title(world)
        _band(curves, summary[summary.world == world], "step", "coverage", label=world)
    figure.colorbar(image, ax=maps, label="share of walks that reach the cell", shrink=0.9)
    curves.set(xlabel="step", ylabel="share of states visited")
    curves.legend()
    return figure


def _band(axes: Axes, rows: pd.DataFrame, x: str, y: str, **style: Any) -> None:
    plots.band(axes, rows[x], rows[y], rows[f"{y}_low"], rows[f"{y}_high"], **style)
    axes.grid(True, alpha=0.3)
