"""Models made from other models."""

import numpy as np
from scipy import sparse

from loco_gym.effort import TooCostlyError
from loco_gym.mdp.model import TabularMDP

MAX_RESTART_ENTRIES = 50_000_000


def continuing(mdp: TabularMDP) -> TabularMDP:
    """Return the task run for ever: a step that would end an episode leads straight to a start.

    States keep their numbers, but those that were terminal can no longer be entered. Each action
    pays its expected reward.
    """
    if not mdp.terminal.any():
        return mdp
    ends, starts = mdp.transitions @ mdp.terminal, mdp.initial * ~mdp.terminal
    if not starts.any():
        raise ValueError("every episode of this model is over at its start")
    if (entries := np.count_nonzero(ends) * np.count_nonzero(starts)) > MAX_RESTART_ENTRIES:
        raise TooCostlyError(
            f"joining every end to every start takes {entries:,} transitions, "
            f"and the limit is {MAX_RESTART_ENTRIES:,}"
        )
    restarts = sparse.csr_array(ends[:, np.newaxis]) @ sparse.csr_array([starts / starts.sum()])
    return TabularMDP.build(
        mdp.transitions @ sparse.diags_array(1.0 * ~mdp.terminal) + restarts,
        lambda rows, _: mdp.rewards.ravel()[rows],
        starts / starts.sum(),
        np.zeros(mdp.n_states, np.bool_),
    )


def reachable_part(mdp: TabularMDP) -> TabularMDP:
    """Return the model without the states that no episode can visit. The rest keep their order."""
    if (kept := mdp.reachable).all():
        return mdp
    table, rows = mdp.transitions, np.repeat(kept, mdp.n_actions)
    return TabularMDP(
        table[rows][:, kept],
        mdp.transition_rewards[np.repeat(rows, np.diff(table.indptr))],
        mdp.initial[kept],
        mdp.terminal[kept],
        counts=None if mdp.counts is None else mdp.counts[kept],
    )
