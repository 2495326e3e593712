"""The model under study, and the results that several measures share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from loco_gym import effort
from loco_gym.arrays import Floats
from loco_gym.mdp import TabularMDP, reachable_part

T = TypeVar("T")

FAILURES = (effort.TooCostlyError, ArithmeticError)
"""What stops one measure, and not the report."""


class Subject:
    """The reachable part of a model, with the report's settings.

    Attributes:
        whole: The model as it was given.
        mdp: Its reachable part.
        numbers: The number in `whole` of each state of `mdp`.
        budget: The work that one measure may take: see `effort`.
        maps: One value a state of `whole`, by name. Measures add to it with `draw`.
    """

    def __init__(
        self, whole: TabularMDP, gamma: float, tau: int, seed: int | None, patience: float
    ) -> None:
        self.whole, self.gamma, self.tau, self.seed = whole, gamma, tau, seed
        self.mdp, self.numbers = reachable_part(whole), np.flatnonzero(whole.reachable)
        self.budget = patience * min(1.2e9 + 4e4 * self.mdp.n_states, 2e10)
        self.maps: dict[str, Floats] = {}
        self.results: dict[Callable[..., Any], Any] = {}

    def draw(self, name: str, values: Floats) -> None:
        """Keep one value for each reachable state."""
        self.maps[name] = np.full(self.whole.n_states, np.nan)
        self.maps[name][self.numbers] = values


def shared(compute: Callable[[Subject], T]) -> Callable[[Subject], T]:
    """Compute once for each subject, on a budget of its own. A failure is remembered too."""

    @wraps(compute)
    def recall(subject: Subject) -> T:
        if compute not in subject.results:
            try:
                with effort.limit(subject.budget):
                    subject.results[compute] = compute(subject)
            except FAILURES as error:
                subject.results[compute] = error.with_traceback(None)
        result: T = subject.results[compute]
        if isinstance(result, Exception):
            raise type(result)(*result.args)
        return result

    return recall


@shared
def uniform_chain(subject: Subject) -> sparse.csr_array:
    """Return the chain of random play."""
    mdp = subject.mdp
    effort.spend(200 * float(mdp.terminal.sum() * np.count_nonzero(mdp.initial)))
    return mdp.uniform_chain()
