import gymnasium as gym
import numpy as np
import pytest
from matplotlib.figure import Figure

import loco_gym as lg


@pytest.mark.parametrize(
    ("name", "options", "state"),
    [
        ("LOCO/FourRooms-v0", {}, 11),
        ("FrozenLake8x8-v1", {"is_slippery": False}, 9),
        ("CliffWalking-v1", {}, 14),
    ],
)
def test_a_boards_moves_are_the_environments(name, options, state):
    env = gym.make(name, **options)
    board, mdp = lg.plots.board_of(env), lg.TabularMDP.from_env(env)
    successors = mdp.transitions.indices.reshape(-1, 4)[state]
    assert np.array_equal(board.cells[successors] - board.cells[state], board.moves)


def test_values_and_arrows_land_on_their_cells():
    layout, axes = lg.envs.load_layout("S#\n.G"), Figure().subplots()
    image = lg.plots.policy_map(axes, layout, [[0, 0, 3, 0], [5, 5, 0, 0], [0, 0, 0, 0]])
    assert image.get_array().tolist() == [[3, None], [5, None]]
    (arrows,) = axes.collections
    drawn = np.column_stack([arrows.X, arrows.Y, arrows.U, arrows.V]).tolist()
    assert drawn == [[0, 0, 0, 1], [0, 1, 0, -1], [0, 1, 1, 0]]


def test_long_learning_curves_show_means_of_blocks():
    axes = Figure().subplots()
    lg.plots.learning_curve(axes, np.arange(1, 251))
    assert np.array_equal(*axes.lines[0].get_data())
    assert len(axes.lines[0].get_xdata()) == 83


def test_states_that_share_a_square_are_combined():
    board = lg.plots.Board(np.full((1, 3), b"."), np.array([[0, 0], [0, 0], [0, 1], [-1, -1]]))
    for combine, expected in {"mean": -2, "max": -1, "sum": -4}.items():
        image = board.image([-1, -3, np.nan, 7], combine)
        assert np.array_equal(image, [[expected, np.nan, np.nan]], equal_nan=True)


def test_taxi_states_lie_where_the_taxi_is():
    env = gym.make("Taxi-v4").unwrapped
    squares = [tuple(env.decode(state))[:2] for state in range(500)]
    assert np.array_equal(lg.plots.board_of(env).cells, squares)


def test_minigrid_states_lie_where_the_agent_is():
    env = gym.make("minigrid:MiniGrid-DoorKey-6x6-v0")
    env.reset(seed=3)
    board, keys = lg.plots.board_of(env), lg.TabularMDP.from_env(env).keys.tolist()
    assert {b"S", b"G", b"D", b"K", b"#"} < set(board.letters.ravel().tolist())
    for action in np.random.default_rng(0).integers(3, size=50):
        env.step(action)
        state = keys.index(lg.states.MiniGridStates(env).key())
        assert tuple(board.cells[state]) == tuple(env.unwrapped.agent_pos)[::-1]
