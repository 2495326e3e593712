"""Run every experiment, and write its figure and data."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from loco_gym import checks
from loco_gym.experiments.loco import claims, figures, learning, worlds
from loco_gym.experiments.loco.claims import Claim
from loco_gym.experiments.output import make_folder, save, save_table, stage_counter
from loco_gym.experiments.statistics import summarise

_STAGES = 10 + len(worlds.PAPER_WORLDS) * len(learning.METHODS)


def reproduce_loco(
    out: str | Path,
    *,
    trials: int = 200,
    seed: int = 0,
    progress: Callable[[int, int], object] | None = None,
) -> list[Claim]:
    """Write the paper's Figures 1 to 10 as PNG and CSV, and return its claims as measured.

    Args:
        out: The folder to write to.
        trials: How many runs stand behind each point of Figures 3 and 6.
        seed: Seeds every experiment.
        progress: Called with the number of stages done, and the number in all.
    """
    trials = checks.integer("trials", trials, 2, 100_000)
    seed = checks.integer("seed", seed)
    folder, advance = make_folder(out), stage_counter(progress, _STAGES)

    def write(number: int, figure: Figure, table: pd.DataFrame) -> None:
        save(folder, f"figure{number:02}", figure, table)
        advance()

    complexities = worlds.complexities(seed)
    for number, title, selection, value in _COMPLEXITY_FIGURES:
        table = complexities.query(selection)
        write(number, figures.complexity_maps(f"Figure {number}. {title}", table, value), table)

    sweeps = []
    for world in worlds.PAPER_WORLDS:
        for sweep in learning.sweeps(world, trials, seed):
            sweeps.append(sweep)
            advance()
    runs = pd.concat([each.trials.assign(best_eta=each.best_eta) for each in sweeps])
    summary = summarise(runs, ["world", "method", "best_eta", "explorer", "eta"], learning.MEASURES)
    write(3, figures.learning(summary), summary)

    estimates = worlds.slem_estimates(seed)
    summary = summarise(estimates, ["world", "slem", "samples"], ["mle", "kappa_gen"])
    write(4, figures.slem_estimates(summary), summary)

    write(5, figures.worlds(), worlds.squares())

    walks, cells = worlds.random_exploration(trials, seed)
    summary = summarise(walks, ["world", "step"], ["coverage"])
    save_table(folder / "figure06_cells.csv", cells)
    write(6, figures.random_exploration(summary, cells), summary)

    measured = [
        *claims.complexity_claims(complexities),
        *claims.learning_claims(sweeps),
        *claims.slem_claims(estimates),
        *claims.exploration_claims(walks),
    ]
    measured.sort(key=lambda claim: claim.source == "Control")
    save_table(folder / "claims.csv", pd.DataFrame(measured))
    return measured


_HYBRID, _STATIC, _MONTE_CARLO = "world == 'Hybrid'", "cover == 'static'", "cover == 'monte_carlo'"
_COMPLEXITY_FIGURES = (
    (1, "Local complexity, static cover", f"{_HYBRID} and {_STATIC} and tau == 10", "complexity"),
    (2, "The two covers on Hybrid", _HYBRID, "normalized"),
    (7, "Static cover, raw values", _STATIC, "complexity"),
    (8, "Static cover, scaled values", _STATIC, "normalized"),
    (9, "Monte Carlo cover, raw values", _MONTE_CARLO, "complexity"),
    (10, "Monte Carlo cover, scaled values", _MONTE_CARLO, "normalized"),
)
