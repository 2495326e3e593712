import math

import models
import numpy as np
import pytest
import quantecon
import reference
from hypothesis import given, settings

from loco_gym import chains


def walk(matrix, steps, seed=0):
    return quantecon.MarkovChain(matrix).simulate(steps, 0, random_state=seed)


@settings(max_examples=30)
@given(reference.chains(), models.seeds)
def test_intervals_hold_the_exact_values(matrix, seed):
    states, options = walk(matrix, 50_000, seed), {"delta": 0.001, "n_states": len(matrix)}
    kappa = chains.kappa_gen_interval(states, **options)
    mixing = chains.mixing_time_interval(states, **options)
    assert kappa.low <= chains.kappa_gen(matrix) <= kappa.high
    assert mixing.low <= chains.mixing_time(matrix) <= mixing.high
    assert float(kappa) == chains.estimate_kappa_gen(states)


def test_the_interval_narrows_with_the_root_of_the_length():
    matrix = models.ring(5, holding=0.2)
    short, long = (chains.kappa_gen_interval(walk(matrix, steps)) for steps in (20_000, 2_000_000))
    assert long.low < chains.kappa_gen(matrix) < long.high
    assert long.high - long.low < (short.high - short.low) / 6 < 0.04
    assert chains.estimate_slem(walk(matrix, 10**6)) == pytest.approx(chains.slem(matrix), abs=5e-3)


def test_what_a_trajectory_cannot_show_stays_open():
    assert chains.mixing_time_interval([0, 1] * 5000).high == math.inf
    states = np.random.default_rng(0).integers(2, size=10_000)
    assert chains.kappa_gen_interval(states).high < 0.1
    unseen = chains.kappa_gen_interval(states, n_states=3)
    assert (unseen.low, unseen.high) == (0, 1)
    assert chains.mixing_time_interval([4, 4, 4]) == chains.Estimate(0, 0, 0)
