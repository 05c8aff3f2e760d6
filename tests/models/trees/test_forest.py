import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from millsight.models import ForestClassifier, ForestRegressor
from millsight.models.trees.bagging import binned


def table():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(500, 9)).round(2)
    return X, X[:, 0] + 0.8 * X[:, 1] * X[:, 2] + 0.7 * X[:, 3] + 0.3 * rng.normal(size=500)


X, Y = table()


def test_a_tree_is_scikit_learns_on_the_same_bootstrap_sample():
    drawn = np.bincount((np.random.default_rng(5).random(300) * 300).astype(int), minlength=300)
    rows = np.repeat(np.arange(300), drawn)
    stock = DecisionTreeRegressor(max_depth=4, min_samples_leaf=12).fit(X[rows], Y[rows])
    ours = ForestRegressor(1, max_depth=4, min_samples_leaf=12, max_features=1.0, random_state=5).fit(X[:300], Y[:300])
    np.testing.assert_allclose(ours.predict(X), stock.predict(X))
    np.testing.assert_allclose(ours.feature_importances_, stock.feature_importances_)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_predictions_and_importances_are_scikit_learns_within_chance(classes):
    y = np.searchsorted([-0.5, 0.8][: classes - 1], Y[:200]) if classes else Y[:200]
    stock, own = (RandomForestClassifier, ForestClassifier) if classes else (RandomForestRegressor, ForestRegressor)
    theirs = stock(400, max_features="sqrt", random_state=0).fit(X[:200], y)
    ours, method = own(2000, max_features="sqrt").fit(X[:200], y), "predict_proba" if classes else "predict"
    assert np.abs(getattr(ours, method)(X[200:]) - getattr(theirs, method)(X[200:])).mean() < (
        0.025 if classes else 0.06
    )
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=0.02)


@pytest.mark.parametrize(("max_features", "count"), [(None, 9), (1.0, 9), (0.5, 4), ("sqrt", 3), ("log2", 3)])
def test_max_features_means_what_it_does_in_scikit_learn(max_features, count):
    named, counted = (ForestRegressor(3, max_features=value).fit(X, Y) for value in (max_features, count))
    np.testing.assert_array_equal(named.predict(X), counted.predict(X))


def test_bins_keep_their_values_in_order():
    column = np.r_[np.zeros(300), np.random.default_rng(0).normal(size=300)][:, None]
    [codes], [ends] = binned(column, 16)
    assert codes.max() < 16 and (np.diff(codes[np.argsort(column[:, 0])].astype(int)) >= 0).all()
    assert ((ends[codes, 0] <= column[:, 0]) & (column[:, 0] <= ends[codes, 1])).all()
