"""Run Stable-Baselines3's DQN and PPO on sparse rewards, with and without our exploration.

    python benchmarks/sparse.py

Each stock agent chooses the best of three settings on other seeds. Ours is not tuned, and the steps
that exploring starts walk count in the budget.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import gymnasium as gym
import numpy as np
import torch
from dqn import SHARED
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.evaluation import evaluate_policy
from timing import print_row

import loco_gym as lg
from loco_gym.integrations import sb3

make = partial(gym.make, "LOCO/DeepSea-v0", size=16)
STEPS = {"DQN": 20_000, "PPO": 60_000}
STOCK_SETTINGS = {
    "DQN": [{"exploration_fraction": share} for share in (0.1, 0.5, 0.9)],
    "PPO": [{"ent_coef": weight} for weight in (0, 0.01, 0.1)],
}
TUNING_SEEDS, REPORTED_SEEDS = range(100, 102), range(6)


def run(agent, is_ours, setting, seed):
    """Return the final greedy policy's return."""
    torch.set_num_threads(1)
    env = make(layout_seed=seed)
    if agent == "DQN":
        model = DQN("MlpPolicy", env, seed=seed, **SHARED, **setting)
        (sb3.wrap(model) if is_ours else model).learn(STEPS[agent])
    else:
        env = lg.ExploringStarts(env) if is_ours else env
        model = PPO("MlpPolicy", env, learning_rate=1e-3, n_steps=512, seed=seed, **setting)
        model.learn(
            STEPS[agent], lambda *_: model.num_timesteps + getattr(env, "walked", 0) < STEPS[agent]
        )
    return evaluate_policy(model, make(layout_seed=seed), n_eval_episodes=1, warn=False)[0]


def returns(pool, agent, is_ours, setting, seeds):
    return np.array(list(pool.map(partial(run, agent, is_ours, setting), seeds)))


if __name__ == "__main__":
    print("| Agent | Steps | Exploration | Seeds solved | Greedy return |\n|---|--:|---|--:|--:|")
    with ProcessPoolExecutor() as pool:
        for agent, settings in STOCK_SETTINGS.items():
            tuned = [returns(pool, agent, False, each, TUNING_SEEDS).mean() for each in settings]
            best = settings[len(tuned) - 1 - np.argmax(tuned[::-1])]  # of equals, the boldest
            for is_ours, setting in ((False, best), (True, {})):
                found = returns(pool, agent, is_ours, setting, REPORTED_SEEDS)
                label = "ours" if is_ours else f"stock, {setting}"
                solved = f"{(found > 0.9).sum()} of {len(found)}"
                print_row(agent, f"{STEPS[agent]:,}", label, solved, f"{found.mean():.2f}")
