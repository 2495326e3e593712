"""Find a model, and take every measure of it."""

import copy
from collections.abc import Callable

import numpy as np

from loco_gym import checks, effort, stack
from loco_gym.analysis import exploration, learning, structure
from loco_gym.analysis.findings import Finding, Kind, Measure, left_out
from loco_gym.analysis.report import Report
from loco_gym.analysis.subject import FAILURES, Subject
from loco_gym.complexity.walks import check_tau
from loco_gym.envs.boards import Board, board_of
from loco_gym.mdp import TabularMDP, estimate_model
from loco_gym.mdp.discounted import check_discount
from loco_gym.mdp.model import Source, as_mdp
from loco_gym.states import is_minigrid

SECTIONS = structure.measure, exploration.measure, learning.measure


def analyze(
    env_or_mdp: Source,
    gamma: float = 0.95,
    *,
    tau: int = 10,
    seed: int | None = 0,
    patience: float = 1.0,
    model_steps: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Measure how hard an environment is to explore and to learn.

    Args:
        env_or_mdp: A model or an environment. One with no exact model gets an estimated one, from
            random play on a copy.
        gamma: The discount.
        tau: The size of a neighbourhood, for local complexity.
        seed: Seeds all that is simulated.
        patience: Multiplies the work that a measure may take before it is bounded or left out.
        model_steps: Estimate the model from this many steps, even if there is an exact one.
        progress: Called with the measures done, and their number.
    """
    settings = check_discount(gamma), check_tau(tau), checks.seed(seed)
    patience = checks.real("patience", patience, 1e-3, 1e6)
    mdp, notes = _model(env_or_mdp, model_steps, seed)
    subject, measures = Subject(mdp, *settings, patience), dict[str, Measure]()
    if not (mdp.initial * ~mdp.terminal).any():
        raise ValueError("every episode of this model is over at its start")
    entries = [(section.title, *entry) for section in SECTIONS for entry in section.entries]
    for title, label, meaning, find in entries:
        measures[find.__name__] = Measure(title, label, meaning, *_find(find, subject))
        if progress:
            progress(len(measures), len(entries))
    title, board = _title(env_or_mdp), _board(env_or_mdp, mdp)
    return Report(title, subject.gamma, notes, measures, subject.maps, mdp, board)


def _find(find: Callable[[Subject], Finding], subject: Subject) -> Finding:
    try:
        with effort.limit(subject.budget):
            finding = find(subject)
    except FAILURES as error:
        return left_out(str(error))
    if subject.whole.counts is None or finding.kind is Kind.LEFT_OUT or find is structure.actions:
        return finding
    # What is exact, or a bound, for an estimated model is neither for the environment.
    caveat = f"a {finding.kind} for the estimated model".replace("a upper", "an upper")
    notes = [caveat * finding.kind.endswith("bound"), finding.note]
    return finding._replace(kind=Kind.ESTIMATED, note="; ".join(filter(None, notes)))


def _model(source: Source, steps: int | None, seed: int | None) -> tuple[TabularMDP, list[str]]:
    """Return the best model to be had, and what a reader should know of it."""
    if isinstance(source, TabularMDP):
        if steps is not None:
            raise ValueError("model_steps is for an environment, and this is a model already")
        return source, _sampling_notes(source)
    if not hasattr(source, "unwrapped"):
        as_mdp(source)  # which says what is taken
    stack.check_env_type(source)
    notes = []
    if steps is None:
        try:
            mdp = TabularMDP.from_env(source)
        except (TypeError, ValueError) as error:
            notes.append(f"There is no exact model ({str(error).partition(';')[0]}).")
        else:
            notes += [
                "The model is of one layout. For another, reset first, or pass --layout-seed."
            ] * _draws_layouts(source)
            return mdp, notes + _sampling_notes(mdp)
    mdp = estimate_model(copy.deepcopy(source), steps=steps, seed=seed)
    return mdp, notes + _sampling_notes(mdp)


def _sampling_notes(mdp: TabularMDP) -> list[str]:
    if mdp.counts is None:
        return []
    notes = [f"The model is estimated from {mdp.counts.sum():,} steps."]
    if untried := (mdp.counts[mdp.reachable & ~mdp.terminal] == 0).mean():
        notes.append(
            f"It knows only the states that they visited, where {untried:.1%} of the actions were "
            "never tried, and count as standing still."
        )
    return notes


def _draws_layouts(env: stack.Env) -> bool:
    return is_minigrid(env) and not hasattr(env.unwrapped, "start_positions")


def _title(source: Source) -> str:
    if isinstance(source, TabularMDP):
        return repr(source)
    spec = source.unwrapped.spec
    return spec.id if spec else type(source.unwrapped).__name__


def _board(source: Source, mdp: TabularMDP) -> Board | None:
    if isinstance(source, TabularMDP):
        return None
    if is_minigrid(source):  # random play may have met many layouts
        return board_of(source, mdp.keys) if mdp.counts is None else None
    board = None if any(map(stack.remaps_spaces, stack.layers(source))) else board_of(source)
    if board is None or mdp.n_states == len(board.cells):
        return board
    # An estimate may add a last state for the ends of episodes.
    return board._replace(cells=np.vstack([board.cells, [-1, -1]]))
