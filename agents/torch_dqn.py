"""DQN in one file of PyTorch. The three marked lines replace its ε-greedy with m-LOCO."""

import copy
import random
from collections import deque

import gymnasium as gym
import torch
from torch import nn

import loco_gym as lg

random.seed(0)
torch.manual_seed(0)
env = gym.make("FrozenLake-v1", is_slippery=False)
n_states, n_actions = int(env.observation_space.n), int(env.action_space.n)

network = nn.Sequential(nn.Embedding(n_states, 64), nn.ReLU(), nn.Linear(64, n_actions))
target_network = copy.deepcopy(network)
optimizer = torch.optim.Adam(network.parameters(), lr=3e-3)


@torch.no_grad()
def greedy(state):
    return network(torch.tensor(state)).argmax().item()


def update(batch):
    states, actions, rewards, next_states, terminated = map(torch.tensor, zip(*batch, strict=True))
    with torch.no_grad():
        targets = rewards + 0.9 * ~terminated * target_network(next_states).amax(dim=1)
    values = network(states).gather(1, actions[:, None])[:, 0]
    optimizer.zero_grad()
    nn.functional.smooth_l1_loss(values, targets).backward()
    optimizer.step()


rate = lg.rates.Memory(epsilon=lg.rates.Decay(1, 0.1, steps=4000))
explorer = lg.Explorer(rate, seed=0).attach(env)  # 1
policy = lg.wrap_policy(greedy, explorer)  # 2
buffer = lg.wrap_buffer(deque(maxlen=10_000), explorer)  # 3

state, _ = env.reset(seed=0)
for step in range(1, 8001):
    action = policy(state)
    next_state, reward, terminated, truncated, _ = env.step(action)
    buffer.append((state, action, reward, next_state, terminated))
    state = env.reset()[0] if terminated or truncated else next_state
    if step > 200 and step % 4 == 0:
        update(random.sample(buffer, 64))
    if step % 100 == 0:
        target_network.load_state_dict(network.state_dict())

(state, _), done, total = env.reset(), False, 0.0
while not done:
    state, reward, terminated, truncated, _ = env.step(greedy(state))
    done, total = terminated or truncated, total + reward
print("greedy return:", total)
