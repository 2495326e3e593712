"""Q-learning on 256 copies of a world at once, each with its own m-LOCO memory."""

import gymnasium as gym
import numpy as np

import loco_gym as lg

envs = lg.vector.MemoryLOCO(gym.make_vec("LOCO/FourRooms-v0", 256))
q = np.zeros((envs.single_observation_space.n, envs.single_action_space.n))
rng = np.random.default_rng(0)

states, _ = envs.reset(seed=0)
for _ in range(2000):
    is_best = q[states] == q[states].max(axis=1, keepdims=True)
    greedy = (is_best * rng.random(is_best.shape)).argmax(axis=1)  # ties break at random
    next_states, rewards, terminated, _, info = envs.step(greedy)

    targets = rewards + 0.99 * ~terminated * q[next_states].max(axis=1)
    is_step = info["_executed_action"]  # False where the step was an autoreset
    pairs = states[is_step], info["executed_action"][is_step]
    q[pairs] += 0.5 * (targets[is_step] - q[pairs])
    states = next_states

env = gym.make("LOCO/FourRooms-v0")
agent = lg.QLearning(env)
agent.q = q
print("greedy return:", lg.evaluate(env, agent, seed=0).mean_return)
