"""MiniGrid: true states, exact models, and our worlds in its form."""

import copy

import gymnasium as gym
import numpy as np
import pytest
import reference
from minigrid import wrappers
from minigrid.core.world_object import Ball, Box, Key

import loco_gym as lg
from loco_gym.mdp import minigrid
from loco_gym.states import states_of

DOOR_KEY = "MiniGrid-DoorKey-5x5-v0"


def slow_state(env):
    world = env.unwrapped
    return world.hash(), world.mission


@pytest.mark.parametrize(
    "name", [DOOR_KEY, "MiniGrid-KeyCorridorS3R1-v0", "MiniGrid-Dynamic-Obstacles-5x5-v0"]
)
def test_keys_pair_off_with_minigrids_own_hash(name):
    env = wrappers.ImgObsWrapper(gym.make(name, max_steps=60))
    states, pairs = states_of(env), set()
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(env.action_space.n, size=2000):
        if any(env.step(action)[2:4]):
            env.reset()
        pairs.add((states.key(), slow_state(env)))
    assert len(pairs) == len(dict(pairs)) == len({slow for _, slow in pairs}) > 80


def test_what_a_box_holds_is_part_of_the_state():
    env = gym.make("MiniGrid-Empty-5x5-v0")
    env.reset()
    keys = set()
    for contents in (None, Key("red"), Ball("red"), Box("red", Key("red"))):
        env.unwrapped.grid.set(2, 2, Box("blue", contents))
        keys.add(states_of(env).key())
    assert len(keys) == 4


@pytest.mark.parametrize("seed", range(4))
def test_door_key_has_260_states_that_do_not_end_it(seed):
    model = lg.TabularMDP.from_env(reference.door_key(seed))
    assert (~model.terminal).sum() == 260
    assert model.reachable.all()
    assert set(model.transition_rewards) == {0, 1}


@pytest.mark.parametrize(
    "name",
    [
        DOOR_KEY,
        "MiniGrid-LavaGapS5-v0",
        "MiniGrid-GoToDoor-5x5-v0",
        "MiniGrid-KeyCorridorS3R1-v0",
        "MiniGrid-RedBlueDoors-6x6-v0",
        "MiniGrid-MemoryS7-v0",
        "LOCO/MiniGrid-GridWorld-v0",
    ],
)
@pytest.mark.slow
def test_the_model_agrees_with_random_rollouts(name):
    env = gym.make(name, max_steps=5000)
    env.reset(seed=3)
    before = slow_state(env)
    model, states = lg.TabularMDP.from_env(env), states_of(env)
    assert slow_state(env) == before
    state, endings = model.initial.argmax(), 0
    for action in np.random.default_rng(0).integers(7, size=15_000):
        _, reward, terminated, truncated, _ = env.step(action)
        assert model.rewards[state, action] == (reward > 0)
        (state,) = model.transitions.indices[[state * 7 + action]]
        assert model.terminal[state] == terminated
        assert model.keys[state] in (states.key(), -1 if terminated else None)
        if terminated or truncated:
            env.reset(seed=3)
            state, endings = model.initial.argmax(), endings + terminated
    assert endings


def test_which_layout_is_searched():
    def start(env):
        model = lg.TabularMDP.from_env(env)
        return model.keys[model.initial.argmax()]

    env = gym.make(DOOR_KEY)
    assert start(env) == start(reference.door_key(0))
    env.reset(seed=5)
    env.step(0)
    assert start(env) == start(reference.door_key(5)) != start(reference.door_key(0))
    env = gym.make("MiniGrid-LavaCrossingS9N1-v0")
    env.reset(seed=0)
    env.reset()
    env.step(0)
    with pytest.raises(ValueError, match="reset it"):
        start(env)


def test_what_has_no_exact_model_is_refused():
    class Counting(type(gym.make(DOOR_KEY).unwrapped)):
        turns = 0

        def step(self, action):
            self.turns += action == 0
            return super().step(action)

    for env, message in [
        (gym.make("MiniGrid-Dynamic-Obstacles-5x5-v0"), "its steps are random"),
        (gym.make("BabyAI-GoToRedBall-v0"), "keeps a memory"),
        (Counting(5), "keeps state off the grid"),
        (wrappers.StochasticActionWrapper(gym.make(DOOR_KEY)), "changes observations or actions"),
    ]:
        with pytest.raises(ValueError, match=rf"{message}.*estimate_model"):
            lg.EpsilonLOCO(env)
    with pytest.raises(ValueError, match="ActionBonus has its own step"):
        lg.TabularMDP.from_env(wrappers.ActionBonus(gym.make(DOOR_KEY)))
    with pytest.raises(ValueError, match="over 99 states"):
        minigrid.search(gym.make(DOOR_KEY), 99)


def shortest_solution(model):
    successors = model.transitions.indices.reshape(model.rewards.shape)
    frontier, steps = {model.initial.argmax()}, 0
    while not model.terminal[list(frontier)].any():
        frontier, steps = set(successors[list(frontier)].ravel()), steps + 1
    return steps


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("wrap", [lg.EpsilonLOCO, lg.MemoryLOCO, lg.Explore])
@pytest.mark.slow
def test_q_learning_solves_door_key_under_each_wrapper_at_default_settings(wrap, seed):
    env = wrap(reference.door_key(seed))
    agent = lg.QLearning(env)
    result = lg.train(env, agent, steps=40_000, seed=seed)
    assert 0.2 < result.coverage <= 1
    assert result.returns.max() < 1  # as MiniGrid paid them
    greedy = lg.evaluate(reference.door_key(seed), agent, episodes=3, seed=0)
    assert greedy.terminated.all()
    assert greedy.lengths.max() <= shortest_solution(lg.TabularMDP.from_env(env)) + 4


def test_only_minigrids_own_reward_is_freed_of_its_clock():
    values = []
    for change in (lambda reward: reward, lambda reward: 2 * reward):
        env = gym.make("LOCO/MiniGrid-GridWorld-v0", layout="SG")
        env = gym.wrappers.TransformReward(env, change)
        result = lg.train(env, agent := lg.QLearning(env, alpha=1), episodes=1, seed=0)
        values.append(agent.q.max())
    assert values == [1, result.returns[0]]


def test_the_oracle_is_that_of_the_true_state_under_any_view():
    model = lg.TabularMDP.from_env(reference.door_key())
    oracle = dict(zip(model.keys, lg.local_complexity(model), strict=True))
    env = lg.EpsilonLOCO(wrappers.FlatObsWrapper(reference.door_key()), epsilon=0, eta=1)
    env.reset()
    for _ in range(50):
        key = states_of(env).key()
        assert env.step(2)[4]["epsilon"] == pytest.approx(oracle[key])


@pytest.mark.parametrize("seed", [0, 7])
def test_an_oracle_is_for_the_first_layout_and_never_for_another(seed):
    env = lg.EpsilonLOCO(gym.make(DOOR_KEY))
    for _ in range(2):
        env.reset(seed=seed)
        env.step(0)
    assert np.array_equal(env.oracle, lg.local_complexity(reference.door_key(seed)))
    with pytest.raises(ValueError, match=r"another layout.*ReseedWrapper"):
        env.reset(seed=1)
    env.eval().reset(seed=1)


def test_a_ready_oracle_remembers_its_layout():
    oracle = copy.deepcopy(lg.local_complexity(reference.door_key(0)) / 2)
    lg.EpsilonLOCO(reference.door_key(0), oracle=oracle).reset()
    lg.EpsilonLOCO(reference.door_key(0), oracle=oracle.tolist()).reset()
    with pytest.raises(ValueError, match="another layout"):
        lg.EpsilonLOCO(reference.door_key(1), oracle=oracle).reset()
    env = gym.make("MiniGrid-DoorKey-6x6-v0")
    with pytest.raises(ValueError, match="another layout"):
        lg.Explorer(lg.rates.Oracle(oracle)).attach(env).choose(env.reset()[0], 0)


def test_ones_own_loop_learns_what_train_does():
    trained = lg.QLearning(reference.door_key())
    lg.train(lg.MemoryLOCO(reference.door_key()), trained, episodes=30, seed=0)
    env = reference.door_key()
    agent, explorer = lg.QLearning(env, seed=0), lg.Explorer(lg.rates.Memory(), seed=0).attach(env)
    for _ in range(30):
        observation, done = env.reset()[0], False
        while not done:
            action = explorer.choose(observation, agent.act(observation)).action
            following, reward, terminated, truncated, _ = env.step(action)
            explorer.observe(observation, action, reward, following, terminated, truncated)
            agent.learn(observation, action, reward, following, terminated)
            observation, done = following, terminated or truncated
    assert agent.q.any()
    assert np.array_equal(agent.q, trained.q)
    assert np.array_equal(agent.keys, trained.keys)


def test_an_observation_whose_state_is_gone_is_refused():
    env, other = reference.door_key(), reference.door_key()
    agent = lg.QLearning(env)
    first = env.reset()[0]
    agent.act(first)
    with pytest.raises(ValueError, match="for another environment"):
        agent.act(other.reset()[0])
    second, third = env.step(0)[0], env.step(0)[0]
    with pytest.raises(ValueError, match="before the next step"):
        agent.learn(second, 0, 0, third, False)
    env.reset()
    with pytest.raises(ValueError, match="before the next step"):
        agent.learn(first, 0, 0, second, False)


@pytest.mark.parametrize("name", lg.envs.WORLDS)
def test_our_worlds_have_their_maps_with_four_directions_a_cell(name):
    flat = gym.make(f"LOCO/{name}-v0").unwrapped
    env = gym.make(f"LOCO/MiniGrid-{name}-v0")
    env.reset()
    drawn = env.unwrapped.grid.encode()[..., 0].T
    assert np.array_equal(drawn == 2, flat.layout.grid == b"#")
    assert np.array_equal(drawn == 8, flat.layout.grid == b"G")
    assert (~lg.TabularMDP.from_env(env).terminal).sum() == 4 * (~flat.mdp.terminal).sum()


@pytest.mark.parametrize(
    "wrap",
    [
        wrappers.FullyObsWrapper,
        wrappers.RGBImgObsWrapper,
        wrappers.RGBImgPartialObsWrapper,
        wrappers.OneHotPartialObsWrapper,
        wrappers.FlatObsWrapper,
        wrappers.DictObservationSpaceWrapper,
        wrappers.PositionBonus,
    ],
)
def test_a_users_map_works_with_minigrids_wrappers_and_renderer(wrap, monkeypatch):
    monkeypatch.setattr(gym.envs.registration, "registry", dict(gym.registry))
    lg.register_gridworld("Mine-v0", "S.G\n.##", minigrid=True, max_episode_steps=9)
    env = wrap(gym.make("Mine-v0", render_mode="rgb_array"))
    assert env.reset(seed=0)[0] in env.observation_space
    assert env.render().shape == (4 * 32, 5 * 32, 3)
    assert [env.step(2)[2] for _ in range(2)] == [False, True]
    assert env.unwrapped.max_steps == 9


def test_several_starts_are_all_in_the_model():
    env = lg.EpsilonLOCO(gym.make("LOCO/MiniGrid-GridWorld-v0", layout="SGS"))
    assert np.count_nonzero(lg.TabularMDP.from_env(env).initial) == 2
    assert lg.train(env, lg.QLearning(env), episodes=20, seed=0).coverage == 1
