"""Register a map under an ID of your own, and train on it."""

from pathlib import Path

import gymnasium as gym

import loco_gym as lg

lg.register_gridworld("TwoWings-v0", Path(__file__).with_name("two_wings.txt"))

env = gym.make("TwoWings-v0", render_mode="ansi")
agent = lg.QLearning(env, replay=4)
lg.train(env, agent, episodes=2000, seed=0)
print("greedy return:", lg.evaluate(env, agent, seed=0).mean_return)
print(env.render())
