"""Tianshou's DQN with m-LOCO in place of its own ε-greedy."""

import gymnasium as gym
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import loco_gym as lg
from loco_gym.integrations import tianshou


def make_env():  # with one-hot observations, for the network
    return gym.wrappers.FlattenObservation(gym.make("FrozenLake-v1", is_slippery=False))


np.random.seed(0)  # noqa: NPY002
torch.manual_seed(0)
network = Net(state_shape=16, action_shape=4, hidden_sizes=[64, 64])
policy = DiscreteQLearningPolicy(model=network, action_space=make_env().action_space)
dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=2e-3), gamma=0.9, target_update_freq=25)

buffer = VectorReplayBuffer(20_000, buffer_num=8)
collector = Collector(dqn, DummyVectorEnv([make_env] * 8), buffer)
tianshou.wrap(collector, lg.Explorer(lg.rates.Memory(epsilon=lg.rates.Decay(1, 0.1, steps=4000))))

dqn.run_training(
    OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=8000,
        collection_step_num_env_steps=16,
        update_step_num_gradient_steps_per_sample=0.125,
        batch_size=64,
        show_progress=False,
        verbose=False,
    )
)
tester = Collector(dqn, DummyVectorEnv([make_env]))
print("greedy return:", tester.collect(n_episode=1, reset_before_collect=True).returns[0])
