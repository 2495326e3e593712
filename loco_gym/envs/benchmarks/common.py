"""What the six benchmarks share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from loco_gym.arrays import Floats, Ints
from loco_gym.mdp import Origin, TabularMDP
from loco_gym.mdp.outcomes import merge
from loco_gym.states.hashing import digest


def continuing_model(
    name: str,
    shape: tuple[int, int],
    outcomes: tuple[ArrayLike, ArrayLike, ArrayLike, ArrayLike],
    starts: Floats | Ints,
    counts: Ints | None = None,
) -> TabularMDP:
    """Return a model with no terminal state.

    Args:
        name: Labels the model, so that its oracles and checkpoints fit no other task.
        shape: (S, A).
        outcomes: Rows s·A + a, next states, chances and rewards, which broadcast together.
        starts: A weight for each start state, [S].
        counts: The samples behind each row, if the model is estimated.
    """
    n_states, n_actions = shape
    rows, successors, chances, rewards = (each.ravel() for each in np.broadcast_arrays(*outcomes))
    p, reward = merge(rows, successors, chances, rewards, (n_states * n_actions, n_states))
    never, origin = np.zeros(n_states, np.bool_), Origin(layout=digest(name.encode()))
    return TabularMDP.build(p, reward, starts / starts.sum(), never, None, counts, origin=origin)


def checked_render_mode(mode: str | None, metadata: dict[str, Any]) -> str | None:
    """Return `mode`, which must be None or one that `metadata` lists."""
    allowed = [None, *metadata["render_modes"]]
    if mode not in allowed:
        raise ValueError(f"render_mode must be {' or '.join(map(repr, allowed))}, got {mode!r}")
    return mode
