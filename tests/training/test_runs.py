import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import reference

import loco_gym as lg


class Recorder:
    """A user's agent that always proposes one action."""

    def __init__(self, action):
        self.action, self.transitions = action, []

    def act(self, observation):
        return self.action

    def learn(self, *transition):
        self.transitions.append(transition)


def grid(layout, **options):
    return gym.make("LOCO/GridWorld-v0", layout=layout, **options)


def test_the_result_worked_out_on_paper():
    result = lg.train(grid("S.G#.\n.####"), Recorder(1), steps=5)
    assert result.returns.tolist() == [1, 1, 0]
    assert result.lengths.tolist() == [2, 2, 1]
    assert result.terminated.tolist() == [True, True, False]
    assert result.unfinished
    assert result.visits.tolist() == [3, 3, 2, 0, 0]
    assert (result.coverage, result.steps, result.mean_epsilon) == (3 / 4, 5, 0)


def test_coverage_leaves_out_the_cliff():
    env = gym.make("CliffWalking-v1")
    assert lg.train(env, lg.QLearning(env), episodes=50, seed=0).coverage == 1


def test_a_users_agent_learns_executed_actions_in_its_own_spaces():
    env, agent = reference.Corridor(), Recorder(-1)
    result = lg.train(env, agent, episodes=5, explorer=lg.Explorer(0.8), seed=0)
    assert [action for _, action, *_ in agent.transitions] == env.history
    assert agent.transitions[-1] == (12, 0, 1.0, 13, True)
    assert result.returns.tolist() == [1] * 5


@pytest.mark.parametrize("compiled", [True, False])
def test_truncation_bootstraps(compiled):
    env = grid("S", max_episode_steps=1)
    agent = lg.QLearning(env, gamma=0.5)
    lg.train(env, agent, steps=2000, seed=0, compiled=compiled)
    assert agent.q == pytest.approx(np.full((1, 4), -2))


def test_the_first_limit_counts_and_progress_is_reported():
    env, calls = grid("SG"), []
    agent = lg.QLearning(env)
    result = lg.train(
        env, agent, episodes=50_000, steps=1e9, progress=lambda *done: calls.append(done)
    )
    assert len(result.returns) == 50_000
    assert result.lengths.sum() == result.steps
    assert calls[-1] == (result.steps, 50_000)
    assert len(calls) > 1
    assert lg.train(env, agent, episodes=50, steps=7).steps == 7


def test_a_seed_starts_afresh_and_none_continues():
    env = lg.MemoryLOCO(gym.make("LOCO/Maze-v0"), epsilon=lg.rates.Decay(1, 0, 400), eta=0)
    first, again, other = (lg.train(env, lg.QLearning(env), episodes=2, seed=s) for s in (0, 0, 1))
    assert first.returns.tolist() == again.returns.tolist() != other.returns.tolist()
    assert len(env.buffer) == 400
    assert lg.train(env, lg.QLearning(env), episodes=1).mean_epsilon == 0


@pytest.mark.parametrize("name", ["LOCO/Maze-v0", "Taxi-v4"])
def test_an_episode_that_was_disturbed_is_not_continued(name):
    env = gym.make(name)
    agent = lg.QLearning(env)
    lg.train(env, agent, steps=20, seed=0)
    assert lg.train(env, agent, steps=5).lengths.tolist() == [25]
    env.reset()
    assert lg.train(env, agent, steps=5).lengths.tolist() == [5]


def test_ctrl_c_in_compiled_code_stops_the_run_and_keeps_what_it_learned():
    program = """
import signal, gymnasium as gym, loco_gym as lg
env = gym.make("LOCO/Maze-v0")
agent = lg.QLearning(env)
lg.train(env, lg.QLearning(env), steps=1)
signal.signal(signal.SIGALRM, signal.default_int_handler)
for _ in range(5):
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        lg.train(env, agent, steps=10**15)
    except KeyboardInterrupt:
        pass
print(agent.q.any(), lg.train(env, agent, episodes=1).lengths[0] <= 200)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True True\n"


def test_training_in_evaluation_mode_warns():
    env = lg.MemoryLOCO(grid("S.G")).eval()
    with pytest.warns(UserWarning, match="never explores"):
        assert lg.train(env, lg.QLearning(env), steps=9).mean_epsilon == 0


@pytest.mark.parametrize("seed", [None, 1])
@pytest.mark.parametrize(
    "make", [lambda: grid("S..\n..G", slip=0.3), lambda: gym.make("FrozenLake-v1")]
)
def test_evaluation_changes_nothing_that_training_uses(make, seed):
    runs = []
    for evaluates in (False, True):
        env = lg.MemoryLOCO(make())
        agent = lg.QLearning(env)
        lg.train(env, agent, episodes=5, seed=0)
        if evaluates:
            assert lg.evaluate(env, agent, seed=seed).mean_epsilon == 0
        runs.append((lg.train(env, agent, episodes=50).lengths.tolist(), agent.q.tolist()))
    assert runs[0] == runs[1]


def test_a_seed_makes_evaluation_repeatable():
    class Subclass(lg.QLearning):
        pass

    env = gym.make("LOCO/Maze-v0", slip=0.3)
    agents = [lg.QLearning(env), Subclass(env)]
    first, second = (lg.evaluate(env, agent, seed=0).returns.tolist() for agent in agents)
    assert first == second != lg.evaluate(env, agents[0], seed=1).returns.tolist()


def test_a_users_agent_continues_its_own_episode_only():
    env, agent = grid("S......G"), Recorder(1)
    lg.train(env, agent, steps=5)
    assert lg.train(env, agent, steps=5).lengths.tolist() == [7, 3]
    assert lg.train(env, Recorder(1), steps=2).lengths.tolist() == [2]


@pytest.mark.parametrize("make", [lambda: gym.make("LOCO/Maze-v0"), reference.Corridor])
def test_progress_may_not_evaluate_on_the_training_environment(make):
    env = make()
    agent = lg.QLearning(env)
    with pytest.raises(ValueError, match="give it a second one"):
        lg.train(env, agent, steps=99, progress=lambda *_: lg.evaluate(env, agent))
    assert (
        lg.train(env, agent, steps=99, progress=lambda *_: lg.evaluate(make(), agent)).steps == 99
    )


def test_progress_may_not_reset_the_training_environment():
    env = gym.make("Taxi-v4")
    with pytest.raises(ValueError, match="give it a second one"):
        lg.train(env, Recorder(0), steps=99, progress=lambda *_: env.reset())


@pytest.mark.parametrize("compiled", [True, False])
def test_progress_may_change_the_agent(compiled):
    def freeze(steps, episodes):
        if agent.alpha:
            agent.alpha, agent.q = 0, np.ones((97, 4))

    env = gym.make("LOCO/Maze-v0")
    agent = lg.QLearning(env)
    result = lg.train(env, agent, steps=50_000, seed=0, progress=freeze, compiled=compiled)
    assert (agent.q == 1).all()
    assert result.returns[-10:].mean() < -50  # it walks at random, into walls


def test_a_space_that_understates_the_states_never_reaches_compiled_code():
    env = grid(lg.envs.room(30))
    env.observation_space = gym.spaces.Discrete(4)
    with pytest.raises(ValueError, match="outside the observation space"):
        lg.train(env, lg.QLearning(env), steps=1000, seed=0)


def test_evaluating_a_policy_that_loops_ends():
    env = gym.make("CliffWalking-v1")
    assert lg.evaluate(env, Recorder(3), episodes=2).lengths.tolist() == [1000, 1000]
    assert lg.evaluate(env, Recorder(3), episodes=1, max_steps=5).returns.tolist() == [-5]


def test_episodes_are_refused_where_they_cannot_end():
    env = grid("S..")
    agent = lg.QLearning(env)
    for stack in (env, gym.wrappers.TransformObservation(env, lambda state: 2 - state, None)):
        with pytest.raises(ValueError, match="can never end"):
            lg.train(stack, agent, episodes=1)
    assert lg.train(env, agent, steps=10).lengths.tolist() == [10]


def test_a_wrapper_that_remaps_actions_must_be_inside_the_explorer():
    class Reverse(gym.Wrapper):
        def step(self, action):
            return self.env.step(3 - action)

    agent = lg.QLearning(grid("S.G"))
    for remap in (Reverse, lambda env: gym.wrappers.TransformAction(env, lambda a: 3 - a, None)):
        with pytest.raises(ValueError, match=r"changes actions.*exploring wrapper last"):
            lg.train(remap(lg.MemoryLOCO(grid("S.G"))), agent, steps=100, seed=0)
        fresh = lg.QLearning(grid("S.G"))
        lg.train(lg.MemoryLOCO(remap(grid("S.G"))), fresh, steps=100, seed=0)
        assert fresh.policy[:2].tolist() == [2, 2]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"steps": None}, "episodes= or steps="),
        ({"steps": 0}, "steps must be at least 1"),
        ({"episodes": np.nan}, "episodes"),
        ({"seed": -1}, "seed"),
        ({"progress": True}, "progress must be a function"),
        ({"explorer": 0.1}, "explorer must be an Explorer"),
        ({"explorer": lg.Explorer(lg.rates.Oracle([0.5]))}, "oracle has length 1"),
        ({"explorer": lg.Explorer(), "env": lg.MemoryLOCO(grid("S.G"))}, "already explores"),
        ({"env": grid("S..G")}, "agent was made for"),
        ({"env": "LOCO/Maze-v0"}, "env must be a gymnasium.Env"),
        ({"agent": lg.QLearning}, "agent must be an object"),
        ({"agent": Recorder(9)}, "action 9 is outside"),
    ],
)
def test_bad_calls(changes, message):
    arguments = {"env": grid("S.G"), "agent": lg.QLearning(grid("S.G")), "steps": 5}
    with pytest.raises((ValueError, TypeError), match=message):
        lg.train(**{**arguments, **changes})
