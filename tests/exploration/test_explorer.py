import gymnasium as gym
import numpy as np
import pytest
import reference

import loco_gym as lg


class Fixed:
    """Serves as a user's rate or move, and records what it is told."""

    def __init__(self, answer):
        self.answer, self.seen = answer, []

    def epsilon(self, state):
        return self.answer

    def action(self, state, n_actions, draw):
        return self.answer

    def observe(self, transition):
        self.seen.append(transition)

    def reset(self):
        self.seen.clear()


def epsilons(rate, steps):
    env = lg.Explore(gym.make("LOCO/Maze-v0"), lg.Explorer(rate))
    return [info["epsilon"] for *_, info in reference.play(env, steps)]


def test_explores_at_its_rate_and_uniformly():
    explorer = lg.Explorer(0.3, seed=0).attach(gym.make("Taxi-v4"))
    choices = [explorer.choose(0, 2) for _ in range(40_000)]
    assert {choice.action for choice in choices if not choice.explored} == {2}
    counts = np.bincount([choice.action for choice in choices if choice.explored])
    assert counts / 40_000 == pytest.approx(np.full(6, 0.05), abs=0.005)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [(0, [0.2] * 5), (1, [1, 0.2, 0.2, 0.2, 0.2]), (4, [1, 0.8, 0.6, 0.4, 0.2])],
)
def test_decay(steps, expected):
    assert epsilons(lg.rates.Decay(1, 0.2, steps), 5) == pytest.approx(expected)


def test_a_decay_inside_loco_rates_is_never_shared():
    decay = lg.rates.Decay(1, 0, 2)
    assert epsilons(lg.rates.Oracle(np.full(97, 0.2), decay, 0.5), 4) == pytest.approx(
        [0.6, 0.35, 0.1, 0.1]
    )
    assert epsilons(lg.rates.Memory(10, decay, 0), 4) == [1, 0.5, 0, 0]


def test_own_loop_speaks_the_spaces_values_and_rules_get_indices():
    rate = Fixed(1.0)
    explorer = lg.Explorer(rate, Fixed(1)).attach(reference.Corridor())
    assert explorer.choose(10, -1) == (0, True, 1.0)
    explorer.observe(10, 0, 0.5, 11, False, False)
    explorer.observe(11, -1, 0, 10, False, True)
    explorer.observe(10, 0, 0, 11, False, False)
    assert rate.seen[0] == lg.Transition(0, 1, 0.5, 1, terminated=False, first=True)
    assert [transition.first for transition in rate.seen] == [True, False, True]


def test_our_rate_behaves_the_same_beside_a_users_move_or_as_a_subclass():
    class Uniform(Fixed):
        def action(self, state, n_actions, draw):
            return int(draw * n_actions)

    class Subclass(lg.rates.Memory):
        pass

    first, *others = [
        reference.play(lg.Explore(gym.make("LOCO/Maze-v0"), lg.Explorer(rate(eta=0.9), move)), 300)
        for rate, move in [(lg.rates.Memory, None), (lg.rates.Memory, Uniform(0)), (Subclass, None)]
    ]
    assert others == [first, first]


@pytest.mark.parametrize(
    ("rate", "move", "message"),
    [(Fixed(np.nan), None, "epsilon"), (Fixed(1.5), None, "epsilon"), (1, Fixed(2), "action")],
)
def test_a_users_rule_is_checked(rate, move, message):
    with pytest.raises(ValueError, match=message):
        lg.Explorer(rate, move).attach(reference.Corridor()).choose(10, 0)


def test_misuse_is_explained():
    with pytest.raises(ValueError, match="attach"):
        lg.Explorer().choose(0, 0)
    with pytest.raises(TypeError, match="rate must be an object"):
        lg.Explorer("memory")
    with pytest.raises(TypeError, match=r"call it, as in Memory\(\)"):
        lg.Explorer(lg.rates.Memory)
    with pytest.raises(AttributeError, match=r"Memory\.eta cannot be set"):
        lg.rates.Memory().eta = 0.5
