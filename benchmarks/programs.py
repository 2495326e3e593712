"""Time whole programs, each in a new process."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import gymnasium as gym  # noqa: F401 (for `eval`)
from timing import elapsed

import loco_gym as lg  # noqa: F401

FIRST_CALL = """
env = gym.make("LOCO/Maze-v0")
lg.train(env, lg.QLearning(env), episodes=15, seed=0)
"""
MILLION_CELLS = """
env = lg.EpsilonLOCO(lg.envs.make_gridworld(lg.envs.room(1000), slip=0.1))
lg.train(env, lg.QLearning(env), steps=10_000_000, seed=0)
"""


def whole_programs():
    print("\n| Program | Measured | Target |\n|---|--:|--:|")
    for name, words in {
        "`import gymnasium, numba`": ["-c", "import gymnasium, numba"],
        "`import loco_gym`": ["-c", "import loco_gym"],
        "`loco-gym --help`": ["-m", "loco_gym", "--help"],
    }.items():
        run = partial(subprocess.check_output, [sys.executable, *words])
        print(f"| {name} | {min(elapsed(run) for _ in range(3)):.2f} s | none |")
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = (run_program(FIRST_CALL, NUMBA_CACHE_DIR=cache)[0] for _ in range(2))
    print(f"| Start Python and `train` once, compiling | {cold:.1f} s | none |")
    print(f"| The same with a warm cache | {warm:.2f} s | 2 s |")
    yield warm <= 2
    seconds, megabytes = run_program(MILLION_CELLS)
    name = "1,000×1,000 room with slip: build, oracle, 10⁷ steps"
    print(f"| {name} | {megabytes:.0f} MB, in {seconds:.0f} s | 1,000 MB |")
    yield megabytes <= 1000


def reports():
    """Each runs after a program that fills the compile cache."""
    print("\n| `analyze`, with start-up | States | Measured | Limit |\n|---|--:|--:|--:|")
    ids = (
        "FrozenLake8x8-v1",
        "Taxi-v4",
        "minigrid:MiniGrid-DoorKey-5x5-v0",
        "LOCO/MiniGrid-Larger-v0",
    )
    cases = {name.split(":")[-1]: f"gym.make({name!r})" for name in ids}
    for kind, side in (("room", 31), ("room", 316), ("maze", 447), ("hybrid", 257)):
        cases[f"{kind}({side}), slip 0.2"] = f"lg.envs.GridWorld(lg.envs.{kind}({side}), slip=0.2)"
    run_program(f"lg.analyze({cases['Taxi-v4']}), lg.analyze(lg.envs.GridWorld(lg.envs.maze(61)))")
    for name, make in cases.items():
        states = eval(f"lg.TabularMDP.from_env({make})").reachable.sum()
        seconds, megabytes = run_program(f"lg.analyze({make})")
        limit = 5 if states <= 1000 else 60
        print(f"| {name} | {states:,} | {seconds:.1f} s, {megabytes:,.0f} MB | {limit} s, 2 GB |")
        yield seconds <= limit and megabytes <= 2000


def run_program(body, **variables):
    """Return seconds and peak MB. Unlike `ru_maxrss`, Linux's VmHWM leaves out the parent's."""
    program = f"""
import gymnasium as gym, loco_gym as lg
{body}
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    started = time.perf_counter()
    peak = int(subprocess.check_output([sys.executable, "-c", program], env=os.environ | variables))
    return time.perf_counter() - started, peak * 1024 / 1e6
