"""Stable-Baselines3's DQN with m-LOCO in place of its own ε-greedy.

For the default explorer, which needs no schedule, call `sb3.wrap(model)`.
"""

import gymnasium as gym
from stable_baselines3 import DQN
from stable_baselines3.common.evaluation import evaluate_policy

import loco_gym as lg
from loco_gym.integrations import sb3

env = gym.make("FrozenLake-v1", is_slippery=False)
model = DQN(
    "MlpPolicy",
    env,
    learning_rate=2e-3,
    batch_size=64,
    gamma=0.9,
    target_update_interval=100,
    seed=0,
)
sb3.wrap(model, lg.Explorer(lg.rates.Memory(epsilon=lg.rates.Decay(1, 0.1, steps=4000))))
model.learn(8000)
print("greedy return:", evaluate_policy(model, model.get_env(), n_eval_episodes=1)[0])
