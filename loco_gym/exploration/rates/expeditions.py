"""The default rate: long stretches of exploring, which grow rarer as the world becomes known."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from loco_gym import checks
from loco_gym.arrays import Bools, Ints
from loco_gym.exploration.protocols import Basic, StateDict, Transition
from loco_gym.jit import compilable, unsigned
from loco_gym.streams import scramble

_SLOTS = 2_097_143  # a prime
_SMALL_WORLD = 100  # pairs
_LEDGER = np.dtype(
    [
        ("steps", "i8"),
        ("repeats", "i8"),  # pairs of a state and an action, seen at least twice
        ("credit", "f8"),  # exploring steps that are owed
        ("low", "f8"),
        ("high", "f8"),
        ("high_at_home", "f8"),
        ("low_inside", "f8"),  # of the steps that ended no episode
        ("has_goal", "i8"),
    ]
)


@compilable
class Expeditions(Basic):
    """Takes turns with the agent: ε is 1 on an expedition, and `floor` between them.

    A far frontier takes many exploring steps in a row, so a turn lasts a whole episode where it
    can. Expeditions get ½·√(n/t) of the steps, for the n pairs of a state and an action that have
    recurred by step t. They get four times that, up to 80%, while they have met a better reward
    than the agent has. Until the rewards show a goal they get ten times that, or four times if the
    worst reward ends an episode, since the agent can already learn to avoid it.

    Args:
        floor: The chance of exploring between expeditions.
    """

    floor: float
    marks: NDArray[np.uint16]  # each pair's fingerprint, and in the last bit whether it recurred
    ledger: NDArray[Any]
    is_home: Bools  # for each copy
    copy: Ints

    def __init__(self, floor: float = 0.02) -> None:
        self.floor = checks.probability("floor", floor)
        self.marks, self.ledger = np.zeros(_SLOTS, np.uint16), np.zeros(1, _LEDGER)
        self.is_home, self.copy = np.zeros(1, np.bool_), np.zeros(1, np.int64)

    def __repr__(self) -> str:
        return f"Expeditions({self.floor})"

    def __reduce__(self) -> tuple[Any, ...]:
        # Most of `marks` is empty. A vector wrapper holds `copy` too, and must share it.
        return self.from_state_dict, (self.state_dict(),), {"copy": self.copy}

    def epsilon(self, state: int) -> float:
        """Return 1 on an expedition, and else the floor."""
        return self.floor if self.is_home[self.copy[0]] else 1.0

    def observe(self, transition: Transition) -> None:
        """Settle the account of a step. In a long episode, change turns once it is far off."""
        ledger, copy = self.ledger[0], self.copy[0]
        self._note_reward(transition.reward, transition.terminated)
        self._note_pair(transition.state, transition.action)
        ledger["steps"] += 1
        ledger["credit"] += self._share() - (not self.is_home[copy])
        if abs(ledger["credit"]) > (ledger["repeats"] / 2 + _SMALL_WORLD) * len(self.is_home):
            self.start_episode()

    def _share(self) -> float:
        ledger = self.ledger[0]
        share = math.sqrt(min(1, (ledger["repeats"] + _SMALL_WORLD) / ledger["steps"])) / 2
        if not ledger["has_goal"] and ledger["low"] >= ledger["low_inside"]:
            return min(10 * share, 1.0)
        if not ledger["has_goal"] or ledger["high_at_home"] < ledger["high"]:
            return min(4 * share, 0.8)
        return share

    def start_episode(self) -> None:
        """Give the next turn to whoever is owed it."""
        self.is_home[self.copy[0]] = self.ledger[0]["credit"] < 0

    def _note_reward(self, reward: float, terminated: bool) -> None:
        """Watch for a gain, a way out of constant cost, or rewards of more than two sizes."""
        ledger = self.ledger[0]
        if not ledger["steps"]:
            ledger["low"] = ledger["low_inside"] = ledger["high"] = reward
            ledger["high_at_home"] = -math.inf
        if self.is_home[self.copy[0]]:
            ledger["high_at_home"] = max(ledger["high_at_home"], reward)
        if not terminated:
            ledger["low_inside"] = min(ledger["low_inside"], reward)
        is_third = ledger["low"] != ledger["high"] and ledger["low"] != reward != ledger["high"]
        ledger["has_goal"] |= reward > 0 or (terminated and ledger["high"] < 0) or is_third
        ledger["low"], ledger["high"] = min(ledger["low"], reward), max(ledger["high"], reward)

    def _note_pair(self, state: int, action: int) -> None:
        ledger = self.ledger[0]
        word = scramble(unsigned(state) * unsigned(65_537) + unsigned(action))
        slot = unsigned((state % _SLOTS * 16 + action % 16 + action // 16 * 524_287) % _SLOTS)
        mark = np.int64(word >> unsigned(50)) * 4 + 2
        if self.marks[slot] | 1 != mark | 1:
            self.marks[slot] = mark
        else:
            ledger["repeats"] += self.marks[slot] == mark and ledger["repeats"] < _SLOTS
            self.marks[slot] = mark | 1

    def reset(self) -> None:
        """Forget everything, and set out."""
        if self.ledger["steps"][0]:
            self.marks[:] = 0
        self.ledger[:], self.is_home[:] = 0, False

    def spread(self, copies: int) -> Ints:
        """Let each copy take its own turns, and return the array that selects one."""
        vars(self)["is_home"] = np.pad(self.is_home, (0, max(0, copies - len(self.is_home))))
        return self.copy

    def state_dict(self) -> StateDict:
        """Return the rate as plain data."""
        slots = np.flatnonzero(self.marks[: _SLOTS * bool(self.ledger["steps"][0])])
        marks = {"slots": slots, "marks": self.marks[slots]}
        return {"floor": self.floor, **marks, "ledger": self.ledger, "is_home": self.is_home}

    @classmethod
    def from_state_dict(cls, state: StateDict) -> Self:
        """Rebuild a rate."""
        rate = cls(state["floor"])
        rate.spread(len(state["is_home"]))
        rate.marks[state["slots"]], rate.ledger[:] = state["marks"], state["ledger"]
        rate.is_home[:] = state["is_home"]
        return rate
