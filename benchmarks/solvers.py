"""The rows for spectra, solvers and diameters, and their peers."""

from functools import partial

import numpy as np
import quantecon
from scipy import sparse
from scipy.sparse import linalg
from timing import race

import loco_gym as lg

GAMMA, ERROR = 0.99, 1e-7


def world(layout, slip=0.0, goal=True):
    layout = lg.envs.load_layout(layout)
    return lg.envs.GridWorld(layout if goal else layout.without_goal(), slip=slip).mdp


def random_mdp(size, n_actions=4, successors=5):
    rng, rows = np.random.default_rng(0), size * n_actions
    chances = rng.dirichlet(np.ones(successors), rows).ravel()
    targets, offsets = rng.integers(size, size=len(chances)), np.arange(rows + 1) * successors
    p = sparse.csr_array((chances, targets, offsets), (rows, size))
    return lg.TabularMDP.from_arrays(p, rng.random((size, n_actions)))


def scipy_slem(chain):
    """Shift and invert at both ends, knowing that the chain is symmetric."""
    options = {"return_eigenvectors": False}
    top = linalg.eigsh(chain, k=2, sigma=1 + 1e-9, **options)
    bottom = linalg.eigsh(chain, k=1, sigma=-1 - 1e-9, **options)
    return max(top.min(), -bottom[0])


def scipy_diameter(mdp):
    """Iterate on the times to all targets at once."""
    times = np.zeros((mdp.n_states, mdp.n_states))
    while True:
        backups = (mdp.transitions @ times).reshape(mdp.n_states, mdp.n_actions, -1)
        previous, times = times, 1 + backups.min(axis=1)
        np.fill_diagonal(times, 0)
        if np.abs(times - previous).max() < ERROR / 10:
            return times.max()


def spectra():
    for name, layout in {"room": lg.envs.room(316), "maze": lg.envs.maze(447)}.items():
        chain = world(layout, goal=False).uniform_chain()
        ours, peer = partial(lg.chains.slem, chain), partial(scipy_slem, chain)
        yield race(f"`slem`: {name} of {chain.shape[0]:,}", ours, "SciPy shift-invert", peer, 2)


def discounted_solves():
    for name, make, target in [
        ("room", lambda: world(lg.envs.room(316)), 2),
        ("room, slip 0.2,", lambda: world(lg.envs.room(316), 0.2), 2),
        ("maze, slip 0.2,", lambda: world(lg.envs.maze(447), 0.2), 2),
        ("hybrid, slip 0.1,", lambda: world(lg.envs.hybrid(257), 0.1), 2),
        ("room, slip 0.2,", lambda: world(lg.envs.room(1000), 0.2), 2),
        ("random MDP", lambda: random_mdp(100), 1),
        ("random MDP", lambda: random_mdp(10**5), 1),
        ("random MDP", lambda: random_mdp(10**6), 1),
    ]:
        mdp = make()
        pairs = np.divmod(np.arange(mdp.rewards.size), mdp.n_actions)
        problem = quantecon.markov.DiscreteDP(
            mdp.rewards.ravel(), mdp.transitions.copy(), GAMMA, *pairs
        )
        yield race(
            f"`solve`: {name} of {mdp.n_states:,}",
            lambda mdp=mdp: lg.solve(mdp, GAMMA, tolerance=ERROR).values,
            "QuantEcon",
            lambda problem=problem: problem.solve("mpi", epsilon=2 * ERROR, max_iter=10**6).v,
            target,
            rounds=1 if mdp.n_states > 500_000 else 5,
        )


def diameters():
    for name, mdp in {
        "room": world(lg.envs.room(20), goal=False),
        "room, slip 0.2,": world(lg.envs.room(20), 0.2, goal=False),
        "maze, slip 0.2,": world(lg.envs.maze(29), 0.2, goal=False),
        "random MDP": random_mdp(400),
    }.items():
        ours, peer = partial(lg.hardness.diameter, mdp), partial(scipy_diameter, mdp)
        yield race(f"`diameter`: {name} of {mdp.n_states}", ours, "SciPy iteration", peer, 3)


def solvers():
    print("\n| Work, and its states | ms | Peer | ms | Ratio | Target |\n|---|--:|---|--:|--:|--:|")
    for group in (spectra, discounted_solves, diameters):
        yield from group()
