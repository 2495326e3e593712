"""One contract for every registered ID, bare and under each wrapper."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
import reference
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env

import loco_gym as lg

WRAPPERS = {
    "bare": lambda env: env,
    "EpsilonLOCO": lambda env: lg.EpsilonLOCO(env, tau=5, epsilon=0.3, eta=0.6),
    "MemoryLOCO": lambda env: lg.MemoryLOCO(env, tau=5, epsilon=0.3, eta=0.6),
    "Explore": lambda env: lg.Explore(env, lg.Explorer(lg.rates.Decay(1, 0, 150))),
}
IDS = [name for name in gym.registry if name.startswith("LOCO/")]
GRIDWORLDS = ["GridWorld", *lg.envs.WORLDS]
OPTIONS = {f"LOCO/{name}-v0": {"slip": 0.2} for name in GRIDWORLDS} | {
    "LOCO/Pinball-v0": {"samples": 100}
}


@pytest.fixture(params=WRAPPERS.values(), ids=WRAPPERS)
def wrap(request):
    return request.param


@pytest.fixture(params=IDS)
def env(request, wrap):
    options = OPTIONS.get(request.param, {})
    with wrap(gym.make(request.param, **options)) as env:
        yield env


def test_all_are_registered():
    names = [*GRIDWORLDS, *(f"MiniGrid-{name}" for name in GRIDWORLDS), *lg.envs.BENCHMARKS]
    names += ["RiverSwim", "DeepSea"]
    assert set(IDS) == {f"LOCO/{name}-v0" for name in names}


@pytest.mark.filterwarnings("error", "ignore:.*(different from the unwrapped|system font)")
def test_check_env(env):
    check_env(env.eval() if isinstance(env, lg.Explore) else env)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_mid_episode_carries_on_alike_and_apart(env, clone):
    reference.play(env, 30)
    twin = clone(env)
    np.testing.assert_equal(*([each.step(1) for _ in range(100)] for each in (env, twin)))


def test_the_spec_rebuilds_the_stack_afresh(env):
    original, spec = reference.play(env, 250), env.spec
    for twin in (gym.make(spec), gym.make(spec)):
        assert str(twin) == str(env)
        np.testing.assert_equal(reference.play(twin, 250), original)


def test_a_spec_with_a_ready_oracle_survives_json():
    base = gym.make("LOCO/Maze-v0")
    env = lg.EpsilonLOCO(base, oracle=lg.local_complexity(base, seed=5), seed=1)
    twin = gym.make(EnvSpec.from_json(env.spec.to_json()))
    assert reference.play(twin, 50) == reference.play(env, 50)
