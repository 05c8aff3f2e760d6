import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as oracle
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import KFold

from millsight.evaluation.metrics import class_metrics, regression_metrics, standard_errors
from millsight.evaluation.significance import beats_baseline, holm, paired_p
from millsight.monitor.checkup import check_up
from millsight.uncertainty.calibration import calibrate

RNG = np.random.default_rng(0)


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
    y = RNG.integers(0, classes, 300)
    shares = RNG.integers(1, 6, (300, classes)) + 2.0 * np.eye(classes)[y]  # With ties.
    shares /= shares.sum(axis=1, keepdims=True)
    decided, score, average = (
        shares.argmax(axis=1),
        shares[:, 1] if classes == 2 else shares,
        "binary" if classes == 2 else "macro",
    )
    ours = class_metrics(y, shares, decided, np.zeros(300))
    expected = oracle.precision_recall_fscore_support(y, decided, average=average)[:3]
    assert (ours["precision"], ours["recall"], ours["f1"]) == pytest.approx(expected)
    assert ours["roc_auc"] == pytest.approx(oracle.roc_auc_score(y, score, multi_class="ovr"))
    assert ours["average_precision"] == pytest.approx(oracle.average_precision_score(y, score))
    assert ours["brier"] == pytest.approx(oracle.brier_score_loss(y, score))


def test_the_standard_error_of_a_mean_counts_groups_not_rows():
    values = RNG.normal(size=20)
    repeated, groups = np.repeat(values, 7), np.repeat(np.arange(20), 7)
    assert standard_errors(lambda rows: {"mean": repeated[rows].mean()}, groups)["mean"] == pytest.approx(
        stats.sem(values)
    )


def test_holm():
    np.testing.assert_allclose(holm(np.array([0.04, 0.01, 0.03, 0.6])), [0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize(("r2", "inputs", "low", "high"), [(0.0, 1, 0, 0.05), (0.0, 8, 0, 0.05), (0.3, 3, 0.8, 1)])
def test_the_gate_keeps_out_useless_models_and_lets_in_modest_ones(r2, inputs, low, high):
    passed = []
    for seed in range(200):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(100, inputs))
        y, predicted, baseline = (
            np.sqrt(r2) * X[:, 0] + np.sqrt(1 - r2) * rng.normal(size=100),
            np.empty(100),
            np.empty(100),
        )
        for train, test in KFold(5).split(X):
            predicted[test] = RidgeCV([1, 30, 1000]).fit(X[train], y[train]).predict(X[test])
            baseline[test] = y[train].mean()
        passed.append(beats_baseline(y, predicted, baseline, np.arange(100))[0])
    assert low <= np.mean(passed) <= high


def test_calibration_is_platts_and_the_threshold_is_the_best_for_f1():
    margin = RNG.normal(size=2000)
    y = (RNG.random(2000) < 1 / (1 + np.exp(2 - 3 * margin))).astype(int)
    evidence = np.column_stack([np.zeros(2000), margin])
    calibration = calibrate(evidence, y)
    shares = calibration.probabilities(evidence)
    np.testing.assert_allclose(
        shares, LogisticRegression(C=1e9).fit(margin[:, None], y).predict_proba(margin[:, None]), atol=0.01
    )
    precision, recall, _ = oracle.precision_recall_curve(y, margin)
    assert oracle.f1_score(y, calibration.decide(shares)) == pytest.approx(
        np.max(2 * precision * recall / (precision + recall))
    )
    assert calibrate(evidence, y, costs=(9, 1)).threshold == pytest.approx(0.1)


def test_over_time_the_threshold_is_the_best_for_the_spans_mean_f1():
    rng, span = np.random.default_rng(1), np.repeat([0, 1, 2, 3], 30)
    margin = rng.normal(size=120) + 2 * (span == 0)
    y = (rng.random(120) < 1 / (1 + np.exp(1.5 - margin))).astype(int) * (span < 3)
    evidence = np.column_stack([np.zeros(120), margin])
    calibration = calibrate(evidence, y, spans=span)

    def mean_f1(alarms):
        return np.mean([oracle.f1_score(y[span == k], alarms[span == k]) for k in range(3)])

    best = max(mean_f1(margin >= cut) for cut in margin)
    assert mean_f1(calibration.decide(calibration.probabilities(evidence))) == pytest.approx(best)


@pytest.mark.parametrize(("shift", "rows", "low", "high"), [(0, 15, 0, 0.05), (0, 200, 0, 0.02), (1.5, 30, 0.9, 1)])
def test_only_a_model_whose_errors_grew_is_called_stale(shift, rows, low, high):
    promised, y = {"cv_rmse": 1.0, "cv_rmse_se": 0.07}, np.arange(1.0, rows + 1)
    verdicts = [check_up(y, y + RNG.normal(shift, 1, rows), np.ones(rows), None, promised).stale for _ in range(200)]
    assert low <= np.mean(verdicts) <= high


@pytest.mark.parametrize("far_groups", [1, 2])
def test_the_gate_passes_a_model_whose_gain_sits_in_a_few_groups(far_groups):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        groups = np.arange(90) // 6
        x = rng.normal(size=90) + 15 * (groups < far_groups)
        y = x + rng.normal(size=90)
        baseline = np.array([y[groups != group].mean() for group in groups])
        assert beats_baseline(y, x * rng.uniform(0.9, 1.1), baseline, groups)[0]
