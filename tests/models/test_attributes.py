"""The fitted attributes of the families that scikit-learn also has, with its own as the oracle."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from millsight.models import LinearClassifier, LinearRegressor, SVRegressor, TreeClassifier, TreeRegressor

X = np.random.default_rng(0).normal(size=(80, 4))
Y = X[:, 0] - 2 * X[:, 2] + np.random.default_rng(1).normal(size=80)
TWO_CLASSES = np.digitize(Y, [0])
THREE_CLASSES = np.digitize(Y, [-1, 1])


@pytest.mark.parametrize(
    ("ours", "theirs", "y"),
    [
        (LinearRegressor(alpha=3), Ridge(alpha=3), Y),
        (LinearRegressor(alpha=0), LinearRegression(), Y),
        (LinearClassifier(alpha=4), LogisticRegression(C=0.25), TWO_CLASSES),
        (LinearClassifier(alpha=4), LogisticRegression(C=0.25), THREE_CLASSES),
        (LinearClassifier(alpha=0), LogisticRegression(C=np.inf), TWO_CLASSES),
    ],
)
def test_coefficients_and_intercepts(ours, theirs, y):
    assert not hasattr(ours, "coef_")
    ours.fit(X, y)
    theirs.fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, strict=True)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, strict=True)


@pytest.mark.parametrize(
    ("ours", "theirs", "y"),
    [(TreeRegressor, DecisionTreeRegressor, Y), (TreeClassifier, DecisionTreeClassifier, THREE_CLASSES)],
)
def test_a_trees_importances(ours, theirs, y):
    assert not hasattr(ours(), "feature_importances_")
    expected = theirs(max_depth=6, min_samples_leaf=3, random_state=0).fit(X, y).feature_importances_
    np.testing.assert_array_equal(ours().fit(X, y).feature_importances_, expected)


def test_support_vectors_and_their_weights_in_the_targets_units():
    ours = SVRegressor(C=3, epsilon=0.1, gamma=0.5).fit(X, Y)
    theirs = SVR(C=3 * Y.std(), epsilon=0.1 * Y.std(), gamma=0.5 / X.var(axis=0).sum(), tol=1e-3 * Y.std()).fit(X, Y)
    np.testing.assert_array_equal(ours.support_vectors_, theirs.support_vectors_)
    np.testing.assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=0.05, strict=True)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=0.01, strict=True)
