import numpy as np
import pandas as pd
import pytest
from scipy import stats

from millsight.evaluation.comparison import Entry, compare

SHARED_ERROR = np.random.default_rng(0).normal(size=100)


def run(label, spread, seed=0, data="mill"):
    rng = np.random.default_rng([seed, *label.encode()])
    loss = (SHARED_ERROR + spread * rng.normal(size=100)) ** 2
    table = pd.DataFrame({"row": np.arange(100), "group": np.arange(100), "loss": loss})
    metrics = {
        "cv_rmse": loss.mean() ** 0.5,
        "baseline_rmse": 9,
        "inputs_selected": 3,
        "seconds_fitting": 1,
        "fold_overlap": 2.25,
    }
    params = {"model": label, "selector": "none", "optimizer": "none", "seed": str(seed), "target": "y"}
    return Entry(
        run_id=f"{label}{seed}",
        label=label,
        config_key=label,
        comparable_key=data,
        params=params,
        metrics=metrics,
        table=lambda name: table,
    )


def test_close_runs_tie_and_poor_ones_do_not():
    [ranked] = compare([run("poor", 3), run("good", 0.2), run("close", 0.2)])
    assert set(ranked.ties) == {"good", "close"} and ranked.leaderboard.run.iloc[-1] == "poor"
    assert "flattered" in ranked.statement and "ties for first" in ranked.statement


def test_errors_are_averaged_over_seeds_before_testing():
    good, poor = [run("good", 0.2, seed) for seed in range(3)], [run("poor", 1, seed) for seed in range(3)]
    [ranked] = compare(good + poor)
    losses = [np.mean([one.table("").loss ** 0.5 for one in runs], axis=0) for runs in (good, poor)]
    t = stats.ttest_rel(*losses).statistic / np.sqrt(2.25)
    assert ranked.leaderboard.seeds.tolist() == [3, 3] and ranked.tests.rows[0] == 100
    assert ranked.tests.p_corrected[0] == pytest.approx(2 * stats.t.sf(abs(t), 99))


def test_other_data_are_ranked_apart():
    assert [list(one.entries) for one in compare([run("a", 1), run("b", 1, data="other")])] == [["a"], ["b"]]
