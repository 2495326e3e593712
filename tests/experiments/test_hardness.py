import math
from functools import partial

import gymnasium as gym
import models
import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import loco_gym as lg
from loco_gym.cli import main
from loco_gym.experiments.hardness import bounds, measures

SAMPLES = 200  # the paper's 10,000 take seconds


def benchmark(name):
    options = {"samples": SAMPLES} if name in ("NoisyMountainCar", "Pinball") else {}
    return gym.make(f"LOCO/{name}-v0", **options).unwrapped.mdp


def optimal_values(mdp):
    values = np.zeros(mdp.n_states)
    for _ in range(550):
        values = (mdp.rewards + 0.95 * (mdp.transitions @ values).reshape(len(values), -1)).max(1)
    return values


def largest_deviation(mdp, values):
    centred = values - values.mean()
    return math.sqrt((mdp.transitions @ centred**2 - (mdp.transitions @ centred) ** 2).max())


def theorem_1(p, n):
    p = p[p > 0]
    spread = 1 / p.min() - 1 / p.max()
    tail = math.sqrt((len(p) - 1) / n) + 2 * math.sqrt((2 * n - 1) * math.log(20) / n**2 * spread)
    return min(math.sqrt(1 / p.min() - 1), tail)


@pytest.mark.slow
def test_the_command_writes_and_prints_table_1_and_figure_1(tmp_path, capsys, monkeypatch):
    quick = partial(lg.experiments.reproduce_hardness, samples=SAMPLES, steps=300)
    monkeypatch.setattr(lg.experiments, "reproduce_hardness", quick)
    monkeypatch.setenv("COLUMNS", "80")
    with pytest.raises(SystemExit, match="0"):
        main(["reproduce", "hardness", "--out", str(tmp_path), "--seed", "3", "--trials", "2"])
    assert sorted(each.name for each in tmp_path.iterdir()) == [
        "hardness_figure1.csv",
        "hardness_figure1.png",
        "hardness_figure1_gains.csv",
        "hardness_regret.csv",
        "hardness_regret.png",
        "hardness_regret_orders.csv",
        "hardness_table1.csv",
    ]
    assert imread(tmp_path / "hardness_figure1.png").std() > 0.05

    table = pd.read_csv(tmp_path / "hardness_table1.csv", index_col="mdp")
    assert tuple(table.index) == lg.envs.BENCHMARKS
    for name, row in table.iterrows():
        values = optimal_values(mdp := benchmark(name))
        assert (row.states, row.actions) == (row.paper_states, row.paper_actions)
        assert (row.v_max, row.span, row.norm, row.p0) == pytest.approx(
            (
                values.max(),
                np.ptp(values),
                largest_deviation(mdp, values),
                mdp.transitions.data.min(),
            )
        )

    curves = pd.read_csv(tmp_path / "hardness_figure1.csv")
    assert curves.norm[curves.policy == "optimal"].unique() == pytest.approx(table.norm.to_numpy())
    assert (curves.printed >= curves.valid).all()  # so the printed curves are bounds too
    seeded = bounds.curves({"Bottleneck": benchmark("Bottleneck")}, seed=3)
    assert curves.norm[0] == pytest.approx(seeded.norm[0])

    printed = capsys.readouterr().out
    lines = [" ".join(line.split()) for line in printed.splitlines()]
    taxi = lines.index("NoisyTaxi ours 500 6 7.333 0.885 0.055 0.05")
    assert lines[taxi + 1] == "paper 500 6 7.333 0.885 0.055 0.043"
    assert "optimal 0.055 19.37 152.59 2.84" in lines
    assert "…" not in printed


def test_taxi_matches_the_papers_three_decimals():
    row = measures.table({"NoisyTaxi": benchmark("NoisyTaxi")}).round(3).iloc[0]
    assert (row.v_max, row.span, row.norm) == (7.333, 0.885, 0.055)
    assert (row.paper_v_max, row.paper_span, row.paper_norm) == (7.333, 0.885, 0.055)


@pytest.mark.parametrize(("name", "seed"), [("RedHerring", 0), ("RedHerring", 2), ("Inventory", 0)])
def test_figure_1_follows_the_papers_recipe(name, seed):
    mdp = benchmark(name)
    p, states, met = models.dense(mdp), np.arange(mdp.n_states), []
    policy = np.random.default_rng(seed).integers(mdp.n_actions, size=mdp.n_states)
    for _ in range(20):
        system = np.eye(mdp.n_states) - 0.95 * p[states, policy]
        met.append(np.linalg.solve(system, mdp.rewards[states, policy]))
        q = mdp.rewards + 0.95 * p @ met[-1]
        policy = np.where(q.max(axis=1) > q[states, policy] + 1e-12, q.argmax(axis=1), policy)
    hardest, v_max = max(met, key=partial(largest_deviation, mdp)), met[-1].max()
    worst = max(p.reshape(-1, mdp.n_states), key=partial(theorem_1, n=10**6))
    size, least = np.count_nonzero(worst), worst[worst > 0].min()

    def weissman(size, n):
        return math.sqrt(2 / n * math.log((2 ** int(size) - 2) / 0.05))

    def expected(values, n):
        norm = largest_deviation(mdp, values)
        valid = math.sqrt((size - 1) / n) + math.sqrt(math.log(20) / (n * least))
        return {
            "printed": theorem_1(worst, n) * norm,
            "valid": min(math.sqrt(1 / least - 1), valid) * norm,
            "weissman_v_max": weissman(size, n) * v_max,
            "weissman_half_span": weissman(size, n) * np.ptp(values) / 2,
            "weissman_all_states": weissman(mdp.n_states, n) * v_max,
        }

    curves = bounds.curves({name: mdp}, seed)
    gains = bounds.gains(curves).set_index("policy")
    for chosen, values in [("hardest", hardest), ("optimal", met[-1])]:
        for n in (1, 100, 10**6):
            row, each = curves.set_index(["policy", "samples"]).loc[chosen, n], expected(values, n)
            assert row[list(each)].to_dict() == pytest.approx(each)
        assert gains.paper[chosen] == pytest.approx(each["weissman_v_max"] / each["printed"])
        assert gains.fair[chosen] == pytest.approx(each["weissman_half_span"] / each["valid"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hardness", "--trials", "1"], "trials must be at least 2"),
        (["hardness", "--seed", "-1"], "seed must be at least 0"),
        (["loco", "--trials", "0"], "trials must be at least 2"),
        (["hard"], "'hardness'"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(arguments, message, tmp_path, capsys):
    with pytest.raises(SystemExit, match=r"[12]"):
        main(["reproduce", *arguments, "--out", str(tmp_path / "results")])
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
