"""Q-learning on MiniGrid's true states, under ε-LOCO with the exact model of one layout."""

import gymnasium as gym
from minigrid.wrappers import ReseedWrapper

import loco_gym as lg

env = ReseedWrapper(gym.make("MiniGrid-DoorKey-5x5-v0"), seeds=[0])  # an oracle is for one layout
print(lg.TabularMDP.from_env(env))

env = lg.EpsilonLOCO(env)
agent = lg.QLearning(env, replay=4)
print(lg.train(env, agent, steps=20_000, seed=0))
print("greedy return:", lg.evaluate(env, agent, episodes=1, seed=0).mean_return)
