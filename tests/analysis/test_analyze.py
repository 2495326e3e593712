import json
import math

import gymnasium as gym
import models
import numpy as np
import pytest

import loco_gym as lg

QUICK = 0.05  # patience, which mostly goes into the cover time


def quick(source, **options):
    return lg.analyze(source, **{"patience": QUICK, **options})


@pytest.mark.parametrize(
    "name",
    [
        *(name for name in gym.registry if name.startswith("LOCO/")),
        *("FrozenLake-v1", "CliffWalking-v1", "Taxi-v4", "minigrid:MiniGrid-DoorKey-5x5-v0"),
    ],
)
@pytest.mark.slow
def test_every_world_gets_a_whole_report(name):
    report = quick(gym.make(name, **{"samples": 20} if "Pinball" in name else {}), patience=0.2)
    for measure in report.values():
        assert math.isnan(measure.value) == (measure.kind == "left out")
        assert measure.note or (math.isfinite(measure.value) and "bound" not in measure.kind)
    assert report["start_value"].value <= report["max_value"].value + 1e-9
    assert report["environmental_norm"].value <= report["span"].value / 2 + 1e-9
    assert len(report.maps) == 4
    assert report.board is None or len(report.board.cells) == report.mdp.n_states
    assert all(measure.label in str(report) for measure in report.values())


def test_the_classic_four_rooms():
    layout = lg.envs.load_layout(lg.envs.WORLDS["FourRooms"]).without_goal()
    report = quick(lg.envs.GridWorld(layout))
    expected = {"slem": 0.994274, "kappa_gen": 0.996577, "mixing_time": 164, "diameter": 20}
    for name, value in expected.items():
        assert (report[name].value, report[name].kind) == (pytest.approx(value, abs=1e-6), "exact")
    assert "no reward stands out" in report["hitting_time"].note


def test_river_swim_and_taxi():
    report = quick(models.river_swim(6))
    assert float(report["diameter"]) == pytest.approx(14.7223, abs=1e-4)
    assert float(report["gain"]) == pytest.approx(0.42862, abs=1e-5)
    report = quick(gym.make("LOCO/NoisyTaxi-v0"))
    values = [round(report[name].value, 3) for name in ("max_value", "span", "environmental_norm")]
    assert values == [7.333, 0.885, 0.055]


@pytest.mark.parametrize("name", ["FrozenLake-v1", "CliffWalking-v1"])
def test_time_to_reward_is_that_of_random_play(name):
    """The oracle is one dense system, with each failure joined straight to the start."""
    env = gym.make(name)
    report, table = quick(env), env.unwrapped.P
    start, goal, moves = env.reset(seed=0)[0], len(table) - 1, np.zeros((len(table),) * 2)
    for state, actions in table.items():
        for chance, successor, _, ended in (each for row in actions.values() for each in row):
            moves[state, start if ended else successor] += chance / 4 * (successor != goal)
    times = np.linalg.solve(np.eye(len(table)) - moves, np.ones(len(table)))
    assert report["hitting_time"].value == pytest.approx(times[start])
    known = ~np.isnan(report.maps["hitting_time"])
    assert report.maps["hitting_time"][known] == pytest.approx(times[known])


def test_a_tiny_chance_of_success_keeps_its_digits():
    size = 200  # each step either goes on or ends the episode
    p, r = np.zeros((size + 2, 2, size + 2)), np.zeros((size + 2, 2))
    p[np.arange(size), 0, np.arange(size) + 1], p[:, 1, -1], r[size - 1, 0] = 1, 1, 1
    states = np.arange(size + 2)
    mdp = lg.TabularMDP.from_arrays(p, r, initial=1.0 * (states == 0), terminal=states >= size)
    assert quick(mdp)["hitting_time"].value == pytest.approx(2.0 ** (size + 1) - 2)


def test_infinite_figures_are_explained():
    p = np.zeros((4, 1, 4))  # state 0 cannot be reached, and 1 leads to either of two traps
    p[[0, 2, 3], 0, [0, 2, 3]], p[1, 0, 2:] = 1, 0.5
    report = quick(lg.TabularMDP.from_arrays(p, [[0], [0], [0], [1]], initial=[0, 1, 0, 0]))
    notes = {name: each.note for name, each in report.items() if each.value == math.inf}
    assert notes["diameter"] == notes["cover_time"] == "no path leads from state 2 to state 1"
    assert "2 closed classes" in notes["mixing_time"]
    assert "trapped" in notes["hitting_time"]
    assert report.maps["hitting_time"].tolist()[1:] == [math.inf, math.inf, 1]
    assert float(report["gain"]) == pytest.approx(0.5)
    data = json.loads(report.to_json(), parse_constant=pytest.fail)
    assert data["measures"]["diameter"]["value"] == "Infinity"

    cycle = quick(lg.TabularMDP.from_arrays(models.ring(3, 1)[:, np.newaxis], np.eye(3)[:, :1]))
    assert "period 3" in cycle["mixing_time"].note


def test_bounds_that_stand_in_for_costly_figures_hold():
    env = lg.envs.GridWorld(lg.envs.load_layout(lg.envs.maze(19)).without_goal(), slip=0.2)
    hasty, patient = lg.analyze(env, patience=2e-3), lg.analyze(env, patience=0.3)
    for name in ("diameter", "cover_time", "mixing_time", "kappa_gen"):
        assert hasty[name].kind == "lower bound"
        assert patient[name].kind in ("exact", "estimated")
        assert 0.1 * patient[name].value < hasty[name].value <= patient[name].value + 1e-9


def test_a_forbidden_action_changes_nothing():
    lake = lg.TabularMDP.from_env(gym.make("FrozenLake8x8-v1"))
    p = lake.transitions.toarray().reshape(64, 4, 64)[:, [0, 1, 2, 3, 0]]
    r = np.column_stack([lake.rewards, np.full(64, -1e9)])
    masked = quick(lg.TabularMDP.from_arrays(p, r, initial=lake.initial, terminal=lake.terminal))
    plain = quick(lake)
    for name in ("start_value", "environmental_norm", "action_gap", "gain", "bias_span"):
        assert masked[name].value == pytest.approx(plain[name].value, abs=1e-8)


@pytest.mark.parametrize(("rewards", "gain"), [([[0.5, 1], [0, 0]], 0.5), ([[0.5, 0], [1, 1]], 1)])
def test_a_very_rare_exit_counts_in_the_long_run(rewards, gain):
    p = [[[1, 0], [1 - 1e-12, 1e-12]], [[0, 1], [0, 1]]]
    assert lg.solve_average(lg.TabularMDP.from_arrays(p, rewards)).gain[0] == pytest.approx(gain)


def test_a_chain_that_rounding_defeats_gets_no_false_figure():
    size, states = 1200, np.arange(1200)  # its SLEM is 0.6434
    p = np.zeros((size, 1, size))
    for step, chance in ((1, 0.1), (-2, 0.6), (0, 0.3)):
        p[states, 0, np.clip(states + step, 0, size - 1)] += chance
    assert not quick(lg.TabularMDP.from_arrays(p, np.eye(size, 1)))["slem"].value > 0.644
    slow = lg.TabularMDP.from_arrays([[[1, 1e-25]], [[1e-25, 1]]], [[0], [1]])
    assert quick(slow)["mixing_time"].kind == "lower bound"


@pytest.mark.parametrize("name", ["MountainCar-v0", "CartPole-v1", "FrozenLake8x8-v1"])
def test_a_reward_that_random_play_never_saw_gets_no_time(name):
    report = quick(gym.make(name), model_steps=1500)
    assert report["hitting_time"].kind == "left out"
    assert name != "MountainCar-v0" or report["max_value"].value == pytest.approx(-20)


def test_a_task_with_no_model_is_estimated_on_a_copy():
    env = gym.wrappers.TransformReward(gym.make("FrozenLake-v1"), lambda reward: 10 * reward)
    env.reset(seed=1)
    randomness = env.np_random.bit_generator.state
    report = quick(env, model_steps=20_000)
    assert env.np_random.bit_generator.state == randomness
    assert "estimated from 20,000 steps" in report.notes[0]
    assert {each.kind for name, each in report.items() if name != "actions"} == {"estimated"}
    assert report["max_value"].value == pytest.approx(7.2, abs=1.5)


def test_the_notebook_display_has_the_maps_and_keeps_text_as_text():
    report = quick(gym.make("FrozenLake-v1"))
    report.notes.append("<script>")
    html = report._repr_html_()
    assert "data:image/png" in html
    assert "<script>" not in html
    panel = next(axes for axes in report.plot().axes if axes.get_title() == "Optimal value")
    assert np.allclose(panel.images[-1].get_array().ravel(), lg.solve(report.mdp).values)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("LOCO/Maze-v0", {}, "gymnasium.Env"),
        (gym.make("Pendulum-v1"), {}, "Discrete"),
        (models.river_swim(3), {"gamma": 1}, "gamma"),
        (models.river_swim(3), {"patience": 0}, "patience"),
        (models.river_swim(3), {"model_steps": 9}, "model_steps"),
    ],
)
def test_bad_arguments_are_named(source, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lg.analyze(source, **options)
