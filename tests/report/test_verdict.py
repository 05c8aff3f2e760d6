import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, mean_absolute_error

from millsight.findings import Finding
from millsight.models import LinearClassifier
from millsight.report.verdict import verdict
from tests import plants


def text(analysis, metrics=None, **data):
    changed = replace(analysis, metrics=analysis.metrics | (metrics or {}), data=replace(analysis.data, **data))
    return " ".join(verdict(changed))


def test_the_typical_error_is_the_held_out_one(quantity):
    table = quantity.assessment.predictions
    own, other = (mean_absolute_error(table.actual, table[name]) for name in ("prediction", "baseline"))
    said = text(quantity, {"tuning_best": 0.000123})
    assert said.startswith("Better than the baseline:") and "fit to use" not in said.lower()
    assert f"within {(table.actual - table.prediction).abs().quantile(0.9):#.3g} of the truth" in said
    assert f"off by {own:#.3g} ± " in said
    assert f"against {other:#.3g} for the baseline: {1 - own / other:.0%} less error" in said
    assert f"held the true value in {table.actual.between(table.lower, table.upper).mean():.0%}" in said
    assert "MAPE is left out" in said
    assert "0.000123" not in said


def test_catches_and_false_alarms_are_the_confusion_matrix(pass_fail):
    table = pass_fail.assessment.predictions
    (quiet, false), (missed, caught) = confusion_matrix(table.actual != "good", table.prediction != "good")
    said = text(pass_fail)
    assert "'<i>次品</i>' counts as the defect: 30%" in said
    assert f"catches {caught} of {caught + missed} defects" in said
    assert f"false alarm on {false} of {false + quiet} other rows" in said


def test_many_classes_on_one_test_set(grades):
    said = text(grades)
    assert "'scrap' counts as the defect" in said
    assert "one of 4 classes" in said
    assert "one test set" in said
    assert "cover 24 of the 120 rows" in said


def test_a_useless_model_is_called_unfit(useless):
    said = text(useless)
    assert said.startswith("Not shown to work")
    assert "3 later spans of 'day'" in said
    assert "MAPE is left out" not in said


def test_a_slight_gain_is_only_a_rough_guide(quantity):
    said = text(quantity, {"cv_rmse": 0.95, "baseline_rmse": 1.0})
    assert said.startswith("A rough guide only")
    assert "just 5% lower" in said


def test_beating_a_bad_baseline_is_only_a_rough_guide(quantity):
    assert text(quantity, {"cv_r2": -0.3}).startswith("A rough guide only")


@pytest.mark.parametrize(("called", "headline"), [(0, "Misses most defects"), (1, "Better than the baseline")])
def test_the_banner_says_when_defects_are_missed(grades, called, headline):
    y, defect = grades.data.y[grades.validation.rows], grades.data.task.defect
    decided = y if called else np.where(y == defect, (defect + 1) % 4, y)
    changed = replace(grades, assessment=replace(grades.assessment, decided=decided))
    assert text(changed, {"beats_baseline": 1, "cv_brier": 0.1, "baseline_brier": 0.5}).startswith(headline)


def test_shuffled_folds_are_named_only_when_they_differ(quantity):
    said = text(quantity, {"cv_r2": 0.4, "shuffled_r2": 0.9})
    assert "Expect R² 0.40 on new" in said and "scores 0.90, which is too hopeful" in said
    assert "shuffled" not in text(quantity, {"cv_r2": 0.4, "shuffled_r2": 0.41})


def test_lots_repeats_baselines_and_kept_classes_are_named(quantity):
    assert "one 'lot' stay together" in text(quantity, group_column="lot")
    assert "Repeats (60 rows)" in text(quantity, groups=np.arange(120) // 2)
    assert "the average for each 'product'" in text(quantity, baseline=pd.Series(["a"], name="product"))
    assert "Only stains." in text(quantity, findings=(Finding("kept_classes", "Only stains."),))


@pytest.mark.system
def test_only_drawing_loads_matplotlib():
    code = "import sys, millsight.report.pages.page, millsight.report.verdict; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_failure_on_few_lots_is_said_to_mean_little(quantity):
    lots = np.arange(120) // 30
    assert "only 4 groups" in text(quantity, {"beats_baseline": 0.0}, groups=lots)
    assert "can fail" not in text(quantity, groups=lots) + text(quantity, {"beats_baseline": 0.0})


def test_catches_that_stop_in_time_are_not_left_to_stand(pass_fail):
    forward, table = (
        replace(pass_fail, validation=replace(pass_fail.validation, kind="forward")),
        pass_fail.assessment.predictions,
    )
    late = table[(table.fold == 3) & (table.actual != "good")]
    assert f"latest span alone it catches {sum(late.prediction != 'good')} of {len(late)} defects" in text(forward)
    early = replace(forward.assessment, decided=forward.assessment.decided * (table.fold == 1).to_numpy())
    missed = sum((table.fold > 1) & (table.actual != "good"))
    assert f"in the latest 2 spans, and missed every defect there ({missed})" in text(
        replace(forward, assessment=early)
    )


def test_without_a_held_out_defect_nothing_is_claimed():
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=90), "y": ["fail", "pass"] * 6 + ["pass"] * 78})
    analysis = plants.trained(table, LinearClassifier(), time="rows")
    assert text(analysis).startswith("Not tested") and "AUC" not in text(analysis)
    assert not analysis.metrics["beats_baseline"]
