"""Stable-Baselines3's PPO, which must take its own actions, with exploring starts."""

import gymnasium as gym
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy

import loco_gym as lg

env = lg.ExploringStarts(gym.make("LOCO/DeepSea-v0", size=8))
model = PPO("MlpPolicy", env, learning_rate=1e-3, n_steps=256, ent_coef=0.01, seed=0).learn(6000)
print("steps walked:", env.walked)
print("greedy return:", evaluate_policy(model, model.get_env(), n_eval_episodes=1)[0])
