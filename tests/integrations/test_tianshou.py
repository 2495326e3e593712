from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import reference
import torch
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, SubprocVectorEnv

import loco_gym as lg
from loco_gym.integrations import tianshou

pytestmark = pytest.mark.slow

RATE = {"tau": 7, "epsilon": 0.5, "eta": 0.5}
cliff = partial(gym.make, "CliffWalking-v1", 15)


def wrapped_cliff():
    return lg.MemoryLOCO(cliff(), **RATE)


class PrefersUp(torch.nn.Linear):
    def __init__(self, n_actions=4):
        super().__init__(1, n_actions)

    def forward(self, obs, state=None, info=None):
        return torch.eye(self.out_features)[[0] * len(obs)], state


def collector_of(make, copies=3, vector_env=DummyVectorEnv):
    space = make().action_space
    policy = DiscreteQLearningPolicy(model=PrefersUp(space.n), action_space=space, eps_training=0.3)
    policy.is_within_training_step = True
    buffer = VectorReplayBuffer(9000, copies)
    return Collector(policy, vector_env([make] * copies), buffer, exploration_noise=True)


@pytest.fixture(params=["plain", "wrapped"])
def wrap(request):
    def wrap(**options):
        if request.param == "wrapped":
            return tianshou.wrap(collector_of(wrapped_cliff, **options))
        return tianshou.wrap(collector_of(cliff, **options), lg.Explorer(lg.rates.Memory(**RATE)))

    return wrap


@pytest.mark.parametrize(
    ("wrap", "vector_env"),
    [("plain", DummyVectorEnv), ("plain", SubprocVectorEnv), ("wrapped", DummyVectorEnv)],
    indirect=["wrap"],
)
def test_stored_transitions_are_true_and_each_copy_follows_algorithm_6(wrap, vector_env):
    collector = wrap(vector_env=vector_env)
    collector.collect(n_step=135, random=False, reset_before_collect=True)
    collector.policy.set_eps_training(1.0)  # as a trainer's schedule would
    collector.collect(n_episode=4)  # so that some copies stand still
    collector.close()
    stored, _ = collector.buffer.sample(0)
    assert set(stored.act) == {0, 1, 2, 3}
    assert not reference.contradictions(
        cliff(), stored.obs, stored.act, stored.rew, stored.obs_next
    )
    assert (stored.info.explored | (stored.act == 0)).all()
    for each in range(3):
        steps = stored[stored.info.env_id == each]
        episodes = [[steps.obs[at], *steps.obs_next[at:][:15]] for at in range(0, len(steps), 15)]
        assert steps.info.epsilon == pytest.approx(reference.memory_rates(episodes, *RATE.values()))


def test_a_users_hook_sees_executed_actions_and_testing_is_greedy(wrap):
    seen, collector = [], wrap(copies=1)
    collector.set_on_step_hook(lambda _, step: seen.extend(step.act))
    collector.collect(n_step=60, reset_before_collect=True)
    assert seen == collector.buffer.sample(0)[0].act.tolist()
    tester = Collector(collector.policy, collector.env)
    assert tester.collect(n_episode=5, reset_before_collect=True).returns.tolist() == [-15] * 5


def test_a_test_collectors_wrappers_are_switched_off():
    tester = collector_of(wrapped_cliff)
    tester.exploration_noise = False
    tianshou.wrap(collector_of(wrapped_cliff), test_collector=tester)
    assert tester.collect(n_episode=6, reset_before_collect=True).returns.tolist() == [-15] * 6


def test_tianshous_action_masks_are_honoured():
    def masked_taxi():
        env = gym.make("Taxi-v4")
        space = gym.spaces.Dict(obs=env.observation_space, mask=gym.spaces.MultiBinary(6))
        mask = env.unwrapped.action_mask
        return gym.wrappers.TransformObservation(env, lambda s: {"obs": s, "mask": mask(s)}, space)

    collector = tianshou.wrap(collector_of(masked_taxi), lg.Explorer(1))
    collector.collect(n_step=300, reset_before_collect=True)
    stored, _ = collector.buffer.sample(0)
    assert stored.obs.mask[np.arange(300), stored.act].all()
    assert len(set(stored.act)) >= 4

    collector = tianshou.wrap(collector_of(lambda: lg.Explore(masked_taxi()), 1))
    with pytest.raises(ValueError, match=r"mask.*tianshou\.wrap\(collector, explorer\)"):
        collector.collect(n_step=1, reset_before_collect=True)


def test_without_wrap_an_environment_wrapper_is_refused():
    with pytest.raises(ValueError, match=r"tianshou\.wrap"):
        collector_of(wrapped_cliff, 1).collect(n_step=1, reset_before_collect=True)


def test_wrappers_in_subprocesses_are_refused():
    collector = collector_of(wrapped_cliff, 1, SubprocVectorEnv)
    with pytest.raises(ValueError, match=r"subprocesses.*tianshou\.wrap\(collector, explorer\)"):
        tianshou.wrap(collector)
    collector.close()


def test_a_saved_explorer_carries_on(tmp_path):
    explorer = lg.Explorer(lg.rates.Memory(7, lg.rates.Decay(1, 0, 200), 0.5))
    first = tianshou.wrap(collector_of(cliff), explorer)
    first.collect(n_step=90, reset_before_collect=True)
    lg.save(tmp_path / "explorer.npz", explorer=explorer)
    loaded = lg.load(tmp_path / "explorer.npz", cliff()).explorer
    second = tianshou.wrap(collector_of(cliff), loaded)
    for collector in (first, second):
        collector.reset()
        collector.collect(n_step=90)
    assert np.array_equal(*(each.buffer.sample(0)[0].act for each in (first, second)))


def test_misuse_is_explained(wrap):
    with pytest.raises(ValueError, match="two explorers would add up"):
        tianshou.wrap(wrap())
    with pytest.raises(ValueError, match="two explorers would add up"):
        tianshou.wrap(collector_of(wrapped_cliff), lg.Explorer())
    collector = collector_of(cliff)
    with pytest.raises(TypeError, match="pass the training Collector"):
        tianshou.wrap(collector.policy)
    collector.policy = DiscreteActorPolicy(actor=PrefersUp(), action_space=cliff().action_space)
    with pytest.raises(TypeError, match="on-policy"):
        tianshou.wrap(collector)
