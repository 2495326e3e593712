"""What goes wrong around a program: input too large, a full disk, Ctrl-C."""

import resource
import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.slow

PRELUDE = """
import gymnasium as gym, numpy as np, loco_gym as lg
from scipy import sparse
maze = gym.make("LOCO/Maze-v0")
def ring(n):
    return (sparse.eye_array(n) + sparse.eye_array(n, k=1) + sparse.eye_array(n, k=1 - n)) / 2
"""
PAST_A_LIMIT = [
    "lg.envs.room(10**6)",
    "lg.envs.maze(10**5)",
    "lg.envs.rooms(10**4)",
    "lg.envs.load_layout(['S' * 4000] * 4000)",
    "gym.make('LOCO/DeepSea-v0', size=10**6)",
    "gym.make('LOCO/RiverSwim-v0', size=10**10)",
    "gym.make_vec('LOCO/Maze-v0', 10**10)",
    "lg.MemoryLOCO(maze, tau=10**9)",
    "lg.EpsilonLOCO(maze, tau=10**9)",
    "lg.local_complexity(maze, walks=10**12)",
    "lg.vector.MemoryLOCO(gym.make_vec('LOCO/Maze-v0', 10**5), tau=10**4)",
    "lg.ReplayBuffer(10**12)",
    "lg.QLearning(maze, replay=10**9)",
    "lg.moves.Frontier(capacity=10**12)",
    "lg.agents.UCRL2(gym.make('LOCO/RiverSwim-v0', size=200_000))",
    "lg.estimate_model(maze, steps=10**12)",
    "lg.chains.kappa_gen(ring(10**5))",
    "lg.chains.mixing_time(ring(10**5))",
    "lg.hardness.diameter(lg.envs.GridWorld(lg.envs.room(400), slip=0.1))",
    "lg.TabularMDP.from_env(gym.make('minigrid:MiniGrid-ObstructedMaze-Full-v1'))",
    "lg.compare('maze', seeds=10**9)",
    "lg.compare({'name': 'maze', 'seed': range(10**10)})",
    "lg.compare('suite', explorers={'name': 'decay', 'decay_steps': range(1000)}, seeds=1000)",
]


def capped(**limits):
    def apply():
        for name, most in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (most, most))

    return apply


def test_input_past_a_limit_is_refused_under_caps_on_memory_and_time():
    program = f"""{PRELUDE}
for call in {PAST_A_LIMIT!r}:
    try:
        eval(call)
    except ValueError as error:
        print(call)
"""
    output = subprocess.check_output(
        [sys.executable, "-c", program], text=True, preexec_fn=capped(AS=3 * 2**30, CPU=120)
    )
    assert output.splitlines() == PAST_A_LIMIT


@pytest.mark.parametrize(
    "words",
    [
        "train LOCO/Maze-v0 --steps 999",
        "analyze LOCO/Maze-v0",
        "compare --env maze,size=5 --steps 99 --seeds 2",
    ],
)
def test_a_full_disk_gets_one_line_and_leaves_earlier_files_whole(words, tmp_path):
    def contents():
        return sorted(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())

    command = [sys.executable, "-m", "loco_gym", *words.split(), "--out", tmp_path]
    subprocess.run(command, check=True, capture_output=True)
    before = contents()
    failed = subprocess.run(command, capture_output=True, text=True, preexec_fn=capped(FSIZE=200))
    assert failed.returncode == 1
    assert failed.stderr.startswith("Error: ")
    assert failed.stderr.count("\n") == 1
    assert contents() == before


@pytest.mark.parametrize(
    "job",
    [
        "lg.train(maze, lg.QLearning(maze), steps=n**3)",
        "lg.train(maze, lg.agents.PSRL(maze), steps=n**3)",
        "lg.local_complexity(maze, tau=50, walks=n * 100)",
        "lg.chains.cover_time(ring(10 * n))",
        "lg.solve(gym.make('LOCO/RiverSwim-v0', size=9 * n), 1 - n**-2, method='value_iteration')",
    ],
)
def test_ctrl_c_stops_a_long_compiled_job(job):
    program = f"{PRELUDE}\nfor n in (2, 10_000):\n    print(n, flush=True)\n    {job}"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "preexec_fn": capped(CPU=90)}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as process:
        assert b"10000\n" in process.stdout
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].endswith(b"KeyboardInterrupt\n")
