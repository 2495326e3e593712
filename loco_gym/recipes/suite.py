"""A standard set of tasks to compare on, and another like it to tune on."""

from collections.abc import Callable

import gymnasium as gym

_SLIPS = 0, 0.2
# Of about 100, 550 and 1,900 cells. First to report on, then to tune on.
_SHAPES = {
    "maze": (["size=15", "size=31", "size=61"], ["size=17", "size=29", "size=59"]),
    "rooms": (
        ["rows=2,size=5", "rows=4,size=6", "rows=6,size=7"],
        ["rows=3,size=4", "rows=3,size=8", "rows=7,size=6"],
    ),
    "room": (["size=10", "size=23", "size=44"], ["size=12", "size=25", "size=42"]),
}
_NAMED = "Larger", "FourRooms", "Maze", "Hybrid"


def generated_worlds(tuning: bool = False) -> list[str]:
    """Return 18 mazes, room grids and open rooms, of 100 to 2,000 cells, with and without slip."""
    seed = f",seed={100 if tuning else 0}"
    return [
        f"{kind},{shape}{seed * (kind != 'room')},slip={slip}"
        for kind, shapes in _SHAPES.items()
        for shape in shapes[tuning]
        for slip in _SLIPS
    ]


def suite(tuning: bool = False) -> list[str]:
    """Return the generated worlds, FrozenLake, DeepSea, DoorKey, Taxi and the four named worlds.

    With `tuning`, sizes and layouts differ, and the tasks that have only one are left out.
    """
    seed, (lake, sea, key) = (100, (18, 16, 6)) if tuning else (0, (20, 20, 8))
    drawn = [
        f"frozen-lake,size={lake},seed={seed},as_model=true",
        f"LOCO/DeepSea-v0,size={sea},layout_seed={seed}",
        f"MiniGrid-DoorKey-{key}x{key}-v0,layout_seed={seed},as_model=true",
    ]
    fixed = [f"{_taxi()},as_model=true", *(f"LOCO/{name}-v0" for name in _NAMED)]
    return generated_worlds(tuning) + drawn + ([] if tuning else fixed)


def _taxi() -> str:
    return "Taxi-v4" if "Taxi-v4" in gym.registry else "Taxi-v3"


SUITES: dict[str, Callable[[], list[str]]] = {
    "suite": suite,
    "tuning-suite": lambda: suite(tuning=True),
}
