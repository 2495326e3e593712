import collections
import dataclasses
import itertools
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from minigrid.wrappers import RGBImgObsWrapper

import loco_gym as lg
from loco_gym.states import ProjectedTiles, Tiles, for_space

FINITE = {
    "tuple": (
        spaces.Tuple([spaces.Discrete(3, start=-1), spaces.Discrete(2)]),
        list(itertools.product([-1, 0, 1], [0, 1])),
    ),
    "multi-discrete": (
        spaces.MultiDiscrete([2, 3], start=[5, 0]),
        list(itertools.product([5, 6], [0, 1, 2])),
    ),
    "multi-binary": (spaces.MultiBinary(3), list(itertools.product([0, 1], repeat=3))),
    "integer box": (
        spaces.Box(-1, 1, (2,), np.int8),
        list(itertools.product([-1, 0, 1], repeat=2)),
    ),
    "nested dict": (
        spaces.Dict(a=spaces.Discrete(2), b=spaces.Tuple([spaces.MultiBinary(1)])),
        [{"b": ([b],), "a": a} for a in (0, 1) for b in (0, 1)],
    ),
}


@pytest.mark.parametrize(("space", "observations"), FINITE.values(), ids=FINITE)
def test_finite_spaces_are_numbered_in_lexical_order(space, observations):
    states = for_space(space)
    assert [states.key(each) for each in observations] == list(range(states.size))


def test_keys_are_described_where_they_can_be_decoded():
    def described(states, observation):
        columns = states.describe([states.key(observation)])
        return {name: column.item() for name, column in columns.items()}

    parts = {
        "a": (spaces.Discrete(3, start=-1), 1),
        "b": (spaces.MultiDiscrete([2, 3], start=[5, 0]), [6, 1]),
        "c": (spaces.Box(0, 32, (1,)), [7.5]),
    }
    states = for_space(spaces.Dict({name: space for name, (space, _) in parts.items()}))
    columns = described(states, {name: value for name, (_, value) in parts.items()})
    assert columns == {
        "observation_a": 1,
        "observation_b_0": 6,
        "observation_b_1": 1,
        "tile_c_0": 7,
    }
    assert described(lg.states.Computed(str), 3) == {}
    assert described(lg.states.IntegerArrays(np.zeros(99, int), np.ones(99, int)), [0] * 99) == {}
    env = gym.make("LOCO/MiniGrid-GridWorld-v0", layout=".SG")
    pose = described(lg.states.states_of(env), env.reset()[0])
    assert pose == {"row": 1, "column": 2, "direction": 0}
    for keys in ([-1], [states.size], [0.5]):
        with pytest.raises(ValueError, match="key"):
            states.describe(keys)


@pytest.mark.parametrize(
    "space",
    [
        spaces.Box(0, 255, (7, 7, 3), np.uint8),
        spaces.MultiDiscrete([1000] * 9),
        spaces.Dict(name=spaces.Text(20, min_length=9), place=spaces.Box(-np.inf, np.inf, (2,))),
        spaces.Box(-1, 1, (50,)),
    ],
)
def test_vast_spaces_tell_samples_apart_and_repeat(space):
    space.seed(0)
    samples = [space.sample() for _ in range(300)]
    keys = [for_space(space).key(each) for each in samples[:9]]
    assert keys == for_space(space).keys(samples)[:9].tolist()
    assert len(set(for_space(space).keys(samples))) == 300


def test_tiles_match_a_histogram():
    space = gym.make("MountainCar-v0").observation_space
    space.seed(0)
    points = np.array([space.low, space.high, *(space.sample() for _ in range(2000))])
    counts, *_ = np.histogram2d(*points.T, [5, 7], np.transpose([space.low, space.high]))
    keys = Tiles(space, [5, 7]).keys(points)
    assert np.array_equal(np.bincount(keys).reshape(5, 7), counts)


@pytest.mark.parametrize("bound", [np.inf, np.finfo(np.float32).max, 1e8])
def test_unbounded_entries_keep_their_resolution_at_every_scale(bound):
    key = for_space(spaces.Box(-bound, bound, (1,))).key
    values = [-1e5, -300, -2, -0.2, 0.01, 0.2, 2, 300, 1e5]
    assert len({key([value]) for value in values}) == len(values)
    assert key([0.01]) == key([0.02])
    assert key([300]) == key([301])


def frames_of_every_cell(name):
    world = gym.make(name, render_mode="rgb_array").unwrapped
    return np.array([world.frame(state)[::2, ::2] for state in range(world.mdp.n_states)])


def test_a_small_sprite_is_told_apart_and_faint_noise_mostly_is_not():
    frames = frames_of_every_cell("LOCO/FourRooms-v0")
    states = for_space(spaces.Box(0, 255, frames.shape[1:], np.uint8))
    assert isinstance(states, ProjectedTiles)
    keys = states.keys(frames)
    assert len(set(keys)) == len(frames)
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, frames.shape)
    assert (states.keys(frames + noise) == keys).mean() > 0.7


def test_minigrids_rendered_frames_are_told_apart():
    env = RGBImgObsWrapper(gym.make("MiniGrid-Empty-16x16-v0", highlight=False))
    env.reset(seed=0)
    actions = np.random.default_rng(0).integers(3, size=200)
    frames = np.array([env.step(action)[0]["image"] for action in actions])
    keys = for_space(env.observation_space["image"]).keys(frames)
    assert len(set(keys)) == len(np.unique(frames, axis=0)) > 40


@pytest.mark.parametrize(
    ("space", "mark"),
    [
        (spaces.Box(0, 1, (64, 64), np.int8), 1),
        (spaces.Box(0, 99, (64, 64), np.uint8), 40),
        (spaces.Box(0, 255, (32, 32, 3), np.uint8), 10),  # as MiniGrid's FullyObsWrapper declares
        (spaces.Box(-1, 1, (64, 64)), -1),
    ],
)
def test_symbolic_grids_are_keyed_exactly(space, mark):
    grids = mark * np.eye(300, space.low.size, dtype=space.dtype).reshape(-1, *space.shape)
    states = for_space(space)
    assert len(set(states.keys(grids))) == 300
    assert states.key(grids[7].tolist()) == states.keys(grids)[7]


@dataclasses.dataclass
class Place:
    row: int
    column: int


def test_a_state_fn_may_name_a_state_in_any_plain_way():
    key = for_space(spaces.Discrete(1), lambda value: value).key
    named = collections.namedtuple("Named", "row column")(1, 2)
    alike = [(1, 2), [1.0, 2], np.array([1, 2]), (np.int8(1), np.float32(2)), named, Place(1, 2)]
    assert len({key(each) for each in alike}) == 1
    assert key({"a": 1, "b": {2, 3}}) == key({"b": frozenset([3, 2]), "a": True})
    unlike = [0, -1, 1, 0.5, "1", b"1", (1,), (2, 1), ((1,), 2), None, 2**70, {"a": 1}]
    assert len({key(each) for each in unlike}) == len(unlike)
    with pytest.raises(TypeError, match="state_fn must return numbers"):
        key(object())


def test_keys_are_the_same_in_another_process():
    expression = "lg.states.for_space(None, lambda x: x).key({'a', 'b', ('c', 1.5)})"
    program = f"import loco_gym as lg; print({expression})"
    assert int(subprocess.check_output([sys.executable, "-c", program])) == eval(expression)


@pytest.mark.parametrize(
    ("space", "observation", "message"),
    [
        (spaces.Box(0, 1, (2,)), [0.5, np.nan], "NaN"),
        (spaces.Box(0, 1, (20,)), [np.nan] * 20, "NaN"),
        (spaces.Box(0, 1, (2,)), [0.5], r"shape \(2,\)"),
        (spaces.Box(0, 1, (2,)), ["a", "b"], "must be numbers"),
        (spaces.Box(0, 1, (2,)), (np.zeros(2), {}), r"reset returns \(observation, info\)"),
        (spaces.MultiDiscrete([2, 2]), [0, 2], "outside the observation space"),
        (spaces.Dict(a=spaces.Discrete(2)), {"b": 0}, "lacks a part"),
    ],
)
def test_bad_observations(space, observation, message):
    with pytest.raises(ValueError, match=message):
        for_space(space).key(observation)


def test_unsupported_spaces_say_what_to_do():
    env = gym.make("CartPole-v1")
    env.observation_space = spaces.Sequence(spaces.Discrete(2))
    with pytest.raises(TypeError, match="pass state_fn="):
        lg.MemoryLOCO(env)
    for space in (spaces.MultiDiscrete([2, 2]), spaces.Box(0, np.inf, (1,))):
        env.action_space = space
        with pytest.raises(TypeError, match=r"action wrapper|finite bounds"):
            lg.MemoryLOCO(env, state_fn=len)
    with pytest.raises(TypeError, match="state_fn must be a function"):
        lg.MemoryLOCO(env, state_fn=3)
