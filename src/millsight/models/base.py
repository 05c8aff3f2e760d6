"""What every built-in model inherits. A family supplies `_learn`, which returns a form."""

from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from millsight.forms.base import Form


class Model(BaseEstimator):
    """An estimator whose whole learned state is `form_`, a function of the matrix that it was given."""

    output_scale = "prediction"
    ensemble = False  # Whether the form is the kind of tree ensemble that te2rules mines.

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Form:
        """Fit checked arrays. A classifier's `y` holds positions in `classes_`."""
        raise NotImplementedError

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.form_(validate_data(self, X, reset=False, dtype=float))

    form_: Form


class Regressor(RegressorMixin, Model):
    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float)
        self.form_ = self._learn(X, y.astype(float))
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X)[:, 0]


class Classifier(ClassifierMixin, Model):
    """Its scores are on `output_scale`: "log-odds", "margin" or "probability"."""

    output_scale = "log-odds"

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=float)
        self.form_ = self._learn(X, self._number_classes(y))
        return self

    def _number_classes(self, y: np.ndarray) -> np.ndarray:
        check_classification_targets(y)
        self.classes_, positions = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("A classifier needs two classes or more, and these rows hold one class.")
        return positions

    def predict_proba(self, X: Any) -> np.ndarray:
        return probabilities(self._scores(X), self.output_scale)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


def indicators(y: np.ndarray) -> np.ndarray:
    """From class positions, a column for each score of a form."""
    return np.ascontiguousarray(np.eye(y.max() + 1)[y, int(y.max() == 1) :])


def probabilities(scores: np.ndarray, scale: str) -> np.ndarray:
    """One column for each class, before any calibration."""
    if scores.shape[1] > 1:
        return scores if scale == "probability" else softmax(scores, axis=1)
    second = scores.clip(0, 1) if scale == "probability" else expit(scores)
    return np.hstack([1 - second, second])
