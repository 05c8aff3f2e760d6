"""Ridge regression and its logistic counterpart."""

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from millsight.forms.base import Linear
from millsight.forms.from_sklearn import linear_form
from millsight.models.base import Classifier, Model, Regressor


class _Penalised(Model):
    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha


class LinearRegressor(Regressor, _Penalised):
    def _learn(self, X: np.ndarray, y: np.ndarray) -> Linear:
        return linear_form(Ridge(alpha=self.alpha).fit(X, y))


class LinearClassifier(Classifier, _Penalised):
    def _learn(self, X: np.ndarray, y: np.ndarray) -> Linear:
        weights = np.full(len(y), 1 / self.alpha)  # The penalty's own name differs between scikit-learn's releases.
        return linear_form(LogisticRegression(max_iter=2000).fit(X, y, weights))
