import copy
import os
import warnings
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import reference
from minigrid.wrappers import ImgObsWrapper
from stable_baselines3 import A2C, DDPG, DQN, PPO, SAC, TD3
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback, EvalCallback
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.logger import KVWriter, Logger, configure
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

import loco_gym as lg
from loco_gym.integrations import sb3

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*(Monitor|same type)")]

RATE = {"tau": 7, "epsilon": 0.5, "eta": 0.5}
SMALL = {"learning_starts": 20, "batch_size": 8, "buffer_size": 3000, "seed": 0}
cliff = partial(gym.make, "CliffWalking-v1", 15)


def wrapped_cliff():
    return lg.MemoryLOCO(cliff(), **RATE)


@pytest.fixture(params=["plain", "wrapped"])
def form(request):
    return request.param


def make(form, copies=1, vec_env=DummyVecEnv, **options):
    env = vec_env([cliff if form == "plain" else wrapped_cliff] * copies)
    model = DQN("MlpPolicy", env, **SMALL, **options)
    assert (
        sb3.wrap(model, lg.Explorer(lg.rates.Memory(**RATE)) if form == "plain" else None) is model
    )
    return model


def stored(model):
    buffer = model.replay_buffer
    columns = buffer.observations, buffer.actions, buffer.rewards, buffer.next_observations
    return [each[: buffer.pos].reshape(buffer.pos, -1) for each in columns]


def explorer_of(model):
    env = model.get_env()
    return env.get_attr("explorer")[0] if env.has_attr("explorer") else sb3.explorer_of(model)


def assert_true_to_the_table(model):
    assert len(np.unique(stored(model)[1])) == 4
    assert reference.contradictions(cliff(), *stored(model)) == 0


@pytest.mark.parametrize("algorithm", [partial(DQN, **SMALL), PPO], ids=["DQN", "PPO"])
def test_without_wrap_an_environment_wrapper_is_refused(algorithm):
    model = algorithm("MlpPolicy", wrapped_cliff())
    for _ in range(2):
        with pytest.raises(ValueError, match=r"sb3\.wrap"):
            model.learn(1)
        evaluate_policy(model, model.get_env(), 1)  # which switches the wrapper off


def test_without_wrap_a_wrapper_in_a_subprocess_warns(capfd):
    def make_env():
        warnings.showwarning = lambda message, *_: os.write(2, str(message).encode())
        warnings.simplefilter("always")
        return wrapped_cliff()

    env = SubprocVecEnv([make_env], start_method="fork")
    DQN("MlpPolicy", env, **SMALL).learn(16)
    env.close()
    assert "sb3.wrap" in capfd.readouterr().err


def test_evaluation_is_greedy_on_wrappers_that_the_model_has_not_met(tmp_path):
    model = make("wrapped")
    greedy = evaluate_policy(model, cliff(), 3)
    assert evaluate_policy(model, wrapped_cliff(), 3) == greedy
    model.save(tmp_path / "model")
    model.set_env(wrapped_cliff())
    for each in (model, DQN.load(tmp_path / "model", wrapped_cliff())):
        assert evaluate_policy(each, each.get_env(), 3) == greedy
        assert len(explorer_of(each.learn(20)).rate.buffer) == 20
    model.set_env(env := wrapped_cliff())
    sb3.wrap(model)
    assert not env.explorer.training


def test_train_refuses_a_wrapper_that_a_model_has_switched_off():
    sb3.wrap(DQN("MlpPolicy", env := wrapped_cliff(), **SMALL)).learn(4)
    with pytest.raises(ValueError, match="take it back"):
        lg.train(env, lg.QLearning(env), steps=5)
    env.get_wrapper_attr("train")()
    assert lg.train(env, lg.QLearning(env), steps=5).mean_epsilon > 0


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"copies": 3},
        {"copies": 2, "vec_env": partial(SubprocVecEnv, start_method="fork")},
        {"copies": 2, "n_steps": 3},
    ],
    ids=["one", "several", "subprocesses", "n-step"],
)
def test_no_stored_transition_contradicts_the_table(form, options, tmp_path):
    model = make(form, **options).learn(400)
    assert_true_to_the_table(model)
    assert getattr(model.replay_buffer, "n_steps", 1) == options.get("n_steps", 1)
    sharing = 1 if form == "plain" else model.n_envs
    assert len(explorer_of(model).rate.buffer) == model.num_timesteps // sharing
    model.get_env().close()
    model.save(tmp_path / "after closing")


class Epsilons(KVWriter):
    def __init__(self, logged):
        self.logged = logged

    def write(self, values, excluded, step=0):
        self.logged.append(values["exploration/epsilon"])


def test_each_copy_follows_algorithm_6():
    class Rates(BaseCallback):
        def _on_step(self):
            self.model.dump_logs()
            return True

    logged, model = [], make("plain", 2)
    model.set_logger(Logger(None, [Epsilons(logged)]))
    model.learn(120, Rates(), log_interval=None)
    states, *_, next_states = stored(model)
    expected = []
    for each in range(2):
        episodes = [
            [states[step, each], *next_states[step:][:15, each]] for step in range(0, 60, 15)
        ]
        expected.append(reference.memory_rates(episodes, *RATE.values()))
    assert logged == pytest.approx(np.mean(expected, axis=0))


def test_the_explorer_is_the_one_source_of_noise_and_is_logged(form, tmp_path):
    explorer = lg.Explorer(0.3)
    env = cliff() if form == "plain" else lg.Explore(cliff(), explorer)
    options = {**SMALL, "learning_starts": 0, "gradient_steps": 0, "exploration_final_eps": 0.3}
    model = sb3.wrap(DQN("MlpPolicy", env, **options), explorer if form == "plain" else None)
    model.set_logger(configure(str(tmp_path), ["csv"]))
    states, actions, *_ = stored(model.learn(2800, log_interval=20))
    greedy = model.predict(states.ravel())[0]
    assert (actions.ravel() != greedy).mean() == pytest.approx(0.3 * 3 / 4, abs=0.025)
    log = np.genfromtxt(tmp_path / "progress.csv", delimiter=",", names=True)
    assert log["explorationepsilon"] == pytest.approx(0.3)
    assert log["explorationexplored"].mean() == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize("where", ["training env", "same copy", "plain env", "wrapped env"])
def test_evaluation_is_greedy_freezes_the_explorer_and_corrupts_nothing(form, where):
    model = make(form, gradient_steps=0)
    greedy = evaluate_policy(model, Monitor(cliff()), 1)[0]
    env = {
        "training env": model.get_env(),
        "same copy": model.get_env().envs[0],
        "plain env": cliff(),
        "wrapped env": wrapped_cliff(),
    }[where]
    returns = []

    class Note(BaseCallback):
        def _on_step(self):
            returns.append(self.parent.last_mean_reward)
            return True

    model.learn(200, [EvalCallback(env, None, Note(), 3, eval_freq=22, verbose=0)])
    assert evaluate_policy(model, model.get_env(), 5, deterministic=False) == (greedy, 0)
    model.learn(100, reset_num_timesteps=False)
    assert returns == [greedy] * 9
    assert len(explorer_of(model).rate.buffer) == 300
    assert_true_to_the_table(model)


def test_n_step_returns_stop_at_an_evaluation_on_the_training_environment(form):
    model = make(form, n_steps=3)
    model.learn(200, EvalCallback(model.get_env(), eval_freq=22, n_eval_episodes=1, verbose=0))
    states, *_, next_states = stored(model)
    goes_on = (model.replay_buffer.dones + model.replay_buffer.timeouts)[:199] == 0
    assert (next_states[:-1] == states[1:])[goes_on].all()


def test_learning_goes_on_truly_after_a_callback_stopped_it(form):
    model = make(form)
    for _ in range(20):
        last = model.num_timesteps + 7
        model.learn(99, lambda *_, last=last: model.num_timesteps < last, reset_num_timesteps=False)
    assert_true_to_the_table(model)


@pytest.mark.parametrize("wraps_again", [False, True])
def test_a_loaded_model_carries_on_with_its_explorer(form, tmp_path, wraps_again):
    model = make(form, 2)
    model.learn(200, CheckpointCallback(50, str(tmp_path)))
    model.save(tmp_path / "last")
    for name, steps in [("rl_model_100_steps", 100), ("last", 200)]:
        loaded = DQN.load(tmp_path / name, make(form, 2).get_env())
        if wraps_again:
            sb3.wrap(loaded)
            if name == "last":
                np.testing.assert_equal(*(explorer_of(m).state_dict() for m in (loaded, model)))
        assert_true_to_the_table(loaded.learn(200))
        assert len(explorer_of(loaded).rate.buffer) == (steps + 200) // (
            1 if form == "plain" else 2
        )
        assert loaded.exploration_rate == 0
    alone = DQN.load(tmp_path / "last")
    assert np.array_equal(alone.predict(np.arange(48))[0], model.predict(np.arange(48))[0])


def test_set_env_and_a_state_fn_that_is_saved(tmp_path):
    model = DQN("MlpPolicy", cliff(), **SMALL)
    sb3.wrap(model, lg.Explorer(lg.rates.Memory()), state_fn=lambda state: state % 2).learn(40)
    model.set_env(cliff())
    model.learn(40).save(tmp_path / "model")
    loaded = DQN.load(tmp_path / "model", cliff()).learn(40)
    states = sb3.explorer_of(loaded).rate.buffer.last().states
    assert (len(states), states.max()) == (120, 1)


@pytest.mark.parametrize("algorithm", [SAC, TD3, DDPG])
def test_continuous_models_store_the_executed_torque(form, algorithm):
    env = gym.make("Pendulum-v1", 25)
    explorer = lg.Explorer(lg.rates.Memory(**RATE))
    env = env if form == "plain" else lg.Explore(env, explorer)
    model = algorithm("MlpPolicy", env, **SMALL, train_freq=20, policy_kwargs={"net_arch": [8]})
    sb3.wrap(model, explorer if form == "plain" else None).learn(200)
    states, actions, _, next_states = stored(model)
    speeds = states[:, 2] + 0.05 * (15 * states[:, 1] + 3 * 2 * actions[:, 0])  # Pendulum's law
    assert speeds.clip(-8, 8) == pytest.approx(next_states[:, 2], abs=1e-4)
    assert np.ptp(actions[20:]) > 1.8
    assert len(explorer.rate.buffer) == 200


def test_states_are_those_of_the_unnormalised_observations():
    env = VecNormalize(DummyVecEnv([partial(gym.make, "MountainCar-v0", 30)]))
    model = sb3.wrap(DQN("MlpPolicy", env, **SMALL), lg.Explorer(lg.rates.Memory())).learn(100)
    tiles, seen = lg.states.Tiles(env.observation_space), sb3.explorer_of(model).rate.buffer.last()
    assert np.array_equal(seen.states, tiles.keys(stored(model)[0]))
    assert np.array_equal(seen.next_states, tiles.keys(stored(model)[3]))


def test_an_evaluation_on_a_normalised_training_environment_stores_nothing_false():
    env = VecNormalize(DummyVecEnv([partial(gym.make, "Pendulum-v1", 10)]))
    model = sb3.wrap(DDPG("MlpPolicy", env, **SMALL, gradient_steps=0), lg.Explorer(0.5))
    for every in (7, 10):  # within an episode, and at its end
        model.learn(30, EvalCallback(env, eval_freq=every, n_eval_episodes=1, verbose=0))
    states, actions, rewards, next_states = stored(model)
    angles, torques = np.arctan2(states[:, 1], states[:, 0]), 2 * actions[:, 0]
    speeds = states[:, 2] + 0.05 * (15 * states[:, 1] + 3 * torques)
    assert speeds.clip(-8, 8) == pytest.approx(next_states[:, 2], abs=1e-4)
    costs = angles**2 + 0.1 * states[:, 2] ** 2 + 0.001 * torques**2
    assert rewards.ravel() == pytest.approx(-costs, abs=1e-4)


def test_minigrid_is_explored_by_its_true_state():
    env = ImgObsWrapper(reference.door_key(max_steps=20))
    oracle = lg.local_complexity(env)
    model = DQN("MlpPolicy", env, **SMALL)
    model.set_logger(Logger(None, [Epsilons(logged := [])]))
    sb3.wrap(model, lg.Explorer(lg.rates.Oracle(oracle, 0, 1))).learn(60, log_interval=1)
    assert len(set(logged)) >= 3
    assert oracle.min() < min(logged) < max(logged) < oracle.max()


def test_one_seed_gives_one_run(form):
    np.testing.assert_equal(stored(make(form).learn(100)), stored(make(form).learn(100)))


@pytest.mark.parametrize("algorithm", [PPO, A2C])
def test_on_policy_models_are_never_relabelled(algorithm):
    model = algorithm("MlpPolicy", wrapped_cliff())
    before = copy.copy(vars(model))
    with pytest.raises(TypeError, match="must be off-policy"):
        sb3.wrap(model)
    assert vars(model) == before


def test_misuse_is_explained(form):
    with pytest.raises(ValueError, match="two explorers would add up"):
        sb3.wrap(make(form))
    with pytest.raises(ValueError, match="two explorers would add up"):
        sb3.wrap(DQN("MlpPolicy", wrapped_cliff(), **SMALL), lg.Explorer())
    with pytest.raises(ValueError, match="only some copies"):
        sb3.wrap(DQN("MlpPolicy", DummyVecEnv([cliff, wrapped_cliff]), **SMALL))


def test_a_wrapper_that_remaps_actions_outside_the_explorer_is_detected():
    class Reverse(gym.Wrapper):
        def step(self, action):
            return self.env.step(3 - action)

    for remap in (Reverse, lambda env: gym.wrappers.TransformAction(env, lambda a: 3 - a, None)):
        with pytest.raises(ValueError, match=r"changes actions.*exploring wrapper last"):
            sb3.wrap(DQN("MlpPolicy", remap(wrapped_cliff()), **SMALL)).learn(50)


@pytest.mark.parametrize("name", ["FrozenLake-v1", "CartPole-v1"])
def test_a_step_that_does_not_explore_takes_the_action_that_predict_gives(name):
    class Compare(BaseCallback):
        def _on_step(self):
            greedy, _ = self.model.policy.predict(self.model._last_obs, deterministic=True)
            agreements.append(np.array_equal(greedy, self.locals["actions"]))
            return True

    agreements = []
    model = DQN("MlpPolicy", DummyVecEnv([partial(gym.make, name)] * 2), learning_starts=50, seed=0)
    sb3.wrap(model, lg.Explorer(lg.rates.Constant(0)))
    model.learn(300, Compare())
    assert all(agreements[25:])
    assert not all(agreements[:25])  # the warm-up is still random
