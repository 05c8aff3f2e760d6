import re
from dataclasses import replace

import numpy as np
import pytest

from millsight.dataset.spec import Spec
from millsight.evaluation.dependence import Dependence
from millsight.models import LinearRegressor
from millsight.monitoring.checkup import check_model
from millsight.report.predictions import checkup_sentence
from tests.lines import Line, alarms, scored

LINE = Line()


def kinds(findings):
    return [finding.kind for finding in findings]


def test_a_model_is_checked_only_on_new_rows_with_a_result(plain, pass_fail):
    cases = [
        (plain, LINE, 200, ["rmse", "mae", "coverage"]),
        (pass_fail, Line(defect_rate=0.1), 300, ["brier", "recall", "precision"]),
    ]
    for bundle, line, n_trained, names in cases:
        new = line.table(150, 1, first=500)
        checkup = check_model(bundle, new)
        assert (checkup.rows, list(checkup.scores), checkup.stale) == (150, names, False)
        assert checkup.scores[names[0]].promised == bundle.metrics[f"cv_{names[0]}"]
        assert check_model(bundle, new.assign(y=new.y.to_numpy()[::-1])).stale
        assert check_model(bundle, new.head(5)).stale is None
        assert check_model(bundle, new.drop(columns="y")) is None
        assert check_model(bundle, line.table(n_trained, 0)) is None


def test_a_bias_is_named_with_its_start_and_size(plain):
    checkup = check_model(plain, LINE.table(100, 2, first=500, shift=-1.2 * (np.arange(100) >= 40)))
    (alarm,) = checkup.alarms
    batch, size = re.match(r"Since batch (\d+) .* run ([\d.]+) below", alarm.message).groups()
    assert checkup.stale and alarm.kind == "bias"
    assert abs(int(batch) - 1541) <= 6 and float(size) == pytest.approx(1.2, abs=0.3)


def test_a_wider_spread_is_not_called_a_bias(plain):
    assert kinds(check_model(plain, LINE.table(40, 3, spread=2.5, first=500)).alarms) == ["spread"]


def test_a_typing_error_a_sort_and_a_long_file_raise_no_alarm(plain):
    new = LINE.table(2000, 4, first=500)
    typo = new.head(25).assign(y=lambda table: table.y.mask(table.index == 9, 800))
    for table in (new, typo, new.head(200).sort_values("y")):
        assert check_model(plain, table).alarms == ()


@pytest.mark.parametrize(
    ("column", "damage"),
    [
        ("water", lambda cells: cells / 100),
        ("heat", lambda cells: cells * 1.8 + 32),
        ("heat", lambda cells: cells + 9),
        ("y", lambda cells: cells / 100),
    ],
)
def test_a_misread_column_is_not_a_stale_model(plain, column, damage):
    new = LINE.table(25, 5, first=500)
    checkup = check_model(plain, new.assign(**{column: damage(new[column])}))
    assert [(alarm.kind, alarm.columns) for alarm in checkup.alarms] == [("misread", (column,))]
    assert checkup.stale is None and "misread" in checkup_sentence(checkup)


def test_an_input_that_truly_moved_far_is_not_misread(plain):
    assert "misread" not in kinds(check_model(plain, LINE.table(25, 5, first=500, moved={"heat": 9})).alarms)


def test_poor_rows_that_streaks_could_excuse_are_not_said_to_hold(plain):
    streaky = replace(plain, routine=replace(plain.routine, errors=Dependence(streak_share=0.99, memory=0.97)))
    checkup = check_model(streaky, LINE.table(12, 6, first=500, shift=1.8, spread=0.1))
    assert checkup.stale is None and "still holds" not in checkup_sentence(checkup)


def test_lots_are_allowed_for():
    line = Line(lot_share=0.7)
    bundle = line.trained(line.table(300, 0), LinearRegressor(), time=None).bundle
    blind = replace(bundle, routine=replace(bundle.routine, errors=Dependence()))
    rows = scored(bundle, line.table(1500, 1, first=500))
    counts = [
        sum(bool(alarms(model, rows[at : at + 25], 25)) for at in range(0, 1500, 25)) for model in (bundle, blind)
    ]
    assert counts[0] <= 3 and counts[1] >= 10


def test_more_defects_that_the_model_predicts_are_an_alarm_but_not_a_stale_model(pass_fail):
    checkup = check_model(pass_fail, Line(defect_rate=0.1).table(80, 2, first=500, moved={"heat": 1.2}))
    assert kinds(checkup.alarms) == ["defect_rate"] and not checkup.stale


def test_results_out_of_specification_are_defects():
    bundle = LINE.trained(LINE.table(150, 0), LinearRegressor(), time=None, spec=Spec(high=83.5)).bundle
    (alarm,) = check_model(bundle, LINE.table(50, 1, first=500, moved={"heat": 2.0})).alarms
    assert alarm.kind == "defect_rate" and "at most 83.5" in alarm.message


def test_without_results_only_the_inputs_that_matter_are_watched(plain):
    def found(moved):
        rows = scored(plain, LINE.table(25, 7, first=500, moved=moved).drop(columns="y"))
        return [(alarm.kind, alarm.columns) for alarm in alarms(plain, rows, 25)]

    assert found({"speed": -1.5}) == [("input", ("speed",))]
    assert found({"dust": 1.5}) == found({}) == []


def test_a_healthy_file_clears_an_earlier_alarm(plain):
    rows = scored(plain, LINE.table(80, 8, first=500, shift=-3.0 * (np.arange(80) < 30)))
    assert kinds(alarms(plain, rows[:32], 2)) == ["bias"]
    assert alarms(plain, rows, 50) == []
    assert "bias" in kinds(alarms(plain, rows, 80))
