import gymnasium as gym
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

import loco_gym as lg
from loco_gym.recipes.worlds import find_world, make_env, split
from loco_gym.stack import time_limits


@pytest.fixture(params=["at once", "from its recipe"])
def make(request):
    return make_env if request.param == "at once" else lambda text: find_world(*split(text)).make()


@pytest.mark.parametrize(
    ("text", "layout"),
    [
        ("maze,size=9,seed=3", lg.envs.maze(9, seed=3)),
        ("room,height=2,width=5", lg.envs.room(2, 5)),
        ("rooms,rows=2,size=3,seed=1", lg.envs.rooms(2, size=3, seed=1)),
        ("hybrid,size=5,seed=2", lg.envs.hybrid(5, seed=2)),
        ("S.\n.G", "S.\n.G"),
    ],
    ids=["maze", "room", "rooms", "hybrid", "text"],
)
def test_generators_and_maps_take_options(make, text, layout):
    env = make(f"{text},slip=0.1,max_episode_steps=9")
    assert (str(env.unwrapped.layout), env.unwrapped.slip) == (layout, 0.1)
    assert [limit._max_episode_steps for limit in time_limits(env)] == [9]


def test_a_lake_is_gymnasiums_for_that_seed(make):
    lake = make("frozen-lake,size=12,seed=4").unwrapped.desc
    assert [row.tobytes().decode() for row in lake] == generate_random_map(12, 0.9, 4)


def test_a_model_runs_compiled_under_the_same_limit(make):
    env = make("FrozenLake-v1,as_model=true")
    model = lg.TabularMDP.from_env(gym.make("FrozenLake-v1"))
    assert (env.unwrapped.mdp.transitions != model.transitions).nnz == 0
    assert time_limits(env)[0]._max_episode_steps == 100
    assert lg.train(env, lg.QLearning(env), steps=9, explorer=lg.Explorer(0.1)).compiled


def test_a_minigrid_model_keeps_its_layout_and_its_limit(make):
    envs = [make(f"MiniGrid-DoorKey-5x5-v0,as_model=true,layout_seed={seed}") for seed in (0, 1)]
    assert time_limits(envs[0])[0]._max_episode_steps == 250
    assert len({env.unwrapped.mdp.origin.layout for env in envs}) == 2


@pytest.mark.slow
def test_the_suite_is_as_described_and_shares_no_task_with_its_tuning_twin():
    assert not set(lg.sweeps.suite()) & set(lg.sweeps.suite(tuning=True))
    for name in lg.sweeps.generated_worlds() + lg.sweeps.generated_worlds(tuning=True):
        assert 100 <= make_env(name).observation_space.n <= 2000
    table = lg.compare("suite", seeds=1, steps=10, until="first_reward", workers=1)
    assert list(table.env) == lg.sweeps.suite()
    assert (table.error == "").all()
