import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import minigrid  # noqa: F401 (its IDs must be registered before a sandbox copies the registry)
import numpy as np
import pytest
from scipy import stats

from loco_gym import streams
from loco_gym.cli import main
from loco_gym.files import atomic

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("[ae]*/README.md"))]


def samples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    """Leave out `reproduce`, which is slow and has tests of its own."""
    lines = [line for sample in samples(page, "sh") for line in sample.splitlines()]
    return [line for line in lines if re.match("loco-gym (?!reproduce)", line)]


@pytest.fixture
def sandbox(tmp_path, monkeypatch):
    """A working folder like a clone's, and a registry that is put back afterwards."""
    (tmp_path / "envs").symlink_to(ROOT / "envs")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(gym.envs.registration, "registry", dict(gym.registry))


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(
            page, id=page.name, marks=[pytest.mark.slow] * ("stable_baselines3" in "".join(code))
        )
        for page in PAGES
        if (code := samples(page, "python"))
    ],
)
def test_python_samples_run_and_print_what_their_comments_say(page, capsys):
    code = "\n".join(samples(page, "python"))
    exec(compile(code, page, "exec"), {"__name__": "__main__"})
    printed = capsys.readouterr().out.splitlines()
    for promised in re.findall(r"^print\(.*\)  # (.*)", code, re.MULTILINE):
        assert promised in printed


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
@pytest.mark.slow
def test_commands_run(page):
    for command in commands(page):
        with pytest.raises(SystemExit, match="0"):
            main(shlex.split(command, comments=True)[1:])


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize(
    "script",
    sorted([*ROOT.glob("agents/*.py"), *ROOT.glob("envs/*.py")]),
    ids=lambda path: path.name,
)
@pytest.mark.slow
def test_example_scripts_learn_their_task(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert re.search(r"greedy return: (1\.0|-13\.0|0\.9\d+)\n", capsys.readouterr().out)


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize("path", sorted(ROOT.glob("envs/*.txt")), ids=lambda path: path.name)
def test_example_maps_load(path):
    assert gym.make("LOCO/GridWorld-v0", layout=path).unwrapped.mdp.reachable.all()


def test_importing_is_light_and_registers_the_ids():
    program = """
import sys, gymnasium, numba.core.event
with numba.core.event.install_recorder("numba:compile") as compiled:
    import loco_gym.cli
print(sorted({"matplotlib", "pandas", "minigrid", "dask", "torch"} & set(sys.modules)))
print(len(compiled.buffer), gymnasium.spec("LOCO/Maze-v0").id)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == [
        "[]",
        "0",
        "LOCO/Maze-v0",
    ]


def test_the_module_runs_as_the_command():
    output = subprocess.check_output([sys.executable, "-m", "loco_gym", "--version"], text=True)
    assert re.fullmatch(r"loco-gym \d+\.\d+\.\d+\n", output)


def test_a_failed_write_leaves_the_old_file_whole(tmp_path):
    def write_half():
        with atomic(path) as scratch:
            scratch.write_text("half")
            raise OSError("disk full")

    path = tmp_path / "table.csv"
    path.write_text("old")
    with pytest.raises(OSError, match="disk full"):
        write_half()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_streams_are_splitmix64_uniform_and_unrelated():
    assert streams.uniform(np.zeros(1, np.uint64)) == (0xE220A8397B1DCDAF >> 11) / 2**53
    each = [streams.new_stream(role, 0) for role in streams.Role]
    draws = np.array([[streams.uniform(stream) for _ in range(5000)] for stream in each])
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.01
    assert np.corrcoef(draws) == pytest.approx(np.eye(len(each)), abs=0.05)


def test_the_api_reference_is_current():
    page = runpy.run_path(str(ROOT / "docs/make_api.py"))["page"]()
    assert page == (ROOT / "docs/api.md").read_text(encoding="utf-8"), "run docs/make_api.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in titles]


def test_a_console_without_greek_letters_loses_only_those():
    command = [sys.executable, "-m", "loco_gym", "compare", "--help"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert b"--matched" in output
