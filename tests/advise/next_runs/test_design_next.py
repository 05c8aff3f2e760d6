"""`design next`, on simulated campaigns whose truth is known."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import millsight
from millsight.dataset.dataset import Roles
from millsight.dataset.roles import examine
from millsight.errors import UserError
from millsight.workflows.design_next import DesignNextRequest, run_design_next

SHEET = (
    "Run;temp;solvent;remark;yield\n1;150;water;;41,50\n2;160;ethanol;=late;48\n3;170;water;;55,2\n4;180;ethanol;;52\n"
)


def peak(table):
    return 10 - 20 * (table.a - 0.7) ** 2 - 10 * (table.b - 0.3) ** 2


def runs(rows=12, seed=0, noise=0.02):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.random((rows, 2)).round(2), columns=["a", "b"])
    return table.assign(y=peak(table) + noise * rng.normal(size=rows))


def ask(table, aim="max", **options):
    return run_design_next(DesignNextRequest(table=table, target="y", aim=aim, **options), millsight.Workspace())


def kinds(result):
    return [finding.kind for finding in result.findings]


def test_it_finds_a_peak_a_trough_and_a_value_and_opens_no_store():
    table = runs(16)
    assert peak(millsight.design_next(table, "y", "max", count=2)).max() > 9.9
    assert peak(millsight.design_next(table.assign(y=-table.y), "y", "min", count=2)).max() > 9.9
    assert peak(millsight.design_next(table, "y", 8, count=1)).iloc[0] == pytest.approx(8, abs=0.3)
    assert not list(Path().iterdir())


def test_a_trend_through_few_runs_is_not_promised():
    rng = np.random.default_rng(0)
    chances = []
    for _ in range(4):
        noise = pd.DataFrame(rng.random((8, 7)), columns=["upper", "lower", *"cdefy"])
        chances.append(millsight.design_next(noise, "y", count=1).probability_better.iloc[0])
    assert np.mean(chances) < 0.35  # The truth is one in nine.


def test_a_seed_fixes_the_runs_whatever_the_results_unit():
    first = millsight.design_next(runs(), "y", count=2, seed=3)
    second = millsight.design_next(runs().eval("y = 1e9 + 1e6 * y"), "y", count=2, seed=3)
    pd.testing.assert_frame_equal(first[["a", "b", "why"]], second[["a", "b", "why"]])


def test_it_leaves_the_region_tried_only_within_stated_bounds():
    table = runs().eval("y = a - b")
    assert millsight.design_next(table, "y").a.max() <= table.a.max()
    wider = millsight.design_next(table, "y", controls={"a": (0, 3, 0.25)}, fixed="b=0.5")
    assert 1 < wider.a.max() <= 3
    assert not (wider.a % 0.25).any()
    assert wider.b.eq(0.5).all() and wider.a.is_unique


def test_another_outcome_is_kept_within_its_limits():
    table = runs(20).eval("cost = 10 * a")
    [row] = millsight.design_next(table, "y", count=1, limits="cost=:4").itertuples()
    assert 0.33 < row.a < 0.42
    assert np.isnan(row.cost) and 0.2 < row.probability_in_spec <= 1


def test_limits_that_no_run_has_met_are_sought_first():
    result = ask(runs().eval("cost = a + b"), limits="cost=2.2:", controls=["a=0:1.5", "b=0:1.5"], count=1)
    assert result.answer.startswith("None of the 12 finished runs meets the limits.")
    assert result.table.eval("a + b").iloc[0] > 2.2


@pytest.mark.parametrize("rows", [5, 12])
def test_a_recipe_keeps_its_total_and_the_constraints(rows):
    parts = (100 * np.random.default_rng(0).dirichlet([3, 3, 3], rows)).round(1)
    parts[:, 2] = (100 - parts[:, :2].sum(axis=1)).round(1)
    table = pd.DataFrame(parts, columns=["p", "q", "r"]).eval("y = p + q / 2")
    new = millsight.design_next(table, "y", count=2, constraints="p / r <= 1.5")
    assert new.eval("p + q + r").tolist() == pytest.approx([100, 100])
    assert new.eval("p / r").max() <= 1.5 + 1e-9


def test_categories_are_chosen_and_an_untried_level_is_explored():
    table = runs(18).assign(kind=list("uvw") * 6)
    table["y"] += 8 * (table.kind == "v")
    assert millsight.design_next(table, "y", count=1).kind.tolist() == ["v"]
    assert {"new"} <= set(millsight.design_next(table, "y", controls="kind=u,new").kind) <= {"u", "new"}


def test_candidates_keep_their_index_and_none_is_run_twice():
    table = runs()
    grid = pd.DataFrame([(a / 10, b / 10) for a in range(11) for b in range(11)], columns=["a", "b"])
    pool = pd.concat([table[["a", "b"]], grid, grid], ignore_index=True).rename(lambda row: f"c{row}").assign(shelf="x")
    chosen = millsight.design_next(table, "y", "max", count=4, candidates=pool, seed=0)
    pd.testing.assert_frame_equal(chosen[list(pool)], pool.loc[chosen.index])
    assert not pd.concat([table, chosen]).duplicated(["a", "b"]).any()
    assert peak(chosen).max() >= 9.8


def test_runs_under_way_are_not_proposed_again():
    table = runs(6)
    first = millsight.design_next(table, "y", count=1)
    result = ask(pd.concat([table, first]), count=1)
    assert "1 more is under way" in result.answer
    assert np.hypot(*(result.table[["a", "b"]] - first[["a", "b"]]).iloc[0]) > 0.05
    assert result.table.design_round.tolist() == [2]


def test_it_says_to_stop_only_once_the_peak_is_found():
    assert "unlikely_to_pay" not in kinds(ask(runs(8)))
    table = runs(30)
    table.loc[30] = 0.7, 0.3, 10
    assert "unlikely_to_pay" in kinds(ask(table))


def test_a_run_far_from_all_others_is_called_unexplored():
    table = pd.DataFrame({"a": [0, 0.1, 0.2, 0.3, 0.4, 0.5], "y": [1, 3, 4.9, 5, 3, 1]})
    chosen = millsight.design_next(table, "y", count=2, candidates=pd.DataFrame({"a": [0.25, 1]}))
    assert chosen.why.sort_index().tolist() == ["promising", "unexplored"]


def test_the_last_settings_of_a_grid_are_given_and_then_none():
    grid = pd.DataFrame([(a, b) for a in "uvw" for b in "pq"], columns=["a", "b"]).assign(y=np.arange(6.0))
    result = ask(grid.head(5))
    assert result.table[["a", "b"]].to_numpy().tolist() == [["w", "q"]]
    assert "few_left" in kinds(result)
    with pytest.raises(UserError, match="Every feasible setting has been run"):
        ask(grid)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (runs(3), {}, "at least 4 results, and 'y' has 3"),
        (runs().assign(y=np.nan), {}, "at least 4 results, and 'y' has 0"),
        (runs().assign(y=2.5), {}, "'y' is constant: every run gave 2.5"),
        (runs().assign(y=["pass", "fail"] * 6), {}, "a result must be a number"),
        (runs(), {"constraints": "a + b >= 5"}, "No setting meets the constraint 'a . b >= 5'"),
        (runs(), {"controls": "a=2:1"}, "bounds of 'a' are empty"),
        (runs(), {"candidates": runs(5, 1), "constraints": "a > 2"}, "None of the 5 candidates"),
        (runs(), {"candidates": runs()}, "Every feasible candidate has been run"),
        (runs(), {"candidates": pd.DataFrame({"c": [1, 2]})}, "candidates lack 'a', 'b'"),
        (runs().assign(a=1.5, b=2.5), {}, "no factor has a range"),
        (runs(), {"limits": "y=1:2"}, "takes no limits"),
        (runs(), {"controls": "y=1:2"}, "cannot be a factor"),
        (runs().assign(prediction=1.5), {}, "need the column name 'prediction'"),
        (runs(), {"count": 0}, "from 1 to 100"),
        (runs(), {"aim": "most"}, "must be a number"),
    ],
)
def test_each_mistake_gets_one_message(table, options, message):
    with pytest.raises(UserError, match=message):
        ask(table, **options)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_the_sheet_goes_round_and_trains_without_its_added_columns(suffix):
    Path("runs.csv").write_text(SHEET)
    first = millsight.design_next("runs.csv", "yield", count=2, output=f"second{suffix}")
    millsight.design_next(f"second{suffix}", "yield", count=1, output=f"third{suffix}")
    if suffix == ".csv":
        kept = [line.split(";")[:5] for line in Path("third.csv").read_text().splitlines()[:5]]
        assert kept == [line.split(";") for line in SHEET.replace("=", "'=").splitlines()]

    sheet = millsight.read_table(f"third{suffix}")
    assert list(sheet)[:7] == ["Run", "temp", "solvent", "remark", "yield", "design_round", "why"]
    assert sheet.Run.tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert sheet.design_round.tolist()[4:] == [1, 1, 2]
    assert sheet.temp[4:6].tolist() == first.temp.tolist()
    assert sheet["yield"].count() == 4
    filled = pd.concat([sheet.drop(columns=["Run", "remark"])] * 4, ignore_index=True)
    filled["yield"] = np.random.default_rng(0).normal(size=len(filled))
    assert list(examine(filled, Roles("yield")).X) == ["temp", "solvent"]


@pytest.mark.system
def test_rounds_are_recorded_with_their_progress(store, cli):
    runs(8).to_csv("first.csv", index=False)
    words = ["--target", "y", "--maximize", "--rows", 2, "--campaign", "peak"]
    code, printed, _ = cli("design", "next", "first.csv", *words, "-o", "second.csv")
    assert code == 0 and "in 8 finished runs" in printed
    sheet = pd.read_csv("second.csv")
    sheet.assign(y=sheet.y.fillna(peak(sheet))).to_csv("second.csv", index=False)
    assert cli("design", "next", "second.csv", *words, "-o", "third.csv")[0] == 0

    second, first = store.runs(experiments=[store.experiment("peak (advice)")])
    assert (first.info.run_name, second.info.run_name) == ("round 1", "round 2")
    curve = store.client.get_metric_history(second.info.run_id, "best_so_far")
    expected = pd.read_csv("second.csv").y.cummax().tolist()
    assert [point.value for point in sorted(curve, key=lambda point: point.step)] == pytest.approx(expected)
    assert "Round 2: the next runs for the most y" in store.fetch(second.info.artifact_uri, "report.html").read_text()


@pytest.mark.system
def test_the_command_runs_without_torch():
    runs().to_csv("runs.csv", index=False)
    program = "import sys; from millsight.cli.main import main; sys.exit(main() or 'torch' in sys.modules)"
    words = ["design", "next", "runs.csv", "--target", "y", "--minimize", "--no-record", "-o", "next.xlsx"]
    subprocess.run([sys.executable, "-c", program, *words], check=True)
    assert len(millsight.read_table("next.xlsx")) == 16
    assert not Path("mlruns").exists()


def test_a_factor_may_have_an_equals_sign_in_its_name():
    runs = pd.DataFrame({"a=b": np.arange(8.0), "c": [3, 1, 4, 1, 5, 9, 2, 6], "y": np.arange(8.0) ** 2})
    assert "a=b" in millsight.design_next(runs, "y", "max", count=1, controls=["a=b", "c"])
