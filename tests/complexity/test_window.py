import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st

from loco_gym.complexity import recent_complexity
from loco_gym.complexity.window import Window
from loco_gym.jit import bind

episode_lists = st.integers(1, 6).flatmap(
    lambda size: st.lists(
        st.lists(st.integers(0, size), min_size=2, max_size=25), min_size=1, max_size=5
    )
)


@settings(max_examples=200)
@given(episode_lists, st.integers(1, 40))
def test_matches_the_slow_version(episodes, tau):
    expected = reference.estimate(reference.last_transitions(episodes, tau))
    assert recent_complexity(episodes, tau) == pytest.approx(expected)


@pytest.mark.parametrize("form", [bind, lambda window: window], ids=["compiled", "interpreted"])
@pytest.mark.parametrize(("tau", "n_states"), [(1, 3), (4, 3), (10, 2), (10, 5), (30, 2)])
def test_the_memo_is_right_at_every_step_of_a_long_run(form, tau, n_states):
    window, rng, episodes = form(Window(tau)), np.random.default_rng(0), []
    for _ in range(1200):
        first = not episodes or rng.random() < 0.1
        if first:
            episodes.append([int(rng.integers(n_states))])
        episode = episodes[-1]
        episode.append((episode[-1] + int(rng.random() < 0.8)) % n_states)
        window.add(episode[-2], episode[-1], first)
        expected = reference.estimate(reference.last_transitions(episodes[-tau:], tau))
        assert window.complexity() == pytest.approx(expected)


def test_no_skipped_pair_spans_a_reset():
    unbroken, broken = [[0, 1] * 5 + [0]], [[0, 1], [1, 0]] * 5
    assert recent_complexity(unbroken) == pytest.approx(0.708333, abs=1e-6)
    assert recent_complexity(broken) == pytest.approx(0.5)  # at skip 2, both rows are uniform


@pytest.mark.parametrize("episodes", [[], [[3]], [0, 1, 2]])
def test_needs_lists_with_a_transition(episodes):
    with pytest.raises((ValueError, TypeError), match="episodes"):
        recent_complexity(episodes)
