"""Measurements on the worlds themselves, with no learning: the data of every figure but 3."""

from itertools import product

import gymnasium as gym
import numpy as np
import pandas as pd

from loco_gym import chains
from loco_gym.arrays import Ints
from loco_gym.complexity import local_complexity, min_max
from loco_gym.complexity.walks import COVERS
from loco_gym.envs import WORLDS, GridWorld, Layout, load_layout

PAPER_WORLDS = ("Larger", "FourRooms", "Maze")
TAUS = (5, 10, 25, 50)
WALK_STEPS = 3_000
_ROLLOUTS = 5
_SAMPLE_SIZES = range(250, 5_001, 250)


def layout(world: str) -> Layout:
    """Return a named world's map."""
    return load_layout(WORLDS[world])


def squares() -> pd.DataFrame:
    """Figure 5: every square of the paper's three worlds."""
    rows = [
        (world, row, column, letter.decode())
        for world in PAPER_WORLDS
        for (row, column), letter in np.ndenumerate(layout(world).grid)
    ]
    return pd.DataFrame(rows, columns=["world", "row", "column", "square"])


def complexities(seed: int) -> pd.DataFrame:
    """Figures 1, 2 and 7 to 10: the oracle of every world, under each cover and τ."""
    tables = []
    for world, cover, tau in product(WORLDS, COVERS, TAUS):
        values = local_complexity(gym.make(f"LOCO/{world}-v0"), tau, cover, seed)
        rows, columns = layout(world).cells.T
        table = {"world": world, "cover": cover, "tau": tau, "row": rows, "column": columns}
        tables.append(pd.DataFrame({**table, "complexity": values, "normalized": min_max(values)}))
    return pd.concat(tables, ignore_index=True)


def slem_estimates(seed: int) -> pd.DataFrame:
    """Figure 4: both estimates of the SLEM, from growing parts of five uniform rollouts."""
    rows, random = [], np.random.default_rng(seed)
    for world in PAPER_WORLDS:
        env = GridWorld(layout(world).without_goal())
        slem = chains.slem(env.mdp.uniform_chain())
        for rollout in range(_ROLLOUTS):
            walk = _random_walk(env, _SAMPLE_SIZES[-1], random)
            for samples in _SAMPLE_SIZES:
                part = walk[: samples + 1]
                mle = chains.slem(chains.empirical_chain(part).matrix)
                rows.append((world, samples, rollout, slem, mle, chains.estimate_kappa_gen(part)))
    return pd.DataFrame(rows, columns=["world", "samples", "rollout", "slem", "mle", "kappa_gen"])


def random_exploration(trials: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Figure 6: each walk's coverage as it goes, and the share of walks that reach each cell."""
    progress, cells, random = [], [], np.random.default_rng(seed)
    steps = np.arange(0, WALK_STEPS + 1, 100)
    for world in PAPER_WORLDS:
        env = GridWorld(layout(world).without_goal())
        found = np.zeros(env.layout.n_cells)
        for trial in range(trials):
            states, first_seen = np.unique(_random_walk(env, WALK_STEPS, random), return_index=True)
            found[states] += 1
            coverage = np.searchsorted(np.sort(first_seen), steps, side="right") / len(found)
            progress += [
                (world, step, trial, share) for step, share in zip(steps, coverage, strict=True)
            ]
        rows, columns = env.layout.cells.T
        cells.append(
            pd.DataFrame(
                {"world": world, "row": rows, "column": columns, "reached": found / trials}
            )
        )
    return pd.DataFrame(progress, columns=["world", "step", "trial", "coverage"]), pd.concat(cells)


def _random_walk(env: GridWorld, steps: int, random: np.random.Generator) -> Ints:
    start, _ = env.reset()  # these worlds are deterministic: all chance is in the actions
    actions = random.integers(env.mdp.n_actions, size=steps).tolist()
    return np.array([start, *(env.step(action)[0] for action in actions)])
