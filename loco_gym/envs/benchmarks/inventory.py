"""A store that must decide when to restock."""

import numpy as np

from loco_gym.envs.benchmarks.common import checked_render_mode, continuing_model
from loco_gym.envs.tabular import TabularEnv
from loco_gym.mdp import TabularMDP

_CAPACITY = 100
_MOST_DEMAND = 20
_ORDER_COST, _ORDER_UNIT_COST = 20, 0.2
_SHORTAGE_COST, _SHORTAGE_UNIT_COST = 100, 10


class Inventory(TabularEnv):
    """Keep one product in stock against random demand, after Mankowitz, Mann and Mannor (2014).

    ## Action Space
    `Discrete(2)`: 0 wait, 1 refill to 100. Then a demand of 0 to 20 units comes, each as likely.

    ## Observation Space
    `Discrete(101)`: the stock.

    ## Rewards
    1 − cost/300. An order costs 20 + 0.2 a unit, and unmet demand 100 + 10 a unit. A step that
    empties the store costs the mean over the demands that would.

    ## Starting State
    A full store.

    ## Episode End
    Never.
    """

    def __init__(self, render_mode: None = None) -> None:
        self.render_mode = checked_render_mode(render_mode, self.metadata)
        super().__init__(_model())


def _model() -> TabularMDP:
    stock, refills, demand = np.indices((_CAPACITY + 1, 2, _MOST_DEMAND + 1))
    ordered = refills * (_CAPACITY - stock)
    left = stock + ordered - demand
    costs = refills * (_ORDER_COST + _ORDER_UNIT_COST * ordered)
    costs += (left < 0) * (_SHORTAGE_COST - _SHORTAGE_UNIT_COST * left)
    rewards = 1 - costs / costs.max()
    outcomes = 2 * stock + refills, np.maximum(left, 0), 1 / (_MOST_DEMAND + 1), rewards
    starts = np.bincount([_CAPACITY])
    return continuing_model("Inventory", (_CAPACITY + 1, 2), outcomes, starts)
