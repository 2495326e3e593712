"""Routes through a learned graph to the nearest target, kept for as long as it is one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from loco_gym.exploration.moves.graph import LARGEST_COUNT, SEVERAL, Graph, check_within
from loco_gym.exploration.protocols import StateDict
from loco_gym.jit import compilable, unsigned

NO_ROUTE = -1
_COST_OF_AN_END = 30  # steps
_DOUBT = 4
_TOO_DEAR = 4  # steps for one edge
_FREE_WORK = 500_000  # edges that searches may look at, beside a few for each step
_WORK_A_STEP, _PAID_WORK_A_STEP = 2, 0.3
_SIGN = np.dtype(
    [
        ("version", "i8"),  # when the route was laid
        ("cancelled", "i8"),  # when routes to this node were last called off
        ("stranded", "i8"),  # when a search from here found nothing, and the graph's edges then
        ("edges_then", "i8"),
        ("search", "i8"),  # the latest to have come here, and then its cost and way
        ("cost", "f8"),
        ("parent", "i4"),
        ("via", "i4"),
        ("target", "i4"),
        ("edge", "i4"),
    ]
)
_ENTRY = np.dtype([("cost", "f8"), ("node", "i8")])
_CLOCK = np.dtype([("level", "i8"), ("searches", "i8"), ("since", "i8"), ("work", "i8")])


@compilable
class Routes:
    """Targets have an action with fewer attempts than they need, or else the best reward.

    A search ends at the nearest target, or on joining a route that still leads to one. So a
    slip off a route costs only the search for the way back.
    """

    graph: Graph
    seeks_pay: bool
    signs: NDArray[Any]
    heap: NDArray[Any]
    clock: NDArray[Any]

    def __init__(self, graph: Graph, seeks_pay: bool) -> None:
        self.seeks_pay = seeks_pay
        self.graph, self.signs = graph, np.zeros(len(graph.nodes), _SIGN)
        self.heap, self.clock = np.zeros(len(graph.edges) + 2, _ENTRY), np.zeros(1, _CLOCK)
        self.restart(1)

    def restart(self, level: int) -> None:
        """Set the level, and drop every route."""
        clock = self.clock[0]
        clock["searches"] += 1
        clock["level"], clock["since"] = level, clock["searches"]

    def is_target(self, node: int) -> bool:
        """Say whether a route may end at a node."""
        if self.seeks_pay:
            return bool(self.graph.nodes[unsigned(node)]["pay"] == self.graph.sizes[0]["pay"])
        return bool(self.graph.nodes[unsigned(node)]["least"] < self.need(node))

    def need(self, node: int) -> int:
        """Return the attempts due at each action. A dead end may be bad luck, so it gets more."""
        is_dead_end = self.graph.nodes[unsigned(node)]["exit"] != SEVERAL
        is_doubtful = is_dead_end and self.graph.sizes[0]["has_chance"]
        return int(self.clock[0]["level"]) * (_DOUBT if is_doubtful else 1)

    def spare_work(self, steps: int) -> float:
        """Return how many more edges searches may look at, after this many steps."""
        rate = _PAID_WORK_A_STEP if self.seeks_pay else _WORK_A_STEP
        return float(_FREE_WORK + rate * steps - self.clock[0]["work"])

    def can_afford_new(self, steps: int) -> bool:
        """Say whether the whole graph could be searched again, with work left to repair slips."""
        return bool(self.spare_work(steps) > 1.5 * self.graph.sizes[0]["edges"])

    def next_action(self, node: int, steps: int) -> int:
        """Return the first action of a route, or `NO_ROUTE`. Search, if the total work allows."""
        while not self.is_target(node):
            edge = self.edge_from(node)
            if edge:
                return int(self.graph.edges[unsigned(edge)]["action"])
            if self.is_stranded(node) or self.spare_work(steps) < 0:
                break
            self.search(node)
        return NO_ROUTE

    def review(self, node: int, action: int, steps: int) -> None:
        """Mend a route that leaves a node by an action that often leads elsewhere.

        Another action may get to the same place. If none does well, call the route off.
        """
        graph, best = self.graph, self.edge_from(node)
        if not best or graph.edges[best]["action"] != action:
            return
        for other in range(graph.sizes[0]["actions"]):
            edge = graph.edge(node, other, graph.edges[best]["target"])
            best = edge if edge and self._price(node, edge) < self._price(node, best) else best
        self.signs[node]["edge"] = best
        if self._price(node, best) >= _TOO_DEAR and self.can_afford_new(steps):
            self.signs[self.signs[node]["target"]]["cancelled"] = self.clock[0]["searches"]

    def _price(self, node: int, edge: int) -> float:
        """Return about the steps that it takes to cross an edge."""
        way = self.graph.edges[unsigned(edge)]
        pair = self.graph.pair(node, way["action"])
        return float((pair["tries"] + _COST_OF_AN_END * pair["ends"]) / way["count"])

    def edge_from(self, node: int) -> int:
        """Return the edge by which a route leaves a node, or 0."""
        sign = self.signs[unsigned(node)]
        called_off = max(self.clock[0]["since"], self.signs[unsigned(sign["target"])]["cancelled"])
        is_valid = sign["version"] > called_off and self.is_target(sign["target"])
        return int(sign["edge"]) if is_valid else 0

    def is_stranded(self, node: int) -> bool:
        """Say whether a search from here is known to be in vain."""
        sign = self.signs[unsigned(node)]
        is_current = sign["stranded"] > self.clock[0]["since"]
        return bool(is_current and sign["edges_then"] == self.graph.sizes[0]["edges"])

    def search(self, origin: int) -> None:
        """Lay the cheapest route, by Dijkstra's method.

        If there is none, though a new episode would fare no better, double the level.
        """
        graph, clock = self.graph, self.clock[0]
        clock["searches"] += 1
        size, meets_start = self._reach(0, origin, 0.0, 0, 0), False
        while size:
            cost, node = self.heap[1]["cost"], self.heap[1]["node"]
            size = self._pop(size)
            if cost > self.signs[node]["cost"]:
                continue
            if self.is_target(node) or self.edge_from(node):
                self._lay(node)
                return
            meets_start |= graph.nodes[node]["is_start"] != 0
            for action in range(graph.sizes[0]["actions"]):
                edge = graph.pair(node, action)["edge"]
                while edge:
                    way, further = graph.edges[unsigned(edge)], cost + self._price(node, edge)
                    size, edge = self._reach(size, way["target"], further, node, edge), way["next"]
                    clock["work"] += 1
        if meets_start and not self.seeks_pay:
            self.restart(2 * clock["level"])
        else:
            sign = self.signs[origin]
            sign["stranded"], sign["edges_then"] = clock["searches"], graph.sizes[0]["edges"]

    def _lay(self, node: int) -> None:
        target = node if self.is_target(node) else self.signs[node]["target"]
        while self.signs[node]["parent"]:
            node, edge = self.signs[node]["parent"], self.signs[node]["via"]
            sign = self.signs[node]
            sign["version"], sign["target"], sign["edge"] = self.clock[0]["searches"], target, edge

    def _reach(self, size: int, node: int, cost: float, parent: int, edge: int) -> int:
        """Queue a node if this is its cheapest way so far. Return the heap's new size."""
        sign, search = self.signs[unsigned(node)], self.clock[0]["searches"]
        if sign["search"] == search and sign["cost"] <= cost:
            return size
        sign["search"], sign["cost"], sign["parent"], sign["via"] = search, cost, parent, edge
        place = size + 1
        while place > 1 and self.heap[place // 2]["cost"] > cost:
            self.heap[place] = self.heap[place // 2]
            place //= 2
        self.heap[place]["cost"], self.heap[place]["node"] = cost, node
        return size + 1

    def _pop(self, size: int) -> int:
        heap, place = self.heap, 1
        while 2 * place < size:
            child = 2 * place + (heap[2 * place + 1]["cost"] < heap[2 * place]["cost"])
            if heap[child]["cost"] >= heap[size]["cost"]:
                break
            heap[place] = heap[child]
            place = child
        heap[place] = heap[size]
        return size - 1

    def state_dict(self) -> StateDict:
        """Return the part in use."""
        return {"signs": self.signs[: self.graph.sizes["nodes"][0] + 1], "clock": self.clock}

    def load(self, state: StateDict) -> None:
        """Fill empty routes from `state_dict`, once the graph is loaded."""
        self.signs[: len(state["signs"])], self.clock[:] = state["signs"], state["clock"]
        signs, clock = self.signs[: len(state["signs"])], self.clock[0]
        times = [signs[name] for name in ("version", "cancelled", "stranded", "search")]
        check_within(
            (signs["target"], len(self.signs) - 1),
            (signs["edge"], len(self.graph.edges) - 1),
            *((time, clock["searches"]) for time in (*times, clock["since"])),
            (clock["level"] - 1, LARGEST_COUNT),
        )
