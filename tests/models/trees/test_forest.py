import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from millsight.models import ForestClassifier, ForestRegressor
from millsight.models.trees.bagging import Limits, binned, grow

RNG = np.random.default_rng(1)
X = RNG.normal(size=(500, 9)).round(2)
Y = X[:, 0] + 0.8 * X[:, 1] * X[:, 2] + 0.7 * X[:, 3] + 0.3 * RNG.normal(size=500)


def test_a_tree_is_scikit_learns_on_the_same_bootstrap_sample():
    drawn = np.bincount((np.random.default_rng(5).random(300) * 300).astype(int), minlength=300)
    rows = np.repeat(np.arange(300), drawn)
    expected = DecisionTreeRegressor(max_depth=4, min_samples_leaf=12).fit(X[rows], Y[rows]).predict(X)
    ours = ForestRegressor(1, max_depth=4, min_samples_leaf=12, max_features=1.0, random_state=5).fit(X[:300], Y[:300])
    np.testing.assert_allclose(ours.predict(X), expected)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_predictions_and_importances_are_scikit_learns_within_chance(classes):
    y = np.searchsorted([-0.5, 0.8][: classes - 1], Y[:200]) if classes else Y[:200]
    stock, own = (RandomForestClassifier, ForestClassifier) if classes else (RandomForestRegressor, ForestRegressor)
    theirs = stock(400, max_features="sqrt", random_state=0).fit(X[:200], y)
    ours, method = own(2000, max_features="sqrt").fit(X[:200], y), "predict_proba" if classes else "predict"
    assert np.abs(getattr(ours, method)(X[200:]) - getattr(theirs, method)(X[200:])).mean() < (
        0.025 if classes else 0.06
    )
    targets = np.eye(classes)[y] if classes else y[:, None].copy()
    found = grow(binned(X[:200], 63)[0], targets, np.ones(200), Limits(2000, 200, 0.0, 3, 200), RNG, False)[0]
    np.testing.assert_allclose(found / 2000, theirs.feature_importances_, atol=0.02)


def test_bins_keep_their_values_in_order():
    column = np.r_[np.zeros(300), RNG.normal(size=300)][:, None]
    [codes], [ends] = binned(column, 16)
    assert codes.max() < 16 and (np.diff(codes[np.argsort(column[:, 0])].astype(int)) >= 0).all()
    assert ((ends[codes, 0] <= column[:, 0]) & (column[:, 0] <= ends[codes, 1])).all()
