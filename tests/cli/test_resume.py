import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from loco_gym.cli import runs


def tables(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.csv")}


@pytest.mark.parametrize(
    ("world", "options"),
    [
        ("LOCO/Maze-v0", "--explorer memory-loco --replay 2 --slip 0.1 --seed 4"),
        ("LOCO/RiverSwim-v0,size=4", "--agent psrl --reward-range 0 2"),
        ("Blackjack-v1", "--agent r-max --known 2 --reward-range -1 1"),
        ("CartPole-v1", "--explorer epsilon-loco --model-steps 500"),
        ("MiniGrid-DoorKey-5x5-v0", "--explorer decay --decay-steps 900"),
    ],
)
@pytest.mark.slow
def test_a_resumed_run_writes_what_a_whole_one_does(run, monkeypatch, world, options):
    whole = run(world, *options.split(), "--steps", "1500", "--out", "whole")
    run(world, *options.split(), "--steps", "777")
    monkeypatch.setattr(runs, "_SECONDS_BETWEEN_SAVES", 0)
    for limit in (["--steps", "1500"], []):  # the second has nothing left to do
        code, printed = run(world, "--resume", *limit)
        assert (code, printed.replace("results", "whole")) == whole
        assert tables("results") == tables("whole")


def test_options_must_be_as_they_were_and_a_fresh_start_loses_nothing(run):
    run("S.G", "--episodes", "5", "--alpha", "0.3")
    before = Path("results/checkpoint.npz").read_bytes()
    assert "a run with --alpha 0.3" in run("S.G", "--resume", "--alpha", "0.5")[1]
    assert "a run with no --slip" in run("S.G", "--resume", "--slip", "0.5")[1]
    assert "a run on S.G" in run("Taxi-v4", "--resume")[1]
    assert run("S.G", "--resume", "--alpha", "0.3", "--gamma", "0.99")[0] == 0
    run("S..G", "--episodes", "5")
    assert Path("results/checkpoint.previous.npz").read_bytes() == before
    Path("results/checkpoint.npz").write_bytes(before[:-99])
    assert "is damaged" in run("S.G", "--resume")[1]


@pytest.mark.slow
def test_ctrl_c_saves_a_run_that_resumes_exactly(run):
    arguments = ["FrozenLake-v1", "--explorer", "memory-loco"]
    command = [sys.executable, "-m", "loco_gym", "train", *arguments, "--steps", "1e12"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        while not Path("results").exists() and process.poll() is None:
            time.sleep(0.05)
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        printed = process.communicate()[0]
    assert process.returncode == 130
    assert "add --resume" in printed
    total = str(int(printed.split()[2].replace(",", "")) + 500)
    run("FrozenLake-v1", "--resume", "--steps", total)
    run(*arguments, "--steps", total, "--out", "whole")
    assert tables("results") == tables("whole") != {}


def test_a_map_whose_goal_has_moved_is_refused(run):
    Path("map.txt").write_text("S..\n..G")
    run("map.txt,slip=0.1", "--episodes", "5")
    assert run("map.txt,slip=0.10", "--resume")[0] == 0
    Path("map.txt").write_text("S.G\n...")
    assert "another map" in run("map.txt,slip=0.1", "--resume")[1]
