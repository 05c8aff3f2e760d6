import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from millsight.uncertainty.error_shapes import HeldOut, learn_intervals
from millsight.uncertainty.intervals import Forecast, conformal_quantile


def process(rows, seed, growth=0.0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, 6))
    return X, 3 * X[:, 0] + X[:, 1] + (1 + growth * X[:, 2]) * rng.normal(size=rows)


def learned(X, y, level=0.9):
    folds = np.arange(len(y)) % 5
    predicted = cross_val_predict(LinearRegression(), X, y, cv=PredefinedSplit(folds))
    rows = HeldOut(codes=X, matrix=X, predicted=predicted, errors=y - predicted, folds=folds, groups=np.arange(len(y)))
    return learn_intervals(rows, level), LinearRegression().fit(X, y), PredefinedSplit(folds)


def forecast(intervals, X, model):
    predicted = model.predict(X)
    return Forecast(prediction=predicted, intervals=intervals, difficulty=intervals.difficulty(X, X, predicted))


def half_widths(intervals, X, model, level=None):
    lower, upper = forecast(intervals, X, model).interval(level)
    return (upper - lower) / 2


@pytest.mark.parametrize("level", [0.8, 0.9, 0.95])
def test_even_errors_give_mapies_intervals(level):
    regression = pytest.importorskip("mapie.regression")
    (X, y), (new, _) = process(203, 0), process(20, 1)
    intervals, model, folds = learned(X, y, level)
    oracle = regression.CrossConformalRegressor(LinearRegression(), level, method="base", cv=folds)
    lower, upper = oracle.fit_conformalize(X, y).predict_interval(new)[1][:, :, 0].T
    assert 2 * half_widths(intervals, new, model) == pytest.approx(upper - lower)


def test_uneven_errors_give_narrower_intervals_that_cover_easy_and_hard_rows():
    (X, y), (new, truth) = process(500, 0, 0.9), process(5000, 1, 0.9)
    intervals, model, _ = learned(X, y)
    errors, half = np.abs(truth - model.predict(new)), half_widths(intervals, new, model)
    assert 0.87 < np.mean(errors <= half) < 0.94 and np.mean((errors <= half)[new[:, 2] > 0.5]) > 0.85
    assert half.mean() < 0.97 * np.quantile(errors, 0.9)
    beyond = new * [1, 1, 5, 1, 1, 1]
    assert half_widths(intervals, beyond, model).min() == pytest.approx(half.min())


def test_the_level_can_be_chosen_when_predicting():
    (X, y), (new, truth) = process(400, 2), process(5000, 3)
    intervals, model, _ = learned(X, y)
    errors = np.abs(truth - model.predict(new))
    for level in (0.5, 0.98):
        assert np.mean(errors <= half_widths(intervals, new, model, level)) == pytest.approx(level, abs=0.05)


def test_too_few_errors_give_the_largest():
    assert conformal_quantile(np.arange(1.0, 6), 0.99) == 5 and conformal_quantile(np.arange(1.0, 20), 0.9) == 18
