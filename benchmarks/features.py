"""Time each feature at one size and at ten times that, to show how time and memory grow.

Each case is a function of the size that prepares the input, and returns what to time.
"""

import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from itertools import pairwise
from pathlib import Path

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure
from scipy import sparse
from timing import elapsed, print_row, stepping

import loco_gym as lg

SLACK = 2.5  # a larger input also falls out of the CPU's caches
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)


def world(cells, slip=0.15, **options):
    layout = lg.envs.rooms(max(1, round(cells**0.5 / 6.1)), size=6, seed=7)
    return lg.envs.make_gridworld(layout, slip=slip, **options)


def model(cells):
    return world(cells).unwrapped.mdp


def chain(cells):
    return lg.envs.GridWorld(world(cells).unwrapped.layout.without_goal()).mdp.uniform_chain()


def arrays(states, actions=4, successors=5):
    random, pairs = np.random.default_rng(7), states * actions
    columns = random.integers(states, size=pairs * successors)
    rows = np.arange(pairs).repeat(successors)
    chances = random.dirichlet(np.ones(successors), pairs).ravel()
    p = sparse.csr_array((chances, (rows, columns)), (pairs, states))
    return p, random.random((states, actions))


def random_env(*shape):
    return lg.envs.TabularEnv(lg.TabularMDP.from_arrays(*arrays(*shape)))


def walk(steps):
    return np.random.default_rng(7).integers(-1, 2, steps).cumsum() % 30


def lake(cells):
    side = round(cells**0.5)
    return gym.make("FrozenLake-v1", desc=["S" + "F" * (side - 1), *["F" * side] * (side - 1)])


def door_key(states):
    env = gym.make("minigrid:MiniGrid-DoorKey-5x5-v0", size=6 if states < 2000 else 9)
    env.reset(seed=7)
    return env


def train(env, steps=100_000, agent=lg.QLearning, **options):
    return lambda: lg.train(env, agent(env, **options), steps=steps, seed=0)


def explored(rate, move=None):
    return lambda cells: train(lg.Explore(world(cells), lg.Explorer(rate(), move and move())))


def steps_under(wrapper, name):
    return lambda steps: stepping("", wrapper(gym.make(name)), steps).run


def on_frames(side_squared):
    side = round(side_squared**0.5)
    space = gym.spaces.Box(0, 255, (side, side), np.uint8, seed=7)
    key, frames = lg.states.for_space(space).key, [space.sample() for _ in range(200)]
    return lambda: list(map(key, frames))


def vector_steps(wrapper):
    def case(copies):
        envs, actions = wrapper(gym.make_vec("LOCO/Hybrid-v0", copies)), np.zeros(copies, int)
        return lambda: (envs.reset(seed=0), [envs.step(actions) and 0 for _ in range(200)])

    return case


def own_loop(steps):
    explorer = lg.default_explorer().attach(gym.make("Taxi-v4"))
    policy, buffer = lg.wrap_policy(lambda _: 0, explorer), lg.wrap_buffer([], explorer)
    states = walk(steps + 1).tolist()

    def run():
        buffer.clear()
        for state, successor in pairwise(states):
            buffer.append((state, policy(state), -1.0, successor, False))

    return run


def frames(mode):
    def case(cells):
        env = world(cells, render_mode=mode)
        env.reset(seed=0)
        return env.render

    return case


def save_and_load(cells):
    agent = lg.QLearning(env := world(cells))
    lg.train(env, agent, steps=10 * cells, seed=0)
    return lambda: (lg.save(FOLDER / "run.npz", env, agent), lg.load(FOLDER / "run.npz", env))


def model_file(cells):
    mdp, path = model(cells), FOLDER / "model.npz"
    return lambda: (lg.save_model(path, mdp), lg.load_model(path))


def heat_map(cells):
    def run():
        lg.plots.heat_map((figure := Figure()).subplots(), env, np.arange(env.observation_space.n))
        figure.savefig(FOLDER / "map.png")

    env = world(cells)
    return run


def sweep(runs):
    return partial(lg.compare, "maze,size=9", seeds=runs, steps=2000, workers=1)


def command(text):
    def case(size):
        words = text.format(size=size, rows=round(size**0.5 / 5.1)).split()
        line = [sys.executable, "-m", "loco_gym", *words, "--out"]
        return lambda: subprocess.check_output([*line, tempfile.mkdtemp(dir=FOLDER)])

    return case


def of(function, make, **options):
    return lambda size: partial(function, make(size), **options)


# What is timed, the case, the smaller size and its unit, and the power by which the job grows.
CASES = [
    ("`maze`", lambda n: partial(lg.envs.maze, round((2 * n) ** 0.5)), 10_000, "cells", 1),
    ("`make_gridworld`", lambda n: partial(world, n), 30_000, "cells", 1),
    ("`render`, image", frames("rgb_array"), 3_000, "cells", 1),
    ("`render`, text", frames("ansi"), 3_000, "cells", 1),
    ("`from_env`, toy text", of(lg.TabularMDP.from_env, lake), 1_000, "states", 1),
    ("`from_env`, MiniGrid", lambda n: lambda: lg.TabularMDP.from_env(door_key(n)), 1_000, "states", 1),
    ("`from_arrays`", lambda n: partial(lg.TabularMDP.from_arrays, *arrays(n)), 10_000, "states", 1),
    ("`estimate_model`, CartPole", lambda n: partial(lg.estimate_model, gym.make("CartPole-v1"), steps=n), 3_000, "steps", 1),
    ("`save_model`, `load_model`", model_file, 10_000, "states", 1),
    ("`local_complexity`", of(lg.local_complexity, model), 3_000, "states", 1),
    ("`local_complexity`, Monte Carlo", of(lg.local_complexity, model, cover="monte_carlo"), 3_000, "states", 1),
    ("`local_complexity`, 100 states", lambda n: partial(lg.local_complexity, model(150), n), 10, "τ", 2),
    ("`communicating_classes`", of(lg.chains.communicating_classes, chain), 10_000, "states", 1),
    ("`stationary_distribution`", of(lg.chains.stationary_distribution, chain), 10_000, "states", 1),
    ("`hitting_times`", of(lg.chains.hitting_times, chain, target=0), 10_000, "states", 1.5),
    ("`dobrushin`", of(lg.chains.dobrushin, chain), 10_000, "states", 1),
    ("`cover_time`", of(lg.chains.cover_time, chain, seed=0), 140, "states", 1.5),
    ("`mixing_time`", of(lg.chains.mixing_time, chain), 140, "states", 3),
    ("`kappa_gen`", of(lg.chains.kappa_gen, chain), 140, "states", 3),
    ("`estimate_kappa_gen`", of(lg.chains.estimate_kappa_gen, walk), 100_000, "steps", 1.5),
    ("`kappa_gen_interval`", of(lg.chains.kappa_gen_interval, walk), 100_000, "steps", 1.5),
    ("`solve_average`", of(lg.solve_average, model), 1_000, "states", 1.5),
    ("`environmental_norm`", of(lg.hardness.environmental_norm, model), 10_000, "states", 1),
    ("`train`, 10⁵ steps: default", lambda n: train(world(n)), 3_000, "states", 1),
    ("`train`: εz-greedy", explored(lambda: 0.1, lg.moves.Persistent), 3_000, "states", 1),
    ("`train`: VDBE", explored(lg.rates.VDBE), 3_000, "states", 1),
    ("`train`: Boltzmann", explored(lambda: 1.0, lg.moves.Boltzmann), 3_000, "states", 1),
    ("`train`: m-LOCO", lambda n: train(lg.MemoryLOCO(world(3_000), n)), 50, "τ", 1),
    ("`train`: many actions", lambda n: train(random_env(300, n)), 30, "actions", 1),
    ("`train`: many outcomes", lambda n: train(random_env(1_000, 4, n)), 10, "successors", 1),
    ("`train`: replay", lambda n: train(world(3_000), replay=n), 8, "updates", 1),
    ("`train`: UCRL2", lambda n: train(world(n), agent=lg.agents.UCRL2), 140, "states", 2),
    ("`train`: R-MAX", lambda n: train(world(n), agent=lg.agents.RMax), 140, "states", 2),
    ("`train`: CartPole", lambda n: train(gym.make("CartPole-v1"), n), 3_000, "steps", 1),
    ("`train`: MiniGrid", lambda n: train(door_key(1), n), 1_000, "steps", 1),
    ("`evaluate`", lambda n: partial(lg.evaluate, env := world(140), lg.QLearning(env), episodes=n), 1_000, "episodes", 1),
    ("`regret`", lambda n: lambda: lg.regret(env := gym.make("LOCO/RiverSwim-v0"), lg.QLearning(env), steps=n), 100_000, "steps", 1),
    ("`Explore.step`: Hybrid", steps_under(lg.Explore, "LOCO/Hybrid-v0"), 10_000, "steps", 1),
    ("`ExploringStarts.step`: Hybrid", steps_under(lg.ExploringStarts, "LOCO/Hybrid-v0"), 10_000, "steps", 1),
    ("`wrap_policy`, `wrap_buffer`", own_loop, 3_000, "steps", 1),
    ("Keys of 200 images", on_frames, 7_000, "pixels", 1),
    ("`vector.Explore`, 200 steps", vector_steps(lg.vector.Explore), 300, "copies", 1),
    ("`save`, `load`", save_and_load, 10_000, "states", 1),
    ("`heat_map`", heat_map, 10_000, "states", 1),
    ("`compare`", sweep, 10, "runs", 1),
    ("`summary`", lambda n: partial(lg.sweeps.summary, sweep(n)()), 30, "runs", 1),
    ("`loco-gym train`", command("train rooms,rows={rows},slip=0.1"), 3_000, "states", 1),
    ("`loco-gym analyze`", command("analyze rooms,rows={rows},slip=0.1"), 100, "states", 1),
    ("`loco-gym compare`", command("compare --env maze --seeds {size} --steps 1e4"), 10, "runs", 1),
]  # fmt: skip


def measure(run):
    """Return the lesser of two times and the peak memory, after a run that warms up."""
    run()
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(elapsed(run) for _ in range(2)), peak


def features():
    print("\n| Feature | Size | ms | ms at 10× | Time grows | Memory grows | The job grows |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, case, size, unit, power in CASES:
        (small, little), (large, much) = measure(case(size)), measure(case(10 * size))
        met = max(large / small, much / little) <= SLACK * 10**power
        times = (f"{float(f'{each * 1000:.2g}'):,g}" for each in (small, large))
        memory = "" if name.startswith("`loco-gym") else f"{much / little:.1f}×"
        job = f"{10**power:,.0f}×{'' if met else ' MISSED'}"
        print_row(name, f"{size:,} {unit}", *times, f"{large / small:.1f}×", memory, job)
        yield met
