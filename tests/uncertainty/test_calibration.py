import numpy as np
import pytest
from sklearn import metrics as oracle
from sklearn.linear_model import LogisticRegression

from millsight.uncertainty.calibration import calibrate


def test_calibration_is_platts_and_the_threshold_is_the_best_for_f1():
    rng = np.random.default_rng(0)
    margin = rng.normal(size=2000)
    y = (rng.random(2000) < 1 / (1 + np.exp(2 - 3 * margin))).astype(int)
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
