import math

import gymnasium as gym
import models
import numpy as np
import pytest
from hypothesis import given, settings
from scipy import optimize, stats

import loco_gym as lg
from loco_gym import streams
from loco_gym.agents.planning import balls
from loco_gym.jit import kernel, pack

A = lg.agents
AGENTS = {
    "ucrl2": A.UCRL2,
    "norm": lambda env, **options: A.DistributionNormUCRL(env, p0=0.05, **options),
    "kl": A.KLUCRL,
    "psrl": A.PSRL,
    "r-max": A.RMax,
}
each_agent = pytest.mark.parametrize("make", AGENTS.values(), ids=AGENTS)


def river(size=6):
    return gym.make("LOCO/RiverSwim-v0", size=size)


@kernel
def tilt(ball, empirical, successors, values, radius, chances):
    ball.tilt(empirical, successors, values, radius, chances)


def most_hopeful(ball, p, values, radius):
    seen = np.flatnonzero(p)
    successors, chances = np.append(seen, values.argmax()), np.zeros(len(seen) + 1)
    tilt(pack(ball), p[seen], successors, values, radius, chances)
    return np.bincount(successors, chances, len(p))


def problem(seed):
    rng = np.random.default_rng(seed)
    p = models.random_rows(rng, (6,), 6)
    return p, rng.normal(size=6).round(rng.integers(1, 4)), 10 ** rng.uniform(-4, 0.7)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(models.seeds)
def test_the_l1_maximum_is_a_linear_programs(seed):
    p, values, radius = problem(seed)
    eye = np.eye(6)  # the variables are q, and bounds on |q − p|
    rows = np.block([[eye, -eye], [-eye, -eye], [np.zeros(6), np.ones(6)]])
    total = [[1] * 6 + [0] * 6]
    best = optimize.linprog(-np.pad(values, (0, 6)), rows, [*p, *-p, radius], total, [1])
    q = most_hopeful(balls.L1Ball(6, 1, 0.05), p, values, radius)
    assert np.abs(q - p).sum() <= radius + 1e-12
    assert q @ values == pytest.approx(-best.fun, abs=1e-7)


@pytest.mark.parametrize("kind", ["kl", "norm", "closed norm"])
@settings(max_examples=40, deadline=None, derandomize=True)
@given(seed=models.seeds)
def test_the_smooth_maxima_are_a_general_optimisers(kind, seed):
    p, values, radius = problem(seed)
    seen, p0 = p > 0, 1e-9 if kind == "norm" else 0.999
    ball = balls.KLBall(6, 1, 0.05) if kind == "kl" else balls.NormBall(6, 1, 0.05, p0, 6)

    def distance(q):
        ratios = p[seen] / q[seen]
        return p[seen] @ np.log(ratios) if kind == "kl" else np.log(p[seen] @ ratios)

    bounds = [(1e-12, 1) if each else (0, kind != "closed norm") for each in seen]
    constraints = [
        {"type": "eq", "fun": lambda q: q.sum() - 1},
        {"type": "ineq", "fun": lambda q: 1 - distance(q) / radius},
    ]
    options = {"bounds": bounds, "constraints": constraints, "tol": 1e-12, "method": "SLSQP"}
    best = optimize.minimize(lambda q: -q @ values, p, options={"maxiter": 500}, **options)
    q = most_hopeful(ball, p, values, radius)
    assert (q.sum(), q.min()) == (pytest.approx(1), pytest.approx(abs(q.min())))
    assert distance(q) <= radius * (1 + 1e-6) + 1e-12
    assert q @ values == pytest.approx(-best.fun, abs=2e-5)


def test_the_norm_balls_radius_is_the_valid_bound():
    ball, p = balls.NormBall(9, 2, 0.05, 0.25, 4), [0.25] * 4
    for n in (1, 30, 5000):
        bound = lg.hardness.dual_norm_bound(p, n, delta=0.05 / (700 * 18))
        assert ball.radius(n, 700) == pytest.approx(math.log(1 + bound**2))


@pytest.mark.parametrize("name", ["ucrl2", "norm", "kl"])
@pytest.mark.slow
def test_the_optimistic_gain_is_above_the_true_one_and_closes_in(name):
    """δ = 0.05 allows a failure in 1 run of 20."""
    margins = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        p = models.stochastic(rng.integers(0, 3, (4, 2, 4)) + np.roll(np.eye(4), 1, 1)[:, None])
        env = lg.envs.TabularEnv(lg.TabularMDP.from_arrays(p, 0.7 * rng.random((4, 2, 4))))
        agent, gain = AGENTS[name](env), lg.solve_average(env).gain[0]
        lg.train(env, agent, steps=1, seed=seed)
        for steps in (100, 3000, 100_000):
            lg.train(env, agent, steps=steps)
            margins.append(agent.optimistic_gain - gain)
    margins = np.reshape(margins, (-1, 3))
    assert (margins < 0).any(axis=1).mean() <= 0.05
    assert margins[:, -1].max() < 0.15


@pytest.mark.parametrize(
    ("size", "steps", "share"), [(6, 10**5, 1 / 2), (6, 10**6, 1 / 3), (12, 10**6, 1 / 3)]
)
@pytest.mark.slow
def test_the_distribution_norm_cuts_ucrl2s_regret(size, steps, share):
    env = river(size)
    ours, theirs = (
        np.mean([float(lg.regret(env, AGENTS[name](env), steps=steps, seed=n)) for n in range(5)])
        for name in ("norm", "ucrl2")
    )
    assert ours <= share * theirs


@each_agent
@pytest.mark.slow
def test_both_paths_and_a_resumed_run_agree(make, tmp_path):
    def world():
        return gym.make("LOCO/GridWorld-v0", layout="S..\n.#G", slip=0.2, max_episode_steps=30)

    whole, slow, first = (make(world()) for _ in range(3))
    assert lg.train(world(), whole, steps=3000, seed=1).compiled
    lg.train(world(), slow, steps=3000, seed=1, compiled=False)
    lg.train(env := world(), first, steps=1234, seed=1)
    lg.save(tmp_path / "run.npz", env, first)
    resumed = lg.load(tmp_path / "run.npz", env := world()).agent
    lg.train(env, resumed, steps=3000 - 1234)
    for other in (slow, resumed):
        np.testing.assert_equal(other.state_dict(), whole.state_dict())


@each_agent
@pytest.mark.slow
def test_an_episodic_task_with_other_rewards_is_learned_on_a_foreign_environment(make):
    def lake():
        env = gym.make("FrozenLake-v1", desc=["SF", "HG"], is_slippery=False)
        return gym.wrappers.TransformReward(env, lambda reward: 50 * reward - 7)

    with pytest.raises(ValueError, match="pass reward_range"):
        make(lake())
    agent = make(lake(), reward_range=(-7, 43))
    assert lg.train(lake(), agent, steps=6000, seed=0).returns[-300:-1].mean() > 15
    assert lg.evaluate(lake(), agent).mean_return == 36
    with pytest.raises(ValueError, match="outside the agent's reward_range"):
        lg.train(lake(), make(lake(), reward_range=(0, 1)), steps=9)


class Shy(gym.Env):
    """Has no table, and claims three states that never occur."""

    observation_space, action_space = gym.spaces.Discrete(5, start=3), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 3, {}

    def step(self, action):
        return 3 + int(self.np_random.integers(2)), 0.5 * action, False, False, {}


@each_agent
def test_states_that_never_occur_do_not_cost_linear_regret(make):
    agent = make(Shy(), reward_range=(0, 1))
    lg.train(Shy(), agent, steps=30_000, seed=0)
    assert agent.counts[:, 0].sum() < 9000  # taking turns would give 15,000


def test_without_a_model_unseen_states_count_until_p0_rules_them_out():
    agent, gains = A.DistributionNormUCRL(Shy(), p0=0.01, reward_range=(0, 1)), []
    for steps in (1000, 40_000):
        lg.train(Shy(), agent, steps=steps, seed=0)
        gains.append(agent.optimistic_gain)
    assert gains == pytest.approx([1, 0.55], abs=0.06)


def test_a_task_that_is_best_never_ended_gets_a_warning():
    with pytest.warns(UserWarning, match="use RMax"):
        A.PSRL(gym.make("CliffWalking-v1"))


def test_p0_is_checked_against_the_model_and_the_data():
    with pytest.raises(TypeError, match="p0"):
        A.DistributionNormUCRL(river())
    for options in ({"p0": 0}, {"p0": 1.5}, {"p0": 0.06}, {"p0": 0.05, "delta": 1}):
        with pytest.raises(ValueError, match=list(options)[-1]):
            A.DistributionNormUCRL(river(), **options)
    with pytest.raises(ValueError, match=r"at most 0\.00333"):  # an end leads to 1 of 300 starts
        A.DistributionNormUCRL(gym.make("Taxi-v4"), p0=1)
    agent = A.DistributionNormUCRL(Shy(), p0=0.6, reward_range=(0, 1))
    for _ in range(2):
        with pytest.raises(ValueError, match="more than 1/p0"):
            lg.train(Shy(), agent, steps=99, seed=0)


def test_r_max_knows_a_pair_when_the_simulation_lemma_says_so():
    env = river(3)
    agent = A.RMax.for_accuracy(env, 1.0, norm=0.5, p0=0.05, gamma=0.5)
    lg.train(env, agent, steps=100_000, seed=0)
    assert agent.counts.min() >= agent.settings["known"] > 100
    truth = lg.solve(env, 0.5)
    assert agent.q == pytest.approx(truth.q, abs=0.1)


@pytest.mark.slow
def test_deep_sea_falls_to_planning_and_not_to_dithering():
    env = gym.make("LOCO/DeepSea-v0", size=20)
    agent = A.RMax(env, known=1)
    lg.train(env, agent, episodes=500, seed=0)
    assert lg.evaluate(env, agent).mean_return == pytest.approx(0.99)
    dithering = lg.train(env, lg.QLearning(env), episodes=500, seed=0, explorer=lg.Explorer(0.5))
    assert dithering.returns.max() <= 0


@pytest.mark.parametrize("shape", [1, 2.5, 40])
def test_gamma_draws(shape):
    stream = np.zeros(1, np.uint64)
    draws = [streams.gamma(stream, float(shape)) for _ in range(4000)]
    assert stats.kstest(draws, stats.gamma(shape).cdf).pvalue > 0.01
