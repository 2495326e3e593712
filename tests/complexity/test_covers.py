from itertools import product

import gymnasium as gym
import numpy as np
import pytest
import reference
from scipy import sparse

import loco_gym as lg
from loco_gym.complexity import monte_carlo_cover, static_cover
from loco_gym.envs.maps import HYBRID_WALL_COLUMN


def as_mdp(matrix):
    return lg.TabularMDP.from_arrays(matrix, np.zeros((len(matrix), 1)))


def room_and_maze(**options):
    env = gym.make("LOCO/Hybrid-v0")
    values, columns = lg.local_complexity(env, **options), env.unwrapped.layout.cells[:, 1]
    return values[columns < HYBRID_WALL_COLUMN], values[columns > HYBRID_WALL_COLUMN]


@pytest.mark.parametrize("seed", range(5))
def test_the_covers_order_room_and_maze_in_opposite_ways(seed):
    room, maze = room_and_maze(tau=10, cover="static", seed=seed)
    assert np.greater.outer(maze, room).mean() >= 0.95
    assert (room.mean(), maze.mean()) == pytest.approx((0.74, 0.92), abs=0.015)
    room, maze = room_and_maze(tau=10, cover="monte_carlo", seed=seed)
    assert np.greater.outer(room, maze).mean() >= 0.90
    assert (room.mean(), maze.mean()) == pytest.approx((0.68, 0.55), abs=0.015)


@pytest.mark.parametrize("options", [{"tau": 50}, {"smoothing": 1}])
def test_the_monte_carlo_order_flips_with_long_walks_or_heavy_smoothing(options):
    room, maze = room_and_maze(cover="monte_carlo", **options)
    assert maze.mean() > room.mean()


@pytest.mark.parametrize(
    ("name", "build"), [("static", static_cover), ("monte_carlo", monte_carlo_cover)]
)
@pytest.mark.parametrize("world", ["LOCO/FourRooms-v0", "FrozenLake-v1"])
def test_covers_follow_algorithms_4_and_5(world, name, build):
    mdp = lg.TabularMDP.from_env(gym.make(world))
    cover, chain = build(mdp, 6, seed=3), mdp.uniform_chain().toarray()
    for start, walk in enumerate(cover.walks):
        assert walk[0] == start
        assert chain[walk[:-1], walk[1:]].all()
        if name == "static":
            assert (len(set(walk[:-1])), len(set(walk))) == (5, 6)
        else:
            assert len(walk) == 7
        assert cover.subsets[start].tolist() == sorted(set(walk))
        assert cover.chains[start].matrix.shape == (len(set(walk)),) * 2
    expected = [reference.estimate([walk]) for walk in cover.walks]
    assert lg.local_complexity(mdp, 6, name, seed=3, walks=1) == pytest.approx(expected)


@pytest.mark.parametrize(("size", "tau"), [(3, 5), (12, 2)])
def test_the_oracle_is_the_expectation_over_all_walks(size, tau):
    matrix, expected = reference.ergodic_chain(size, 0.9, 0), np.zeros(size)
    for walk in product(range(size), repeat=tau + 1):
        expected[walk[0]] += matrix[walk[:-1], walk[1:]].prod() * reference.estimate([walk])
    oracle = lg.local_complexity(as_mdp(matrix), tau, "monte_carlo", walks=40_000)
    assert oracle == pytest.approx(expected, abs=0.004)


def test_a_static_walk_ends_when_no_state_is_left_to_find():
    matrix = [[0, 0.5, 0, 0.5], [0, 0.5, 0.5, 0], [0, 1, 0, 0], [0, 0, 0, 1]]
    for seed in range(5):
        walks = static_cover(as_mdp(matrix), 10, seed=seed).walks
        assert walks[0][-1] in (2, 3)
        assert walks[3].tolist() == [3]
        assert all(walk[-1] not in walk[:-1] for walk in walks)


def test_a_static_walk_against_a_drift_is_cut_off():
    matrix = 0.99 * np.eye(30, k=-1) + 0.01 * np.eye(30, k=1)
    matrix[0, 0], matrix[-1, -1] = 0.99, 0.01
    assert len(static_cover(as_mdp(matrix), 10).walks[0]) == 50 * 10**2 + 1


def test_seeds_and_scaling():
    env = gym.make("LOCO/Maze-v0")
    raw = lg.local_complexity(env, seed=1)
    assert np.array_equal(raw, lg.local_complexity(env, seed=1))
    assert not np.array_equal(raw, lg.local_complexity(env, seed=2))
    scaled = lg.local_complexity(env, seed=1, normalize=True)
    assert scaled == pytest.approx((raw - raw.min()) / (raw.max() - raw.min()))
    assert not lg.local_complexity(env, tau=1, normalize=True).any()


@pytest.mark.parametrize(
    "options",
    [
        {"tau": 0},
        {"tau": 2.5},
        {"tau": np.nan},
        {"tau": 10**6},
        {"cover": "fixed"},
        {"walks": 0},
        {"seed": -1},
        {"smoothing": -1},
    ],
)
def test_bad_arguments(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        lg.local_complexity(gym.make("LOCO/Maze-v0"), **options)


def test_many_starts_and_many_ends_need_no_dense_table():
    size = 100_000
    ring = sparse.eye_array(size, k=1) + sparse.eye_array(size, k=1 - size)
    mdp = lg.TabularMDP.from_arrays(ring, np.zeros((size, 1)), terminal=np.arange(size) % 2 == 0)
    assert np.median(lg.local_complexity(mdp, 3, "monte_carlo", walks=1)) == pytest.approx(0.5)
