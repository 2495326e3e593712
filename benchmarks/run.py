"""Time loco_gym beside its peers, on one core, with compile time left out.

    python benchmarks/run.py [WORD ...]     # only the groups whose names hold one of the words

Prints Markdown tables, and exits with 1 if a target is missed.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import peers

import loco_gym as lg

ROUNDS = 5


class Job(NamedTuple):
    name: str
    work: int  # steps or walks
    run: Callable[[], object]


def compare(ours, peer, target):
    """Time two jobs in turns, so that both see the same machine, and report their median rates."""
    seconds = np.array([[elapsed(job.run) for job in (ours, peer)] for _ in range(ROUNDS + 1)])
    our_rate, peer_rate = [ours.work, peer.work] / np.median(seconds[1:], axis=0) / 1e6
    ratio = our_rate / peer_rate
    met = target is None or ratio >= target
    verdict = "none" if target is None else f"{target}×{'' if met else ' MISSED'}"
    cells = [
        ours.name,
        f"{our_rate:.3g}",
        peer.name,
        f"{peer_rate:.3g}",
        f"{ratio:.{3 if ratio < 999 else 4}g}×",
        verdict,
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return met


def elapsed(function):
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def stepping(name, env, steps):
    actions = np.random.default_rng(0).integers(4, size=steps).tolist()

    def run():
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return Job(name, steps, run)


def training(name, env, steps):
    def run():
        agent = lg.QLearning(env, peers.ALPHA, peers.GAMMA)
        lg.train(env, agent, steps=steps, seed=0)
        return agent.q

    return Job(name, steps, run)


def plain_numba(env, steps):
    mdp = lg.TabularMDP.from_env(env)
    successor = mdp.transitions.indices.reshape(mdp.rewards.shape).astype(np.int64)
    tables = (successor, mdp.rewards, mdp.terminal, mdp.initial.argmax())
    run = partial(peers.numba_q_learning, *tables, env.spec.max_episode_steps, steps, 0)
    return Job("plain numba loop", steps, run)


def environments():
    lake = stepping("FrozenLake8x8", gym.make("FrozenLake8x8-v1"), 50_000)
    for name, make in {
        "FourRooms": partial(gym.make, "LOCO/FourRooms-v0"),
        "301×301 maze, slip 0.2": partial(lg.envs.make_gridworld, lg.envs.maze(301), slip=0.2),
    }.items():
        yield compare(stepping(f"`step`: {name}", make(), 400_000), lake, 8)
        for wrapper in (lg.EpsilonLOCO, lg.MemoryLOCO):
            job = stepping(f"`step` under `{wrapper.__name__}`: {name}", wrapper(make()), 100_000)
            yield compare(job, lake, 2)


def compiled_training():
    small = gym.make("LOCO/FourRooms-v0")
    rivals = [
        training("`train`, ε-greedy: FourRooms", small, 5_000_000),
        plain_numba(small, 5_000_000),
        Job("table-rl", 30_000, partial(peers.table_rl_q_learning, small, 30_000, 0)),
    ]
    for job in rivals:  # each must have learned a route to the goal
        agent = lg.QLearning(small)
        agent.q = job.run()
        assert lg.evaluate(small, agent, seed=0).terminated.all(), job.name
    yield compare(rivals[0], rivals[2], 500)
    for name, env in {
        "FourRooms": small,
        "Maze": gym.make("LOCO/Maze-v0"),
        "301×301 maze": lg.envs.make_gridworld(lg.envs.maze(301)),
    }.items():
        peer = plain_numba(env, 5_000_000)
        yield compare(training(f"`train`, ε-greedy: {name}", env, 10_000_000), peer, 2)
        job = training(f"`train`, m-LOCO: {name}", lg.MemoryLOCO(env), 3_000_000)
        yield compare(job, peer, 0.3)


def foreign_training():
    # Taxi's own step takes nearly half of the peer's time, so it is reported without a target.
    for name, target in (("FrozenLake-v1", 2), ("Taxi-v4", None)):
        env = gym.make(name)
        peer = Job("NumPy loop", 30_000, partial(peers.numpy_q_learning, env, 30_000, 0))
        yield compare(training(f"`train`, step by step: {name}", env, 60_000), peer, target)


def oracle():
    mdp = lg.TabularMDP.from_env(gym.make("LOCO/Hybrid-v0"))
    transcription = partial(peers.numpy_static_oracle, mdp.uniform_chain().toarray(), 10, 4, 0)
    assert abs(transcription().mean() - lg.local_complexity(mdp).mean()) < 0.01
    peer = Job("NumPy transcription", mdp.n_states * 4, transcription)
    for size in (13, 71, 223):
        mdp = lg.envs.GridWorld(lg.envs.hybrid(size)).mdp
        name = f"static oracle: hybrid of {mdp.n_states:,} cells"
        yield compare(Job(name, mdp.n_states * 32, partial(lg.local_complexity, mdp)), peer, 100)


FIRST_CALL = """
env = gym.make("LOCO/Maze-v0")
lg.train(env, lg.QLearning(env), episodes=15, seed=0)
"""
MILLION_CELLS = """
env = lg.EpsilonLOCO(lg.envs.make_gridworld(lg.envs.room(1000), slip=0.1))
lg.train(env, lg.QLearning(env), steps=10_000_000, seed=0)
"""


def whole_programs():
    """Each runs in a new process, and the first also fills the compile cache."""
    print("\n| Program | Measured | Target |\n|---|--:|--:|")
    run_program(FIRST_CALL)
    seconds, _ = run_program(FIRST_CALL)
    print(f"| Start Python and `train` once, with a warm cache | {seconds:.2f} s | 2 s |")
    yield seconds <= 2
    seconds, megabytes = run_program(MILLION_CELLS)
    name = "1,000×1,000 room with slip: build, oracle, 10⁷ steps"
    print(f"| {name} | {megabytes:.0f} MB, in {seconds:.0f} s | 1,000 MB |")
    yield megabytes <= 1000


def run_program(body):
    program = f"""
import resource, gymnasium as gym, loco_gym as lg
{body}
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    started = time.perf_counter()
    peak = int(subprocess.check_output([sys.executable, "-c", program]))
    return time.perf_counter() - started, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


if __name__ == "__main__":
    print("| Work | M/s | Peer | M/s | Ratio | Target |\n|---|--:|---|--:|--:|--:|")
    groups = [environments, compiled_training, foreign_training, oracle, whole_programs]
    words = sys.argv[1:] or [""]
    chosen = [group for group in groups if any(word in group.__name__ for word in words)]
    results = [met for group in chosen for met in group()]
    sys.exit(0 if results and all(results) else 1)
