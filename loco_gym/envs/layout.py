"""Maps: from text or a file to a validated grid of letters."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from loco_gym.arrays import Bools, Ints, read_only

WALL, FLOOR, START, GOAL = b"#", b".", b"S", b"G"
MAX_SQUARES = 3_000 * 3_000
_MAX_FILE_BYTES = 8 * MAX_SQUARES
_UNKNOWN_LETTER = re.compile(r"[^#.SGsg ]")


class MapError(ValueError):
    """A map that cannot be used. The message gives the line, counted from 1."""


@dataclass(frozen=True, eq=False, repr=False)
class Layout:
    """A gridworld's map. Its states are the cells that are not walls, in reading order."""

    grid: NDArray[np.bytes_]
    """One letter a square: `#` wall, `.` floor, `S` start, `G` goal."""

    def __str__(self) -> str:
        return "\n".join(row.tobytes().decode() for row in self.grid)

    def __repr__(self) -> str:
        return "Layout({} × {}, {} cells)".format(*self.grid.shape, self.n_cells)

    @cached_property
    def cells(self) -> Ints:
        """The (row, column) of each state, [S, 2]."""
        return read_only(np.argwhere(self.grid != WALL))

    @property
    def n_cells(self) -> int:
        """The number of states."""
        return len(self.cells)

    def states_marked(self, letter: bytes) -> Bools:
        """Mark the states whose square holds `letter`."""
        return np.asarray(self.grid[self.grid != WALL] == letter)

    def without_goal(self) -> "Layout":
        """Return the same map as a reward-free world."""
        return Layout(read_only(np.where(self.grid == GOAL, FLOOR, self.grid)))


LayoutSource: TypeAlias = str | os.PathLike[str] | Sequence[str] | Layout


def load_layout(source: LayoutSource) -> Layout:
    """Read a map from its text, a list of its rows, or the path of a UTF-8 file."""
    if isinstance(source, Layout):
        return source
    if isinstance(source, os.PathLike):
        return _read(Path(source).expanduser())
    if not isinstance(source, str):
        if not isinstance(source, Sequence) or not all(isinstance(row, str) for row in source):
            raise TypeError(f"layout must be a map's text, its rows or a path, got {source!r}")
        return _parse("\n".join(row.rstrip() for row in source))
    try:
        return _parse(source)
    except MapError as error:
        if "\n" in source or "\r" in source or len(source) > 4096:
            raise
        path = os.path.expanduser(source)  # noqa: PTH111 (pathlib raises on some texts)
        if os.path.isfile(path):  # noqa: PTH113
            return _read(Path(path))
        raise MapError(f"{source!r} names no file, and is no map: {error}") from None


def _read(path: Path) -> Layout:
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise MapError(f"a map file may have at most {_MAX_FILE_BYTES:,} bytes")
        return _parse(path.read_text(encoding="utf-8"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise MapError(f"{path}: line {line} is not UTF-8 text; save the map as UTF-8") from None
    except MapError as error:
        raise MapError(f"{path}: {error}") from None


def _parse(text: str) -> Layout:
    lines = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))
    filled = [number for number, line in enumerate(lines, 1) if line.strip()]
    if not filled:
        raise MapError("the map is empty")
    first, last = filled[0], filled[-1]
    rows = [line.strip() for line in lines[first - 1 : last]]
    width = len(rows[0])
    check_size(len(rows), width)
    for number, row in enumerate(rows, first):
        if unknown := _UNKNOWN_LETTER.search(row):
            column = lines[number - 1].index(row) + unknown.start() + 1
            raise MapError(
                f"line {number}, column {column}: unknown letter {unknown[0]!r}; "
                "use # for wall, . for floor, S for start and G for goal"
            )
        if not row:
            raise MapError(f"line {number} is blank, in the middle of the map")
        if len(row) != width:
            raise MapError(
                f"ragged rows: line {number} has {len(row)} squares, but line {first} has {width}"
                " (write floor at the end of a row as '.')"
            )
    letters = "".join(rows).upper().replace(" ", ".").encode()
    grid = np.frombuffer(letters, "S1").reshape(len(rows), width)
    if START not in letters:
        where = f"line {first}" if first == last else f"lines {first} to {last}"
        raise MapError(f"the map has no start: put an S on {where}")
    if GOAL in letters:
        _check_connected(grid, first)
    return Layout(grid)


def check_size(height: int, width: int) -> None:
    """Refuse a map that is too large, before it is built."""
    if height * width > MAX_SQUARES:
        raise MapError(f"a map may have at most {MAX_SQUARES:,} squares, got {height} × {width}")


def _check_connected(grid: NDArray[np.bytes_], first_line: int) -> None:
    from scipy import ndimage  # slow to import, so left until a map is read

    region, _ = ndimage.label(grid != WALL)
    for letter, other, fault in (
        (GOAL, START, "the goal in square {} is unreachable from the start"),
        (START, GOAL, "every goal is unreachable from the start in square {}"),
    ):
        cut_off = (grid == letter) & ~np.isin(region, region[grid == other])
        if cut_off.any():
            row, column = np.argwhere(cut_off)[0]
            raise MapError(f"line {first_line + row}: {fault.format(column + 1)}")
