"""What people would write or use without loco_gym. None of it calls the library's own logic."""

import numba
import numpy as np
import table_rl

ALPHA, GAMMA, EPSILON = 0.5, 0.99, 0.1


@numba.njit(cache=True)
def numba_q_learning(successor, reward, terminal, start, time_limit, steps, seed):
    """ε-greedy Q-learning on deterministic tables: one plain loop that allocates nothing."""
    np.random.seed(seed)  # noqa: NPY002
    n_actions = successor.shape[1]
    q = np.zeros(successor.shape)
    state, elapsed = start, 0
    for _ in range(steps):
        if np.random.random() < EPSILON:  # noqa: NPY002
            action = np.random.randint(n_actions)  # noqa: NPY002
        else:
            action, ties = 0, 1
            for other in range(1, n_actions):
                if q[state, other] > q[state, action]:
                    action, ties = other, 1
                elif q[state, other] == q[state, action]:
                    ties += 1
                    if np.random.randint(ties) == 0:  # noqa: NPY002
                        action = other
        next_state = successor[state, action]
        future = 0.0 if terminal[next_state] else q[next_state].max()
        q[state, action] += ALPHA * (reward[state, action] + GAMMA * future - q[state, action])
        elapsed += 1
        if terminal[next_state] or elapsed == time_limit:
            state, elapsed = start, 0
        else:
            state = next_state
    return q


def numpy_q_learning(env, steps, seed):
    """The loop of the usual tutorial: NumPy calls on one row at a time, random ties."""
    rng = np.random.default_rng(seed)
    q = np.zeros((env.observation_space.n, env.action_space.n))
    state, _ = env.reset(seed=seed)
    for _ in range(steps):
        if rng.random() < EPSILON:
            action = env.action_space.sample()
        else:
            action = rng.choice(np.flatnonzero(q[state] == np.max(q[state])))
        next_state, reward, terminated, truncated, _ = env.step(action)
        future = 0.0 if terminated else np.max(q[next_state])
        q[state, action] += ALPHA * (reward + GAMMA * future - q[state, action])
        state = env.reset()[0] if terminated or truncated else next_state
    return q


def table_rl_q_learning(env, steps, seed):
    np.random.seed(seed)  # noqa: NPY002
    n_states, n_actions = env.observation_space.n, env.action_space.n
    agent = table_rl.learners.QLearning(
        n_states,
        n_actions,
        table_rl.step_size_schedulers.ConstantStepSize(ALPHA),
        table_rl.explorers.ConstantEpsilonGreedy(EPSILON, n_actions),
        discount=GAMMA,
    )
    state, _ = env.reset(seed=seed)
    for _ in range(steps):
        state, reward, terminated, truncated, _ = env.step(agent.act(state, True))
        agent.observe(state, reward, terminated, truncated, training_mode=True)
        if terminated or truncated:
            state, _ = env.reset()
    return agent.q


def numpy_static_oracle(chain, tau, walks, seed):
    """Algorithms 1 and 4 of the LOCO paper, line by line, on a dense uniform chain."""
    rng = np.random.default_rng(seed)
    oracle = np.zeros(len(chain))
    for start in np.repeat(np.arange(len(chain)), walks):
        walk, seen = [start], {start}
        while len(seen) < tau:
            walk.append(rng.choice(len(chain), p=chain[walk[-1]]))
            seen.add(walk[-1])
        oracle[start] += _numpy_estimate(walk) / walks
    return oracle


def _numpy_estimate(walk):
    states, labels = np.unique(walk, return_inverse=True)
    size = len(states)
    fewest = np.bincount(labels[:-1], minlength=size).min()
    best = 0.0
    for skip in range(1, max(1, int(np.ceil(np.sqrt(fewest / size)))) + 1):
        counts = np.full((size, size), 1 / size)
        np.add.at(counts, (labels[::skip][:-1], labels[::skip][1:]), 1)
        rows = counts / counts.sum(axis=1, keepdims=True)
        kappa = np.abs(rows[:, None] - rows[None]).sum(axis=2).max() / 2
        best = max(best, (1 - kappa) / skip)
    return 1 - best
