"""What a chain's graph alone decides."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from loco_gym.arrays import Bools, Ints
from loco_gym.chains.matrices import Matrix, as_chain, entry_rows
from loco_gym.jit import kernel, unsigned

UNREACHED = -1


class CommunicatingClass(NamedTuple):
    """States that can all reach each other."""

    states: Ints
    closed: bool
    """Whether the chain can never leave. If it can, the states are transient."""
    period: int
    """The greatest common divisor of the lengths of its cycles, or 0 if it has none."""


def communicating_classes(matrix: Matrix) -> list[CommunicatingClass]:
    """Return a chain's communicating classes, in the order of their first states."""
    chain = as_chain(matrix)
    class_of, closed = closed_classes(chain)
    parts = members_of(class_of), closed.tolist(), _periods(chain, class_of).tolist()
    return sorted(map(CommunicatingClass, *parts), key=lambda each: each.states[0])


def period(matrix: Matrix) -> int:
    """Return the least common multiple of the periods of a chain's closed classes."""
    chain = as_chain(matrix)
    class_of, closed = closed_classes(chain)
    return math.lcm(*np.unique(_periods(chain, class_of)[closed]).tolist())


def mixes(chain: sparse.csr_array) -> bool:
    """Say whether the chain forgets its start: it has one closed class, which is aperiodic."""
    class_of, closed = closed_classes(chain)
    return bool(closed.sum() == 1 and _periods(chain, class_of)[closed][0] == 1)


def is_irreducible(graph: sparse.csr_array) -> bool:
    """Say whether every state can reach every other."""
    return bool(csgraph.connected_components(graph, connection="strong")[0] == 1)


def closed_classes(chain: sparse.csr_array) -> tuple[Ints, Bools]:
    """Return each state's communicating class, and which classes the chain can never leave."""
    n_classes, class_of = csgraph.connected_components(chain, connection="strong")
    closed = np.ones(n_classes, np.bool_)
    if n_classes > 1:
        source_class = class_of[entry_rows(chain.indptr)]
        closed[source_class[source_class != class_of[chain.indices]]] = False
    return class_of, closed


def members_of(class_of: Ints) -> list[Ints]:
    """Return the states of each class."""
    return np.split(np.argsort(class_of, kind="stable"), np.cumsum(np.bincount(class_of))[:-1])


def reachable(graph: sparse.csr_array, sources: Ints) -> Bools:
    """Mark the states that some path from `sources` reaches, themselves included."""
    return np.asarray(breadth_first(graph, sources)[1] != UNREACHED)


def breadth_first(graph: sparse.csr_array, sources: Ints | list[int]) -> tuple[Ints, Ints]:
    """Return the states that distinct `sources` reach, nearest first, and every state's depth."""
    order, depth = np.empty(graph.shape[0], np.int32), np.full(graph.shape[0], UNREACHED, np.int32)
    order[: len(sources)], depth[sources] = sources, 0
    return order[: _search(graph.indptr, graph.indices, len(sources), order, depth)], depth


@kernel
def _search(offsets: Ints, targets: Ints, found: int, order: Ints, depth: Ints) -> int:
    done = 0
    while done < found:
        state = unsigned(order[done])
        done += 1
        for entry in range(offsets[state], offsets[state + unsigned(1)]):
            target = unsigned(targets[unsigned(entry)])
            if depth[target] == UNREACHED:
                depth[target], order[found] = depth[state] + 1, target
                found += 1
    return found


def _periods(chain: sparse.csr_array, class_of: Ints) -> Ints:
    inside = chain.copy()
    inside.data[class_of[entry_rows(chain.indptr)] != class_of[chain.indices]] = 0
    inside.eliminate_zeros()
    _, roots = np.unique(class_of, return_index=True)
    _, depth = breadth_first(inside, roots)
    # The period is the gcd of how far each edge strays from the breadth-first layers.
    sources, periods = entry_rows(inside.indptr), np.zeros(len(roots), np.int32)
    np.gcd.at(periods, class_of[sources], depth[sources] + 1 - depth[inside.indices])
    return periods
