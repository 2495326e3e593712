"""`loco-gym train`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import loco_gym as lg
from loco_gym import checks
from loco_gym.agents import AGENTS
from loco_gym.cli.runs import Run
from loco_gym.cli.settings import Settings, gather
from loco_gym.cli.terminal import progress_bar, short_name
from loco_gym.recipes.explorers import EXPLORERS, MOVES
from loco_gym.stack import Env
from loco_gym.states import is_minigrid
from loco_gym.training.inspection import model_if_any

_DEFAULT_STEPS = 1_000_000
_GREEDY_EPISODES = 100
_INTERRUPTED = 130
_OF_THIS_CALL = "env_id_or_map", "out", "steps", "episodes", "resume"


def _option(panel: str, help: str, default: object = None, **settings: Any) -> Any:
    """Describe an option. `default` is what is used for one that is left at None."""
    help = help if default is None else f"{help} By default, {default}."
    return Option(help=help, rich_help_panel=panel, **settings)


def train(
    env_id_or_map: Annotated[
        str, Argument(help="A map file, a Gymnasium ID, ID,option=value, or module:ID.")
    ],
    out: Annotated[Path, Option(help="The folder to write to.", file_okay=False)] = Path("results"),
    steps: Annotated[
        float | None, _option("Run", "Stop after this many steps. With no limit given, 1e6.")
    ] = None,
    episodes: Annotated[int | None, _option("Run", "Stop after this many episodes.")] = None,
    seed: Annotated[int | None, _option("Run", "Seeds the run.", 0)] = None,
    resume: Annotated[
        bool,
        Option(
            "--resume",
            help="Carry on the run in --out, with its settings. Limits count from its start.",
            rich_help_panel="Run",
        ),
    ] = False,
    explorer: Annotated[
        str | None,
        _option(
            "Explorer",
            f"One of {', '.join(EXPLORERS)}, with any ,option=value.",
            "expeditions to the frontier; with --epsilon, constant; for a planning agent, none",
            metavar="NAME",
        ),
    ] = None,
    move: Annotated[
        str | None,
        _option(
            "Explorer", f"For a named explorer: {', '.join(MOVES)}.", "uniform", metavar="NAME"
        ),
    ] = None,
    epsilon: Annotated[
        float | None,
        _option("Explorer", "The preset rate, or where decay ends.", lg.rates.DEFAULT_EPSILON),
    ] = None,
    eta: Annotated[
        float | None, _option("Explorer", "LOCO's weight in the rate.", lg.rates.DEFAULT_ETA)
    ] = None,
    tau: Annotated[
        int | None, _option("Explorer", "LOCO's neighbourhood size.", lg.rates.DEFAULT_TAU)
    ] = None,
    cover: Annotated[
        str | None, _option("Explorer", "epsilon-loco's cover: static or monte_carlo.", "static")
    ] = None,
    model_steps: Annotated[
        int | None,
        _option("Explorer", "Estimate epsilon-loco's model from this many random steps."),
    ] = None,
    decay_steps: Annotated[
        int | None,
        _option("Explorer", "Steps for decay to fall from 1.", lg.rates.DEFAULT_DECAY_STEPS),
    ] = None,
    agent: Annotated[
        str | None,
        _option(
            "Agent",
            f"One of {', '.join(AGENTS)}, with any ,option=value.",
            "q-learning",
            metavar="NAME",
        ),
    ] = None,
    alpha: Annotated[
        float | None,
        _option("Agent", "Q-learning's rate.", "0.5, or 0.1 if the model has chance in it"),
    ] = None,
    gamma: Annotated[float | None, _option("Agent", "The discount.", 0.99)] = None,
    replay: Annotated[int | None, _option("Agent", "Replayed updates after each step.", 0)] = None,
    p0: Annotated[float | None, _option("Agent", "The least chance of any transition.")] = None,
    delta: Annotated[float | None, _option("Agent", "UCRL's chance of failure.", 0.05)] = None,
    known: Annotated[int | None, _option("Agent", "Tries that R-MAX waits for.", 20)] = None,
    reward_range: Annotated[
        tuple[float, float] | None,
        _option(
            "Agent", "The least and the greatest reward, if there is no model.", metavar="LOW HIGH"
        ),
    ] = None,
    slip: Annotated[float | None, _option("World", "A gridworld's chance of slipping.")] = None,
    layout_seed: Annotated[
        int | None, _option("World", "Keeps MiniGrid to the layout of this seed.")
    ] = None,
    max_episode_steps: Annotated[int | None, _option("World", "Sets the time limit.")] = None,
) -> None:
    """Train an agent, and write its learning curve, visits, greedy policy and checkpoint."""
    flags = {name: value for name, value in locals().items() if name not in _OF_THIS_CALL}
    given = gather({"env": env_id_or_map, **flags})
    asked = {"steps": steps, "episodes": episodes}
    limits = {name: checks.integer(name, n, 1) for name, n in asked.items() if n is not None}
    with progress_bar("Preparing"):
        run = Run.resume(out, given) if resume else Run(out, Settings.of(given))
    run.limits = limits or run.limits or {"steps": _DEFAULT_STEPS}
    out.mkdir(parents=True, exist_ok=True)  # so that a bad folder fails before the work

    with progress_bar("Training") as update:
        result, is_complete = run.train(update)
    if not is_complete:
        print(f"Stopped after {result.steps:,} steps. To carry on, add --resume.")
        raise Exit(_INTERRUPTED)
    options = run.settings.options
    greedy = lg.evaluate(run.env, run.agent, episodes=_GREEDY_EPISODES, seed=options["seed"] + 1)

    from loco_gym.experiments import write_training_report  # slow to import, so not for --help

    method = options["explorer" if isinstance(run.agent, lg.QLearning) else "agent"]
    title = f"{short_name(env_id_or_map)}, {method}"
    write_training_report(out, title, run.env, run.agent, result)
    summary = {
        "States": f"{len(run.agent.q):,}{_coverage(run.env, result)}",
        "Steps": f"{result.steps:,} ({'compiled' if result.compiled else 'step by step'})",
        "Episodes": f"{len(result.returns):,}",
        "Mean ε": f"{result.mean_epsilon:.3f}",
        "Greedy return": f"{greedy.mean_return:g} (mean of {_GREEDY_EPISODES} episodes)",
        "Greedy length": f"{greedy.lengths.mean():g}",
        "Greedy ends": f"{greedy.terminated.mean():.0%} before the time limit",
        "Written to": out,
    }
    for label, value in summary.items():
        print(f"{label:<14} {value}")


def _coverage(env: Env, result: lg.Result) -> str:
    """Only a model, or MiniGrid's search, tells which states can be reached."""
    if not result.n_reachable:
        return ""
    if is_minigrid(env) or (result.keys is None and model_if_any(env) is not None):
        return f", with {result.coverage:.0%} of the reachable ones visited"
    return f", with {result.coverage:.0%} of all {result.n_reachable:,} visited, reachable or not"
