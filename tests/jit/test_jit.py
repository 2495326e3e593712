import gc
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import loco_gym as lg
from loco_gym.jit import bind, kernel

PROGRAM = """
import numpy as np
from loco_gym import streams
table = np.array([0, 2]), np.array([0.5, 1.0])
print(streams.draw_entry(np.zeros(1, np.uint64), *table, 0))
print(sum(streams.draw_entry.stats.cache_hits.values()))
"""


@pytest.fixture
def package(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(Path(lg.__file__).parent, tmp_path / "loco_gym", ignore=ignore)


def draw_and_cache_hits(package, **variables):
    environment = {**os.environ, "NUMBA_CACHE_DIR": "", **variables}
    output = subprocess.check_output(
        [sys.executable, "-c", PROGRAM], cwd=package.parent, env=environment
    )
    return output.decode().split()


@pytest.mark.slow
def test_the_cache_hits_until_any_source_file_changes(package):
    assert draw_and_cache_hits(package) == ["1", "0"]
    assert draw_and_cache_hits(package) == ["1", "1"]
    with (package / "arrays.py").open("a") as other_file:
        other_file.write("# edited\n")
    assert draw_and_cache_hits(package) == ["1", "0"]


def test_works_with_nowhere_to_write(package):
    for folder in [package, *filter(Path.is_dir, package.rglob("*"))]:
        (folder / "__pycache__").touch()  # a file in the folder's place stops even root
    nowhere = str(package / "py.typed")
    assert draw_and_cache_hits(package, HOME=nowhere, XDG_CACHE_HOME=nowhere) == ["1", "0"]


def test_numba_still_honours_the_private_option_that_turns_its_runtime_off():
    @kernel
    def allocate():
        return len([1, 2])

    with pytest.raises(Exception, match="NRT"):
        allocate()


def test_a_bound_method_keeps_its_arrays_alive():
    rate = lg.rates.Oracle([0.25] * 100_000, epsilon=0, eta=1)
    epsilon = bind(rate).epsilon
    del rate
    gc.collect()
    assert epsilon(99_999) == 0.25


@pytest.mark.slow
def test_processes_may_compile_at_once_and_a_damaged_cache_is_only_slow(package):
    with ThreadPoolExecutor(3) as pool:
        assert [draw for draw, _ in pool.map(draw_and_cache_hits, [package] * 3)] == ["1"] * 3
    assert draw_and_cache_hits(package) == ["1", "1"]
    for suffix in ("nbc", "nbi"):
        for file in package.rglob(f"*.{suffix}"):
            file.write_bytes(file.read_bytes()[:40])
        assert draw_and_cache_hits(package) == ["1", "0"]
        assert draw_and_cache_hits(package) == ["1", "1"]
