"""Time loco_gym beside its peers, on one core, with compile time left out.

    python benchmarks/run.py [WORD ...]     # only the groups whose names hold one of the words

Prints Markdown tables, and exits with 1 if a target is missed. Set GYMNAX_PYTHON and
STATISTICALRL_PYTHON to the Pythons of virtual environments that have those two peers.
"""

import itertools
import os
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import peers
from features import features
from programs import reports, whole_programs
from solvers import solvers
from sweeps import sweeps
from timing import Job, compare, overhead, print_row, rates, stepping

import loco_gym as lg

COPIES = 1024


def training(name, env, steps):
    """Train under the environment's exploring wrapper, or else as the peers do, ε-greedily."""

    def run():
        agent = lg.QLearning(env, peers.ALPHA, peers.GAMMA)
        agent.default_explorer = lg.Explorer(peers.EPSILON)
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


def default_explorer():
    def job(name, env):
        return training(f"`train`, default explorer: {name}", lg.Explore(env), 2_000_000)

    for name, env in {
        "FourRooms": gym.make("LOCO/FourRooms-v0"),
        "301×301 maze": lg.envs.make_gridworld(lg.envs.maze(301)),
    }.items():
        yield compare(job(name, env), plain_numba(env, 5_000_000), 0.1)
    for kind, sides in {"room": (32, 316), "maze": (45, 447)}.items():
        for slip in (0, 0.2):
            small, large = (
                lg.envs.make_gridworld(getattr(lg.envs, kind)(side), slip=slip) for side in sides
            )
            peer = job("", small)._replace(name="the same with 1,000 states")
            yield compare(job(f"{kind} of 100,000, slip {slip}", large), peer, 0.34, rounds=3)


def foreign_training():
    # Taxi's own step takes nearly half of the peer's time, so it is reported without a target.
    for name, target in (("FrozenLake-v1", 2), ("Taxi-v4", None)):
        env = gym.make(name)
        peer = Job("NumPy loop", 30_000, partial(peers.numpy_q_learning, env, 30_000, 0))
        yield compare(training(f"`train`, step by step: {name}", env, 60_000), peer, target)


def vector_stepping(name, env, steps):
    actions = np.random.default_rng(0).integers(4, size=(steps, COPIES))

    def run():
        env.reset()
        for batch in actions:
            env.step(batch)

    return Job(name, steps * COPIES, run)


@contextmanager
def elsewhere(peer, *arguments):
    """Yield a function that runs a peer once, in the virtual environment that it needs."""
    script = Path(__file__).with_name(f"{peer}_peer.py")
    command = [os.environ[f"{peer.upper()}_PYTHON"], script, *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:

        def run():
            print(file=process.stdin, flush=True)
            assert "done\n" in process.stdout

        yield run


def planning():
    def job(label, env, make):
        return Job(label, 10**6, lambda: lg.train(env, make(env), steps=10**6, seed=0))

    river, rooms = gym.make("LOCO/RiverSwim-v0"), gym.make("LOCO/FourRooms-v0", slip=0.1)
    with elsewhere("statisticalrl", 10**6) as run:
        ours = job("`train`, UCRL2: RiverSwim", river, lg.agents.UCRL2)
        yield compare(ours, Job("statisticalrl", 10**6, run), 30, rounds=3)
    print("\n| 10⁶ steps, in seconds | FourRooms, slip 0.1 | RiverSwim of 100 |\n|---|--:|--:|")
    for name, kind in list(lg.agents.AGENTS.items())[1:]:
        make = partial(kind, p0=0.05) if "norm" in name else kind
        jobs = [job(name, env, make) for env in (rooms, gym.make("LOCO/RiverSwim-v0", size=100))]
        seconds = np.median(10**6 / rates(jobs, 3), axis=0)
        print_row(name, *(f"{each:.2f}" for each in seconds))
        yield seconds.max() < 10


def vector_environments():
    import envpool

    with elsewhere("gymnax", COPIES, 1000) as scan:
        gymnax = Job("gymnax FourRooms, scan", COPIES * 1000, scan)
        pool = envpool.make_gymnasium("FrozenLake8x8-v1", num_envs=COPIES, num_threads=1)
        pool = vector_stepping("envpool FrozenLake8x8", pool, 200)
        for name, options in {
            "FourRooms": {"layout": lg.envs.WORLDS["FourRooms"]},
            "301×301 maze, slip 0.2": {"layout": lg.envs.maze(301), "slip": 0.2},
        }.items():
            env = gym.make_vec("LOCO/GridWorld-v0", COPIES, max_episode_steps=200, **options)
            job = vector_stepping(f"`make_vec`, 1,024 copies: {name}", env, 3000)
            yield compare(job, gymnax, 4)
            yield compare(job, pool, 30)
        for wrapper in (lg.vector.EpsilonLOCO, lg.vector.MemoryLOCO):
            job = vector_stepping(f"the last under `vector.{wrapper.__name__}`", wrapper(env), 1000)
            yield compare(job, pool, None)


def oracle():
    mdp = lg.TabularMDP.from_env(gym.make("LOCO/Hybrid-v0"))
    transcription = partial(peers.numpy_static_oracle, mdp.uniform_chain().toarray(), 10, 4, 0)
    assert abs(transcription().mean() - lg.local_complexity(mdp).mean()) < 0.01
    peer = Job("NumPy transcription", mdp.n_states * 4, transcription)
    for size in (13, 71, 223):
        mdp = lg.envs.GridWorld(lg.envs.hybrid(size)).mdp
        name = f"static oracle: hybrid of {mdp.n_states:,} cells"
        yield compare(Job(name, mdp.n_states * 32, partial(lg.local_complexity, mdp)), peer, 100)


def added_time():
    import torch
    from stable_baselines3 import DQN

    from loco_gym.integrations import sb3

    def learning(name, with_loco):
        # Two stock models can differ by a few per cent, so each round takes another.
        models = [
            DQN("MlpPolicy", gym.make(name), exploration_fraction=1e-9, seed=seed)
            for seed in range(10)
        ]
        for model in models if with_loco else ():
            # A step that explores skips the network, so explore about as often as DQN's 0.05.
            sb3.wrap(model, lg.Explorer(lg.rates.Memory(epsilon=0.045, eta=0.01)))
        turns = itertools.cycle([model.learn(300) for model in models])
        return Job(
            f"SB3's DQN: {name}", 500, lambda: next(turns).learn(500, reset_num_timesteps=False)
        )

    print("\n| m-LOCO added to | µs without | Added | Limit |\n|---|--:|--:|--:|")
    for name in ("DoorKey-5x5", "KeyCorridorS6R3", "MultiRoom-N6"):
        make = partial(gym.make, f"minigrid:MiniGrid-{name}-v0")
        bare, ours = (
            stepping(f"a step of {name}", e, 2000) for e in (make(), lg.MemoryLOCO(make()))
        )
        yield overhead(ours, bare, 0.25)
    torch.set_num_threads(1)
    for name in ("FrozenLake-v1", "CartPole-v1"):
        yield overhead(learning(name, True), learning(name, False), 0.05)


@contextmanager
def one_core():
    """Hold peers that would spread over cores to one too, where the system allows."""
    cores = os.sched_getaffinity(0) if sys.platform == "linux" else None
    if cores:
        os.sched_setaffinity(0, [min(cores)])
    yield
    if cores:
        os.sched_setaffinity(0, cores)


if __name__ == "__main__":
    print("| Work | M/s | Peer | M/s | Ratio | Target |\n|---|--:|---|--:|--:|--:|")
    groups = [
        environments,
        compiled_training,
        default_explorer,
        foreign_training,
        vector_environments,
        oracle,
        planning,
        added_time,
        solvers,
        whole_programs,
        reports,
        features,
        sweeps,
    ]
    words = sys.argv[1:] or [""]
    chosen = [group for group in groups if any(word in group.__name__ for word in words)]
    results = []
    for group in chosen:
        with nullcontext() if group is sweeps else one_core():
            results += group()
    sys.exit(0 if results and all(results) else 1)
