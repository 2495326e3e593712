"""`loco-gym train`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import loco_gym as lg
from loco_gym import checks
from loco_gym.cli.terminal import progress_bar
from loco_gym.cli.worlds import make_env
from loco_gym.stack import Env

_DEFAULT_STEPS = 1_000_000
_GREEDY_EPISODES = 100


class ExplorerName(StrEnum):
    """The choices of `--explorer`."""

    CONSTANT = "constant"
    DECAY = "decay"
    EPSILON_LOCO = "epsilon-loco"
    MEMORY_LOCO = "memory-loco"


_SETTINGS = {
    ExplorerName.CONSTANT: {"epsilon"},
    ExplorerName.DECAY: {"epsilon", "decay_steps"},
    ExplorerName.EPSILON_LOCO: {"epsilon", "eta", "tau", "cover"},
    ExplorerName.MEMORY_LOCO: {"epsilon", "eta", "tau"},
}


def _option(panel: str, help: str, default: object = None, **settings: Any) -> Any:
    """Describe an option. `default` is what the library uses for one that is left at None."""
    help = help if default is None else f"{help} By default, {default}."
    return Option(help=help, rich_help_panel=panel, **settings)


def train(
    env_id_or_map: Annotated[str, Argument(help="A map file, a Gymnasium ID, or module:ID.")],
    out: Annotated[Path, Option(help="The folder to write to.", file_okay=False)] = Path("results"),
    steps: Annotated[
        float | None, _option("Run", "Stop after this many steps. With no limit given, 1e6.")
    ] = None,
    episodes: Annotated[int | None, _option("Run", "Stop after this many episodes.")] = None,
    seed: Annotated[int, _option("Run", "Seeds the run.")] = 0,
    explorer: Annotated[
        ExplorerName, _option("Explorer", f"One of {', '.join(ExplorerName)}.", metavar="NAME")
    ] = ExplorerName.CONSTANT,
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
    decay_steps: Annotated[
        int | None,
        _option("Explorer", "Steps for decay to fall from 1.", lg.rates.DEFAULT_DECAY_STEPS),
    ] = None,
    alpha: Annotated[float, _option("Agent", "The learning rate.")] = 0.5,
    gamma: Annotated[float, _option("Agent", "The discount.")] = 0.99,
    replay: Annotated[int, _option("Agent", "Replayed updates after each step.")] = 0,
    slip: Annotated[float | None, _option("World", "A gridworld's chance of slipping.")] = None,
    max_episode_steps: Annotated[int | None, _option("World", "Sets the time limit.")] = None,
) -> None:
    """Train Q-learning, and write its learning curve, visits and greedy policy."""
    if episodes is None and steps is None:
        steps = _DEFAULT_STEPS
    n_steps = None if steps is None else checks.integer("steps", steps, 1)
    settings = {"epsilon": epsilon, "eta": eta, "tau": tau, "cover": cover}
    with progress_bar("Preparing"):
        world = make_env(env_id_or_map, slip, max_episode_steps)
        env = _wrap(world, explorer, {**settings, "decay_steps": decay_steps})
        agent = lg.QLearning(env, alpha, gamma, replay=replay)
    out.mkdir(parents=True, exist_ok=True)  # so that a bad folder fails before the work

    with progress_bar("Training") as update:

        def show(steps_done: int, episodes_done: int) -> None:
            update(*((episodes_done, episodes) if episodes else (steps_done, n_steps or 0)))

        result = lg.train(env, agent, episodes=episodes, steps=n_steps, seed=seed, progress=show)
        greedy = lg.evaluate(env, agent, episodes=_GREEDY_EPISODES, seed=seed + 1)

    from loco_gym.experiments import write_training_report  # slow to import, so not for --help

    name = env_id_or_map if len(env_id_or_map) <= 40 else f"…{env_id_or_map[-39:]}"
    write_training_report(out, f"{' '.join(name.split())}, {explorer}", env, agent, result)
    summary = {
        "States": f"{len(agent.q):,}, with {result.coverage:.0%} of the reachable ones visited",
        "Steps": f"{result.steps:,} ({'compiled' if result.compiled else 'step by step'})",
        "Episodes": f"{len(result.returns):,}",
        "Mean ε": f"{result.mean_epsilon:.3f}",
        "Greedy return": f"{greedy.mean_return:g} (mean of {_GREEDY_EPISODES} episodes)",
        "Greedy length": f"{greedy.lengths.mean():g}",
        "Written to": out,
    }
    for label, value in summary.items():
        print(f"{label:<14} {value}")


def _wrap(env: Env, explorer: ExplorerName, options: dict[str, Any]) -> lg.Explore:
    given = {name: value for name, value in options.items() if value is not None}
    if unused := given.keys() - _SETTINGS[explorer]:
        name = min(unused)
        takers = " or ".join(each for each, names in _SETTINGS.items() if name in names)
        raise ValueError(f"--{name.replace('_', '-')} needs --explorer {takers}")
    if explorer is ExplorerName.EPSILON_LOCO:
        return lg.EpsilonLOCO(env, **given)
    if explorer is ExplorerName.MEMORY_LOCO:
        return lg.MemoryLOCO(env, **given)
    epsilon = checks.probability("epsilon", given.get("epsilon", lg.rates.DEFAULT_EPSILON))
    if explorer is ExplorerName.CONSTANT:
        return lg.Explore(env, lg.Explorer(epsilon))
    steps = checks.integer("decay-steps", given.get("decay_steps", lg.rates.DEFAULT_DECAY_STEPS))
    return lg.Explore(env, lg.Explorer(lg.rates.Decay(1, epsilon, steps)))
