"""Slow, obvious versions of the library's maths, and small things to test it on."""

import math
from itertools import pairwise

import gymnasium as gym
import numpy as np
from hypothesis import strategies as st

import loco_gym as lg


def dobrushin(matrix):
    return max(np.abs(row - other).sum() / 2 for row in matrix for other in matrix)


def kappa_gen(matrix):
    best, skip, power = 0.0, 1, matrix
    while skip * best < 1:
        best = max(best, (1 - dobrushin(power)) / skip)
        skip, power = skip + 1, power @ matrix
    return 1 - best


def mixing_time(matrix, xi):
    values, vectors = np.linalg.eig(matrix.T)
    stationary = vectors[:, values.real.argmax()].real
    stationary /= stationary.sum()
    steps, power = 0, np.eye(len(matrix))
    while np.abs(power - stationary).sum(axis=1).max() / 2 > xi:
        steps, power = steps + 1, power @ matrix
    return steps


def estimate(stretches, smoothing=None, max_skip=None):
    """Wolfer's estimator on unbroken stretches of states."""
    states = sorted({state for stretch in stretches for state in stretch})
    size = len(states)
    smoothing = 1 / size if smoothing is None else smoothing
    fewest = min(sum(list(each[:-1]).count(state) for each in stretches) for state in states)
    best = 0.0
    for skip in range(1, (max_skip or max(1, math.ceil(math.sqrt(fewest / size)))) + 1):
        counts = np.full((size, size), float(smoothing))
        for stretch in stretches:
            for state, later in pairwise(stretch[::skip]):
                counts[states.index(state), states.index(later)] += 1
        counts[counts.sum(axis=1) == 0] = 1
        best = max(best, (1 - dobrushin(counts / counts.sum(axis=1, keepdims=True))) / skip)
    return 1 - best


def last_transitions(episodes, tau):
    """Cut a list of episodes down to the stretches that hold its last `tau` transitions."""
    stretches = []
    for episode in reversed(episodes):
        count = min(tau, len(episode) - 1)
        if count > 0:
            stretches.insert(0, episode[-count - 1 :])
            tau -= count
    return stretches


def ergodic_chain(size, density, seed):
    """A random chain, kept ergodic by a cycle through all states and one self-loop."""
    rng = np.random.default_rng(seed)
    weights = rng.random((size, size)) * (rng.random((size, size)) < density)
    weights += 0.2 * np.roll(np.eye(size), 1, axis=1)
    weights[0, 0] += 0.2
    return weights / weights.sum(axis=1, keepdims=True)


def chains(sizes=None):
    sizes = st.integers(2, 7) if sizes is None else sizes
    return st.builds(ergodic_chain, sizes, st.floats(0, 1), st.integers(0, 10_000))


def uniform_chain(text):
    """The uniform walk on a map without its goal."""
    return lg.envs.GridWorld(lg.envs.load_layout(text).without_goal()).mdp.uniform_chain()


class Corridor(gym.Env):
    """Four states from 10, and the actions −1 and 0. Action 0 advances, and state 13 pays 1."""

    def __init__(self):
        self.observation_space = gym.spaces.Discrete(4, start=10)
        self.action_space = gym.spaces.Discrete(2, start=-1)
        self.history = []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position = 10
        return self.position, {}

    def step(self, action):
        assert action in (-1, 0)
        self.history.append(action)
        self.position = self.position + 1 if action == 0 else max(10, self.position - 1)
        return self.position, float(self.position == 13), self.position == 13, False, {}


def play(env, steps, action=0, seed=0):
    """Propose one action again and again. Return (state, reward, next state, done, info) rows."""
    state, _ = env.reset(seed=seed)
    rows = []
    for _ in range(steps):
        next_state, reward, terminated, truncated, info = env.step(action)
        rows.append((state, reward, next_state, terminated or truncated, info))
        state = env.reset()[0] if terminated or truncated else next_state
    return rows


def door_key(seed=0, **options):
    """One layout of DoorKey-5x5."""
    from minigrid.wrappers import ReseedWrapper

    return ReseedWrapper(gym.make("MiniGrid-DoorKey-5x5-v0", **options), [seed])


def contradictions(env, states, actions, rewards, next_states):
    """Count the transitions that an environment's own table rules out."""
    table = env.unwrapped.P
    rows = zip(*map(np.ravel, (states, actions, rewards, next_states)), strict=True)
    return sum(
        (next_state, reward) not in [outcome[1:3] for outcome in table[state][action]]
        for state, action, reward, next_state in rows
    )


def memory_rates(episodes, tau, epsilon, eta):
    """m-LOCO's rate before each step of one environment's episodes, from Algorithm 6."""
    rates = []
    for number, episode in enumerate(episodes):
        for step in range(1, len(episode)):
            recent = last_transitions([*episodes[:number], episode[:step]], tau)
            rates.append((1 - eta) * epsilon + eta * (estimate(recent) if recent else epsilon))
    return rates
