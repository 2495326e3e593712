"""Gain and bias: the long-run reward a step, and the total of the rewards' excess over it.

An episodic task is run for ever: see `continuing`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from loco_gym.arrays import Floats, Ints
from loco_gym.chains.long_run import LongRun
from loco_gym.chains.matrices import entry_rows
from loco_gym.mdp.discounted import approach
from loco_gym.mdp.model import Source, as_mdp
from loco_gym.mdp.policies import follow, improved
from loco_gym.mdp.transforms import continuing

_TIE = 1e-11
_WARM_ROUNDS = 100


class AverageSolution(NamedTuple):
    """A policy and its long-run worth."""

    gain: Floats
    """The long-run reward a step from each state, [S]. States differ only in a multichain model."""
    bias: Floats
    """The expected total of reward − gain, [S]. Its long-run average is 0."""
    policy: Ints


def solve_average(env_or_mdp: Source) -> AverageSolution:
    """Return the best gain, and the best bias among policies with that gain.

    This is multichain policy iteration (Puterman 1994, section 10.3), so periods do no harm.
    """
    mdp = continuing(as_mdp(env_or_mdp))
    scale, table = mdp.reward_scale, mdp.transitions
    sources = entry_rows(table.indptr) // mdp.n_actions

    def rise(values: Floats, base: Floats | float = 0.0) -> tuple[Floats, Floats]:
        """Return `base` plus the expected change in `values`, and the rounding to allow for."""
        changes = values[table.indices] - values[sources]
        # Rounding counts only as far as a state is left, so that a rare exit is not lost in it.
        totals, moving = (
            np.add.reduceat(table.data * each, table.indptr[:-1]).reshape(mdp.rewards.shape)
            for each in (changes, table.indices != sources)
        )
        noise = (scale + np.ptp(values)) * moving.max(axis=1, keepdims=True) + scale * np.any(base)
        return base + totals, _TIE * noise

    # Exact steps spread news by one state each, so start from a far-sighted discounted policy.
    _, policy, _ = approach(mdp, 1 - 1 / max(1_000, mdp.n_states), 1e-6 * scale, _WARM_ROUNDS)
    policy, tried = policy.astype(np.int64), set[int]()
    while True:
        chain, rewards = follow(mdp, policy)
        long_run = LongRun(chain)
        gain, bias = long_run.gain(rewards), long_run.bias(rewards)
        delay = long_run.bias(-bias)  # the next term of the values' series as γ nears 1
        better = improved(policy, rise(gain), rise(bias, mdp.rewards), rise(delay))
        tried.add(hash(policy.tobytes()))
        if hash(better.tobytes()) in tried:
            return AverageSolution(gain, bias, policy)
        policy = better


def policy_gain_and_bias(env_or_mdp: Source, policy: ArrayLike) -> tuple[Floats, Floats]:
    """Return the gain and the bias of a policy: actions [S], or their chances [S, A]."""
    chain, rewards = follow(continuing(as_mdp(env_or_mdp)), policy)
    long_run = LongRun(chain)
    return long_run.gain(rewards), long_run.bias(rewards)
