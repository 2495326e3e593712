"""Table 1: the hardness of the six benchmark MDPs."""

from collections.abc import Mapping

import pandas as pd

from loco_gym import hardness
from loco_gym.mdp import TabularMDP, solve

GAMMA = 0.95

_COLUMNS = ("states", "actions", "v_max", "span", "norm", "p0")
# The paper's p0 is text, since for two MDPs it gives only a ceiling.
_PAPER = {
    "Bottleneck": (231, 4, 19.999, 19.999, 0.526, "0.1"),
    "RedHerring": (121, 4, 17.999, 17.999, 4.707, "0.1"),
    "NoisyTaxi": (500, 6, 7.333, 0.885, 0.055, "0.043"),
    "Inventory": (101, 2, 19.266, 0.963, 0.263, "<0.001"),
    "NoisyMountainCar": (150, 3, 19.999, 19.999, 1.296, "0.322"),
    "Pinball": (2304, 5, 19.999, 19.991, 0.059, "<0.001"),
}


def table(models: Mapping[str, TabularMDP]) -> pd.DataFrame:
    """Return a row for each benchmark: our measures of its optimal policy, then the paper's."""
    rows = [(name, *_measures(mdp), *_PAPER[name]) for name, mdp in models.items()]
    return pd.DataFrame(rows, columns=["mdp", *_COLUMNS, *(f"paper_{each}" for each in _COLUMNS)])


def _measures(mdp: TabularMDP) -> tuple[int, int, float, float, float, float]:
    return (
        mdp.n_states,
        mdp.n_actions,
        solve(mdp, GAMMA).values.max(),
        hardness.span(mdp, GAMMA),
        hardness.environmental_norm(mdp, GAMMA),
        hardness.smallest_probability(mdp),
    )
