"""Figure 1: bounds on the error |(p̂ − p)·V| in an expected next value, against the samples."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from loco_gym import hardness
from loco_gym.arrays import Floats
from loco_gym.experiments.hardness.measures import GAMMA
from loco_gym.hardness.measures import norm_map
from loco_gym.mdp import TabularMDP, improving_policies, solve
from loco_gym.plots.figures import new_figure

DELTA = 0.05

_ITERATIONS = 100
_SAMPLES = np.geomspace(1, 10**6, 13).round().astype(int).tolist()
_POLICIES = {"hardest": "hardest policy, as in the paper", "optimal": "optimal policy"}
_CURVES: dict[str, dict[str, Any]] = {
    "printed": {"label": "Theorem 1 as printed × C (the paper's)", "color": "C0"},
    "valid": {"label": "valid dual-norm bound × C", "color": "C0", "ls": "--"},
    "weissman_v_max": {"label": "Weissman × V_max (the paper's)", "color": "C1"},
    "weissman_half_span": {"label": "Weissman × span/2", "color": "C1", "ls": "--"},
    "weissman_all_states": {"label": "Weissman on all S states × V_max", "color": "0.4", "ls": ":"},
}


def curves(models: Mapping[str, TabularMDP], seed: int) -> pd.DataFrame:
    """Return every bound at each sample size, for each model's hardest and optimal policies.

    Args:
        models: The MDPs by name.
        seed: Draws the policy that policy iteration starts from.
    """
    return pd.DataFrame(
        {"mdp": name} | row for name, mdp in models.items() for row in _rows(mdp, seed)
    )


def gains(table: pd.DataFrame) -> pd.DataFrame:
    """Return how many times tighter the distribution norm is. Large samples no longer change it."""
    last: pd.DataFrame = table[table.samples == table.samples.max()].reset_index(drop=True)
    return last[["mdp", "policy", "norm"]].assign(
        paper=last.weissman_v_max / last.printed,
        all_states=last.weissman_all_states / last.printed,
        fair=last.weissman_half_span / last.valid,
    )


def figure(table: pd.DataFrame) -> Figure:
    """Draw a column for each MDP, and a row for each policy."""
    names = table.mdp.unique()
    title = (
        f"Figure 1. Bounds on the error in an expected next value (δ = {DELTA}; lower is better)"
    )
    drawing = new_figure(title, 2.2 * len(names) + 0.5, 7.2)
    grid = drawing.subplots(len(_POLICIES), len(names), squeeze=False, sharex=True, sharey=True)
    for panels, (policy, label) in zip(grid, _POLICIES.items(), strict=True):
        for axes, name in zip(panels, names, strict=True):
            rows = table[(table.mdp == name) & (table.policy == policy)]
            for column, style in _CURVES.items():
                axes.loglog(rows.samples, rows[column], **style)
            axes.set_title(f"{name}\nC = {rows.norm.iloc[0]:.3g}", fontsize="medium")
            axes.minorticks_off()
            axes.grid(True, alpha=0.3)
        panels[0].set_ylabel(label)
    for axes in grid[-1]:
        axes.set_xlabel("samples")
    drawing.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return drawing


def _rows(mdp: TabularMDP, seed: int) -> Iterator[dict[str, Any]]:
    optimal, p = solve(mdp, GAMMA).values, _worst_distribution(mdp)
    everywhere = np.full(mdp.n_states, 1 / mdp.n_states)  # Weissman's bound reads only the support
    for policy, values in zip(_POLICIES, (_hardest_values(mdp, seed), optimal), strict=True):
        norm, span, v_max = norm_map(mdp, values).max(), np.ptp(values), optimal.max()
        for n in _SAMPLES:
            weissman = hardness.weissman_bound(p, n, DELTA)
            yield {
                "policy": policy,
                "norm": norm,
                "span": span,
                "support": len(p),
                "p_min": p.min(),
                "p_max": p.max(),
                "samples": n,
                "printed": hardness.printed_dual_norm_bound(p, n, DELTA) * norm,
                "valid": hardness.dual_norm_bound(p, n, DELTA) * norm,
                "weissman_v_max": weissman * v_max,
                "weissman_half_span": weissman * span / 2,
                "weissman_all_states": hardness.weissman_bound(everywhere, n, DELTA) * v_max,
            }


def _hardest_values(mdp: TabularMDP, seed: int) -> Floats:
    """Return the values with the largest norm that policy iteration meets from a random start."""
    start = np.random.default_rng(seed).integers(mdp.n_actions, size=mdp.n_states)
    met = (values for _, values in islice(improving_policies(mdp, GAMMA, start), _ITERATIONS))
    return max(met, key=lambda values: norm_map(mdp, values).max())


def _worst_distribution(mdp: TabularMDP) -> Floats:
    """Return the masses of the row for which Theorem 1 is largest, at the most samples."""
    rows: list[Floats] = np.split(mdp.transitions.data, mdp.transitions.indptr[1:-1])
    # Among rows of one support size the bound grows with this spread, so only the last can win.
    rows.sort(key=lambda p: 1 / p.min() - 1 / p.max())
    candidates = {len(p): p for p in rows}.values()
    return max(candidates, key=lambda p: hardness.printed_dual_norm_bound(p, _SAMPLES[-1], DELTA))
