"""Read the transition table `P` of Gymnasium's toy-text environments, and of those like them."""

import numpy as np
from scipy import sparse

from loco_gym.arrays import Bools, Floats, Ints
from loco_gym.chains.graph import reachable
from loco_gym.mdp.outcomes import Table, merge
from loco_gym.spaces import indexers
from loco_gym.stack import Env


def read_table(env: Env) -> Table:
    """Return the table of an unwrapped environment."""
    name = type(env).__name__
    table, initial = getattr(env, "P", None), getattr(env, "initial_state_distrib", None)
    if table is None or initial is None:
        raise ValueError(f"{name} has no model: it needs `P` and `initial_state_distrib`")
    if getattr(env, "fickle_passenger", False):
        raise ValueError(f"{name} has no model with fickle_passenger: its table `P` omits that")
    states, actions = indexers(env)
    try:
        outcomes = [
            (state * actions.size + action, states.index(successor), probability, reward, ends)
            for state in range(states.size)
            for action in range(actions.size)
            for probability, successor, reward, ends in table[state + states.start][
                action + actions.start
            ]
            if probability != 0
        ]
    except LookupError as error:
        raise ValueError(f"{name}.P lacks an entry for a state or action: {error}") from error
    rows, successors, probabilities, rewards, ends = map(np.array, zip(*outcomes, strict=True))
    initial = np.asarray(initial, np.float64)
    shape = (states.size * actions.size, states.size)
    terminal = _terminal_states(rows // actions.size, successors, ends.astype(np.bool_), initial)
    return Table(*merge(rows, successors, probabilities, rewards, shape), initial, terminal)


def _terminal_states(sources: Ints, successors: Ints, ends: Bools, initial: Floats) -> Bools:
    """Mark the states whose entry ends an episode. A table marks transitions instead."""
    size = len(initial)
    going_on = sparse.csr_array((~ends, (sources, successors)), (size, size))
    going_on.eliminate_zeros()
    live = reachable(going_on, np.flatnonzero(initial))
    terminal = np.zeros(size, np.bool_)
    terminal[successors[ends & live[sources]]] = True
    if (terminal & live).any():
        raise ValueError(
            f"state {np.argmax(terminal & live)} is entered both with and without termination; "
            "give the end of an episode a state of its own"
        )
    terminal[successors[ends & ~live[successors] & (sources == successors)]] = True
    return terminal
