"""The transitions seen so far, as a graph of bounded size.

Nodes and edges are numbered from 1, so that 0 means none and fresh memory needs no filling. The
system then commits only the pages that are used.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from loco_gym.exploration.protocols import StateDict
from loco_gym.jit import compilable, unsigned

SEVERAL = -1
LARGEST_COUNT = 2**50
_MOST_OUTCOMES = 64  # of one action; any others are too rare to plan on
_BUCKETS = 262_139  # a prime
_ENTRIES_A_NODE = 8  # of pairs, and of edges
_NODE = np.dtype(
    [
        ("key", "i8"),
        ("least", "i8"),  # the fewest attempts at any of its actions
        ("pay", "f8"),  # the best reward above 0 that an action here has brought
        ("paid_action", "i8"),
        ("next", "i4"),  # in its bucket
        ("arrival", "i4"),  # the action that last led here from elsewhere
        ("found_by", "i4"),  # the action that first did
        ("exit", "i4"),  # the only other node that it has led to, or `SEVERAL`
        ("is_start", "i4"),
    ]
)
_PAIR = np.dtype(
    [
        ("attempts", "i8"),
        ("tries", "i8"),
        ("ends", "i8"),
        ("stays", "i8"),
        ("edge", "i4"),
        ("outcomes", "i4"),
    ]
)
_EDGE = np.dtype([("count", "i8"), ("next", "i4"), ("action", "i4"), ("target", "i4")], align=True)
_SIZES = np.dtype(
    [("nodes", "i8"), ("edges", "i8"), ("actions", "i8"), ("pay", "f8"), ("has_chance", "i8")]
)


@compilable
class Graph:
    """Counts the tries of each state and action, and where they led.

    An attempt is a try, or a wish for one that a mask or another rule may have overruled.
    """

    buckets: NDArray[np.int32]
    nodes: NDArray[Any]
    pairs: NDArray[Any]
    edges: NDArray[Any]
    sizes: NDArray[Any]

    def __init__(self, capacity: int) -> None:
        self.buckets, self.nodes = np.zeros(_BUCKETS, np.int32), np.zeros(capacity + 1, _NODE)
        self.pairs = np.zeros(_ENTRIES_A_NODE * len(self.nodes), _PAIR)
        self.edges, self.sizes = np.zeros(len(self.pairs), _EDGE), np.zeros(1, _SIZES)

    def make_room(self, n_actions: int) -> bool:
        """Make sure that a transition fits. Say whether all had to be forgotten for that."""
        sizes = self.sizes[0]
        if (
            n_actions <= sizes["actions"]
            and sizes["nodes"] + 2 < len(self.nodes)
            and (sizes["nodes"] + 3) * sizes["actions"] <= len(self.pairs)
            and sizes["edges"] + 1 < len(self.edges)
        ):
            return False
        if 3 * n_actions > len(self.pairs):
            raise ValueError("Frontier's capacity is too small for this many actions")
        for node in range(1, sizes["nodes"] + 1):
            self.buckets[self.nodes[node]["key"] % _BUCKETS] = 0
        sizes["nodes"], sizes["edges"], sizes["actions"] = 0, 0, max(n_actions, sizes["actions"])
        sizes["pay"] = 0
        return True

    def node(self, key: int) -> int:
        """Find a state's node, or make one."""
        bucket, sizes = unsigned(key % _BUCKETS), self.sizes[0]
        node = int(self.buckets[bucket])
        while node and self.nodes[unsigned(node)]["key"] != key:
            node = int(self.nodes[unsigned(node)]["next"])
        if not node:
            node = sizes["nodes"] = sizes["nodes"] + 1
            new = self.nodes[node]
            new["key"], new["next"], self.buckets[bucket] = key, self.buckets[bucket], node
            new["least"] = new["exit"] = new["is_start"] = 0
            new["pay"] = new["paid_action"] = new["arrival"] = new["found_by"] = 0
            for action in range(sizes["actions"]):
                pair = self.pair(node, action)
                pair["attempts"] = pair["tries"] = pair["ends"] = pair["stays"] = 0
                pair["edge"] = pair["outcomes"] = 0
        return node

    def pair(self, node: int, action: int) -> Any:
        """Return the counts of a node's action."""
        return self.pairs[unsigned(node * self.sizes[0]["actions"] + action)]

    def edge(self, node: int, action: int, target: int) -> int:
        """Return the edge by which an action has led to a target, or 0."""
        edge = int(self.pair(node, action)["edge"])
        while edge and self.edges[unsigned(edge)]["target"] != target:
            edge = int(self.edges[unsigned(edge)]["next"])
        return edge

    def attempt(self, node: int, action: int) -> None:
        """Count an attempt."""
        least = self.pair(node, action)["attempts"] = self.pair(node, action)["attempts"] + 1
        if least == self.nodes[unsigned(node)]["least"] + 1:
            for other in range(self.sizes[0]["actions"]):
                least = min(least, self.pair(node, other)["attempts"])
            self.nodes[unsigned(node)]["least"] = least

    def add(self, node: int, action: int, target: int, reward: float) -> None:
        """Count a try that led to `target`, or to an end if that is 0."""
        pair, source = self.pair(node, action), self.nodes[unsigned(node)]
        if reward > source["pay"]:
            source["pay"], source["paid_action"] = reward, action
            self.sizes[0]["pay"] = max(self.sizes[0]["pay"], reward)
        pair["tries"] += 1
        pair["ends"] += target == 0
        pair["stays"] += target == node
        if pair["tries"] > pair["attempts"]:
            self.attempt(node, action)
        if target in (0, node):
            alike = pair["stays"] if target else pair["ends"]
        else:
            alike = self._link(node, action, target)
        self.sizes[0]["has_chance"] |= alike < pair["tries"]

    def _link(self, node: int, action: int, target: int) -> int:
        """Count a move to another node, and return how often it has happened."""
        source, pair = self.nodes[unsigned(node)], self.pair(node, action)
        self.nodes[unsigned(target)]["arrival"] = action
        edge = self.edge(node, action, target)
        if edge:
            self.edges[unsigned(edge)]["count"] += 1
            return int(self.edges[unsigned(edge)]["count"])
        if pair["outcomes"] < _MOST_OUTCOMES:
            pair["outcomes"] += 1
            edge = self.sizes[0]["edges"] = self.sizes[0]["edges"] + 1
            new = self.edges[edge]
            new["count"], new["action"], new["target"] = 1, action, target
            new["next"], pair["edge"] = pair["edge"], edge
        source["exit"] = SEVERAL if source["exit"] and source["exit"] != target else target
        return 1

    def clear(self) -> None:
        """Forget everything."""
        self.buckets[self.nodes["key"][: self.sizes["nodes"][0] + 1] % _BUCKETS] = 0
        self.sizes[:] = 0

    def state_dict(self) -> StateDict:
        """Return the part in use."""
        nodes, edges, actions, _, has_chance = self.sizes[0].tolist()
        return {
            "nodes": self.nodes[: nodes + 1],
            "pairs": self.pairs[: (nodes + 1) * actions],
            "edges": self.edges[: edges + 1],
            "has_chance": has_chance,
        }

    def load(self, state: StateDict) -> None:
        """Fill an empty graph from `state_dict`."""
        for name in ("nodes", "pairs", "edges"):
            getattr(self, name)[: len(state[name])] = state[name]
        nodes, edges = self.nodes[1 : len(state["nodes"])], self.edges[1 : len(state["edges"])]
        actions = len(state["pairs"]) // (len(nodes) + 1)
        pay = nodes["pay"].max(initial=0)
        self.sizes[0] = len(nodes), len(edges), actions, pay, state["has_chance"]
        pairs = self.pairs[actions : (len(nodes) + 1) * actions]
        check_within(
            (nodes["next"], np.arange(len(nodes))),  # lists run backwards, so they end
            (edges["next"], np.arange(len(edges))),
            (pairs["edge"], len(edges)),
            (edges["target"] - 1, len(nodes) - 1),
            (edges["count"] - 1, LARGEST_COUNT),
            (pairs["attempts"], LARGEST_COUNT),
            (pairs["tries"], pairs["attempts"]),
            (pairs["ends"], pairs["tries"]),
            (nodes["least"], pairs["attempts"].reshape(len(nodes), actions).min(1, initial=2**62)),
            *((each, actions - 1) for each in (edges["action"], nodes["paid_action"])),
        )
        np.maximum.at(self.buckets, nodes["key"] % _BUCKETS, np.arange(1, len(nodes) + 1))


def check_within(*limits: tuple[Any, Any]) -> None:
    """Refuse loaded numbers that are not between 0 and their limit: compiled code trusts them."""
    if not all(((values >= 0) & (values <= most)).all() for values, most in limits):
        raise ValueError("its frontier holds impossible counts or links")
