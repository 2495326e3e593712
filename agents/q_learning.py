"""Q-learning under m-LOCO, replaying from the wrapper's buffer. It runs compiled."""

import gymnasium as gym

import loco_gym as lg

env = lg.MemoryLOCO(gym.make("LOCO/FourRooms-v0"))
agent = lg.QLearning(env, replay=4, buffer=env.buffer)
print(lg.train(env, agent, episodes=300, seed=0))
print("greedy return:", lg.evaluate(env, agent, seed=0).mean_return)
