"""The paper's empirical claims, each set against what was measured."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from loco_gym.envs.maps import HYBRID_WALL_COLUMN
from loco_gym.experiments.loco.learning import LOW_EPSILON, TAU, Sweep
from loco_gym.experiments.loco.worlds import PAPER_WORLDS, WALK_STEPS
from loco_gym.experiments.statistics import Estimate, estimate

_FORMATS = {"return": "+.1f", "coverage": "+.3f"}


class Claim(NamedTuple):
    """A statement, and how it fared."""

    source: str
    """The paper's figure, or "Control" for a comparison that the paper does not make."""
    statement: str
    measured: str
    holds: bool


def complexity_claims(table: pd.DataFrame) -> Iterator[Claim]:
    """Figures 1 and 2."""
    hybrid = table[(table.world == "Hybrid") & (table.tau == TAU)]
    for figure, cover, statement, higher, lower in (
        (1, "static", "The static cover rates a maze above an open room", "maze", "room"),
        (2, "monte_carlo", "The Monte Carlo cover rates the room higher", "room", "maze"),
    ):
        cells = hybrid[hybrid.cover == cover]
        values = {
            "room": cells.complexity[cells.column < HYBRID_WALL_COLUMN].to_numpy(),
            "maze": cells.complexity[cells.column > HYBRID_WALL_COLUMN].to_numpy(),
        }
        share = np.greater.outer(values[higher], values[lower]).mean()
        means = ", ".join(f"{part} {each.mean():.2f}" for part, each in values.items())
        measured = f"{means}; {higher} higher in {share:.1%} of pairs"
        yield Claim(f"Figure {figure}", statement, measured, bool(share > 0.5))


def slem_claims(table: pd.DataFrame) -> Iterator[Claim]:
    """Figure 4, on the means over rollouts that it shows."""
    means = table.groupby(["samples", "world"])[["slem", "mle", "kappa_gen"]].mean()
    over, under = int((means.mle > means.slem).sum()), int((means.mle < means.slem).sum())
    yield Claim(
        "Figure 4",
        "The empirical matrix both over- and underestimates the SLEM",
        f"over at {over} and under at {under} of {len(means)} points",
        over > 0 and under > 0,
    )
    under = int((means.kappa_gen < means.slem).sum())
    yield Claim(
        "Figure 4",
        "The estimate of κ_gen underestimates the SLEM",
        f"under at {under} of {len(means)} points",
        under == len(means),
    )
    ranks = means.groupby("samples").rank()
    ordered = ranks.eq(ranks.slem, axis=0).groupby("samples").all()
    yield Claim(
        "Figure 4",
        "The estimate of κ_gen orders the worlds as the SLEM does, at any sample size",
        f"at {ordered.kappa_gen.sum()} of {len(ordered)} sizes "
        f"(the empirical matrix: {ordered.mle.sum()})",
        bool(ordered.kappa_gen.all()),
    )


def exploration_claims(progress: pd.DataFrame) -> Iterator[Claim]:
    """Figure 6."""
    final = progress[progress.step == WALK_STEPS]
    coverage = {world: estimate(final.coverage[final.world == world]) for world in PAPER_WORLDS}
    larger, four_rooms, maze = coverage.values()
    yield Claim(
        "Figure 6",
        "A random walk covers less of Maze than of FourRooms, and of that less than of Larger",
        _by_world(coverage, ".3f"),
        maze.high < four_rooms.low and four_rooms.high < larger.low,
    )


def learning_claims(sweeps: list[Sweep]) -> Iterator[Claim]:
    """Figure 3 and its controls, at each method's best η. A gain needs an interval above 0."""
    runs: dict[str, dict[str, pd.DataFrame]] = {world: {} for world in PAPER_WORLDS}
    for world, method, trials, best_eta in sweeps:
        best = trials[trials.eta == best_eta]
        runs[world][method] = best[best.explorer == "loco"]
        if method == "memory":
            runs[world]["random"] = trials[(trials.eta == 0) & (trials.explorer == "loco")]
            runs[world] |= {name: best[best.explorer == name] for name in ("matched", "low")}

    def gains(winner: str, loser: str, measure: str) -> dict[str, Estimate]:
        return {
            world: estimate(run[winner][measure] - run[loser][measure])
            for world, run in runs.items()
        }

    for source, statement, winner, loser in (
        ("Figure 3", "ε-LOCO beats ε = 1", "oracle", "random"),
        ("Figure 3", "m-LOCO beats ε = 1", "memory", "random"),
        ("Figure 3", "m-LOCO beats ε-LOCO", "memory", "oracle"),
        ("Control", "m-LOCO beats a constant ε at its mean rate", "memory", "matched"),
        ("Control", f"m-LOCO beats ε = {LOW_EPSILON}", "memory", "low"),
    ):
        for measure, spec in _FORMATS.items():
            gain = gains(winner, loser, measure)
            holds = all(each.low > 0 for each in gain.values())
            yield Claim(source, f"{statement} on {measure}", _by_world(gain, spec), holds)

    leaders = {}
    for measure in _FORMATS:
        gain = gains("memory", "random", measure)
        leaders[measure] = max(PAPER_WORLDS, key=gain.__getitem__)
    yield Claim(
        "Figure 3",
        "m-LOCO gains most over ε = 1 on Maze",
        "; ".join(f"most {measure} on {world}" for measure, world in leaders.items()),
        set(leaders.values()) == {"Maze"},
    )


def _by_world(values: dict[str, Estimate], spec: str) -> str:
    return "; ".join(f"{world} {value:{spec}}" for world, value in values.items())
