import sys
from pathlib import Path

import gymnasium as gym
import pandas as pd
import pytest
from matplotlib.image import imread

import loco_gym as lg
from loco_gym.recipes.worlds import make_env


@pytest.mark.parametrize(
    ("world", "options", "greedy"),
    [
        ("LOCO/FourRooms-v0", "", "Greedy length  20\n"),
        (
            "LOCO/FourRooms-v0",
            "--explorer epsilon-loco --cover monte_carlo --episodes 900",
            "Greedy return  1 ",
        ),
        (
            "CliffWalking-v1",
            "--explorer memory-loco --tau 5 --replay 2 --episodes 300",
            "Greedy return  -13 ",
        ),
        ("Taxi-v4", "--explorer decay --decay-steps 99 --steps 6e4", "60,000 (step by step)"),
        (
            "MiniGrid-DoorKey-5x5-v0",
            "--layout-seed 0 --explorer epsilon-loco --replay 8 --steps 2e4",
            "Greedy return  0.9",
        ),
        ("CartPole-v1", "--explorer epsilon-loco --model-steps 999 --steps 3000", "3,000 (step"),
        ("rooms,rows=2", "--explorer persistent,mu=1.5 --agent q-learning,initial=1", "return  1 "),
        ("Blackjack-v1", "--steps 99", "of all 704 visited, reachable or not"),
        ("S..", "--episodes 3 --slip 0.1", "Greedy length  200\n"),
    ],
)
@pytest.mark.slow
def test_trains_and_writes_its_report(run, world, options, greedy):
    code, printed = run(world, *options.split())
    assert code == 0
    assert greedy in printed
    tables = {path.stem: pd.read_csv(path) for path in Path("results").glob("*.csv")}
    assert set(tables) == {"learning_curve", "visits", "policy"}
    assert all(imread(f"results/{name}.png").std() > 0.05 for name in tables)
    curve = tables["learning_curve"]
    assert tables["visits"].visits.sum() == curve.length.sum() + len(curve)


def test_a_map_file_with_an_awkward_name(run):
    name = "[red]$\\frac$ map.txt"
    Path(name).write_bytes(b"\xef\xbb\xbf s.#\r\n ..g\r\n")
    code, printed = run(name, "--episodes", "50", "--out", "[bold]/out")
    assert code == 0
    assert "[bold]/out" in printed
    assert pd.read_csv("[bold]/out/policy.csv").action[3] == 1


def test_an_id_from_a_module_in_the_working_folder(run, monkeypatch):
    monkeypatch.setattr("sys.path", [*sys.path])
    monkeypatch.setattr(gym.envs.registration, "registry", dict(gym.registry))
    Path("my_worlds.py").write_text("import loco_gym\nloco_gym.register_gridworld('My-v0', 'S.G')")
    assert "Greedy length  2\n" in run("my_worlds:My-v0", "--episodes", "20")[1]


@pytest.mark.parametrize("options", [[], ["--slip", "0"]])
def test_wrappers_registered_with_a_gridworld_are_kept(run, monkeypatch, options):
    monkeypatch.setattr(gym.envs.registration, "registry", dict(gym.registry))
    halve = gym.wrappers.ClipReward.wrapper_spec(min_reward=-0.5, max_reward=0.5)
    gym.register(
        "Clipped-v0",
        "loco_gym.envs:GridWorld",
        additional_wrappers=(halve,),
        kwargs={"layout": "S.G"},
    )
    assert "Greedy return  0.5 " in run("Clipped-v0", "--episodes", "20", *options)[1]


def test_slip_and_the_default_time_limit_reach_an_id():
    env = make_env("LOCO/GridWorld-v0", 0.25, None)
    assert (env.unwrapped.slip, env.spec.max_episode_steps) == (0.25, 200)
    assert make_env("LOCO/Maze-v0", 0.25, 7).spec.max_episode_steps == 7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bad.txt", "bad.txt: line 2, column 1: unknown letter 'x'"),
        ("missing.txt", "'missing.txt' names no map file and no environment"),
        ("maze-v0", "Did you mean LOCO/Maze-v0?"),
        ("Pendulum-v1", "must be Discrete"),
        ("CartPole-v1 --explorer epsilon-loco", "--model-steps"),
        ("Taxi-v4 --layout-seed 0", "--layout-seed is for MiniGrid"),
        ("MiniGrid-DoorKey-5x5-v0 --explorer epsilon-loco", "add --layout-seed 0"),
        ("LOCO/RiverSwim-v0 --agent distribution-norm-ucrl", "needs --p0"),
        ("LOCO/RiverSwim-v0 --agent ucrl", "Did you mean ucrl2?"),
        ("LOCO/RiverSwim-v0 --agent psrl --alpha 0.1", "--alpha needs --agent q-learning"),
        ("LOCO/RiverSwim-v0,size=1", "size must be at least 2"),
        ("Taxi-v4 --resume", "there is no results/checkpoint.npz"),
        ("Taxi-v4 --slip 0.1", "--slip is for gridworlds"),
        ("LOCO/Maze-v0 --epsilon nan", "epsilon must be a finite number"),
        ("LOCO/Maze-v0 --eta 0.5", "--eta needs --explorer epsilon-loco or memory-loco"),
        ("LOCO/Maze-v0 --explorer epsilon-loco --cover round", "cover must be one of"),
        ("LOCO/Maze-v0 --explorer vdbe,sigmar=1", "Did you mean sigma?"),
        ("LOCO/Maze-v0 --explorer constant,epsilon=1 --epsilon 0", "epsilon is given twice"),
        ("LOCO/Maze-v0 --explorer constant --move frontear", "Did you mean frontier?"),
        ("LOCO/Maze-v0 --episodes 0", "episodes must be at least 1"),
        ("LOCO/Maze-v0 --out bad.txt/inside", "bad.txt"),
    ],
)
def test_errors_are_one_line(run, arguments, message):
    Path("bad.txt").write_text("S.\nxG")
    code, printed = run(*arguments.split())
    assert code == 1
    assert printed.startswith("Error: ")
    assert message in printed
    assert printed.count("\n") == 1


@pytest.mark.parametrize(("slip", "alpha"), [("0", 0.5), ("0.1", 0.1)])
def test_chance_lowers_the_default_learning_rate(run, slip, alpha):
    run("S.G", "--slip", slip, "--episodes", "3")
    assert lg.load("results/checkpoint.npz", make_env("S.G")).agent.alpha == alpha
