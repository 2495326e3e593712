"""Covers of the state space by neighbourhoods, with their restricted chains."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from loco_gym.arrays import Ints
from loco_gym.chains import EmpiricalChain, empirical_chain
from loco_gym.complexity.walks import CoverName, Walker
from loco_gym.jit import bind
from loco_gym.mdp import TabularMDP, dynamics
from loco_gym.stack import Env


@dataclass(frozen=True, eq=False)
class Cover:
    """One neighbourhood for each state: the states that a uniform random walk from it visited."""

    walks: list[Ints]
    """The walk from each state."""

    @cached_property
    def subsets(self) -> list[Ints]:
        """The states of each neighbourhood, in ascending order."""
        return [np.unique(walk) for walk in self.walks]

    @cached_property
    def chains(self) -> list[EmpiricalChain]:
        """The restricted chain of each neighbourhood: its walk's empirical transition matrix."""
        return [empirical_chain(walk) for walk in self.walks]


def static_cover(source: Env | TabularMDP, tau: int = 10, *, seed: int | None = 0) -> Cover:
    """Walk from each state until `tau` distinct states are seen (LOCO, Algorithm 4).

    A walk also ends when no new state is left to find, or after min(50·τ², 2²¹) steps.
    """
    return _cover(dynamics(source), tau, "static", seed)


def monte_carlo_cover(source: Env | TabularMDP, tau: int = 10, *, seed: int | None = 0) -> Cover:
    """Walk `tau` steps from each state (LOCO, Algorithm 5)."""
    return _cover(dynamics(source), tau, "monte_carlo", seed)


def _cover(mdp: TabularMDP, tau: int, name: CoverName, seed: int | None) -> Cover:
    walker = Walker(mdp, tau, name, seed)
    walk, walks = bind(walker).walk, []
    for start in range(mdp.n_states):
        n_steps, _ = walk(start)
        walks.append(np.append(start, walker.visited[walker.estimator.targets[:n_steps]]))
    return Cover(walks)
