"""The default explorer: expeditions to the frontier."""

import pickle
import weakref
from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from scipy.sparse import csgraph

import loco_gym as lg
from loco_gym.recipes.worlds import make_env


def first_reward(env, seed, steps, explorer=None):
    result = lg.train(env, lg.QLearning(env), steps=steps, seed=seed, explorer=explorer)
    return result.first_reward or np.inf


def random_mdp(seed, n_states=40, n_actions=3):
    """A ring with random short cuts: every state reaches every other, mostly one way."""
    successors = np.random.default_rng(seed).integers(n_states, size=(n_states, n_actions))
    successors[:, seed % n_actions] = np.roll(np.arange(n_states), -1)
    return np.eye(n_states)[successors], successors


@pytest.mark.parametrize("seed", range(6))
def test_with_no_chance_it_takes_short_ways_until_it_has_tried_everything(seed):
    p, successors = random_mdp(seed)
    env = lg.envs.TabularEnv(lg.TabularMDP.from_arrays(p, np.zeros(successors.shape)))
    env = lg.Explore(env, lg.Explorer(1.0, lg.moves.Frontier()))
    tried, state = np.zeros(successors.shape, bool), env.reset(seed=seed)[0]
    walked, needed, is_walking = 0, 0, False
    while not tried.all():
        known = (p * tried[..., None]).any(axis=1)
        nearest = csgraph.shortest_path(known, indices=state)[~tried.all(axis=1)].min()
        successor, *_, info = env.step(0)
        assert tried[state, info["executed_action"]] == (nearest > 0)
        needed += nearest * (not is_walking)
        walked += (is_walking := nearest > 0)
        tried[state, info["executed_action"]], state = True, successor
    assert 0 < walked <= 1.25 * needed  # a way may join an older route, and so be longer


@pytest.mark.parametrize(("slip", "steps_a_cell"), [(0, 8), (0.2, 40), (0.4, 150)])
def test_no_unlucky_slip_hides_a_corridor(slip, steps_a_cell):
    for seed in range(10):
        env = make_env(f"maze,size=21,seed={seed},slip={slip}")
        assert first_reward(env, seed, steps_a_cell * env.observation_space.n) < np.inf


def test_it_covers_maze_in_the_papers_protocol():
    env = gym.make("LOCO/Maze-v0")
    runs = [lg.train(env, lg.QLearning(env), episodes=15, seed=seed) for seed in range(20)]
    assert np.mean([run.coverage for run in runs]) > 0.95


def test_it_finds_deep_seas_treasure_in_polynomial_time():
    assert first_reward(gym.make("LOCO/DeepSea-v0", size=30), 0, 30**3) < np.inf


def test_it_hands_control_back_once_the_world_is_known():
    env = gym.make("LOCO/FourRooms-v0")
    agent = lg.QLearning(env)
    assert lg.train(env, agent, steps=50, seed=0).mean_epsilon == 1
    lg.train(env, agent, steps=500_000)
    late = lg.train(env, agent, steps=100_000)
    assert 0.02 < late.mean_epsilon < 0.05
    assert np.median(late.lengths) == 20


@pytest.mark.parametrize("name", ["CliffWalking-v1", "Taxi-v4", "FrozenLake-v1"])
@pytest.mark.slow
def test_easy_tasks_end_no_worse_than_under_a_constant_epsilon(name):
    table = lg.compare(
        f"{name},as_model=true", None, ["default", "constant"], seeds=3, steps=200_000, workers=1
    )
    final = table.groupby("method").final_return.mean()
    assert final["default"] > final["constant"]


def test_memory_is_bounded_when_states_never_repeat():
    env = gym.make("CartPole-v1")
    explorer = lg.Explorer(lg.rates.Expeditions(), lg.moves.Frontier(capacity=100), seed=0)
    explorer.attach(env, state_fn=lambda observation: observation.tobytes())
    sizes = []
    for step in range(3000):
        here, there = np.full((2, 4), [[step], [step + 1]], np.float32)
        explorer.observe(here, explorer.choose(here, 0).action, 1, there, False, False)
        sizes += [len(pickle.dumps(explorer.move))] * (step % 100 == 97)
    assert max(sizes[15:]) < 1.5 * max(sizes[:15])


def test_a_mask_cannot_pin_the_frontier():
    env = lg.Explore(gym.make("Taxi-v4"), use_action_mask=True)
    info, seen = env.reset(seed=0)[1], set()
    for _ in range(5000):
        mask = info["action_mask"]
        state, _, terminated, truncated, info = env.step(int(mask.argmax()))
        assert mask[info["executed_action"]]
        seen.add(state)
        info = env.reset()[1] if terminated or truncated else info
    assert len(seen) > 300


RATES = [
    lambda: 0.9,
    lg.rates.Decay,
    lg.rates.Expeditions,
    lambda: lg.rates.Memory(epsilon=1),
    lambda: lg.rates.Oracle(np.full(25, 0.5), epsilon=1),
]
MOVES = [lg.moves.Uniform, lg.moves.Persistent, lg.moves.Frontier]


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "move"), list(product(RATES, MOVES)))
def test_any_rate_pairs_with_any_move_and_one_copy_equals_a_single_environment(rate, move):
    world = {"layout": lg.envs.room(5), "slip": 0.1, "max_episode_steps": 20}
    single = lg.Explore(gym.make("LOCO/GridWorld-v0", **world), lg.Explorer(rate(), move()))
    envs = gym.make_vec("LOCO/GridWorld-v0", 1, autoreset_mode="SameStep", **world)
    envs = lg.vector.Explore(envs, lg.Explorer(rate(), move()))
    single.reset(seed=0), envs.reset(seed=0)
    for _ in range(500):
        *_, terminated, truncated, info = single.step(0)
        assert envs.step(np.zeros(1, int))[4]["executed_action"][0] == info["executed_action"]
        if terminated or truncated:
            single.reset()


@pytest.mark.slow
def test_copies_share_one_graph():
    envs = lg.vector.Explore(gym.make_vec("LOCO/Maze-v0", 8))
    envs.reset(seed=0)
    assert max(envs.step(np.zeros(8, int))[1].max() for _ in range(600)) == 1


def test_box_actions_get_a_constant_rate_and_refuse_the_frontier():
    assert repr(lg.Explore(gym.make("Pendulum-v1")).explorer) == repr(lg.Explorer(0.1))
    with pytest.raises(TypeError, match="Frontier needs Discrete actions"):
        lg.Explore(gym.make("Pendulum-v1"), lg.Explorer(1.0, lg.moves.Frontier()))


def test_it_hands_control_back_where_the_only_reward_is_a_penalty():
    env = gym.make("CartPole-v1", sutton_barto_reward=True)
    agent = lg.QLearning(env)
    lg.train(env, agent, steps=60_000, seed=0)
    assert lg.train(env, agent, steps=20_000).mean_epsilon < 0.7


def test_a_reset_explorer_equals_a_new_one():
    env, used = gym.make("LOCO/DeepSea-v0", size=12), lg.default_explorer()
    for seed in range(5):
        first, second = (
            lg.train(env, lg.QLearning(env), steps=5000, seed=seed, explorer=explorer).visits
            for explorer in (used, lg.default_explorer())
        )
        assert np.array_equal(first, second)


@pytest.mark.slow
def test_a_copied_vector_wrapper_carries_on_alike():
    envs, actions = lg.vector.Explore(gym.make_vec("LOCO/Maze-v0", 8)), np.ones(8, int)
    envs.reset(seed=0)
    for _ in range(3000):
        envs.step(actions)
    twin = pickle.loads(pickle.dumps(envs))
    for _ in range(1000):
        assert np.array_equal(envs.step(actions)[0], twin.step(actions)[0])


def test_a_full_graph_forgets_its_debt_to_an_old_reward():
    explorer = lg.Explorer(1.0, lg.moves.Frontier(capacity=50), seed=0).attach(gym.make("Taxi-v4"))
    for state in range(60):
        explorer.observe(state, explorer.choose(state, 0).action, state == 0, state + 1, 0, 0)
    firsts = []
    for _ in range(100):
        firsts.append(explorer.choose(0, 0).action)
        explorer.observe(0, firsts[-1], 0, 1, True, False)
    assert np.bincount(firsts).max() < 30


def test_its_memory_is_freed_with_the_agent_and_not_at_some_later_collection():
    agent = lg.QLearning(env := gym.make("LOCO/Maze-v0"))
    lg.train(env, agent, steps=10, seed=0)  # compiling leaves cycles of its own
    lg.train(env, agent := lg.QLearning(env), steps=10, seed=0)
    nodes = weakref.ref(agent.default_explorer.move.graph.nodes)
    del agent
    assert nodes() is None
