from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from sklearn.linear_model import LinearRegression

from millsight import design_best, design_sample
from millsight.data import nozzle
from millsight.dataset.dataset import Roles
from millsight.errors import UserError
from tests.advise import mills
from tests.advise.mills import DAMP, HEAT, OIL, PASSES


@cache
def cost_model():
    table = mills.press().drop(columns="gloss")
    table["cost"] = 30 + table[HEAT] - table[DAMP] + np.random.default_rng(0).normal(0, 0.2, len(table))
    return mills.fit(table[[HEAT, DAMP, "cost"]], Roles("cost"), LinearRegression())


@pytest.mark.parametrize(("aim", "corner"), [("min", 0), ("max", 1)])
def test_the_best_nozzle_is_near_the_true_optimum(aim, corner):
    ends = nozzle.true_flow(pd.DataFrame(nozzle.RANGES))
    designs = design_best(mills.flow_model(), aim)
    assert abs(nozzle.true_flow(designs)[0] - ends[corner]) < 0.05 * np.ptp(ends)
    assert len(designs.drop_duplicates(list(nozzle.CAUSES))) == 3 and not designs.out_of_range.any()
    assert (designs.prediction * (1 - 2 * corner)).is_monotonic_increasing


def test_designs_that_hit_a_value_tie_and_keep_what_is_fixed(caplog):
    with caplog.at_level("INFO"):
        designs = design_best(mills.flow_model(), 20, fixed={nozzle.CONE: 30.25}, controls={nozzle.PIPE: {2.5, 3}})
    assert nozzle.true_flow(designs) == pytest.approx(20, abs=1)
    assert set(designs[nozzle.CONE]) == {30.25} and set(designs[nozzle.PIPE]) <= {2.5, 3}
    assert designs.tied_with_best.all() and "tie within noise" in caplog.text


def test_a_limit_on_another_model_gives_the_linear_programmes_answer():
    options = {"fixed": {OIL: "thin", PASSES: 4}, "limits": {mills.gloss_model(): (52, None)}}
    designs = design_best(cost_model(), **options)
    best = designs.iloc[0]
    margin = best.gloss_prediction - best.gloss_lower
    cheapest = linprog([1, -1], [[-0.5, 4]], [58 - 52 - margin], bounds=[(-20, 20), (0, 5)])
    assert best.prediction == pytest.approx(30 + cheapest.fun, abs=1.5)
    assert (mills.true_gloss(designs) >= 52).all() and designs.meets_limits.all()
    pd.testing.assert_frame_equal(designs, design_best(cost_model(), **options))


def test_what_cannot_be_done_is_said(caplog):
    designs = design_best(cost_model(), limits={mills.gloss_model(): (500, None)})
    assert not designs.meets_limits.any() and "No design meets the limits" in caplog.text
    assert design_best(cost_model(), fixed={HEAT: 900}).out_of_range.all() and "far from the training" in caplog.text
    design_best(cost_model(), 1000)
    assert "No supported design reaches 1000" in caplog.text


def test_a_classifier_can_be_the_aim_or_a_limit():
    assert mills.true_gloss(design_best(mills.grade_model(), count=1))[0] > 60
    limited = design_best(cost_model(), limits={mills.grade_model(): (None, 0.05)}, count=1)
    assert limited.grade_probability_dull[0] < 0.05


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (cost_model, {"aim": "least"}, "must be a number"),
        (cost_model, {"fixed": {"oil": "thin"}}, "does not use"),
        (cost_model, {"fixed": [DAMP]}, "COLUMN=VALUE"),
        (cost_model, {"count": 0}, "1 to 20"),
        (mills.grade_model, {"aim": "max"}, "minimise the risk"),
        (mills.shade_model, {}, "batches"),
    ],
)
def test_mistakes_are_named(model, options, message):
    with pytest.raises(UserError, match=message):
        design_best(model(), **options)


@pytest.mark.parametrize("rows", [1, 12, 97, 1200])
def test_a_plan_uses_each_part_of_each_range_once(rows):
    ranges = {"a": (-3.3, 0.71), "b": (1000, 9000)}
    plan = design_sample(ranges, rows, targets="y")
    for name, (low, high) in ranges.items():
        assert sorted(((plan[name] - low) / (high - low) * rows).astype(int)) == list(range(rows))
    assert plan.columns.tolist() == ["a", "b", "y"] and plan.y.isna().all()


def test_steps_and_listed_values_are_used_equally_and_seeds_repeat():
    ranges = ["holes=2:8:2", "x=y [mm]=0:1", "fibre=wool,flax,silk"]
    plan = design_sample(ranges, 12)
    assert plan.holes.value_counts().to_dict() == {2: 3, 4: 3, 6: 3, 8: 3}
    assert set(plan.fibre.value_counts()) == {4} and "x=y [mm]" in plan
    assert plan.equals(design_sample(ranges, 12)) and not plan.equals(design_sample(ranges, 12, seed=1))


@pytest.mark.parametrize(("ranges", "rows"), [([], 5), ("a", 5), ("a=1:", 5), ("a=2:1", 5), ("a=1:2", 0)])
def test_a_plan_needs_ranges_and_rows(ranges, rows):
    with pytest.raises(UserError):
        design_sample(ranges, rows)


def test_a_wide_design_takes_few_batches_of_predictions(monkeypatch):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(-1, 1, (400, 90))).add_prefix("x")
    table["y"] = 3 * table.x0 - 2 * table.x45 + table.x89 + rng.normal(0, 0.1, 400)
    model, calls = mills.fit(table, Roles("y"), LinearRegression()), []
    forecast = type(model).forecast
    monkeypatch.setattr(type(model), "forecast", lambda *arguments: calls.append(1) or forecast(*arguments))
    best = design_best(model, "max", count=1).iloc[0]
    assert 3 * best.x0 - 2 * best.x45 + best.x89 > 5.7
    assert 0 < len(calls) < 90


@pytest.mark.parametrize(("said", "message"), [("10-20", "with a colon"), ("5:1", r"HIGH\.$"), ("x,,y", "and values")])
def test_a_mistyped_range_makes_no_plan(said, message):
    with pytest.raises(UserError, match=message):
        design_sample(f"a={said}", 4)
