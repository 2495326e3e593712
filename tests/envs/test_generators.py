import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from loco_gym.envs import WORLDS, hybrid, load_layout, maze, room, rooms

sides, seeds = st.integers(1, 16), st.integers(0, 1000)


def floor_of(text):
    return load_layout(text).grid[1:-1, 1:-1] != b"#"


def is_connected(floor):
    return ndimage.label(floor)[1] == 1


def is_tree(floor):
    passages = (floor[1:] & floor[:-1]).sum() + (floor[:, 1:] & floor[:, :-1]).sum()
    return is_connected(floor) and passages == floor.sum() - 1


@given(sides, sides, seeds)
def test_mazes_are_perfect_at_any_size(height, width, seed):
    floor = floor_of(maze(height, width, seed=seed))
    assert floor.shape == (height, width)
    assert is_tree(floor)
    floor[-1, -1] = False
    assert floor.size == 1 or is_connected(floor), "the goal must hide no cell"


@given(sides, st.integers(3, 20), seeds)
def test_hybrids_join_a_room_to_a_maze_by_one_door(height, width, seed):
    floor, wall = floor_of(hybrid(height, width, seed=seed)), (width - 1) // 2
    assert floor.shape == (height, width)
    assert floor[:, :wall].all()
    assert floor[:, wall].sum() == 1
    assert is_tree(floor[:, wall + 1 :])
    assert is_connected(floor)


@given(st.integers(1, 4), st.integers(1, 4), st.integers(1, 5), seeds)
def test_room_grids_have_one_door_in_each_wall(rows, columns, size, seed):
    floor = floor_of(rooms(rows, columns, size=size, seed=seed))
    assert floor.sum() == rows * columns * size**2 + rows * (columns - 1) + columns * (rows - 1)
    assert is_connected(floor)


@pytest.mark.parametrize("generate", [maze, hybrid, rooms])
def test_seeds(generate):
    assert generate(7, seed=1) == generate(7, seed=1) != generate(7, seed=2)


@pytest.mark.parametrize("generate", [room, maze, hybrid, rooms])
@pytest.mark.parametrize(("size", "message"), [(0, "at least 1"), (10**6, "at most 9,000,000")])
def test_bad_sizes(generate, size, message):
    with pytest.raises(ValueError, match=message):
        generate(size)


def test_named_worlds():
    floors = {name: floor_of(text) for name, text in WORLDS.items()}
    assert np.array_equal(floors["Larger"], np.ones((15, 15)))
    assert floors["FourRooms"].sum() == 104
    assert floors["Maze"].sum() == 97
    assert is_tree(floors["Maze"])
    assert floors["Hybrid"][:, :13].all()
    assert is_tree(floors["Hybrid"][:, 14:])
