"""A checkpoint whose checksums hold, but whose contents are wrong, is refused or is harmless."""

import copy
import os
import warnings
from contextlib import suppress
from functools import partial

import gymnasium as gym
import numpy as np
import pytest

import loco_gym as lg
from loco_gym.checkpoints import archive

TRIALS = int(os.environ.get("FUZZ_TRIALS", "150"))  # for a longer hunt, add NUMBA_BOUNDSCHECK=1
ODD_VALUES = None, True, -1, 0, 3, 10**6, 2**63, 0.5, float("nan"), "text", [], {}, [1, 2]
world = partial(gym.make, "LOCO/GridWorld-v0", 30, layout="S..#S\n.#...\n...#G", slip=0.2)
RUNS = {
    "default": (world, partial(lg.QLearning, replay=1, bonus=0.1), None),
    "growing": (partial(gym.make, "Blackjack-v1"), partial(lg.QLearning, replay=1), None),
    "memory": (lambda: lg.MemoryLOCO(world()), lg.QLearning, None),
    "oracle": (lambda: lg.EpsilonLOCO(world()), lg.QLearning, None),
    "vdbe": (world, lg.QLearning, lambda: lg.Explorer(lg.rates.VDBE(), lg.moves.Persistent())),
    "ucrl2": (world, lg.agents.UCRL2, None),
    "psrl": (world, lg.agents.PSRL, None),
    "r-max": (world, partial(lg.agents.RMax, known=2), None),
}


def places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from places(holder[key])


def spoil(value, random):
    if not isinstance(value, np.ndarray) or not value.size or random.random() < 0.1:
        return ODD_VALUES[random.integers(len(ODD_VALUES))]
    if random.random() < 0.3:
        return [value[1:], value[:0], value[None], np.repeat(value, 2, 0)][random.integers(4)]
    cells = value[random.choice(value.dtype.names)] if value.dtype.names else value
    odd = [-1, 0, 1, 7, 10**6, -(10**9), 2**62, *[np.nan, np.inf] * (cells.dtype.kind == "f")]
    where = random.integers(cells.size) if random.random() < 0.5 else slice(None)
    cells.flat[where] = np.array(odd[random.integers(len(odd))]).astype(cells.dtype)
    return value


@pytest.mark.slow
@pytest.mark.parametrize(("make_env", "make_agent", "make_explorer"), RUNS.values(), ids=RUNS)
def test_spoiled_contents_never_crash_or_hang(make_env, make_agent, make_explorer, tmp_path):
    agent, path = make_agent(env := make_env()), tmp_path / "run.npz"
    lg.train(env, agent, steps=203, seed=0, explorer=make_explorer and make_explorer())
    lg.save(path, env, agent)
    saved, random, refused = archive.read(path), np.random.default_rng(0), 0
    for _ in range(TRIALS):
        contents = copy.deepcopy(saved)
        everywhere = list(places(contents))
        weights = np.array([1 + 4 * isinstance(held[key], np.ndarray) for held, key in everywhere])
        holder, key = everywhere[random.choice(len(weights), p=weights / weights.sum())]
        holder[key] = spoil(holder[key], random)
        print(key, repr(holder[key])[:200], flush=True)
        archive.write(path, contents)
        with warnings.catch_warnings(action="ignore"):
            try:
                agent = lg.load(path, env := make_env()).agent
            except lg.CheckpointError:
                refused += 1
                continue
            if agent is not None:
                with suppress(ValueError):  # some nonsense shows only in use
                    lg.train(env, agent, steps=300)
                assert np.isfinite(agent.q).all()
    assert refused > TRIALS / 4
