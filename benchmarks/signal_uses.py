"""Three uses of LOCO's local complexity, each a function that makes an explorer."""

import math

import numpy as np
from scipy.stats import rankdata

import loco_gym as lg
from loco_gym.exploration.moves.routes import Routes
from loco_gym.jit import compilable


def signal_of(env, signal, seed):
    """Return each state's rank in [0, 1]. The raw values lie too close together to steer by."""
    ranks = rankdata(lg.local_complexity(env))
    ranks /= len(ranks)
    return {
        "hard": ranks,
        "easy": 1 - ranks,
        "constant": np.full_like(ranks, 0.5),
        "shuffled": np.random.default_rng(seed).permutation(ranks),
    }[signal]


def frontier_rate(env, signal, strength, seed=None):
    rate = lg.rates.Oracle(signal_of(env, signal, seed), epsilon=1, eta=strength)
    return lg.Explorer(rate, lg.moves.Frontier())


def memory_rate(env, strength):
    return lg.Explorer(lg.rates.Memory(epsilon=1, eta=strength), lg.moves.Frontier())


@compilable
class Runs(lg.moves.Persistent):
    """Runs whose geometric lengths have a mean for each state."""

    means: np.ndarray
    runs: np.ndarray
    copy: np.ndarray

    def __init__(self, means):
        self.means, self.runs, self.copy = means, np.zeros((1, 2), int), np.zeros(1, int)

    def action(self, state: int, n_actions: int, draw: float):
        run = self.runs[0]
        if run[1] <= 0:
            run[0] = int(draw * n_actions)
            rest = draw * n_actions - run[0]
            run[1] = 1 + int(math.log1p(-rest) / math.log1p(-1 / self.means[state]))
        run[1] -= 1
        return run[0]


def run_length(env, signal, strength, epsilon, seed=None):
    return lg.Explorer(epsilon, Runs(1.001 + strength * signal_of(env, signal, seed)))


@compilable
class RankedRoutes(Routes):
    """Routes for which each state is farther, as a target, by its own number of steps."""

    graph: object
    seeks_pay: bool
    signs: np.ndarray
    heap: np.ndarray
    clock: np.ndarray
    detours: np.ndarray
    queue = Routes._reach

    def __init__(self, graph, detours):
        super().__init__(graph, False)
        self.detours = detours

    def _reach(self, size, node, cost, parent, edge):
        detour = self.detours[self.graph.nodes[node]["key"]] * self.is_target(node)
        return self.queue(size, node, cost + detour, parent, edge)


def frontier_rank(env, signal, strength, seed=None):
    move = lg.moves.Frontier()
    vars(move)["routes"] = RankedRoutes(move.graph, strength * (1 - signal_of(env, signal, seed)))
    return lg.Explorer(lg.rates.Expeditions(), move)
