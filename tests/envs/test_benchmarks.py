"""The six benchmark MDPs, against other tables, slow obvious versions and their own rollouts."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.classic_control import MountainCarEnv
from gymnasium.envs.registration import EnvSpec
from gymnasium.envs.toy_text import TaxiEnv
from matplotlib.path import Path
from scipy import stats

import loco_gym as lg
from loco_gym.envs.benchmarks import Pinball
from loco_gym.envs.benchmarks.pinball import POLYGONS
from loco_gym.envs.benchmarks.sampling import sample_model
from loco_gym.jit import kernel, pack

SIZES = {
    "Bottleneck": (231, 4),
    "RedHerring": (121, 4),
    "NoisyTaxi": (500, 6),
    "Inventory": (101, 2),
    "NoisyMountainCar": (150, 3),
    "Pinball": (2304, 5),
}
TABULAR, CONTINUOUS = list(SIZES)[:4], list(SIZES)[4:]
BOXES = {
    "NoisyMountainCar": ((15, 10), (-1.2, -0.07), (0.5 + 1.7 / 14, 0.07)),
    "Pinball": ((12, 12, 4, 4), (0, 0, -1, -1), (1, 1, 1, 1)),
}
RINGS = [np.array(ring, float) for ring in ([(0, 0), (1, 0), (1, 1), (0, 1)], *POLYGONS)]
ENDS = np.concatenate(RINGS), np.concatenate([np.roll(ring, 1, axis=0) for ring in RINGS])


def make(name, **options):
    return gym.make(f"LOCO/{name}-v0", **({"samples": 200} if name == "Pinball" else {}) | options)


def row(mdp, state, action):
    return mdp.transitions[[state * mdp.n_actions + action]].toarray()[0]


def optimal_q(mdp, gamma=0.95, sweeps=400):
    q = np.zeros_like(mdp.rewards)
    for _ in range(sweeps):
        q = mdp.rewards + gamma * (mdp.transitions @ q.max(axis=1)).reshape(q.shape)
    return q


def from_edges(place):
    """The vector to a place from the nearest point of each of pinball's edges."""
    first, span = ENDS[0], ENDS[1] - ENDS[0]
    along = np.clip(((place - first) * span).sum(axis=1) / (span**2).sum(axis=1), 0, 1)
    return place - first - along[:, np.newaxis] * span


def ball_fits(place):
    is_inside = any(Path(ring).contains_point(place) for ring in RINGS[1:])
    return not is_inside and np.hypot(*from_edges(place).T).min() >= 0.02


@kernel
def move(physics, point, action, noise):
    return physics.move(point, action, noise)


@pytest.mark.parametrize("name", SIZES)
def test_each_is_a_continuing_task_of_the_papers_size(name):
    assert tuple(SIZES) == lg.envs.BENCHMARKS
    env = make(name)
    mdp = lg.TabularMDP.from_env(env)
    assert (mdp.n_states, mdp.n_actions) == SIZES[name]
    assert (env.observation_space.n, env.action_space.n) == SIZES[name]
    assert env.spec.max_episode_steps is None
    assert not mdp.terminal.any()
    assert 0 <= mdp.transition_rewards.min() < mdp.transition_rewards.max() <= 1
    assert mdp.rewards[mdp.reachable].max() == pytest.approx(1)
    assert (mdp.counts is not None) == (name in CONTINUOUS)
    assert lg.local_complexity(env, tau=3, walks=1).shape == (mdp.n_states,)
    with pytest.raises(ValueError, match="can never end"):
        lg.train(env, lg.QLearning(env), episodes=1)


def test_taxi_has_the_papers_values():
    mdp = make("NoisyTaxi").mdp
    values = optimal_q(mdp).max(axis=1)
    variances = mdp.transitions @ values**2 - (mdp.transitions @ values) ** 2
    measured = values.max(), np.ptp(values), np.sqrt(variances.max())
    assert measured == pytest.approx((7.333, 0.885, 0.055), abs=5e-4)


def test_taxi_is_gymnasiums_with_slips():
    mdp, taxi = make("NoisyTaxi").mdp, TaxiEnv()
    p = mdp.transitions.toarray().reshape(500, 6, 500)
    np.testing.assert_allclose(mdp.initial, taxi.initial_state_distrib)
    expected, rewards = np.zeros_like(p), np.zeros((500, 6))
    for state, action in np.ndindex(500, 6):
        *_, passenger, destination = taxi.decode(state)
        [(_, successor, rewards[state, action], delivers)] = taxi.P[state][action]
        if passenger == destination:
            expected[state, action, state], rewards[state, action] = 1, 0
        elif action < 4:
            for way in range(4):
                expected[state, action, taxi.P[state][way][0][1]] += 0.85 if way == action else 0.05
        elif action == 5 and not delivers:
            expected[state, action, state], rewards[state, action] = 1, -10
        else:
            expected[state, action, successor] = 1
    assert np.abs(p - expected).max() < 1e-12
    np.testing.assert_allclose(mdp.rewards, (rewards + 10) / 30)


@pytest.mark.parametrize(("name", "slip"), [("Bottleneck", 0.1), ("RedHerring", 0.2)])
def test_rooms_follow_the_board_that_is_drawn(name, slip):
    env = make(name, render_mode="ansi")
    letters, cells, moves, _ = lg.plots.board_of(env)
    number = {tuple(cell): state for state, cell in enumerate(cells.tolist())}
    p = np.zeros((len(cells), 4, len(cells)))
    for (place, state), action in itertools.product(number.items(), range(4)):
        for turn, chance in ((0, 1 - slip), (1, slip / 2), (3, slip / 2)):
            aim = tuple(np.add(place, moves[(action + turn) % 4]).tolist())
            goes = letters[place] in b"S." and aim in number and letters[aim] != b"#"
            p[state, action, number[aim] if goes else state] += chance
    np.testing.assert_allclose(env.mdp.transitions.toarray(), p.reshape(-1, len(cells)))
    np.testing.assert_array_equal(env.mdp.reachable, letters.ravel() != b"#")
    values = optimal_q(env.mdp).max(axis=1).reshape(letters.shape)
    for letter, value in ((b"G", 20), (b"H", 20 / 26), (b"#", 0)):
        np.testing.assert_allclose(values[letters == letter], value)
    env.reset(seed=0)
    assert env.render().startswith("@....")


def test_inventory_keeps_its_books():
    mdp = make("Inventory").mdp
    p, costs = np.zeros((101, 2, 101)), np.zeros((101, 2))
    for stock, refills, demand in np.ndindex(101, 2, 21):
        held, cost = (100, 20 + 0.2 * (100 - stock)) if refills else (stock, 0)
        if demand > held:
            cost += 100 + 10 * (demand - held)
        p[stock, refills, max(held - demand, 0)] += 1 / 21
        costs[stock, refills] += cost / 21
    np.testing.assert_allclose(mdp.transitions.toarray(), p.reshape(202, 101))
    np.testing.assert_allclose(mdp.rewards, 1 - costs / 300)
    # Scarf's theorem: the best policy refills below a threshold.
    assert np.diff(optimal_q(mdp).argmax(axis=1)).tolist().count(0) == 99


def test_the_car_is_gymnasiums_but_for_the_noise():
    env, plain, random = make("NoisyMountainCar"), MountainCarEnv(), np.random.default_rng(0)
    env.reset(seed=0)
    factors = []
    for point in random.uniform((-1.1, -0.07), (0.5, 0.07), (600, 2)):
        env.point = plain.state = point
        action = int(random.integers(3))
        env.step(action), plain.step(action)
        assert env.point[1] == pytest.approx(plain.state[1])
        factors.append((env.point[0] - point[0]) / env.point[1])
    seen, counts = np.unique(np.round(factors, 6), return_counts=True)
    assert seen.tolist() == [0.93, 1, 1.07]
    assert stats.chisquare(counts).pvalue > 0.01
    env.point = -1.19, -0.05
    env.step(0)
    assert env.point.tolist() == [-1.2, 0]


def test_the_ball_moves_as_if_every_substep_met_every_edge():
    ball, random = pack(Pinball.new_system().physics), np.random.default_rng(0)
    points = random.uniform((0, 0, -1, -1), 1, (1200, 4))
    thrusts, bounces = 0.2 * np.array([(0, -1), (1, 0), (0, 1), (-1, 0), (0, 0)]), 0
    for point in (point for point in points if ball_fits(point[:2])):
        action, noise = int(random.integers(5)), random.normal(0, 0.03, 2)
        place, velocity = point[:2], np.clip(point[2:] + thrusts[action] + noise, -1, 1)
        speed = np.hypot(*velocity)
        for _ in range(20):
            distances = np.hypot(*from_edges(place).T)
            normals = from_edges(place) / distances[:, np.newaxis]
            share_of_gap = -(normals @ velocity) / 1000 / (distances - 0.02)
            if share_of_gap.max() > 1:
                normal = normals[share_of_gap.argmax()]
                velocity = velocity - 2 * normal * (velocity @ normal)
                bounces += 1
            else:
                place = place + velocity / 1000
        moved = move(ball, point, action, tuple(noise))
        assert moved == pytest.approx((*place, *(0.995 * velocity)))
        assert np.hypot(*moved[2:]) == pytest.approx(0.995 * speed)  # bounces are elastic
        assert ball_fits(np.array(moved[:2]))
    assert bounces > 40


def test_the_ball_may_be_just_where_it_fits_and_gets_gaussian_kicks():
    env = make("Pinball")
    env.reset(seed=0)
    for place in np.random.default_rng(0).random((500, 2)):
        if ball_fits(place):
            env.point = *place, 0, 0
        else:
            with pytest.raises(ValueError, match="obstacle"):
                env.point = *place, 0, 0
    kicks = []
    for _ in range(1000):
        env.point = 0.125, 0.125, 0, 0
        env.step(4)
        kicks.extend(env.point[2:] / 0.995)
    assert stats.kstest(kicks, stats.norm(0, 0.03).cdf).pvalue > 0.01
    for action in np.random.default_rng(1).integers(4, size=100).repeat(10):
        env.step(action)
        assert ball_fits(env.point[:2])


def test_solid_cells_are_unsampled_unreachable_and_keep_to_themselves():
    mdp = make("Pinball").mdp
    solid = ~mdp.counts.any(axis=1)
    assert set(mdp.counts[~solid].flat) == {200}
    assert solid.reshape(12, 12, 16)[6, 6].all()  # the pentagon's middle
    assert mdp.transitions[np.repeat(~solid, 5)][:, solid].nnz == 0
    assert (mdp.uniform_chain().diagonal()[solid] == 1).all()


@pytest.mark.parametrize(
    ("name", "place"),
    [("NoisyMountainCar", (5, 8)), ("NoisyMountainCar", (0, 1)), ("Pinball", (5, 4, 2, 3))],
)
def test_the_model_matches_steps_from_all_over_a_cell(name, place):
    env, random, (shape, low, high) = make(name), np.random.default_rng(0), BOXES[name]
    env.reset(seed=0)
    cell, seen = np.ravel_multi_index(place, shape), np.zeros(env.mdp.n_states)
    for point in low + (place + random.random((1500, len(shape)))) / shape * np.subtract(high, low):
        if name != "Pinball" or ball_fits(point[:2]):
            env.point = point
            assert env.state == cell
            successor, reward, *_ = env.step(2)
            assert reward == env.mdp.rewards[cell, 2]
            seen[successor] += 1
    table = np.stack([seen, row(env.mdp, cell, 2) * env.mdp.counts[cell, 2]])
    assert stats.chi2_contingency(table[:, table.sum(axis=0) >= 20]).pvalue > 0.01


@pytest.mark.parametrize("name", CONTINUOUS)
def test_the_models_policy_reaches_the_real_goal_which_keeps_paying(name):
    env = make(name)
    policy = optimal_q(env.mdp, 0.99).argmax(axis=1)
    state, _ = env.reset(seed=0)
    assert env.mdp.initial[state] > 0
    for _ in range(1500):
        state, *_ = env.step(policy[state])
    point = env.point
    for action in range(env.action_space.n):
        assert env.step(action) == (state, 1, False, False, {})
    np.testing.assert_array_equal(env.point, point)


def test_an_estimate_is_made_once_and_is_always_the_same():
    env = make("NoisyMountainCar", samples=50)
    env.reset(seed=3)
    point, mdp = env.point, env.mdp
    np.testing.assert_array_equal(env.point, point)
    assert make("NoisyMountainCar", samples=50).mdp is mdp
    assert (mdp.transitions != sample_model("", env.new_system(), 50).transitions).nnz == 0
    assert set(make("NoisyMountainCar").mdp.counts.flat) == {10_000}


@pytest.mark.parametrize("name", TABULAR)
def test_tabular_ones_compile_and_have_native_copies(name):
    env = make(name)
    agents = lg.QLearning(env), lg.QLearning(env)
    for agent, compiled in zip(agents, (True, False), strict=True):
        assert lg.train(env, agent, steps=500, seed=0, compiled=compiled).compiled == compiled
    np.testing.assert_array_equal(*(agent.q for agent in agents))
    spec = EnvSpec.from_json(env.spec.to_json())
    native, synced = gym.make_vec(spec, 3), gym.make_vec(spec, 3, "sync")
    assert isinstance(native, lg.envs.TabularVectorEnv)
    np.testing.assert_equal(native.reset(seed=0), synced.reset(seed=0))
    for actions in np.random.default_rng(0).integers(2, size=(20, 3)):
        np.testing.assert_equal(native.step(actions), synced.step(actions))


@pytest.mark.parametrize("limit", [None, 170])
@pytest.mark.parametrize("name", ["Inventory", *CONTINUOUS])
def test_a_loaded_run_carries_on_exactly(name, limit, tmp_path):
    env, twin = (lg.MemoryLOCO(make(name, max_episode_steps=limit)) for _ in range(2))
    agent = lg.QLearning(env)
    lg.train(env, agent, steps=300, seed=0)
    lg.save(tmp_path / "run.npz", env, agent)
    loaded = lg.load(tmp_path / "run.npz", twin).agent
    results = lg.train(env, agent, steps=300), lg.train(twin, loaded, steps=300)
    assert results[0].lengths.sum() > 300
    np.testing.assert_equal(*map(vars, results))
    np.testing.assert_array_equal(agent.q, loaded.q)


def test_the_picture_shows_the_ball_where_it_is():
    env = make("Pinball", render_mode="rgb_array")
    env.reset(seed=0)
    env.point = 0.9, 0.4, 0, 0
    red, green, _ = env.render().T.astype(int)
    assert np.argwhere(red > 2 * green).mean(axis=0) / 480 == pytest.approx((0.9, 0.4), abs=0.005)


@pytest.mark.filterwarnings("ignore:.*render_mode")
@pytest.mark.parametrize(
    ("name", "options", "error"),
    [
        ("Pinball", {"samples": 0}, ValueError),
        ("NoisyMountainCar", {"samples": "many"}, TypeError),
        ("NoisyTaxi", {"samples": 10}, TypeError),
        *((name, {"render_mode": "film"}, ValueError) for name in SIZES),
    ],
)
def test_bad_options_are_named(name, options, error):
    with pytest.raises(error, match=next(iter(options))):
        make(name, **options)


@pytest.mark.parametrize("name", CONTINUOUS)
def test_misuse_is_refused(name):
    env = make(name)
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)
    env.reset(seed=0)
    before = env.point
    with pytest.raises(ValueError, match="action 5"):
        env.step(5)
    for point in (before[1:], before * np.nan, before + 9):
        with pytest.raises(ValueError, match="point"):
            env.point = point
    np.testing.assert_array_equal(env.point, before)
