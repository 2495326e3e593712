import ast
import collections
import io

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import reference

import loco_gym as lg


def test_random_play_converges_on_the_true_model():
    env = gym.make("FrozenLake-v1")
    truth, estimate = lg.TabularMDP.from_env(env), lg.estimate_model(env, steps=60_000)
    counts = estimate.counts.ravel()
    assert counts.sum() == 60_000
    errors = abs(estimate.transitions - truth.transitions).max(axis=1).toarray()
    assert (errors <= 2 / np.sqrt(np.maximum(counts, 1))).all()
    assert np.array_equal(estimate.terminal, truth.terminal)
    assert np.array_equal(estimate.initial, truth.initial)
    live = ~truth.terminal
    oracles = [lg.local_complexity(each, walks=500)[live] for each in (estimate, truth)]
    assert oracles[0] == pytest.approx(oracles[1], abs=0.02)


LOG = [(10, 0, 1, 11, False), (11, -1, 0, 10, False), (10, 0, 3, 11, False), (11, 0, 5, 13, True)]
Step = collections.namedtuple("Step", "done s a s2 r")


def table(rows):
    return pd.DataFrame(rows, columns=["state", "action", "reward", "next_state", "terminated"])


def through_csv(frame, **options):
    return pd.read_csv(io.StringIO(frame.to_csv()), **options)


@pytest.mark.parametrize(
    "form",
    [
        list,
        iter,
        np.array,
        lambda rows: np.array(rows, float),
        lambda rows: [(*row, False) for row in rows],
        lambda rows: pd.read_csv(io.StringIO(pd.DataFrame(rows).to_csv(index=False))),
        lambda rows: through_csv(pd.DataFrame(rows)),
        lambda rows: through_csv(table(rows).assign(episode=0, Truncated=False).iloc[:, ::-1]),
        lambda rows: table(rows).assign(done=[0, 1, 0, 1]).iloc[:, ::-1],
        lambda rows: table(rows).iloc[:, ::-1].to_dict("records"),
        lambda rows: table(rows).iloc[:, ::-1].to_dict("list"),
        lambda rows: table(rows).iloc[:, ::-1].to_records(),
        lambda rows: [Step(done, s, a, s2, r) for s, a, r, s2, done in rows],
    ],
)
def test_a_log_worked_out_on_paper(form):
    model = lg.estimate_model(reference.Corridor(), form(LOG))
    assert model.counts.tolist() == [[0, 2], [1, 1], [0, 0], [0, 0]]
    assert model.transitions.indices.reshape(4, 2).tolist() == [[0, 1], [0, 3], [2, 2], [3, 3]]
    assert model.rewards.tolist() == [[0, 2], [0, 5], [0, 0], [0, 0]]
    assert model.terminal.tolist() == [False, False, False, True]
    assert model.initial.tolist() == [1, 0, 0, 0]


def test_an_end_in_a_state_that_others_pass_through_gets_a_state_of_its_own():
    model = lg.estimate_model(reference.Corridor(), [*LOG, (10, 0, 0, 11, True)])
    assert model.keys.tolist() == [0, 1, 2, 3, -1]
    assert model.transitions[[1]].toarray()[0] == pytest.approx([0, 2 / 3, 0, 0, 1 / 3])
    assert model.terminal[[1, 4]].tolist() == [False, True]


def test_epsilon_loco_uses_the_estimate_where_it_knows_the_state_and_else_epsilon():
    env = gym.make("MountainCar-v0")
    model = lg.estimate_model(env, steps=400)
    values = lg.local_complexity(model)
    known = dict(zip(model.keys[model.counts.any(1)], values[model.counts.any(1)], strict=True))
    env, states, met = (
        lg.EpsilonLOCO(env, 10, 0.3, 0.2, oracle=model),
        lg.states.states_of(env),
        set(),
    )
    for observation, *_, info in reference.play(env, 400, action=2):
        met.add(is_known := states.key(observation) in known)
        expected = 0.24 + 0.2 * known[states.key(observation)] if is_known else 0.3
        assert info["epsilon"] == pytest.approx(expected)
    assert met == {True, False}


def test_a_random_minigrid_task_gets_an_oracle():
    env = gym.make("minigrid:MiniGrid-Dynamic-Obstacles-5x5-v0")
    env = lg.EpsilonLOCO(env, oracle=lg.estimate_model(env, steps=3000))
    assert len({info["epsilon"] for *_, info in reference.play(env, 100)}) > 10


def test_an_oracle_for_other_states_or_another_map_is_refused():
    env = gym.make("CartPole-v1")
    model = lg.estimate_model(env, steps=100, state_fn=np.sign)
    lg.EpsilonLOCO(env, oracle=model, state_fn=np.sign)
    with pytest.raises(ValueError, match="Use the same state_fn"):
        lg.EpsilonLOCO(env, oracle=model)
    with pytest.raises(ValueError, match="plain array cannot be an oracle"):
        lg.EpsilonLOCO(env, oracle=[0.5] * 10)

    first, second = (lg.envs.make_gridworld(lg.envs.maze(9, seed=seed)) for seed in (0, 1))
    lakes = [gym.make("FrozenLake-v1", desc=desc) for desc in (["SF", "HG"], ["SH", "FG"])]
    for one, other in [(first, second), lakes]:
        assert one.observation_space == other.observation_space
        for oracle in (lg.local_complexity(one), lg.estimate_model(one, steps=99)):
            with pytest.raises(ValueError, match="belongs to another layout"):
                lg.EpsilonLOCO(other, oracle=oracle)
    slippery = lg.envs.make_gridworld(lg.envs.maze(9, seed=0), slip=0.3)
    lg.EpsilonLOCO(slippery, oracle=lg.local_complexity(first))


def test_the_oracles_array_behaves_like_any_other():
    values = lg.local_complexity(gym.make("LOCO/Maze-v0"))
    assert type(values.mean()) is np.float64
    assert type(values > 0.5) is np.ndarray
    assert repr(values[:2]) == repr(np.array(values[:2].tolist()))


@pytest.mark.parametrize(
    ("transitions", "message"),
    [
        ([], "transitions is empty"),
        ([LOG[0], (10, 0, 11)], "row 1: expected"),
        ([(10, 5, 0, 11, False)], "row 0: action 5 is outside"),
        ([(10.5, 0, 0, 11, False)], "row 0: observation must be an integer"),
        ([(10, 0, np.nan, 11, False)], "row 0: reward must be a finite"),
        ([(10, 0, 0, 11, "False")], "row 0: terminated and truncated must be booleans"),
        (table(LOG).rename(columns={"reward": "x"}), "none of the columns .* 'reward'"),
        (table(LOG).assign(obs=10), "more than one of the columns .* 'state'"),
        (table(LOG).set_axis([*"sar", "s2", "done"], axis=1).assign(truncated=1), "row 3: done"),
    ],
)
def test_bad_logs(transitions, message):
    with pytest.raises(ValueError, match=message):
        lg.estimate_model(reference.Corridor(), transitions)


def test_a_log_in_a_csv_file():
    env, log = gym.make("Blackjack-v1"), table([((14, 10, 0), 1, 0, (20, 10, 0), False)])
    with pytest.raises(TypeError, match="read the file first"):
        lg.estimate_model(env, "log.csv")
    with pytest.raises(ValueError, match=r"row 0: .* is text.*literal_eval"):
        lg.estimate_model(env, through_csv(log), state_fn=lambda observation: observation[0])
    log = through_csv(log, converters=dict.fromkeys(["state", "next_state"], ast.literal_eval))
    assert lg.estimate_model(env, log).n_states == 2


def test_an_estimated_minigrid_model_values_success_at_1():
    model = lg.estimate_model(gym.make("LOCO/MiniGrid-GridWorld-v0", layout="SG"), steps=100)
    assert model.rewards.max() == pytest.approx(1)
