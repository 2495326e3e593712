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
