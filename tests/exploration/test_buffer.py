from collections import deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import loco_gym as lg


def transition(number):
    return number, number % 3, number / 2, number + 1, number % 2 == 0


def filled(capacity, count):
    buffer = lg.ReplayBuffer(capacity)
    for number in range(count):
        buffer.add(*transition(number))
    return buffer


@given(st.integers(1, 8), st.integers(0, 30), st.integers(0, 10))
def test_behaves_like_a_bounded_deque(capacity, count, wanted):
    buffer, expected = filled(capacity, count), deque(map(transition, range(count)), capacity)
    assert len(buffer) == len(expected)
    assert list(zip(*buffer.last(), strict=True)) == list(expected)
    assert list(zip(*buffer.last(wanted), strict=True)) == list(deque(expected, wanted))


@pytest.mark.parametrize(("count", "held"), [(3, [0, 1, 2]), (7, [3, 4, 5, 6])])
def test_samples_whole_transitions_uniformly(count, held):
    batch = filled(4, count).sample(12_000, rng=0)
    assert set(zip(*batch, strict=True)) == set(map(transition, held))
    assert np.bincount(batch.states)[held] / 12_000 == pytest.approx(1 / len(held), abs=0.015)


def test_an_empty_buffer_cannot_be_sampled():
    with pytest.raises(ValueError, match="empty"):
        lg.ReplayBuffer().sample(1)
