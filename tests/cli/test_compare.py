from pathlib import Path

import pandas as pd
import pytest

import loco_gym as lg
from loco_gym.recipes.explorers import EXPLORERS

SWEEP = """
envs = ["line.txt,slip=0.1", { name = "room", size = [2, 3] }]
seeds = 5
steps = 1e2
until = "first_reward"

[methods]
"[bold]greedy" = ["q-learning", "none"]
random = { agent = "q-learning", explorer = "constant,epsilon=1" }
"""


def test_flags_give_the_table_that_python_does_in_80_columns(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    explorer = f"constant,epsilon=[0.1,0.5],label={'long' * 20}"
    flags = f"--env room,size=4 --explorer {explorer} --seeds 3,4 --steps 300 --workers 1"
    code, output = command("compare", *flags.split())
    table = lg.compare("room,size=4", explorers=explorer, seeds=[3, 4], steps=300, workers=1)
    assert code == 0
    assert pd.read_csv("results/runs.csv").first_reward.equals(table.first_reward)
    assert f" {lg.sweeps.summary(table).iqm[0]:,.0f} " in output
    assert max(map(len, output.splitlines())) <= 80
    assert "…" not in output


def test_a_file_from_windows_finds_its_maps_and_yields_to_flags(command):
    Path("study").mkdir()
    Path("study/line.txt").write_text("S.G")
    Path("study/sweep.toml").write_text(SWEEP, encoding="utf-8-sig", newline="\r\n")
    code, output = command("compare", "study/sweep.toml", "--seeds", "2", "--workers", "1")
    table = pd.read_csv("results/runs.csv")
    assert (code, len(table)) == (0, 12)
    assert table.env.unique().tolist() == ["study/line.txt,slip=0.1", "room,size=2", "room,size=3"]
    assert "[bold]greedy" in output


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"explorer = 'none'", "Did you mean explorers?"),
        (b"envs = [maze]", "line 1"),
        ("envs = 'maze'".encode("utf-16"), "save it as UTF-8"),
        (b"envs = 'maze'\n[methods]\nseeds = 3", "move it above [methods]"),
        (b"envs = 'maze'\nsteps = '100'", "steps must be a whole number"),
        (b"", "name an environment"),
    ],
)
def test_a_bad_file_is_refused(command, content, message):
    Path("sweep.toml").write_bytes(content)
    code, output = command("compare", "sweep.toml")
    assert code == 1
    assert message in output
    assert not Path("results").exists()


def test_a_failure_sets_the_exit_code_after_all_is_written(command, monkeypatch):
    monkeypatch.setitem(EXPLORERS, "fragile", lambda env, seed: lg.Explorer(1 / (1 - seed)))
    flags = "--env S.G --explorer fragile --seeds 2 --steps 20 --workers 1 --until first-reward"
    code, output = command("compare", *flags.split())
    assert code == 1
    assert "1 of 2 runs failed" in output
    assert "seed 1: ZeroDivisionError" in output
    assert pd.read_csv("results/summary.csv").runs[0] == 1
