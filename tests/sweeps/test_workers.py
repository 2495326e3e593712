import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from pandas.testing import assert_frame_equal

import loco_gym as lg

pytestmark = pytest.mark.slow

# Later seeds wait for a file, so that the sweep is certain to be killed in mid-course.
SCRIPT = """
import os, sys, time
import loco_gym as lg

def gated(env, seed):
    while seed >= 3 and not os.path.exists("go"):
        time.sleep(0.05)
    open(f"ran-{seed}", "w").close()
    return lg.Explorer(0.2)

if __name__ == "__main__":
    lg.compare("maze,size=5,slip=0.1", explorers=gated, seeds=6, steps=2000, out="out", workers=2)
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_sweep_takes_its_workers_along_and_resumes(tmp_path, stop):
    (tmp_path / "sweep.py").write_text(SCRIPT)
    command = [sys.executable, "sweep.py"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as parent:
        try:
            wait_for(lambda: len(list(tmp_path.glob("out/finished/[!.]*"))) == 3)
            workers = psutil.Process(parent.pid).children()
            os.kill(parent.pid, stop)
            assert len(workers) >= 2
            wait_for(lambda: all(map(is_gone, workers)))
        finally:
            parent.kill()
    for mark in tmp_path.glob("ran-*"):
        mark.unlink()
    (tmp_path / "go").touch()
    subprocess.run(command, cwd=tmp_path, check=True)
    assert not [*tmp_path.glob("ran-[12]")]  # seed 0 is also built for the checks

    settings = {"seeds": 6, "steps": 2000, "out": tmp_path / "whole", "workers": 1}
    lg.compare("maze,size=5,slip=0.1", explorers="constant,epsilon=0.2,label=gated", **settings)
    for name in ("runs.csv", "summary.csv"):
        assert (tmp_path / "out" / name).read_text() == (tmp_path / "whole" / name).read_text()


def test_dask_gives_the_same_table_by_client_and_by_address():
    from distributed import Client, LocalCluster

    settings = {
        "envs": ["room,size=4,slip=0.1", "FrozenLake-v1"],
        "explorers": ["memory-loco", lambda env: lg.Explorer(0.3)],
        "seeds": 3,
        "steps": 500,
        "matched": True,
    }
    alone = lg.compare(**settings, workers=1)
    assert (alone.error == "").all()
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **local) as cluster, Client(cluster) as client:
        for scheduler in (client, cluster.scheduler_address):
            assert_frame_equal(lg.compare(**settings, scheduler=scheduler), alone, check_exact=True)
        assert client.status == "running"
