from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from millsight import suggest
from millsight.data import nozzle
from millsight.dataset.dataset import Roles
from millsight.errors import UserError
from millsight.models import LinearClassifier
from tests.advise import mills
from tests.advise.mills import DAMP, HEAT, HUM, OIL, PASSES

NEW = mills.press(80, seed=1)


def test_changes_truly_meet_the_limit_and_nothing_else_moves(caplog):
    table = NEW.set_axis(NEW.index[::-1] * 2)
    untouched = table.copy()
    with caplog.at_level("INFO"):
        advice = suggest(mills.gloss_model(), table, [f"{HEAT}=-20:12.5:0.5", PASSES], min=52)
    changed = advice.status == "changed"
    pd.testing.assert_frame_equal(table, untouched)
    pd.testing.assert_frame_equal(advice.loc[~changed, table.columns], table[~changed])
    pd.testing.assert_frame_equal(advice[[OIL, DAMP, HUM, "gloss"]], table[[OIL, DAMP, HUM, "gloss"]])
    assert (mills.true_gloss(advice[changed]) >= 52).all()
    assert (advice.lower[changed] >= 52).all() and (advice.lower_before[changed] < 52).all()
    assert (advice[HEAT][changed] <= 12.5).all() and (advice[HEAT][advice[HEAT] != table[HEAT]] % 0.5 == 0).all()
    fixable = (mills.true_gloss(table) < 52) & (mills.true_gloss(table.assign(**{HEAT: 12.5, PASSES: 6})) > 56)
    assert fixable.sum() > 20 and changed[fixable].mean() > 0.9
    pd.testing.assert_frame_equal(advice[["prediction", "lower"]], mills.gloss_model().predict(advice).iloc[:, :2])
    assert caplog.text.count("Confirm it by a trial") == 1


def test_the_change_is_nearly_as_small_as_an_exhaustive_search_finds():
    model, table = mills.gloss_model(), NEW.head(25)
    advice = suggest(model, table, [HEAT, PASSES, DAMP], min=60)
    names, seen = [HEAT, PASSES, DAMP], model.ranges
    spans = [seen[name]["high"] - seen[name]["low"] for name in names]
    for row in np.flatnonzero(advice.status == "changed"):
        old = table.loc[row, names].to_numpy(float)
        axes = [np.linspace(seen[n]["low"], seen[n]["high"], k) for n, k in zip(names, (40, 6, 40), strict=True)]
        grid = np.array(list(product(*(np.r_[axis, now] for axis, now in zip(axes, old, strict=True)))))
        tried = model.evaluate(table.iloc[[row] * len(grid)].assign(**dict(zip(names, grid.T, strict=True))))
        moves = np.abs(grid - old)[(tried.lower >= 60) & ~tried.out_of_range] / spans
        fewest, least = min(zip((moves > 0).sum(axis=1), moves.sum(axis=1), strict=True))
        ours = np.abs(advice.loc[row, names].to_numpy(float) - old) / spans
        assert (ours > 0).sum() <= fewest
        assert (ours > 0).sum() < fewest or ours.sum() <= 1.15 * least + 0.02
    assert (advice.status == "changed").sum() > 15


def test_a_window_is_met_on_a_curved_law():
    table = nozzle.simulate(40, seed=3)
    advice = suggest(mills.flow_model(), table, nozzle.CAUSES, min=15, max=18)
    flow = nozzle.true_flow(advice)
    assert set(advice.status) <= {"changed", "in_spec"} and ((flow >= 15) & (flow <= 18)).mean() >= 0.95


def test_a_rows_advice_does_not_depend_on_the_other_rows():
    whole, part = (suggest(mills.gloss_model(), rows, [HEAT, DAMP, OIL], min=62) for rows in (NEW, NEW[30:40]))
    pd.testing.assert_frame_equal(whole[30:40], part)


def test_categories_and_blanks_can_be_set():
    table = NEW.assign(**{DAMP: np.nan})
    advice = suggest(mills.gloss_model(), table, {OIL: None, DAMP: None}, min=52)
    moved = advice[OIL] != table[OIL]
    assert moved.any() and set(advice[OIL][moved]) == {"thick, dark"}
    assert advice[DAMP].notna().any() and advice[DAMP][advice.status != "changed"].isna().all()


def test_numbers_that_are_names_take_only_known_values():
    table = mills.press()
    table[OIL] = table[OIL].map({"thin": 10, "thick, dark": 3, "wax": 7})
    model = mills.fit(table, Roles("gloss", categories=(OIL,)), LinearRegression())
    advice = suggest(model, table, OIL, min=50)
    assert set(advice[OIL][advice.status == "changed"]) == {3} and advice[OIL].dtype == table[OIL].dtype


def test_each_refusal_has_its_status():
    model = mills.gloss_model()
    assert set(suggest(model, NEW, [HEAT, PASSES], min=1000).status) == {"unreachable"}
    assert "changed" not in set(suggest(model, NEW, HUM, min=48).status)
    far = suggest(model, NEW, {HEAT: (-500, 500)}, min=120)
    assert set(far.status) == {"no_supported_change"} and far[HEAT].equals(NEW[HEAT])
    mistyped = suggest(model, NEW.assign(**{HUM: 90.0}), [HEAT, PASSES, DAMP], min=48)
    assert "changed" not in set(mistyped.status) and mistyped.note.str.contains("hum is outside").all()
    narrow = suggest(model, NEW, [HEAT, DAMP, PASSES], min=48, max=48.5)
    assert set(narrow.status) == {"no_supported_change"}
    unproven = replace(model, metrics=model.metrics | {"beats_baseline": 0.0})
    assert "changed" not in set(suggest(unproven, NEW, HEAT, min=48).status)


def test_a_setting_that_only_marks_the_product_is_not_advised():
    rng = np.random.default_rng(0)
    product_ = rng.integers(0, 3, 200)
    table = pd.DataFrame({"kind": np.array(list("abc"))[product_], "force": 4.0 * product_ + rng.normal(0, 0.3, 200)})
    table["y"] = 90 - 5 * product_ + rng.normal(size=200)
    model = mills.fit(table, Roles("y", baseline="none"), LinearRegression())
    assert "changed" not in set(suggest(model, table, "force", min=83).status)


def test_a_defect_is_moved_below_the_threshold_and_its_rules_are_shown():
    model = mills.grade_model()
    advice = suggest(model, NEW, [HEAT, DAMP])
    changed = advice[advice.status == "changed"]
    assert (advice.status == "in_spec").equals(advice.prediction_before == "fine")
    assert len(changed) >= 0.8 * (advice.prediction_before == "dull").sum() > 10
    assert (changed.probability_dull < model.calibration.threshold).all()
    assert (mills.true_gloss(changed) > 42).mean() >= 0.9 and changed.rules_broken.str.contains(" by ").any()
    strict = suggest(model, NEW, [HEAT, DAMP], max=0.02)
    assert (strict.probability_dull[strict.status == "changed"] < 0.02).all()


def test_one_of_several_classes_can_be_aimed_for():
    table = mills.press(200)
    table["grade"] = pd.cut(table.pop("gloss"), [0, 43, 53, 99], labels=list("abc")).astype(str)
    model = mills.fit(table, Roles("grade"), LinearClassifier())
    advice = suggest(model, NEW, [HEAT, DAMP], wanted="c")
    assert set(advice.prediction[advice.status == "changed"]) == {"c"}
    with pytest.raises(UserError, match="--class"):
        suggest(model, NEW, HEAT)


def test_batches_are_corrected_in_the_components_at_fault():
    table = mills.dye_house(40, seed=1)
    advice = suggest(mills.shade_model(), table, "dye", max=33)
    assert advice[["mix", "kg", "bath"]].equals(table[["mix", "kg", "bath"]])
    status = advice.groupby("mix", sort=False).status.first()
    assert (status == "changed").sum() > 15 and (mills.true_shade(advice)[status == "changed"] <= 33).all()
    assert (status[mills.true_shade(table) > 33] == "changed").mean() >= 0.8
    assert (advice.dye == table.dye)[10 * table.dye / table.kg + 0.2 * table.bath < 31].mean() > 0.95


def test_a_control_of_the_whole_batch_moves_in_every_component():
    advice = suggest(mills.shade_model(), mills.dye_house(40, seed=1), "bath", max=35)
    assert (advice.status == "changed").any() and (advice.groupby("mix").bath.nunique() == 1).all()


@pytest.mark.parametrize(
    ("model", "controls", "limits", "message"),
    [
        (mills.gloss_model, "dampp", {"min": 1}, "does not use 'dampp'.*Did you mean 'damp'"),
        (mills.gloss_model, [DAMP, DAMP], {"min": 1}, "twice"),
        (mills.gloss_model, [], {"min": 1}, "at least one"),
        (mills.gloss_model, DAMP, {}, "--min V or --max V"),
        (mills.gloss_model, DAMP, {"min": 5, "max": 2}, "crossed"),
        (mills.gloss_model, DAMP, {"min": float("nan")}, "must be a number"),
        (mills.grade_model, DAMP, {"min": 0.1}, "only limit is a maximum"),
        (mills.shade_model, "mix", {"min": 1}, "cannot be a control"),
        (mills.shade_model, "kg=0:5", {"min": 1}, "above zero"),
    ],
)
def test_mistakes_are_named(model, controls, limits, message):
    with pytest.raises(UserError, match=message):
        suggest(model(), NEW, controls, **limits)


def test_a_model_with_many_inputs_for_its_rows_says_so(caplog):
    suggest(mills.gloss_model(), mills.press(3), "damp", min=50)
    assert "selector" not in caplog.text
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 31))).add_prefix("x")
    suggest(mills.fit(table, Roles("x30"), LinearRegression()), table[:3], "x0", min=0)
    assert "30 inputs for 40 training rows" in caplog.text


def test_a_class_matches_loosely_and_bounds_in_another_unit_are_pointed_out(caplog):
    advice = suggest(mills.grade_model(), mills.press(20, seed=1), {DAMP: (100, 500)}, wanted="FINE")
    assert ((advice.status == "in_spec") == (advice.prediction_before == "fine")).all()
    assert "wholly outside what training saw" in caplog.text
