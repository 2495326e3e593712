"""Estimate the model of a continuous system's cells."""

import numpy as np

from loco_gym.arrays import Ints
from loco_gym.envs.benchmarks.cells import System
from loco_gym.envs.benchmarks.common import continuing_model
from loco_gym.jit import kernel, pack
from loco_gym.mdp import TabularMDP

_START_SAMPLES = 10_000


def sample_model(name: str, system: System, samples: int) -> TabularMDP:
    """Return the frequencies of `samples` steps for each cell and action. It moves `system`."""
    n_states, n_actions = system.rewards.shape
    packed, pieces = pack(system), []
    counts = np.zeros((n_states, n_actions), np.int64)
    for cell in range(n_states):  # a call for each, so that Ctrl-C is heard
        tally = np.zeros((n_actions, n_states), np.int64)
        _tally(packed, cell, samples, tally)
        counts[cell] = tally[0].sum()
        if not counts[cell].any():  # a solid cell keeps to itself, as a wall square does
            tally[:, cell] = 1
        actions, successors = np.divmod(np.flatnonzero(tally > 0), n_states)
        chances = tally[actions, successors] / max(1, counts[cell, 0])
        pieces.append((cell * n_actions + actions, successors, chances))
    rows, successors, chances = map(np.concatenate, zip(*pieces, strict=True))
    starts = np.zeros(n_states, np.int64)
    _tally_starts(packed, starts)
    outcomes = rows, successors, chances, system.rewards.ravel()[rows]
    return continuing_model(name, (n_states, n_actions), outcomes, starts, counts)


@kernel
def _tally(system: System, cell: int, samples: int, counts: Ints) -> None:
    system.tally(cell, samples, counts)


@kernel
def _tally_starts(system: System, counts: Ints) -> None:
    for _ in range(_START_SAMPLES):
        counts[system.reset()] += 1
