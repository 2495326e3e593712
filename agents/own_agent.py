"""An agent object that you already have. Wrapped, it explores when it acts, and its ε is off."""

import random
from collections import defaultdict

import gymnasium as gym
import numpy as np

import loco_gym as lg


class MyAgent:
    def __init__(self):
        self.q = defaultdict(lambda: np.zeros(4))
        self.epsilon = 0.2

    def get_action(self, obs):
        return random.randrange(4) if random.random() < self.epsilon else self.q[obs].argmax()

    def update(self, obs, action, reward, terminated, next_obs):
        target = reward + (not terminated) * self.q[next_obs].max()
        self.q[obs][action] += 0.5 * (target - self.q[obs][action])


def play(agent, learning):
    (obs, _), done, total = env.reset(), False, 0.0
    while not done:
        action = agent.get_action(obs)
        next_obs, reward, terminated, truncated, _ = env.step(action)
        if learning:
            agent.update(obs, action, reward, terminated, next_obs)
        obs, done, total = next_obs, terminated or truncated, total + reward
    return total


env = gym.make("CliffWalking-v1", max_episode_steps=500)
explorer = lg.Explorer(lg.rates.Memory(), seed=0).attach(env)
agent = lg.wrap_agent(MyAgent(), explorer)

for _ in range(300):
    play(agent, learning=True)
with explorer.evaluation():
    print("greedy return:", play(agent, learning=False))
