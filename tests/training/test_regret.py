import gymnasium as gym
import models
import numpy as np
import pytest

import loco_gym as lg


class Always:
    def __init__(self, policy):
        self.act = lambda state: policy[state]

    def learn(self, *transition):
        pass


@pytest.mark.parametrize(
    ("size", "diameter", "gain"), [(6, 14.7223, 0.42862), (25, 78.056, 0.42857)]
)
def test_river_swim(size, diameter, gain):
    env = gym.make("LOCO/RiverSwim-v0", size=size)
    assert lg.hardness.diameter(env) == pytest.approx(diameter, abs=5e-4)
    assert lg.solve_average(env).gain == pytest.approx(gain, abs=5e-6)
    assert np.allclose(
        env.unwrapped.mdp.transitions.toarray(), models.river_swim(size).transitions.toarray()
    )


def test_resting_costs_the_difference_in_gain_and_swimming_costs_nothing():
    env = gym.make("LOCO/RiverSwim-v0")
    resting = lg.regret(env, Always([0] * 6), steps=777, seed=0)
    assert resting.values == pytest.approx((0.428622 - 0.005) * resting.steps, rel=1e-5)
    assert resting.realised == pytest.approx(resting.values)
    swimming = lg.regret(env, Always([1] * 6), steps=2000, seed=0)
    assert float(swimming) == pytest.approx(0, abs=1e-8)
    assert 0 < abs(swimming.realised[-1]) < 150


def test_an_episodic_task_runs_for_ever_with_no_time_limit():
    env = gym.make("LOCO/GridWorld-v0", layout="S....G", max_episode_steps=3)
    best = lg.regret(env, Always([1] * 6), steps=500)
    assert (best.gain, float(best), best.realised[-1]) == pytest.approx((0.2, 0, 0), abs=1e-9)
    assert lg.train(env, Always([1] * 6), episodes=1).lengths == [3]


@pytest.mark.parametrize("name", ["LOCO/FourRooms-v0", "FrozenLake-v1"])
def test_q_learnings_two_regrets_agree_but_for_noise(name):
    env = gym.make(name)
    result = lg.regret(env, lg.QLearning(env), steps=10_000, seed=0, explorer=lg.Explorer(0.5))
    assert (np.diff(result.values) > 0).all()
    assert result.realised[-1] == pytest.approx(float(result), abs=20)


def test_a_task_with_no_exact_model_is_refused():
    env = gym.make("LOCO/NoisyMountainCar-v0", samples=20)
    with pytest.raises(ValueError, match="exact model"):
        lg.regret(env, lg.QLearning(env), steps=9)


def test_the_orders_of_growth():
    orders = lg.hardness.regret_orders(models.river_swim(6), 10**6)
    level, norm = np.log(12e6 / 0.05), lg.hardness.environmental_norm(models.river_swim(6), 1)
    factor = 14.7223 * (norm * 12**0.5 * ((level / 0.05) ** 0.5 + 6**0.5) + 1)
    assert orders.distribution_norm == pytest.approx(factor * (2e7 * level) ** 0.5, rel=1e-5)
    assert orders.ucrl2 == pytest.approx(14.7223 * 6 * (2e6 * level) ** 0.5, rel=1e-5)
