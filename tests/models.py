"""Chains and models with known answers, and random ones of every shape."""

import itertools

import numpy as np
from hypothesis import strategies as st
from scipy import sparse

import loco_gym as lg

seeds = st.integers(0, 10_000)


def stochastic(weights):
    return weights / weights.sum(axis=-1, keepdims=True)


def random_rows(rng, shape, most):
    """Rows with 1 to `most` successors, which often make periods and several classes."""
    weights = np.zeros(shape)
    for row in weights.reshape(-1, shape[-1]):
        successors = rng.integers(shape[-1], size=rng.integers(1, most + 1))
        row[successors] = 0.1 + rng.random(len(successors))
    return stochastic(weights)


def any_chains():
    def build(size, most, seed):
        return random_rows(np.random.default_rng(seed), (size, size), most)

    return st.builds(build, st.integers(1, 8), st.integers(1, 3), seeds)


def reversible_chains():
    def build(size, holding, seed):
        rng = np.random.default_rng(seed)
        weights = rng.random((size, size)) * (rng.random((size, size)) < 0.3) + np.eye(size, k=1)
        return holding * np.eye(size) + (1 - holding) * stochastic(weights + weights.T)

    return st.builds(build, st.integers(2, 7), st.sampled_from([0, 0.5]), seeds)


def random_mdp(size, n_actions, most, seed):
    """Rewards take three values, so that actions tie."""
    rng = np.random.default_rng(seed)
    p = random_rows(rng, (size, n_actions, size), most)
    return lg.TabularMDP.from_arrays(p, rng.integers(3, size=(size, n_actions)) / 2)


def mdps(states=6):
    return st.builds(
        random_mdp, st.integers(1, states), st.integers(1, 3), st.integers(1, 3), seeds
    )


def dense(mdp):
    return mdp.transitions.toarray().reshape(mdp.n_states, mdp.n_actions, -1)


def every_policy(mdp):
    """Yield the chain and the rewards of each deterministic policy."""
    p, states = dense(mdp), np.arange(mdp.n_states)
    for policy in itertools.product(range(mdp.n_actions), repeat=mdp.n_states):
        yield p[states, policy], mdp.rewards[states, policy]


def limit(matrix):
    """The Cesàro limit of a chain's powers, which is the plain limit of the lazy chain's."""
    power = (matrix + np.eye(len(matrix))) / 2
    for _ in range(60):
        power = stochastic(power @ power)
    return power


def gain_and_bias(matrix, rewards):
    mean = limit(matrix)
    gain = mean @ rewards
    return gain, np.linalg.solve(np.eye(len(matrix)) - matrix + mean, rewards - gain)


def birth_death(up, down):
    """From state i to i + 1 with up[i], and back with down[i]."""
    moves = sparse.diags_array([up, down], offsets=[1, -1])
    return (moves + sparse.diags_array(np.maximum(0, 1 - moves.sum(axis=1)))).tocsr()


def ring(size, forward=0.5, holding=0.0):
    step = np.roll(np.eye(size), 1, axis=1)
    return holding * np.eye(size) + (1 - holding) * (forward * step + (1 - forward) * step.T)


def expander(size, seed=0, rows=None):
    rng, rows = np.random.default_rng(seed), rows or size
    successors = rng.integers(size, size=(rows, 5))
    successors[:, 0] = (np.arange(rows) * size // rows + 1) % size
    chances = stochastic(rng.random((rows, 5)))
    return sparse.csr_array((chances.ravel(), successors.ravel(), np.arange(rows + 1) * 5))


def river_swim(size):
    p, r = np.zeros((size, 2, size)), np.zeros((size, 2))
    p[np.arange(size), 0, np.maximum(0, np.arange(size) - 1)] = 1
    p[:, 1] = birth_death([0.6] + [0.35] * (size - 2), [0.05] * (size - 2) + [0.4]).toarray()
    r[0, 0], r[-1, 1] = 0.005, 1
    return lg.TabularMDP.from_arrays(p, r)
