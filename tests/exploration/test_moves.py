"""Persistent and Boltzmann moves, VDBE, and Q-learning's optimism, against their formulas."""

from itertools import groupby

import gymnasium as gym
import numpy as np
import pytest
from scipy import special, stats

import loco_gym as lg


def attached(rate, move=None):
    return lg.Explorer(rate, move, seed=0).attach(gym.make("FrozenLake-v1"))


def test_persistent_runs_have_zeta_lengths_and_uniform_actions():
    explorer, choices = attached(0.02, lg.moves.Persistent(mu=2)), []
    for _ in range(300_000):
        choices.append(explorer.choose(0, 0))
        explorer.observe(0, choices[-1].action, 0, 0, False, False)
    starts = np.flatnonzero([each.explored and each.epsilon < 1 for each in choices])
    inside = np.cumsum([each.epsilon == 1 for each in choices])
    lengths = 1 + np.diff(inside[starts])
    expected = stats.zipf(2).pmf([1, 2, 3, 4])
    counts = np.bincount(np.minimum(lengths, 5))[1:]
    assert stats.chisquare(counts, len(lengths) * np.r_[expected, 1 - expected.sum()]).pvalue > 0.01
    assert stats.chisquare(np.bincount([choices[start].action for start in starts])).pvalue > 1e-3
    for start, length in zip(starts, lengths, strict=False):
        assert len(list(groupby(each.action for each in choices[start : start + length]))) == 1


def test_a_persistent_run_ends_with_its_episode():
    explorer = attached(0.5, lg.moves.Persistent(mu=0))
    for _ in range(50):
        action, _, epsilon = explorer.choose(0, 0)
        assert epsilon == 0.5
        explorer.observe(0, action, 0, 0, False, True)


def test_boltzmann_draws_from_the_softmax_even_of_huge_values():
    explorer, values = attached(1.0, lg.moves.Boltzmann(0.5)), np.array([0, 1, 0.3, -0.5])
    explorer.listen(values + 1e6)
    counts = np.bincount([explorer.choose(0, 0).action for _ in range(999)])
    assert stats.chisquare(counts, 999 * special.softmax(values / 0.5)).pvalue > 0.01


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.slow
def test_vdbe_in_train_follows_tokics_rule(compiled):
    env = gym.make("LOCO/GridWorld-v0", 9, layout="S..\n..G", slip=0.2)
    trained, explorer = lg.QLearning(env), lg.Explorer(lg.rates.VDBE(0.3))
    lg.train(env, trained, episodes=30, seed=1, explorer=explorer, compiled=compiled)

    class Table:
        epsilons = np.ones(6)
        observe = reset = lambda *_: None

        def epsilon(self, state):
            return self.epsilons[state]

    agent, env = lg.QLearning(env, seed=1), lg.Explore(env, lg.Explorer(Table()))
    for episode in range(30):
        state, done = env.reset(seed=None if episode else 1)[0], False
        while not done:
            successor, reward, terminated, truncated, info = env.step(agent.act(state))
            before = agent.q.copy()
            agent.learn(state, info["executed_action"], reward, successor, terminated)
            fall = np.exp(-abs(agent.q - before).max() / 0.3)
            Table.epsilons[state] += ((1 - fall) / (1 + fall) - Table.epsilons[state]) / 4
            state, done = successor, terminated or truncated
    assert np.array_equal(trained.q, agent.q)
    assert 1 - explorer.rate.calm[:6] == pytest.approx(Table.epsilons)


@pytest.mark.parametrize(
    "make", [lambda: lg.Explorer(lg.rates.VDBE()), lambda: lg.Explorer(1.0, lg.moves.Boltzmann())]
)
def test_rules_that_need_values_are_refused_where_nothing_feeds_them(make):
    env = lg.Explore(gym.make("FrozenLake-v1"), make())
    env.reset()
    with pytest.raises(ValueError, match="needs the agent's"):
        env.step(0)
    with pytest.raises(TypeError, match="needs the agent's values"):
        lg.vector.Explore(gym.make_vec("LOCO/Maze-v0", 2), make())


def test_the_count_bonus_and_initial_values_on_paper():
    agent = lg.QLearning(gym.make("FrozenLake-v1"), alpha=1, gamma=0.5, initial=2, bonus=3)
    for tries in (1, 2, 3):
        agent.learn(0, 1, 0.25, 4, False)
        assert agent.q[0] == pytest.approx([2, 0.25 + 3 / tries**0.5 + 0.5 * 2, 2, 2])


def test_a_growing_table_starts_each_row_at_the_initial_value():
    agent = lg.QLearning(env := gym.make("Blackjack-v1"), alpha=0, initial=7, bonus=1)
    lg.train(env, agent, steps=300, seed=0)
    assert len(agent.q) > 50
    assert (agent.q == 7).all()


@pytest.mark.slow
def test_two_rules_can_listen_to_a_growing_table():
    agent = lg.QLearning(env := gym.make("Blackjack-v1"), alpha=0.1)
    explorer = lg.Explorer(lg.rates.VDBE(), lg.moves.Boltzmann())
    lg.train(env, agent, steps=5000, seed=0, explorer=explorer)
    assert agent.values((20, 10, 0)).argmax() == 0
    assert lg.train(env, agent, steps=500).mean_epsilon < 0.9
