"""What comes after a plan: more results, confirming runs, advice, and repeated commands. All results are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import millsight
from millsight.errors import UserError

SURFACE = {"ranges": ["a=50:70", "b=140:160"], "kind": "surface"}
CUBE = {"ranges": ["a=50:70", "b=140:160", "c=1:2"], "kind": "factorial"}
HYPERCUBE = {"ranges": ["a=50:110", "b=10:120:5"], "rows": 9}
OPTIMAL = {"ranges": ["a=50:70", "b=140:160", "c=1:2"], "kind": "surface", "constraints": "a + b <= 220"}


def with_results(plan, seed=0):
    return plan.assign(y=(plan.a + 0.5 * plan.b + np.random.default_rng(seed).normal(0, 0.5, len(plan))).round(2))


def recognition(cli, table):
    table.to_csv("runs.csv", index=False)
    _, printed, messages = cli("check", "runs.csv", "--target", "y")
    return printed + messages


@pytest.mark.parametrize("options", [SURFACE, CUBE, OPTIMAL])
@pytest.mark.parametrize("n_added", [1, 3])
def test_confirming_runs_leave_a_plan_an_experiment(cli, options, n_added):
    plan = millsight.design_sample(**options)
    added = pd.DataFrame({"a": [64.0] * n_added, "b": 148.0, "c": 1.2}).filter(plan.columns)
    printed = recognition(cli, with_results(pd.concat([plan, added], ignore_index=True)))
    assert f"designed experiment: {len(plan) + n_added} runs" in printed
    assert "by leaving out each run in turn" in printed


@pytest.mark.parametrize("options", [SURFACE, HYPERCUBE, OPTIMAL])
def test_other_results_are_no_factors(cli, options):
    table = with_results(millsight.design_sample(**options))
    rng = np.random.default_rng(1)
    table.insert(table.shape[1] - 1, "impurity", rng.normal(5, 1, len(table)).round(2))
    table["flaws"] = rng.poisson(1, len(table))
    assert "The plan did not set 'impurity', 'flaws'" in recognition(cli, table)


def test_a_plan_with_some_squares_says_which_factors_have_none(cli):
    assert "With two levels of 'b', it cannot show" in cli("design", "sample", "a=1,2,3", "b=1,2")[2]


@pytest.mark.system
def test_the_middle_of_a_replicated_factorial_is_in_range_and_open_to_advice(no_figures):
    plan = millsight.design_sample(["a=100,200", "b=1,2", "oil=thin,wax"], replicates=2)
    millsight.train(with_results(plan), "y", name="y")
    rows = pd.DataFrame({"a": [150, 150, 300], "b": [1.5, 1, 1], "oil": "wax"})
    assert millsight.predict("y/1", rows).predictions.out_of_range.tolist() == [False, False, True]
    window = millsight.design_window("y/1", ["a"], min=120).iloc[0]
    assert window.low < 130
    assert window.high > 195


@pytest.mark.system
def test_retraining_on_confirming_runs_keeps_the_analysis(no_figures):
    millsight.train(with_results(millsight.design_sample(**SURFACE)), "y", name="y")
    result = millsight.retrain("y/1", with_results(pd.DataFrame({"a": [64.0] * 3, "b": 148.0}), seed=1))
    assert "designed" in [finding.kind for finding in result.findings]


@pytest.mark.system
def test_advice_from_a_screening_plan_asks_for_no_selector(cli, no_figures):
    plan = millsight.design_sample([f"{name}=10:20" for name in "abcdefg"], 12, kind="screening")
    millsight.train(with_results(plan), "y", name="y")
    plan.to_csv("rows.csv", index=False)
    code, printed, messages = cli("suggest", "y/1", "rows.csv", "--control", "a", "--min", 22, "-o", "advice.csv")
    assert code == 0
    assert "selector" not in printed + messages


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("targets", [[], ["y"]])
def test_a_filled_plan_is_not_replaced(suffix, targets):
    file = Path(f"plan{suffix}")
    millsight.design_sample(**SURFACE, targets=targets, output=file)
    plan = millsight.design_sample(**SURFACE, targets=targets, output=file)
    filled = with_results(plan).astype({"y": object})
    filled.loc[0, "y"] = "failed"
    (filled.to_csv if suffix == ".csv" else filled.to_excel)(file, index=False)
    typed = file.read_bytes()
    with pytest.raises(UserError, match="'y' that would be lost"):
        millsight.design_sample(**SURFACE, targets=targets, output=file)
    assert file.read_bytes() == typed


def test_a_filled_round_is_not_replaced(cli):
    with_results(millsight.design_sample(**HYPERCUBE)).to_csv("first.csv", index=False)
    words = ["design", "next", "first.csv", "--target", "y", "--maximize", "--no-record", "-o", "second.csv"]
    assert "Wrote 4 new runs" in cli(*words)[1]
    assert cli(*words)[0] == 0
    with_results(pd.read_csv("second.csv")).to_csv("second.csv", index=False)
    assert "would be lost" in cli(*words)[2]
    assert pd.read_csv("second.csv").y.count() == 13


def test_a_round_that_forgets_its_limits_is_refused():
    def measured(table):
        return with_results(table).assign(impurity=table.a / 20)

    table = measured(millsight.design_sample(**HYPERCUBE))
    new = millsight.design_next(table, "y", "max", count=1, limits={"impurity": (None, 5)})
    table = measured(pd.concat([table, new], ignore_index=True))
    with pytest.raises(UserError, match="last round had limits"):
        millsight.design_next(table, "y", "max")
    assert "impurity" not in millsight.design_next(table, "y", "max", count=1, ignore=["impurity"])
