from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
import reference
from matplotlib import pyplot

import loco_gym as lg

MAP = "S.#\n..G"


def make(layout=MAP, **options):
    env = gym.make("LOCO/GridWorld-v0", layout=layout, **options)
    env.reset(seed=0)
    return env


def test_moves_rewards_and_numbering():
    env = make()
    steps = [env.step(action)[:4] for action in (0, 3, 1, 1, 2, 3, 1, 1)]
    assert [step[0] for step in steps] == [0, 0, 1, 1, 3, 2, 3, 4]
    assert [step[1] for step in steps] == [-1, -1, 0, -1, 0, 0, 0, 1]
    assert [step[2] for step in steps] == [False] * 7 + [True]
    assert list(map(type, steps[-1])) == [int, float, bool, bool]


def test_slip_goes_sideways_and_pays_what_happened():
    env, outcomes = make("...\n#SG\n...", slip=0.3), Counter()
    for _ in range(20_000):
        env.reset()
        outcomes[env.step(0)[:3]] += 1 / 20_000
    expected = {(1, 0.0, False): 0.7, (3, -1.0, False): 0.15, (4, 1.0, True): 0.15}
    assert dict(outcomes) == pytest.approx(expected, abs=0.01)
    assert env.unwrapped.mdp.transitions.toarray()[3 * 4, [1, 3, 4]] == pytest.approx(
        [0.7, 0.15, 0.15]
    )


def test_several_starts_are_equally_likely():
    env = make("S" * 20 + ".G")
    counts = np.bincount([env.reset()[0] for _ in range(20_000)])
    assert counts == pytest.approx(np.full(20, 1000), abs=120)


def test_the_seed_or_a_replaced_generator_decides_the_slips():
    env = make(lg.envs.room(5), slip=0.5)
    assert reference.play(env, 50, seed=1) == reference.play(env, 50, seed=1)
    assert reference.play(env, 50, seed=1) != reference.play(env, 50, seed=2)
    assert reference.play(env, 50, seed=None) != reference.play(env, 50, seed=None)
    runs = []
    for seed in (1, 1, 2):
        env.np_random = np.random.default_rng(seed)
        runs.append(reference.play(env, 50, seed=None))
    assert runs[0] == runs[1] != runs[2]


@pytest.mark.parametrize("action", [np.int32(1), np.array(1), np.uint8(1)])
def test_numpy_actions(action):
    assert make().step(action)[0] == 1


@pytest.mark.parametrize("action", [-1, 4, 2**70, 1.5, np.nan, None, "up", [1]])
def test_bad_actions_change_nothing(action):
    env = make()
    with pytest.raises((ValueError, TypeError), match="action"):
        env.step(action)
    assert env.unwrapped.state == 0


@pytest.mark.parametrize(
    "options", [{"slip": -0.1}, {"slip": 1.1}, {"slip": np.nan}, {"render_mode": "3d"}]
)
def test_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        lg.envs.GridWorld(MAP, **options)


def test_reset_comes_first():
    with pytest.raises(gym.error.ResetNeeded):
        gym.make("LOCO/Maze-v0").step(0)


def test_time_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(gym.envs.registration, "registry", dict(gym.registry))
    assert {gym.spec(f"LOCO/{name}-v0").max_episode_steps for name in lg.envs.WORLDS} == {200}
    assert make().spec.max_episode_steps is None
    path = tmp_path / "room.txt"
    path.write_text(lg.envs.room(10))
    lg.register_gridworld("Small-v0", MAP)
    lg.register_gridworld("Big-v0", path, slip=0.25)
    path.unlink()  # the registration must not depend on the file
    assert gym.make("Small-v0").spec.max_episode_steps == 200
    assert gym.make("Big-v0").spec.max_episode_steps == 400
    assert gym.make("Big-v0").unwrapped.slip == 0.25
    with pytest.raises(lg.MapError):
        lg.register_gridworld("Bad-v0", "..\n.G")


def test_text_and_image_follow_the_agent():
    text, image = make(render_mode="ansi"), make(render_mode="rgb_array")
    before = image.render()
    for env in (text, image):
        env.step(2)
    assert text.render() == "S.#\n@.G\n"
    assert (before.shape, before.dtype) == ((64, 96, 3), np.uint8)
    changed = np.argwhere((image.render() != before).any(axis=2)) // 32
    assert np.unique(changed, axis=0).tolist() == [[0, 0], [1, 0]]


def test_human_mode_draws_every_step_until_closed():
    env, twin = make(render_mode="human"), make(render_mode="rgb_array")
    for each in (env, twin):
        each.step(1)
    assert np.array_equal(pyplot.gcf().axes[0].images[0].get_array(), twin.render())
    env.close()
    assert not pyplot.get_fignums()
