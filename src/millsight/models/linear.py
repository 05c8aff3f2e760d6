"""Ridge regression and its logistic counterpart."""

from typing import ClassVar

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from millsight.forms import Linear
from millsight.forms.from_sklearn import linear_form
from millsight.models.base import Classifier, Model, Regressor
from millsight.models.parameters import NOT_NEGATIVE, Constraints

MAX_SOLVER_STEPS = 2000


class _Penalised(Model):
    form_: Linear
    _parameter_constraints: ClassVar[Constraints] = {"alpha": [NOT_NEGATIVE]}

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha


class LinearRegressor(Regressor, _Penalised):
    """Ridge regression.

    The penalty treats all columns alike, so they should share a scale.

    Parameters
    ----------
    alpha : float, default=1.0
        The weight of the penalty on squared coefficients. Zero is ordinary least squares.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features_in_,)
        Each column's coefficient.
    intercept_ : float
        The prediction for a row of zeros.
    form_ : Form
        The fitted function, as plain arrays.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` was a DataFrame with text for names.

    Examples
    --------
    >>> model = LinearRegressor(alpha=0).fit([[0], [1], [2]], [1, 3, 5])
    >>> model.coef_.round(6).tolist(), round(model.intercept_, 6)
    ([2.0], 1.0)
    """

    @property
    def coef_(self) -> np.ndarray:
        """Each column's coefficient."""
        return self.form_.weights[:, 0]

    @property
    def intercept_(self) -> float:
        """The prediction for a row of zeros."""
        return float(self.form_.intercept[0])

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Linear:
        return linear_form(Ridge(alpha=self.alpha).fit(X, y))


class LinearClassifier(Classifier, _Penalised):
    """Logistic regression with a ridge penalty.

    The penalty treats all columns alike, so they should share a scale.

    Parameters
    ----------
    alpha : float, default=1.0
        The weight of the penalty on squared coefficients: the inverse of scikit-learn's `C`. Zero is no penalty.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features_in_) or (n_classes, n_features_in_)
        Each column's coefficient in log-odds: for the second of two classes, or for each of more.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The log-odds of a row of zeros.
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
    >>> model = LinearClassifier().fit([[0], [1], [4], [5]], ["good", "good", "scrap", "scrap"])
    >>> model.predict([[6]]).tolist(), model.coef_.shape
    (['scrap'], (1, 1))
    """

    @property
    def coef_(self) -> np.ndarray:
        """Each column's coefficient in log-odds."""
        return self.form_.weights.T

    @property
    def intercept_(self) -> np.ndarray:
        """The log-odds of a row of zeros."""
        return self.form_.intercept

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Linear:
        if self.alpha == 0:
            return linear_form(LogisticRegression(C=np.inf, max_iter=MAX_SOLVER_STEPS).fit(X, y))
        row_weights = np.full(len(y), 1 / self.alpha)  # Lighter rows are a heavier penalty.
        return linear_form(LogisticRegression(max_iter=MAX_SOLVER_STEPS).fit(X, y, sample_weight=row_weights))
