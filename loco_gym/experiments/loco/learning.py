"""Figure 3: Q-learning under ε-LOCO and m-LOCO, and under two constant rates as controls."""

from collections.abc import Iterator
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pandas as pd

from loco_gym.agents import QLearning
from loco_gym.exploration import Explorer
from loco_gym.stack import Env
from loco_gym.training import train
from loco_gym.wrappers import EpsilonLOCO, Explore, MemoryLOCO

# The paper's protocol (section 4.1). Its 200 steps an episode are the worlds' time limit.
EPISODES, ALPHA, GAMMA, EPSILON, TAU = 15, 0.5, 0.99, 1.0, 10
ETAS = tuple(tenths / 10 for tenths in range(11))
METHODS = {"oracle": EpsilonLOCO, "memory": MemoryLOCO}
LOW_EPSILON = 0.1
MEASURES = ["return", "coverage", "mean_epsilon"]
_TUNING_TRIALS = 30


class Sweep(NamedTuple):
    """One world under one method."""

    world: str
    method: str
    trials: pd.DataFrame
    """A row for each η, explorer ("loco", "matched" or "low") and seed."""
    best_eta: float
    """The η with the highest return, chosen on other seeds than those in `trials`."""


def sweeps(world: str, trials: int, seed: int) -> Iterator[Sweep]:
    """Run both methods on a world for every η, with their controls, all on the same seeds."""
    env = gym.make(f"LOCO/{world}-v0")
    drawn = np.random.SeedSequence(seed).generate_state(_TUNING_TRIALS + trials).tolist()
    tuning_seeds, seeds = drawn[:_TUNING_TRIALS], drawn[_TUNING_TRIALS:]
    low = _run(Explore(env, Explorer(LOW_EPSILON)), seeds)
    for method, wrapper in METHODS.items():
        tables, tuning_returns = [], {}
        for eta in ETAS:
            wrapped = wrapper(env, TAU, EPSILON, eta)
            tuning_returns[eta] = _run(wrapped, tuning_seeds)["return"].mean()
            loco = _run(wrapped, seeds)
            matched = _run(Explore(env, Explorer(loco["mean_epsilon"].mean())), seeds)
            for explorer, table in {"loco": loco, "matched": matched, "low": low}.items():
                tables.append(table.assign(world=world, method=method, eta=eta, explorer=explorer))
        yield Sweep(world, method, pd.concat(tables), max(ETAS, key=tuning_returns.__getitem__))


def _run(env: Env, seeds: list[int]) -> pd.DataFrame:
    agent, rows = QLearning(env, ALPHA, GAMMA), []
    for seed in seeds:
        agent.q[:] = 0
        result = train(env, agent, episodes=EPISODES, seed=seed)
        rows.append((result.mean_return, result.coverage, result.mean_epsilon))
    return pd.DataFrame(rows, index=seeds, columns=MEASURES)
