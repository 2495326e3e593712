"""The default move: go and try what has been tried least."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from loco_gym import checks
from loco_gym.arrays import Ints
from loco_gym.exploration.moves.graph import Graph
from loco_gym.exploration.moves.routes import NO_ROUTE, Routes
from loco_gym.exploration.protocols import Basic, StateDict, Transition
from loco_gym.jit import compilable, unsigned

_HABITS = unsigned(32)  # actions beyond this many share their statistics
_HABIT = np.dtype([("tried", "i8"), ("found", "i8"), ("weight", "f8")])
_NO_HABIT = 0, 0, 0.5**8
# Keeping a direction counts for an action, and each attempt that it is ahead counts against it.
_FAVOUR = np.outer(8.0 ** np.arange(3), 8192.0 ** -np.arange(16))
_COUNTERS = np.dtype([("idle", "i8"), ("steps", "i8"), ("due", "i8"), ("owed", "f8")])
_UNDECIDED, _SEARCHING, _RETURNING = range(3)
_PARTS, _ARRAYS = ("graph", "routes", "paid_routes"), ("habits", "counters", "errands")


@compilable
class Frontier(Basic):
    """Walks the transitions seen so far to the nearest action with fewer than m tries.

    m starts at 1, and doubles when no such action can be reached, so that no unlucky slip hides a
    way for good. Of a state's least tried actions it prefers those that have most often found new
    states, in states that were found by the same action. In a gridworld, it keeps its direction.

    One sight of a reward teaches an agent little, so some episodes first go back to the best one.

    Args:
        returns: The share of this move's steps to spend on that, at most.
        capacity: The states to remember, with 8 actions and transitions each on average. When the
            memory is full it starts afresh. It takes up to 1,000 bytes a state, as it fills.
    """

    graph: Graph
    returns: float
    routes: Routes
    paid_routes: Routes
    errands: Ints  # what each copy is doing in this episode
    copy: Ints
    habits: NDArray[Any]  # by `found_by` and action: first tries, and new states found
    counters: NDArray[Any]

    def __init__(self, returns: float = 0.5, *, capacity: int = 250_000) -> None:
        self.graph = Graph(checks.integer("capacity", capacity, 10, 100_000_000))
        self.returns = checks.probability("returns", returns)
        self.routes, self.paid_routes = Routes(self.graph, False), Routes(self.graph, True)
        self.errands, self.copy = np.zeros((2, 1), np.int64)
        self.habits, self.counters = np.zeros((_HABITS, _HABITS), _HABIT), np.zeros(1, _COUNTERS)
        self.habits[:] = _NO_HABIT

    def __repr__(self) -> str:
        return f"Frontier({self.returns}, capacity={len(self.graph.nodes) - 1})"

    def __reduce__(self) -> tuple[Any, ...]:
        # Most of the graph is empty. A vector wrapper holds `copy` too, and must share it.
        return self.from_state_dict, (self.state_dict(),), {"copy": self.copy}

    def action(self, state: int, n_actions: int, draw: float) -> int:
        """Return an action to try here, or the next on the way to one."""
        self._make_room(n_actions)
        node, counters, copy = self.graph.node(state), self.counters[0], self.copy[0]
        steps = counters["steps"]
        if self.errands[copy] == _UNDECIDED:
            self.errands[copy] = _RETURNING if counters["owed"] > 0 else _SEARCHING
        if self.graph.sizes[0]["pay"]:
            counters["owed"] += self.returns - self.is_returning()
        if self.is_returning():
            if steps >= counters["due"] and self.paid_routes.can_afford_new(steps):
                self.paid_routes.restart(1)  # the graph may hold a shorter way by now
                counters["due"] = steps + steps // 8
            action = self.paid_routes.next_action(node, steps)
            if action != NO_ROUTE:
                return action
            self.errands[copy] = _SEARCHING
            if self.paid_routes.is_target(node):
                return int(self.graph.nodes[node]["paid_action"])
        counters["idle"] += 1
        if counters["idle"] > 100 + 8 * self.graph.sizes[0]["nodes"]:  # too far, or too risky
            self.routes.restart(2 * self.routes.clock[0]["level"])
            counters["idle"] = 0
        action = self.routes.next_action(node, steps)
        counters["idle"] *= not self.routes.is_target(node)
        return self._try(node, n_actions, draw) if action == NO_ROUTE else action

    def has_arrived(self, state: int) -> bool:
        """Say whether a state is on the frontier, or on a return trip is the one that pays."""
        self._make_room(1)
        node = self.graph.node(state)
        if self.is_returning():
            return self.paid_routes.is_target(node)
        return self.routes.is_target(node)

    def is_returning(self) -> bool:
        """Say whether this episode is on its way back to the best reward."""
        return bool(self.errands[self.copy[0]] == _RETURNING)

    def start_episode(self) -> None:
        """Leave it to the next choice where this episode goes."""
        self.errands[self.copy[0]] = _UNDECIDED

    def observe(self, transition: Transition) -> None:
        """Add a transition to the graph."""
        graph, action = self.graph, transition.action
        self._make_room(action + 1)
        node = graph.node(transition.state)
        known, found_by = graph.sizes[0]["nodes"], graph.nodes[unsigned(node)]["found_by"]
        target = 0 if transition.terminated else graph.node(transition.next_state)
        graph.nodes[unsigned(node)]["is_start"] |= transition.first
        if target > known:
            graph.nodes[target]["found_by"] = action
        graph.add(node, action, target, transition.reward)
        self.counters[0]["steps"] += 1
        tries = graph.pair(node, action)["tries"]
        if tries == 1:
            habit = self.habits[unsigned(found_by) % _HABITS, unsigned(action) % _HABITS]
            habit["tried"] += 1
            habit["found"] += target > known
            habit["weight"] = ((habit["found"] + 1) / (habit["tried"] + 2)) ** 8
        elif tries & (tries - 1) == 0:  # checked each time that the evidence has doubled
            self.routes.review(node, action, self.counters[0]["steps"])
            self.paid_routes.review(node, action, self.counters[0]["steps"])

    def _make_room(self, n_actions: int) -> None:
        if self.graph.make_room(n_actions):
            self.routes.restart(1)
            self.paid_routes.restart(1)
            self.counters[0]["owed"] = 0
            for copy in range(len(self.errands)):
                self.errands[copy] = _SEARCHING

    def _try(self, node: int, n_actions: int, draw: float) -> int:
        """Draw one of the actions that a node still needs."""
        need = max(self.routes.need(node), self.graph.nodes[unsigned(node)]["least"] + 1)
        total, chosen = 0.0, 0
        for action in range(n_actions):
            total += self._promise(node, action, need)
        left = draw * total
        for action in range(n_actions - 1):
            left -= self._promise(node, action, need)
            chosen += left >= 0
        self.graph.attempt(node, chosen)
        return chosen

    def _promise(self, node: int, action: int, need: int) -> float:
        """Weigh an action. One that is known to lead away waits, or we would have to come back."""
        here, pair = self.graph.nodes[unsigned(node)], self.graph.pair(node, action)
        habit = self.habits[unsigned(here["found_by"]) % _HABITS, unsigned(action) % _HABITS]
        heading = int(action == here["found_by"]) + int(action == here["arrival"])
        lead = min(pair["attempts"] - here["least"], 12) + 3 * (2 * pair["stays"] < pair["tries"])
        weight = habit["weight"] * _FAVOUR[unsigned(heading), unsigned(lead)]
        return float(weight * (pair["attempts"] < need))

    def reset(self) -> None:
        """Forget everything."""
        self.graph.clear()
        for routes in (self.routes, self.paid_routes):
            routes.restart(1)
            routes.clock["work"] = 0
        self.habits[:], self.counters[:], self.errands[:] = _NO_HABIT, 0, _UNDECIDED

    def spread(self, copies: int) -> Ints:
        """Share the graph among copies, and return the array that selects one."""
        vars(self)["errands"] = np.pad(self.errands, (0, max(0, copies - len(self.errands))))
        return self.copy

    def state_dict(self) -> StateDict:
        """Return the move as plain data."""
        state = {name: getattr(self, name).state_dict() for name in _PARTS}
        state |= {name: getattr(self, name) for name in ("returns", *_ARRAYS)}
        return {**state, "capacity": len(self.graph.nodes) - 1}

    @classmethod
    def from_state_dict(cls, state: StateDict) -> Self:
        """Rebuild a move."""
        move = cls(state["returns"], capacity=state["capacity"])
        move.spread(len(state["errands"]))
        for name in _PARTS:
            getattr(move, name).load(state[name])
        for name in _ARRAYS:
            getattr(move, name)[:] = state[name]
        return move
