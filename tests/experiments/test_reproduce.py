import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from scipy import stats

from loco_gym.cli import main
from loco_gym.experiments.statistics import estimate


@pytest.mark.slow
def test_the_command_reproduces_the_paper(tmp_path, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["reproduce", "--out", str(tmp_path), "--trials", "60", "--seed", "1"])
    for number in range(1, 11):
        assert imread(tmp_path / f"figure{number:02}.png").std() > 0.05
        assert pd.read_csv(tmp_path / f"figure{number:02}.csv").notna().all(axis=None)
    assert len(list(tmp_path.iterdir())) == 22

    table = pd.read_csv(tmp_path / "figure03.csv")
    maze = table.query("world == 'Maze' and method == 'memory'").set_index(["explorer", "eta"])
    best_eta = maze.best_eta.iloc[0]
    random, best = maze.loc["loco", 0], maze.loc["loco", best_eta]
    assert best.return_low > random.return_high
    assert best.coverage_low > random.coverage_high
    assert maze.loc["matched", best_eta].mean_epsilon == pytest.approx(best.mean_epsilon)
    assert maze.loc["low", best_eta].mean_epsilon == pytest.approx(0.1)

    slems = pd.read_csv(tmp_path / "figure04.csv").groupby("world", sort=False)
    assert slems.slem.first().tolist() == pytest.approx([0.989, 0.994, 0.9995], abs=4e-4)
    assert slems.kappa_gen.first().tolist() == pytest.approx([0.934, 0.944, 0.970], abs=0.025)
    assert slems.kappa_gen.last().tolist() == pytest.approx([0.983, 0.990, 0.995], abs=0.004)

    holds = pd.read_csv(tmp_path / "claims.csv").set_index("statement").holds
    assert holds["m-LOCO beats ε = 1 on return"]
    assert not holds["m-LOCO beats ε = 0.1 on return"]
    printed = capsys.readouterr().out
    assert printed.count("Figure ") + printed.count("Control") == len(holds)


def test_intervals_agree_with_scipy():
    samples = np.random.default_rng(0).normal(size=7)
    assert estimate(samples)[1:] == pytest.approx(
        stats.ttest_1samp(samples, 0).confidence_interval()
    )
