import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import loco_gym as lg

OPTIONS = {"layout": "S.#S\n...G", "slip": 0.3, "max_episode_steps": 6}


def pair(mode, **options):
    native = gym.make_vec("LOCO/GridWorld-v0", 5, autoreset_mode=mode, **OPTIONS, **options)
    slow = gym.make_vec(
        "LOCO/GridWorld-v0", 5, "sync", {"autoreset_mode": mode}, **OPTIONS, **options
    )
    return native, slow


def assert_agree(ours, theirs):
    np.testing.assert_equal(ours, theirs)
    assert [getattr(each, "dtype", 0) for each in ours] == [getattr(x, "dtype", 0) for x in theirs]


@pytest.mark.parametrize("seed", [3, [9, 4, 4, 2**70, 0]])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_native_environment_equals_gymnasiums_loop(mode, seed):
    native, slow = pair(mode)
    assert isinstance(native, lg.envs.TabularVectorEnv)
    assert (native.observation_space, native.action_space, native.metadata["autoreset_mode"]) == (
        slow.observation_space,
        slow.action_space,
        mode,
    )
    assert_agree(native.reset(seed=seed), slow.reset(seed=seed))
    rng = np.random.default_rng(0)
    for number, actions in enumerate(rng.integers(4, size=(300, 5))):
        if number == 150:
            native = copy.deepcopy(native)
        assert_agree(step := native.step(actions), slow.step(actions))
        chosen = rng.random(5) < 0.02
        chosen |= (step[2] | step[3]) & (mode is AutoresetMode.DISABLED)
        if chosen.any():
            seed = number if number % 7 == 0 else None
            assert_agree(
                *(e.reset(seed=seed, options={"reset_mask": chosen}) for e in (native, slow))
            )


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_rendering(mode):
    native, slow = pair(AutoresetMode.NEXT_STEP, render_mode=mode)
    assert_agree(native.reset(seed=0), slow.reset(seed=0))
    np.testing.assert_equal(native.render(), slow.render())


def test_named_worlds_users_maps_and_models_are_all_native(monkeypatch):
    monkeypatch.setattr(gym.envs.registration, "registry", dict(gym.registry))
    lg.register_gridworld("Mine-v0", "S.G")
    lake = lg.envs.TabularEnv(lg.TabularMDP.from_env(gym.make("FrozenLake-v1")))
    envs = [gym.make_vec(f"LOCO/{name}-v0", 3) for name in lg.envs.WORLDS]
    envs += [gym.make_vec("Mine-v0", 3), gym.make_vec(envs[0].spec)]
    for env in [*envs, lg.envs.TabularVectorEnv(lake, 3, 200)]:
        assert isinstance(env, lg.envs.TabularVectorEnv)
        env.reset(seed=0)
        stay = 3 if env.mdp.n_states == 16 else 0
        assert [env.step([stay] * 3)[3].all() for _ in range(200)] == [False] * 199 + [True]


def test_earlier_results_are_not_overwritten():
    env = gym.make_vec("LOCO/GridWorld-v0", 2, layout="S..G")
    steps = [env.reset()[0], *(env.step([1, 1])[0] for _ in range(3))]
    assert np.array(steps)[:, 0].tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("actions", [[1, 4], [1, -1], [1], 1, [1.5, 1], [[1, 1]], [1, 2**63]])
def test_bad_actions_move_no_copy(actions):
    env = gym.make_vec("LOCO/GridWorld-v0", 2, layout="S..G")
    env.reset()
    with pytest.raises(ValueError, match="action"):
        env.step(actions)
    assert env.step([1, 1])[0].tolist() == [1, 1]


def test_misuse():
    env = gym.make_vec("LOCO/GridWorld-v0", 2, layout="SG", autoreset_mode="Disabled")
    with pytest.raises(gym.error.ResetNeeded):
        env.step([1, 1])
    env.reset()
    env.step([0, 1])
    with pytest.raises(gym.error.ResetNeeded, match="copy 1 has ended"):
        env.step([1, 1])
    with pytest.raises(ValueError, match="reset_mask must be 2 booleans"):
        env.reset(options={"reset_mask": [0, 1]})
    with pytest.raises(ValueError, match="num_envs"):
        gym.make_vec("LOCO/Maze-v0", 10**12)
