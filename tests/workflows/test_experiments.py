from pathlib import Path

import numpy as np
import pandas as pd
import pydoe
import pytest

import millsight
from benchmarks import experiments
from millsight.analysis.experiment import analyse_experiment
from millsight.analysis.plan import Plan
from millsight.errors import UserError
from millsight.models import LinearRegressor
from millsight.recipe.recipe import Recipe
from millsight.report.verdict import verdict

ONE_WORKER = ["compute.workers=1"]


def composite():
    a, b = pydoe.ccdesign(2, (3, 2), alpha="r").T
    y = 90 + 2 * a + b - 3 * a**2 - 2 * b**2 + np.random.default_rng(0).normal(0, 0.2, 13)
    return pd.DataFrame({"time": (60 + 10 * a).round(2), "heat": (150 + 10 * b).round(2), "y": y.round(2)})


def cube(copies=1):
    table = pd.DataFrame(np.tile(pydoe.ff2n(3), (copies, 1)), columns=["a", "b", "c"])
    return table.assign(y=50 + 4 * table.a + 3 * table.b + np.random.default_rng(0).normal(0, 0.3, len(table)))


def experiment_of(table, **options):
    return millsight.check(table, "y", **options).data.experiment


@pytest.mark.system
def test_a_clean_surface_is_promoted_drawn_saved_and_advised_from():
    result = millsight.train(composite(), "y", overrides=[*ONE_WORKER, "data.spec=['y=85:']"])
    assert result.metrics["cv_r2"] > 0.9 and verdict(result.analysis)[0].startswith("The effects are real")
    page = Path(result.report).read_text(encoding="utf-8")
    assert all(text in page for text in ("pure error", "Dots are runs", "A blue interval", "show no pattern"))
    millsight.promote("y")
    best = millsight.design_best("y", "max", count=1).iloc[0]
    assert [best.time, best.heat] == pytest.approx([63.3, 152.5], abs=1) and not best.out_of_range
    millsight.design_best("y", "max", count=1, output="best.xlsx", page="best.html")
    summary = pd.read_excel("best.xlsx", sheet_name=None, header=None, engine="calamine").popitem()[1].to_string()
    for advice in (Path("best.html").read_text(encoding="utf-8"), summary):
        assert "runs of an experiment" in advice and "past records" not in advice and "production data" not in advice
    saved = millsight.load("y")
    codes = saved.encoder_.codes(pd.DataFrame({"time": [60.0, 74.0], "heat": [150.0, 164.0]}))
    lower, upper = saved.forecast(codes, saved.encoder_.expand(codes)).interval()
    assert lower[0] < 90 < upper[0] and np.diff(upper - lower) > 0


@pytest.mark.system
def test_eight_runs_of_noise_are_analysed_and_refused():
    result = millsight.train(cube().assign(y=np.random.default_rng(1).normal(size=8)), "y", overrides=ONE_WORKER)
    assert verdict(result.analysis)[0].startswith("No effect shown")
    with pytest.raises(millsight.errors.Refusal, match="experiment's test"):
        millsight.promote("y")


def test_a_run_has_no_say_in_its_own_prediction():
    def first_prediction(table):
        data = millsight.check(table, "y").data
        return analyse_experiment(data, Recipe(LinearRegressor()), Plan())[0].predicted[0]

    table = composite()
    assert first_prediction(table) == pytest.approx(first_prediction(table.assign(y=table.y + 30 * (table.index == 0))))


def test_a_chosen_model_holds_and_eight_rows_of_a_log_are_too_few():
    checked = millsight.check(cube(), "y", overrides=["model=linear"])
    assert checked.data.experiment is None and checked.findings[-1].kind == "designed_but_chosen"
    assert experiment_of(cube(2), overrides=["data.designed=false"]) is None
    log = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 3)), columns=["a", "b", "y"])
    with pytest.raises(UserError, match="Too few rows"):
        experiment_of(log)
    assert experiment_of(log, overrides=["data.designed=true"]).factors == ("a", "b")


def test_minitabs_blocks_and_a_second_result_are_no_factors():
    table = cube(2).assign(gloss=np.random.default_rng(5).normal(size=16))
    marks = pd.DataFrame({"StdOrder": range(1, 17), "CenterPt": 1, "Blocks": np.repeat([1, 2], 8)})
    experiment = experiment_of(marks.join(table))
    assert experiment.factors == ("a", "b", "c") and experiment.block_column == "Blocks"


def test_measurements_of_one_run_are_not_replicates():
    table = cube(3).assign(**{"Run order": np.tile(np.arange(1, 9), 3)})
    assert experiment_of(table).runs.max() + 1 == 8


@pytest.mark.parametrize("kind", experiments.LOGS)
def test_a_log_is_no_experiment(kind):
    rng = np.random.default_rng(1)
    assert all(experiments.recognised(experiments.simulated_log(kind, rng)) is None for _ in range(12))
