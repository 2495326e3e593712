"""Dietterich's taxi, with moves that slip."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from loco_gym.envs.benchmarks.common import checked_render_mode, continuing_model
from loco_gym.envs.tabular import TabularEnv
from loco_gym.mdp import TabularMDP

SIDE = 5
_STANDS = ((0, 0), (0, 4), (4, 0), (4, 3))  # red, green, yellow, blue
WALLS = {(0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2)}  # each is east of this (row, column)
_MOVES = ((1, 0), (-1, 0), (0, 1), (0, -1))
_PICK_UP, _DROP_OFF, _N_ACTIONS = 4, 5, 6
_ABOARD = len(_STANDS)
_SHAPE = (SIDE, SIDE, len(_STANDS) + 1, len(_STANDS))
_SUCCESS, _SLIP = 0.85, 0.05
_STEP, _ILLEGAL, _DELIVERY = -1, -10, 20

_State = tuple[int, ...]  # row, column, passenger, destination


class NoisyTaxi(TabularEnv):
    """Fetch a passenger from one of four stands and take them to another (Dietterich, 1998).

    ## Action Space
    `Discrete(6)`: 0 south, 1 north, 2 east, 3 west, 4 pick up, 5 drop off. A move goes in each
    other direction with chance 0.05.

    ## Observation Space
    `Discrete(500)`, numbered as in Gymnasium's Taxi.

    ## Rewards
    (r + 10)/30, where r is 20 for the delivery, −10 for any other drop-off or a pick-up of nobody,
    and else −1. A state with the passenger at the destination absorbs, with r = 0.

    ## Starting State
    Any in which the passenger waits at a stand other than the destination.

    ## Episode End
    Never.
    """

    def __init__(self, render_mode: None = None) -> None:
        self.render_mode = checked_render_mode(render_mode, self.metadata)
        super().__init__(_model())


@cache
def _model() -> TabularMDP:
    number = {state: index for index, state in enumerate(np.ndindex(_SHAPE))}
    listed = [
        (number[state] * _N_ACTIONS + action, number[successor], chance, reward)
        for state in number
        for action in range(_N_ACTIONS)
        for successor, chance, reward in _outcomes(state, action)
    ]
    rows, successors, chances, rewards = map(np.array, zip(*listed, strict=True))
    scaled = (rewards - _ILLEGAL) / (_DELIVERY - _ILLEGAL)
    starts = np.array([passenger not in (_ABOARD, goal) for *_, passenger, goal in number])
    shape = len(number), _N_ACTIONS
    return continuing_model("NoisyTaxi", shape, (rows, successors, chances, scaled), starts)


def _outcomes(state: _State, action: int) -> Iterator[tuple[_State, float, int]]:
    """Yield each next state, its chance and the unscaled reward."""
    row, column, passenger, destination = state
    stand = _STANDS.index((row, column)) if (row, column) in _STANDS else None
    if passenger == destination:
        yield state, 1, 0
    elif action < len(_MOVES):
        for direction, move in enumerate(_MOVES):
            chance = _SUCCESS if direction == action else _SLIP
            yield (*_drive(row, column, *move), passenger, destination), chance, _STEP
    elif action == _PICK_UP and stand == passenger:
        yield (row, column, _ABOARD, destination), 1, _STEP
    elif action == _DROP_OFF and passenger == _ABOARD and stand == destination:
        yield (row, column, destination, destination), 1, _DELIVERY
    else:
        yield state, 1, _ILLEGAL


def _drive(row: int, column: int, south: int, east: int) -> tuple[int, int]:
    is_walled = east and (row, min(column, column + east)) in WALLS
    is_on_map = 0 <= row + south < SIDE and 0 <= column + east < SIDE
    return (row + south, column + east) if is_on_map and not is_walled else (row, column)
