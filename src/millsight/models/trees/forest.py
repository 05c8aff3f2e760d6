"""A random forest."""

import math
from numbers import Integral
from typing import ClassVar

import numpy as np

from millsight.forms import Trees
from millsight.forms.trees import LEAF
from millsight.models.base import Classifier, Model, Regressor, indicators
from millsight.models.parameters import FLOAT_SHARE, ONE_OR_MORE, Constraints, one_of
from millsight.models.trees.bagging import GREATEST, LEAST, Limits, binned, grow
from millsight.models.trees.nodes import as_form

N_BINS = 1023


class _Forest(Model):
    is_tree_ensemble = True
    _parameter_constraints: ClassVar[Constraints] = {
        "n_estimators": [ONE_OR_MORE],
        "max_depth": [ONE_OR_MORE, None],
        "min_samples_leaf": [ONE_OR_MORE],
        "max_features": [FLOAT_SHARE, ONE_OR_MORE, one_of("sqrt", "log2"), None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_estimators: int = 100,
        max_depth: int | None = None,
        *,
        min_samples_leaf: int = 1,
        max_features: float | str | None = 0.5,
        random_state: int | None = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.random_state = random_state

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Trees:
        Y = indicators(y) if isinstance(self, Classifier) else y[:, None].copy()
        codes, ends = binned(X.astype(np.float32), N_BINS)
        rng = np.random.default_rng(self.random_state)
        forest = grow(codes, Y, weights=np.ones(len(y)), limits=self._limits(*X.shape), rng=rng, keep_trees=True)
        self.feature_importances_ = forest.importances / (forest.importances.sum() or 1.0)
        feature, bin_below, bin_above, left = forest.nodes.T.copy()
        return as_form(
            roots=forest.roots,
            feature=feature,
            threshold=(ends[feature, bin_below, GREATEST] + ends[feature, bin_above, LEAST]) / 2,
            left=left,
            value=np.where(feature[:, None] == LEAF, forest.means / len(forest.roots), 0.0),
        )

    def _limits(self, n_rows: int, n_columns: int) -> Limits:
        return Limits(
            n_trees=int(self.n_estimators),
            max_depth=int(self.max_depth or n_rows),
            min_leaf_weight=float(self.min_samples_leaf),
            n_tried_columns=max(1, int(self._tried_columns(n_columns))),
            n_draws=n_rows,
        )

    def _tried_columns(self, n_columns: int) -> float:
        if self.max_features is None:
            return n_columns
        if isinstance(self.max_features, str):
            return math.sqrt(n_columns) if self.max_features == "sqrt" else math.log2(n_columns)
        is_count = isinstance(self.max_features, Integral)
        return self.max_features if is_count else self.max_features * n_columns


class ForestRegressor(Regressor, _Forest):
    """Breiman's random forest for a quantity, compiled so that it is quick on small tables.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_depth : int, optional
        The most cuts between a tree's root and a leaf. By default there is no limit.
    min_samples_leaf : int, default=1
        The fewest rows in a leaf. A row counts as often as it was drawn.
    max_features : float, int, {"sqrt", "log2"} or None, default=0.5
        The columns that are tried at each cut: a share, a count, a function of their number, or all of them.
    random_state : int or None, default=0
        Seeds the choice of rows and columns.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of the squared error that a tree's cuts remove, averaged over the trees.
    form_ : Form
        The fitted function, as plain arrays.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` was a DataFrame with text for names.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(80, 5))
    >>> y = X[:, 0] - X[:, 3]
    >>> model = ForestRegressor().fit(X, y)
    >>> np.flatnonzero(model.feature_importances_ > 0.2).tolist()
    [0, 3]
    """


class ForestClassifier(Classifier, _Forest):
    """Breiman's random forest for classes, compiled so that it is quick on small tables.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_depth : int, optional
        The most cuts between a tree's root and a leaf. By default there is no limit.
    min_samples_leaf : int, default=1
        The fewest rows in a leaf. A row counts as often as it was drawn.
    max_features : float, int, {"sqrt", "log2"} or None, default=0.5
        The columns that are tried at each cut: a share, a count, a function of their number, or all of them.
    random_state : int or None, default=0
        Seeds the choice of rows and columns.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of the Gini impurity that a tree's cuts remove, averaged over the trees.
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
    >>> import numpy as np
    >>> X = np.linspace(0, 1, 30)[:, None]
    >>> model = ForestClassifier().fit(X, np.where(X[:, 0] > 0.7, "scrap", "good"))
    >>> model.predict([[0.1], [0.9]]).tolist()
    ['good', 'scrap']
    """

    output_scale = "probability"
