import numpy as np
import pytest
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold

from millsight.evaluation.significance import beats_baseline, holm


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
        passed.append(beats_baseline(y, predicted, baseline=baseline, groups=np.arange(100))[0])
    assert low <= np.mean(passed) <= high


@pytest.mark.parametrize("far_groups", [1, 2])
def test_the_gate_passes_a_model_whose_gain_sits_in_a_few_groups(far_groups):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        groups = np.arange(90) // 6
        x = rng.normal(size=90) + 15 * (groups < far_groups)
        y = x + rng.normal(size=90)
        baseline = np.array([y[groups != group].mean() for group in groups])
        assert beats_baseline(y, x * rng.uniform(0.9, 1.1), baseline=baseline, groups=groups)[0]
