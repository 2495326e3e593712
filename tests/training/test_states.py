"""Q-learning on observations that are not integers."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation

import loco_gym as lg

LAYOUT = "S..#.\n.#...\n...#G"


def disguised(form):
    env = gym.make("LOCO/GridWorld-v0", 40, layout=LAYOUT, slip=0.1, render_mode="rgb_array")
    world = env.unwrapped
    cells, frames = world.layout.cells, [world.frame(state)[::2, ::2] for state in range(12)]
    space, show = {
        "tuple": (
            spaces.Tuple([spaces.Discrete(3), spaces.Discrete(5)]),
            lambda s: tuple(cells[s]),
        ),
        "multi-discrete": (spaces.MultiDiscrete([3, 5]), cells.__getitem__),
        "dict": (spaces.Dict(at=spaces.MultiDiscrete([3, 5])), lambda s: {"at": cells[s]}),
        "continuous": (spaces.Box(0, 1, (2,)), lambda s: cells[s] / 5),
        "one-hot": (spaces.Box(0, 1, (12,)), np.eye(12).__getitem__),
        "image": (spaces.Box(0, 255, frames[0].shape, np.uint8), frames.__getitem__),
    }[form]
    return TransformObservation(env, show, space)


@pytest.mark.parametrize(
    "form", ["tuple", "multi-discrete", "dict", "continuous", "one-hot", "image"]
)
def test_a_disguised_world_is_learned_exactly_as_the_plain_one(form):
    runs = []
    for env in (disguised(form), disguised(form).env):
        env = lg.MemoryLOCO(env, eta=0.5)
        agent = lg.QLearning(env, replay=2)
        runs.append((agent, lg.train(env, agent, steps=1500, seed=0)))
    (agent, result), (plain, expected) = runs
    assert np.array_equal(result.epsilons, expected.epsilons)
    show = disguised(form).func
    assert np.array_equal([agent.values(show(state)) for state in range(12)], plain.q)
    assert np.array_equal(result.keys, agent.keys)
    assert sorted(result.visits) == sorted(expected.visits)


def test_acting_adds_no_row_and_the_table_can_be_assigned():
    env = gym.make("Blackjack-v1")
    agent = lg.QLearning(env)
    assert {agent.act((20, 1, 0)) for _ in range(30)} == {0, 1}
    assert agent.q.shape == (0, 2)
    for total in range(4, 21):
        agent.learn((total, 1, 0), 1, total, (total + 1, 1, 0), True)
    assert agent.q.tolist() == [[0, total / 2] for total in range(4, 21)] + [[0, 0]]
    agent.q = -agent.q
    assert (agent.act((20, 1, 0)), agent.values((30, 1, 0)).tolist()) == (0, [0, 0])


def test_default_tiles_are_enough_to_learn_cart_pole():
    env = lg.MemoryLOCO(gym.make("CartPole-v1"))
    agent = lg.QLearning(env, alpha=0.2)
    result = lg.train(env, agent, steps=60_000, seed=0)
    assert np.isnan(result.coverage)
    assert lg.evaluate(env, agent, seed=0).mean_return > 60  # random play lasts 22 steps


def test_the_agent_takes_the_wrappers_state_fn_and_the_explorer_the_agents():
    def side(observation):
        return observation[2] > 0

    env = lg.MemoryLOCO(gym.make("CartPole-v1"), state_fn=side)
    for stack, agent in [(env, lg.QLearning(env)), (env.env, lg.QLearning(env.env, state_fn=side))]:
        explorer = None if stack is env else lg.Explorer(lg.rates.Memory())
        lg.train(stack, agent, steps=300, seed=0, explorer=explorer)
        assert sorted(agent.keys) == [0, 1]
        assert set((explorer or env.explorer).rate.buffer.last().states) == {0, 1}


def test_a_state_fn_on_our_world_is_never_skipped_by_the_compiled_loop():
    env = gym.make("LOCO/FourRooms-v0")
    agent = lg.QLearning(env, state_fn=lambda state: state % 3)
    assert not lg.train(env, agent, steps=300, seed=0).compiled
    assert len(agent.q) == 3
    wrapped = lg.MemoryLOCO(env, state_fn=lambda state: state % 3)
    lg.train(wrapped, lg.QLearning(env), steps=300, seed=0)
    assert wrapped.buffer.last().states.max() == 2


def test_a_users_agent_sees_the_observations_themselves():
    class Recorder(list):
        def act(self, observation):
            return 1

        def learn(self, observation, action, reward, next_observation, terminated):
            self.append((observation, next_observation))

    agent, env = Recorder(), gym.make("MountainCar-v0")
    lg.train(env, agent, steps=3, seed=0)
    lg.train(env, agent, steps=3)
    expected = [env.reset(seed=0)[0], *(env.step(1)[0] for _ in range(6))]
    assert np.array_equal(agent, np.stack([expected[:-1], expected[1:]], axis=1))


def test_a_wrappers_buffer_of_keys_is_not_read_as_rows():
    env = lg.MemoryLOCO(gym.make("Blackjack-v1"))
    with pytest.raises(ValueError, match="leave it out"):
        lg.QLearning(env, replay=1, buffer=env.buffer)
