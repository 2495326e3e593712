"""Register a map as a MiniGrid environment, and use MiniGrid's wrappers and renderer on it."""

from pathlib import Path

import gymnasium as gym
from minigrid.wrappers import ImgObsWrapper

import loco_gym as lg

lg.register_gridworld("MiniGrid-Spiral-v0", Path(__file__).with_name("spiral.txt"), minigrid=True)

env = ImgObsWrapper(gym.make("MiniGrid-Spiral-v0", render_mode="rgb_array", max_steps=2000))
agent = lg.QLearning(env, replay=8)
lg.train(env, agent, steps=60_000, seed=0)
print("greedy return:", lg.evaluate(env, agent, episodes=1, seed=0).mean_return)
print("a frame:", env.render().shape)
