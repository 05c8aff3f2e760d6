import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as oracle

from millsight.evaluation.metrics import class_metrics, regression_metrics, standard_errors
from millsight.evaluation.significance import paired_p


def test_the_yarn_papers_table_4(shared):
    lines = next((shared / "papers").glob("000_*")).read_text(encoding="utf-8").splitlines()
    table = np.array(
        [line.split("\t")[1:] for line in lines if line[:1].isdigit() and line.count("\t") == 6], dtype=float
    )
    assert table.shape == (21, 6)
    for actual, first, second in (table.T[:3], table.T[3:]):
        for predicted in (first, second):
            ours = regression_metrics(actual, predicted)
            assert ours["rmse"] == pytest.approx(oracle.root_mean_squared_error(actual, predicted))
            assert ours["mae"] == pytest.approx(oracle.mean_absolute_error(actual, predicted))
            assert ours["mape"] == pytest.approx(100 * oracle.mean_absolute_percentage_error(actual, predicted))
            assert ours["r2"] == pytest.approx(oracle.r2_score(actual, predicted))
        errors = np.abs(first - actual), np.abs(second - actual)
        assert paired_p(errors[0] - errors[1], np.arange(21)) == pytest.approx(stats.ttest_rel(*errors).pvalue)


def test_mape_is_left_out_when_targets_touch_zero():
    assert "mape" not in regression_metrics(np.array([0.0, 1, 2]), np.ones(3))


@pytest.mark.parametrize("classes", [2, 4])
def test_class_metrics_are_scikit_learns(classes):
    rng = np.random.default_rng(0)
    y = rng.integers(0, classes, 300)
    shares = rng.integers(1, 6, (300, classes)) + 2.0 * np.eye(classes)[y]  # With ties.
    shares /= shares.sum(axis=1, keepdims=True)
    decided, score, average = (
        shares.argmax(axis=1),
        shares[:, 1] if classes == 2 else shares,
        "binary" if classes == 2 else "macro",
    )
    ours = class_metrics(y, shares, decided=decided)
    expected = oracle.precision_recall_fscore_support(y, decided, average=average)[:3]
    assert (ours["precision"], ours["recall"], ours["f1"]) == pytest.approx(expected)
    assert ours["roc_auc"] == pytest.approx(oracle.roc_auc_score(y, score, multi_class="ovr"))
    assert ours["average_precision"] == pytest.approx(oracle.average_precision_score(y, score))
    assert ours["brier"] == pytest.approx(oracle.brier_score_loss(y, score))


def test_the_standard_error_of_a_mean_counts_groups_not_rows():
    rng = np.random.default_rng(0)
    values = rng.normal(size=20)
    repeated, groups = np.repeat(values, 7), np.repeat(np.arange(20), 7)
    assert standard_errors(lambda rows: {"mean": repeated[rows].mean()}, groups)["mean"] == pytest.approx(
        stats.sem(values)
    )
