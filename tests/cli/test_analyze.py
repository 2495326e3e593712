import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread


@pytest.fixture
def analyze(command):
    return lambda *arguments: command("analyze", *arguments, "--patience", "0.05")


def test_a_map_with_an_awkward_name_gets_its_table_and_files(analyze):
    name = "[red]$\\frac$.txt"
    Path(name).write_text("S..G")
    code, printed = analyze(name, "--out", "out", "--gamma", "0.5")
    assert code == 0
    assert f"{name}, at γ = 0.5" in printed
    assert pd.read_csv("out/maps.csv").value.tolist() == pytest.approx([0.25, 0.5, 1, 0])
    assert imread("out/maps.png").std() > 0.05
    assert json.loads(Path("out/report.json").read_text())["measures"]["diameter"]["value"] == 2


def test_a_users_own_arrays_give_json_and_nothing_else(analyze):
    np.savez("model.npz", p=[[[0.5, 0.5]], [[0.25, 0.75]]], r=[[0], [1]])
    code, printed = analyze("model.npz", "--json", "--out", "out")
    measures = json.loads(printed)["measures"]
    assert code == 0
    assert [measures[name]["value"] for name in ("slem", "gain")] == pytest.approx([1 / 4, 2 / 3])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bad.npz", "p row 1"),
        ("missing.npz", "missing.npz"),
        ("bad.npz --slip 0.1", "is a model"),
        ("maze-v0", "Did you mean LOCO/Maze-v0?"),
        ("LOCO/Maze-v0 --tau 0", "tau"),
    ],
)
def test_errors_are_one_line(analyze, arguments, message):
    np.savez("bad.npz", p=[[[0.5, 0.5]], [[0.25, np.nan]]], r=[[0], [1]])
    code, printed = analyze(*arguments.split())
    assert (code, printed.count("\n")) == (1, 1)
    assert message in printed
