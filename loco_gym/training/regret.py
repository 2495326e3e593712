"""What an agent loses while it learns, against the best policy."""

from dataclasses import dataclass

import numpy as np

from loco_gym import checks, stack
from loco_gym.agents import Agent
from loco_gym.arrays import Floats, Ints
from loco_gym.exploration import Explorer
from loco_gym.mdp import TabularMDP, continuing, solve_average
from loco_gym.mdp.policies import expected
from loco_gym.states import DiscreteStates
from loco_gym.training.runs import prepare

_POINTS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Regret:
    """The regret of one run, at evenly spaced times. `float()` gives the last of `values`."""

    steps: Ints
    values: Floats
    """The sum of each step's exact cost, ρ* + h(s) − r(s, a) − Σ p(s′ | s, a)·h(s′)."""
    realised: Floats
    """t·ρ* − Σ rewards. Its mean is within the bias span of that of `values`, but it is noisier."""
    gain: float
    """ρ*, the best long-run reward a step."""

    def __float__(self) -> float:
        return float(self.values[-1])

    def __repr__(self) -> str:
        return f"Regret({float(self):,.1f} in {self.steps[-1]:,} steps, best gain {self.gain:.4g})"


def regret(
    env: stack.Env,
    agent: Agent,
    *,
    steps: int,
    seed: int | None = None,
    explorer: Explorer | None = None,
) -> Regret:
    """Train an agent as `train` does, from a new episode, and measure its regret from the model.

    The task is run for ever: an episode's end leads straight to a start, with no time limit.
    """
    steps, mdp = checks.integer("steps", steps, 1), continuing(TabularMDP.from_env(env))
    if mdp.counts is not None or mdp.keys is not None:
        raise ValueError(
            "regret needs an exact model of the observations: to measure it on this task's model, "
            "make the agent for lg.envs.TabularEnv(lg.TabularMDP.from_env(env))"
        )
    runner, (gains, bias, _) = prepare(env, agent, explorer, checks.seed(seed)), solve_average(mdp)
    if not isinstance(runner.states, DiscreteStates):
        raise ValueError("regret needs the environment's own states: leave out state_fn")
    runner.begin(seed)
    gain, counts = float(gains[runner.episode.state]), runner.count_actions()
    costs = gain + bias[:, np.newaxis] - mdp.rewards - expected(mdp, bias)
    times = np.unique(np.linspace(0, steps, _POINTS + 1).round().astype(np.int64))
    values, earned = [], []
    with stack.time_limits_lifted(env):
        for length in np.diff(times).tolist():
            before = runner.episode.total_reward  # a continued episode counts from its first step
            earned.append(runner.run(steps=length).returns.sum() - before)
            values.append(np.vdot(counts, costs))
    return Regret(times[1:], np.array(values), gain * times[1:] - np.cumsum(earned), gain)
