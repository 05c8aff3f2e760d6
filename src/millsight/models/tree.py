"""One decision tree."""

from typing import ClassVar

import numpy as np
from sklearn.tree import BaseDecisionTree, DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.validation import check_is_fitted

from millsight.forms import Trees
from millsight.forms.from_sklearn import forest_form
from millsight.models.base import Classifier, Model, Regressor
from millsight.models.parameters import FLOAT_SHARE, ONE_OR_MORE, Constraints


class _Tree(Model):
    _tree_class: ClassVar[type[BaseDecisionTree]]
    _parameter_constraints: ClassVar[Constraints] = {
        "max_depth": [ONE_OR_MORE, None],
        "min_samples_leaf": [ONE_OR_MORE, FLOAT_SHARE],
        "random_state": ["random_state"],
    }

    def __init__(self, max_depth: int | None = 6, min_samples_leaf: float = 3, random_state: int | None = 0) -> None:
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the impurity that the cuts remove."""
        check_is_fitted(self)
        return self._tree.feature_importances_

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Trees:
        self._tree = self._tree_class(**self.get_params()).fit(X, y)
        return forest_form(self._tree)


class TreeRegressor(Regressor, _Tree):
    """One regression tree, grown by scikit-learn.

    Parameters
    ----------
    max_depth : int or None, default=6
        The most cuts between the root and a leaf. None is no limit.
    min_samples_leaf : int or float, default=3
        The fewest rows in a leaf: a count, or a share of all rows.
    random_state : int or None, default=0
        Breaks ties between cuts.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of the squared error that the cuts remove.
    form_ : Form
        The fitted function, as plain arrays.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` was a DataFrame with text for names.

    Examples
    --------
    >>> model = TreeRegressor(min_samples_leaf=1).fit([[1, 7], [2, 9], [3, 7], [4, 9]], [5, 5, 8, 8])
    >>> model.predict([[3.5, 8]]).tolist(), model.feature_importances_.tolist()
    ([8.0], [1.0, 0.0])
    """

    _tree_class = DecisionTreeRegressor


class TreeClassifier(Classifier, _Tree):
    """One classification tree, grown by scikit-learn.

    Parameters
    ----------
    max_depth : int or None, default=6
        The most cuts between the root and a leaf. None is no limit.
    min_samples_leaf : int or float, default=3
        The fewest rows in a leaf: a count, or a share of all rows.
    random_state : int or None, default=0
        Breaks ties between cuts.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of the Gini impurity that the cuts remove.
    classes_ : ndarray of shape (n_classes,)
        The classes, in sorted order.
    form_ : Form
        The fitted function, as plain arrays.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` was a DataFrame with text for names.

    Examples
    --------
    >>> model = TreeClassifier(min_samples_leaf=1).fit([[1], [2], [3], [4]], ["good", "good", "good", "scrap"])
    >>> model.predict([[2.5], [5]]).tolist()
    ['good', 'scrap']
    """

    output_scale = "probability"
    _tree_class = DecisionTreeClassifier
