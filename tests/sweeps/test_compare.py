import csv
import json
import math
import os
import sys
import types

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import loco_gym as lg
from loco_gym.recipes.worlds import make_env

ROOM = "room,size=4"


def compare(envs=ROOM, **settings):
    usual = {"seeds": 2, "steps": 400, "workers": 1}
    if "methods" not in settings:
        usual["explorers"] = "constant"
    return lg.compare(envs, **usual | settings)


@pytest.fixture
def register():
    yield lambda entry, **options: gym.register("Mine-v0", entry, **options) or "Mine-v0"
    gym.registry.pop("Mine-v0", None)


@pytest.fixture
def executed(monkeypatch):
    """Lists the runs that this process does. No figure is drawn, since that is slow."""
    jobs, execute = [], lg.sweeps.workers.execute
    monkeypatch.setattr(lg.sweeps.workers, "execute", lambda job: jobs.append(job) or execute(job))
    monkeypatch.setattr(lg.sweeps.sweep, "write_report", lambda *_: None)
    return jobs


class Recorded(gym.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.rewards = []

    def step(self, action):
        step = self.env.step(action)
        self.rewards.append(step[1])
        return step


@pytest.mark.parametrize("compiled", [True, False])
def test_first_reward_is_the_exact_step_in_one_call_or_several(compiled):
    def train(env, *pieces):
        agent, explorer = lg.QLearning(env), lg.Explorer(1.0)
        options = {"explorer": explorer, "compiled": compiled}
        result = lg.train(env, agent, steps=pieces[0], seed=1, **options)
        for steps in pieces[1:]:
            result = result.then(lg.train(env, agent, steps=steps, **options))
        return result.first_reward

    train(recorded := Recorded(make_env("room,size=30")), 15_000)
    first = recorded.rewards.index(1) + 1
    assert train(make_env("room,size=30"), 15_000) == first
    assert train(make_env("room,size=30"), first - 1) is None
    assert train(make_env("room,size=30"), 5, first - 6, 1, 9000) == first


def test_a_row_is_what_one_plain_run_gives():
    row = compare("room,size=4,slip=0.1", seeds=[7], steps=2000).iloc[0]
    env = Recorded(lg.envs.make_gridworld(lg.envs.room(4), slip=0.1))
    agent = lg.QLearning(env)
    result = lg.train(env, agent, steps=2000, seed=7, explorer=lg.Explorer(0.1))
    whole = len(result.returns) - result.unfinished
    late = result.lengths.cumsum()[:whole] > 1800
    assert (row.seed, row.steps, row.error) == (7, 2000, "")
    assert row.first_reward == env.rewards.index(1) + 1
    assert row.mean_return == result.returns[:whole].mean()
    assert row.final_return == result.returns[:whole][late].mean()
    assert row.greedy_return == lg.evaluate(env, agent, episodes=20, seed=8).mean_return
    assert (row.coverage, row.mean_epsilon) == pytest.approx((result.coverage, 0.1))


def test_solved_is_the_first_check_at_which_the_greedy_policy_is_near_the_best():
    row = compare(agents="q-learning,gamma=0.9", seeds=[3], steps=5000, until="solved").iloc[0]
    env = make_env(ROOM)
    model, agent = env.unwrapped.mdp, lg.QLearning(env, gamma=0.9)
    p = model.transitions.toarray().reshape(16, 4, 16)
    check, done = 10, 0
    while True:
        seed = None if done else 3
        lg.train(
            env, agent, steps=check - done, seed=seed, explorer=None if done else lg.Explorer()
        )
        policy = agent.q == agent.q.max(axis=1, keepdims=True)
        policy = policy / policy.sum(axis=1, keepdims=True)
        chain, rewards = np.einsum("sa,sat->st", policy, p), (policy * model.rewards).sum(axis=1)
        if np.linalg.solve(np.eye(16) - 0.9 * chain, rewards)[0] >= 0.9 * 0.9**5:
            break
        check, done = math.ceil(1.25 * check), check
    assert row.solved == row.steps == check > 10


def test_until_first_reward_stops_soon_after_it_and_a_short_run_is_cut_off():
    whole, early = (compare(steps=3000, until=until) for until in (None, "first_reward"))
    assert early.first_reward.tolist() == whole.first_reward.tolist()
    assert (early.steps <= 1.25 * early.first_reward + 1).all()
    assert lg.sweeps.metrics_of(early) == ["first_reward"]
    assert compare(steps=5)[["first_reward", "solved"]].isna().all(axis=None)


def test_lists_are_alternatives_and_planners_run_once():
    table = compare(
        [{"name": "room", "size": [2, 3], "label": "open"}, "S.G"],
        agents=["q-learning", "r-max,known=1"],
        explorers="constant,epsilon=[0.25,0.5]",
        methods={"mine": ("q-learning,alpha=[0.1,1]", lambda env: lg.Explorer(0.75))},
        seeds=1,
        steps=12,
    )
    assert table.env.unique()[:2].tolist() == ["open,size=2", "open,size=3"]
    assert table.method.tolist() == 3 * [
        "constant,epsilon=0.25",
        "constant,epsilon=0.5",
        "r-max,known=1",
        "mine,alpha=0.1",
        "mine,alpha=1",
    ]
    assert table.mean_epsilon.tolist() == 3 * [0.25, 0.5, 0, 0.75, 0.75]


class Rightwards:
    def action(self, state, n_actions, draw):
        return 1

    def observe(self, transition):
        pass

    reset = list


def test_a_matched_run_keeps_the_move_and_takes_its_own_seeds_mean_rate():
    def varying(env):
        return lg.Explorer(lg.rates.Memory(3, 0.9, 0.1), Rightwards())

    table = compare("S" + "." * 30 + "G", explorers=[varying, "constant"], matched=True, steps=99)
    assert table.method.tolist()[::2] == ["varying", "varying (matched)", "constant"]
    rates = table.mean_epsilon.to_numpy()
    assert rates[0] != rates[1]
    assert rates[2:4] == pytest.approx(rates[:2])
    assert (table.first_reward[2:4] < 60).all()


class Logged(lg.envs.GridWorld):
    rewards = None

    def step(self, action):
        step = super().step(action)
        self.rewards.append(step[1])
        return step


def test_steps_that_a_wrapper_walks_count(register, monkeypatch):
    monkeypatch.setattr(Logged, "rewards", rewards := [])
    world = register(Logged, max_episode_steps=12)
    row = compare(f"{world},exploring_starts=true", explorers="none", seeds=1, steps=300).iloc[0]
    assert 300 <= row.steps < 312
    assert len(rewards) - 20 * 12 <= row.steps <= len(rewards) - 20  # less 20 greedy episodes
    assert row.first_reward == rewards.index(1) + 1


def test_two_workers_agree_with_one_on_a_world_registered_here(register):
    class Local(lg.envs.GridWorld):
        pass

    envs = [register(Local, max_episode_steps=30), "FrozenLake-v1", "frozen-lake,as_model=true"]
    one = compare(envs)
    assert (one.error == "").all()
    assert_frame_equal(compare(envs, workers=2), one, check_exact=True)


@pytest.mark.parametrize(
    ("crash", "message"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: os._exit(1), "died")]
)
def test_a_failed_run_loses_no_other_and_is_not_kept(crash, message, tmp_path, monkeypatch):
    def fragile(env, seed):
        return crash() if seed == 1 else lg.Explorer(0.1)

    monkeypatch.setattr(lg.sweeps.sweep, "write_report", lambda *_: None)
    table = compare(explorers=fragile, seeds=6, workers=2, out=tmp_path)
    assert [message in error for error in table.error] == [seed == 1 for seed in range(6)]
    assert table.solved.drop(1).equals(compare(seeds=6).solved.drop(1))
    assert len(list(tmp_path.glob("finished/*"))) == 5


def test_only_runs_with_the_same_settings_are_reused(tmp_path, executed, register, monkeypatch):
    def new_runs(envs=tmp_path / "map.txt", **settings):
        executed.clear()
        compare(envs, out=tmp_path, **{"steps": 20} | settings)
        return len(executed)

    def closure(epsilon):
        return lambda env: lg.Explorer(epsilon)

    (tmp_path / "map.txt").write_text("S..G")
    assert [new_runs(), new_runs(), new_runs(seeds=3)] == [2, 0, 1]
    assert new_runs(explorers="constant,epsilon=0.1,label=other") == 0
    for damaged in tmp_path.glob("finished/*"):
        damaged.write_text('{"steps": 2')
    assert new_runs() == 2
    for change in ({"steps": 21}, {"until": "solved"}, {"agents": "q-learning,alpha=0.4"}):
        assert new_runs(**change) == 2
    assert [new_runs(explorers=closure(each)) for each in (0.1, 0.2, 0.1)] == [2, 2, 0]
    (tmp_path / "map.txt").write_text("S...G")
    assert new_runs() == 2
    by_id = {"name": "LOCO/GridWorld-v0", "layout": str(tmp_path / "map.txt")}
    new_runs(by_id)
    (tmp_path / "map.txt").write_text("S.G")
    assert new_runs(by_id) == 2
    monkeypatch.setitem(lg.sweeps.fingerprints.versions(), "loco-gym source", "edited")
    assert new_runs(by_id) == 2


def test_adding_a_method_reuses_the_runs_on_a_model(tmp_path, executed):
    compare("FrozenLake-v1,as_model=true", out=tmp_path)
    compare("FrozenLake-v1,as_model=true", out=tmp_path, explorers=["none", "constant"])
    assert len(executed) == 4


def test_a_fingerprint_follows_a_users_code_and_what_it_reads():
    def of(source):
        exec(source, names := {"__name__": "notebook", "gym": gym})
        return lg.sweeps.fingerprints.fingerprint(names["World"])

    source = """
LIMIT = {"a", "b"}
def helper(): return [x for x in LIMIT] + [World]
class World(gym.Env):
    size = 3
    @property
    def reward(self): return 1
    def step(self, action, scale=2): return helper()
"""
    edits = [('"b"', '"c"'), ("= 3", "= 4"), ("return 1", "return 5"), ("=2", "=6"), ("+", "*")]
    assert of(source) == of(source)
    assert len({of(source), *(of(source.replace(*edit)) for edit in edits)}) == 6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"envs": [ROOM, "FrozenLak-v1"]}, "Did you mean FrozenLake-v1"),
        ({"envs": "maez"}, "Did you mean maze"),
        ({"envs": "maze,sise=3"}, "Did you mean size"),
        ({"envs": "FrozenLake-v1,is_slipery=false"}, "Did you mean is_slippery"),
        ({"envs": "S.G,as_modle=true"}, "Did you mean as_model"),
        ({"envs": "S.G,as_model=no"}, "true or false"),
        ({"envs": [ROOM, ROOM]}, "twice"),
        ({"envs": []}, "at least one environment"),
        ({"envs": "CartPole-v1", "until": "solved"}, "exact model"),
        ({"envs": [ROOM, "Pendulum-v1"]}, "on Pendulum-v1"),
        ({"agents": "qlearning"}, "Did you mean q-learning"),
        ({"agents": "distribution-norm-ucrl"}, "needs the option p0"),
        ({"explorers": "konstant"}, "Did you mean constant"),
        ({"explorers": "constant,epsilom=1"}, "Did you mean epsilon"),
        ({"explorers": "constant,epsilon=[0.1,2]"}, "epsilon must be between 0 and 1"),
        ({"explorers": "constant,epsilon=[]"}, "empty list"),
        ({"explorers": {"epsilon": 1}}, "needs the key 'name'"),
        ({"explorers": lambda env: 0.1}, "must return an Explorer"),
        ({"methods": {"a": "constant"}}, "an agent and an explorer"),
        ({"methods": {"a": {"agnet": "psrl"}}}, "Did you mean agent"),
        ({"until": "solve"}, "Did you mean solved"),
        ({"seeds": [1, 1]}, "twice"),
        ({"seeds": 10**9}, "at most 100,000 runs"),
        ({"seeds": 60_000, "explorers": ["none", "constant"]}, "at most 100,000 runs"),
    ],
)
def test_bad_input_is_refused_before_any_run(settings, message, executed):
    with pytest.raises((ValueError, TypeError), match=message):
        compare(**settings)
    assert not executed


def test_a_missing_dask_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ImportError, match="`dask` extra"):
        compare(workers=None, scheduler="tcp://127.0.0.1:1")


def test_the_files_hold_the_table_and_keep_labels_as_text(tmp_path):
    methods = {r"=1+$\bad{$": ("q-learning", "none"), "../b": ("q-learning", "constant")}
    calls = []
    table = compare(methods=methods, out=tmp_path, progress=lambda *call: calls.append(call))
    assert calls == [(done, 4) for done in range(1, 5)]
    for name in ("runs", "summary", "improvement"):
        with (tmp_path / f"{name}.csv").open() as file:
            assert next(csv.DictReader(file))["method"] == r"'=1+$\bad{$"
    read = pd.read_csv(tmp_path / "runs.csv")
    assert_frame_equal(*(lg.sweeps.summary(t, "solved").iloc[:, 1:] for t in (read, table)))
    record = json.loads((tmp_path / "sweep.json").read_text())
    assert (record["seeds"], record["versions"]["numpy"]) == ([0, 1], np.__version__)
    assert record["methods"]["../b"]["agent"]["options"]["alpha"] == 0.5
    assert (tmp_path / "summary.png").read_bytes().startswith(b"\x89PNG")


def test_a_control_for_persistent_moves_explores_as_much():
    table = compare("maze", explorers="memory-loco,move=persistent", matched=True, steps=20_000)
    ours, control = table.groupby("method", sort=False).mean_epsilon.mean()
    assert control == pytest.approx(ours, rel=0.1)


@pytest.mark.usefixtures("executed")
def test_a_change_behind_a_module_is_noticed(tmp_path, monkeypatch):
    settings = types.ModuleType("my_settings")
    monkeypatch.setitem(sys.modules, "my_settings", settings)
    for settings.rate in (0.1, 0.9):
        table = compare(explorers=lambda env: lg.Explorer(settings.rate), out=tmp_path)
        assert table.mean_epsilon[0] == pytest.approx(settings.rate)


def test_epsilon_loco_runs_on_a_model_of_minigrid():
    table = compare("MiniGrid-DoorKey-5x5-v0,layout_seed=0,as_model=true", explorers="epsilon-loco")
    assert (table.mean_epsilon > 0.1).all()
