"""`loco-gym analyze`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import loco_gym as lg
from loco_gym.cli.terminal import console, progress_bar, short_name
from loco_gym.mdp.model import Source
from loco_gym.recipes.worlds import make_env


def analyze(
    world: Annotated[
        str, Argument(help="A map file, a Gymnasium ID, ID,option=value, or a model as .npz.")
    ],
    json: Annotated[bool, Option("--json", help="Print JSON in place of the table.")] = False,
    out: Annotated[
        Path | None, Option(help="A folder for the report and its heat maps.", file_okay=False)
    ] = None,
    gamma: Annotated[float, Option(help="The discount.")] = 0.95,
    tau: Annotated[int, Option(help="The neighbourhood size for local complexity.")] = 10,
    seed: Annotated[int, Option(help="Seeds all that is simulated.")] = 0,
    patience: Annotated[float, Option(help="Multiplies the work that a measure may take.")] = 1.0,
    slip: Annotated[float | None, Option(help="A gridworld's chance of slipping.")] = None,
    layout_seed: Annotated[
        int | None, Option(help="The MiniGrid layout to measure. By default seed 0's.")
    ] = None,
    model_steps: Annotated[
        int | None, Option(help="Estimate the model from this many random steps.")
    ] = None,
) -> None:
    """Measure how hard an environment is to explore and to learn."""
    source = _source(world, slip, layout_seed)
    if out is not None:
        out.mkdir(parents=True, exist_ok=True)  # so that a bad folder fails before the work
    with progress_bar("Analysing") as update:
        report = lg.analyze(
            source,
            gamma,
            tau=tau,
            seed=seed,
            patience=patience,
            model_steps=model_steps,
            progress=update,
        )
    report = replace(report, title=short_name(world))
    if json:
        print(report.to_json())
    else:
        console().print(report)
    if out is not None:
        from loco_gym.experiments.hardness_report import write_hardness_report  # slow to import

        write_hardness_report(out, report)
    if not json and out is not None:
        print(f"\nWritten to {out}{'' if report.board else ', with no picture: it has no grid'}")
    elif not json and report.board is not None:
        print("\nFor heat maps, add --out FOLDER.")


def _source(world: str, slip: float | None, layout_seed: int | None) -> Source:
    if not world.lower().endswith(".npz"):
        return make_env(world, slip, None, layout_seed)
    if slip is not None or layout_seed is not None:
        raise ValueError(f"--slip and --layout-seed are for environments, and {world} is a model")
    return lg.load_model(world)
