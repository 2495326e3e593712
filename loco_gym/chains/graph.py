"""What a chain's graph alone decides."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from loco_gym.arrays import Bools, Ints
from loco_gym.chains.matrices import entry_rows


def reachable(graph: sparse.csr_array, sources: Ints) -> Bools:
    """Mark the states that some path from `sources` reaches, themselves included."""
    steps = csgraph.dijkstra(graph, indices=sources, unweighted=True, min_only=True)
    return np.asarray(steps < np.inf)


def closed_classes(chain: sparse.csr_array) -> tuple[Ints, Bools]:
    """Return each state's communicating class, and which classes the chain can never leave."""
    n_classes, class_of = csgraph.connected_components(chain, connection="strong")
    source_class = class_of[entry_rows(chain.indptr)]
    closed = np.ones(n_classes, np.bool_)
    closed[source_class[source_class != class_of[chain.indices]]] = False
    return class_of, closed


def mixes(chain: sparse.csr_array) -> bool:
    """Say whether the chain forgets its start: it has one closed class, which is aperiodic."""
    class_of, closed = closed_classes(chain)
    if closed.sum() > 1:
        return False
    members = closed[class_of]
    depth = csgraph.dijkstra(chain, indices=np.argmax(members), unweighted=True)
    sources, targets = entry_rows(chain.indptr), chain.indices
    inside = members[sources]
    # The period is the gcd of how far each edge strays from the breadth-first layers.
    strays = depth[sources[inside]] + 1 - depth[targets[inside]]
    return bool(np.gcd.reduce(strays.astype(np.int64)) == 1)
