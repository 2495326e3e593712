"""Compare Stable-Baselines3's DQN as it comes with the same DQN under our explorers.

    python benchmarks/dqn.py [METHOD ...]

Stock DQN and m-LOCO get the same settings to choose from, on seeds that are not reported. The
default explorer has none.
"""

import itertools
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import gymnasium as gym
import numpy as np
import torch
from scipy import stats
from stable_baselines3 import DQN
from stable_baselines3.common.evaluation import evaluate_policy

import loco_gym as lg
from loco_gym.integrations import sb3

SHARED = {"learning_rate": 2e-3, "batch_size": 64, "target_update_interval": 100}
TASKS = {
    "FrozenLake, not slippery": (partial(gym.make, "FrozenLake-v1", is_slippery=False), 8000, 0.9),
    "FourRooms": (partial(gym.make, "LOCO/FourRooms-v0"), 30_000, 0.95),
    "CartPole": (partial(gym.make, "CartPole-v1"), 30_000, 0.99),
}
METHODS = ["stock", "m-LOCO", "default"]
SCHEDULES = list(itertools.product([0.1, 0.5], [0.02, 0.1]))  # share of the run, and final ε
TUNING_SEEDS, REPORTED_SEEDS = range(100, 104), range(10)


def run(task, method, schedule, seed):
    """Return the mean return of the training episodes, and that of the final greedy policy."""
    torch.set_num_threads(1)
    (make, steps, gamma), (share, final) = TASKS[task], schedule
    own_epsilon = {"exploration_fraction": share, "exploration_final_eps": final}
    model = DQN("MlpPolicy", make(), gamma=gamma, seed=seed, **SHARED, **own_epsilon)
    if method == "m-LOCO":
        decay = lg.rates.Decay(1, final, int(share * steps))
        sb3.wrap(model, lg.Explorer(lg.rates.Memory(epsilon=decay)))
    elif method == "default":
        sb3.wrap(model)
    env = model.learn(steps).get_env()
    training = np.mean(env.env_method("get_episode_rewards")[0])
    return training, evaluate_policy(model, env, n_eval_episodes=10)[0]


def describe(values):
    margin = stats.sem(values) * stats.t.ppf(0.975, len(values) - 1)
    return f"{np.mean(values):.3g} ± {float(f'{margin:.2g}'):g}"


if __name__ == "__main__":
    print("| Task | Steps | Explorer | Decay, final ε | Training return | Greedy return |")
    print("|---|--:|---|---|--:|--:|")
    with ProcessPoolExecutor() as pool:
        for task, method in itertools.product(TASKS, sys.argv[1:] or METHODS):

            def results(schedule, seeds, task=task, method=method):
                return np.array(list(pool.map(partial(run, task, method, schedule), seeds)))

            best, shown = SCHEDULES[0], ""
            if method != "default":  # the best greedy return, and among equals the best in training
                best = max(SCHEDULES, key=lambda s: results(s, TUNING_SEEDS).mean(0)[::-1].tolist())
                shown = f"{best[0]:.0%}, {best[1]}"
            cells = [task, f"{TASKS[task][1]:,}", method, shown]
            cells += map(describe, results(best, REPORTED_SEEDS).T)
            print(f"| {' | '.join(cells)} |", flush=True)
