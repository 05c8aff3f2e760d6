"""What every built-in model inherits. A family supplies `_learn`, which returns a form."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from millsight.forms import Form
from millsight.forms.base import as_outputs
from millsight.models.parameters import Constraints, validates_parameters


class Model(BaseEstimator):
    """An estimator that predicts with `form_` alone, which is a function of the matrix that it was given."""

    form_: Form
    output_scale: ClassVar[str] = "prediction"
    is_tree_ensemble: ClassVar[bool] = False
    _parameter_constraints: ClassVar[Constraints] = {}

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Form:
        """Fit checked arrays. A classifier's `y` holds positions in `classes_`."""
        raise NotImplementedError

    def _matrix(self, X: ArrayLike) -> np.ndarray:
        """New rows, checked, as `form_` takes them."""
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=float)

    def _scores(self, X: ArrayLike) -> np.ndarray:
        matrix = self._matrix(X)
        return self.form_(matrix)


class Regressor(RegressorMixin, Model):
    """A model of a quantity."""

    @validates_parameters
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numbers, with no blanks.
        y : array-like of shape (n_samples,)
            The quantity to predict.

        Returns
        -------
        self
            The fitted model.
        """
        matrix, target = validate_data(self, X, y, y_numeric=True, dtype=float)
        self.form_ = self._learn(matrix, target.astype(float))
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict the quantity.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            New rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predictions, in the target's units.
        """
        return self._scores(X)[:, 0]


class Classifier(ClassifierMixin, Model):
    """A model of classes. Its form's scores are on `output_scale`: "log-odds", "margin" or "probability"."""

    output_scale = "log-odds"

    @validates_parameters
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numbers, with no blanks.
        y : array-like of shape (n_samples,)
            Each row's class.

        Returns
        -------
        self
            The fitted model.
        """
        matrix, labels = validate_data(self, X, y, dtype=float)
        self.form_ = self._learn(matrix, self._encode_classes(labels))
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Estimate the probability of each class, without the calibration that a run adds.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            New rows.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The probabilities, in the order of `classes_`.
        """
        scores = self._scores(X)
        are_proba = self.output_scale == "probability"
        if scores.shape[1] > 1:
            return scores if are_proba else softmax(scores, axis=1)
        second = scores.clip(0, 1) if are_proba else expit(scores)
        return np.hstack([1 - second, second])

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict the likeliest class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            New rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            One of `classes_` for each row.
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _encode_classes(self, labels: np.ndarray) -> np.ndarray:
        """Set `classes_`, and give each row's position in it."""
        check_classification_targets(labels)
        self.classes_, positions = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("A classifier needs two classes or more, and these rows hold one class.")
        return positions


def indicators(y: np.ndarray) -> np.ndarray:
    """From class positions, a column of zeros and ones for each output of a form.

    >>> indicators(np.array([0, 1, 1])).tolist()
    [[0.0], [1.0], [1.0]]
    """
    one_hot = np.eye(y.max() + 1)[y]
    return np.ascontiguousarray(as_outputs(one_hot))


def mean_and_spread(y: np.ndarray) -> tuple[float, float]:
    """What standardises a quantity. A constant one has a spread of 1."""
    return y.mean(), y.std() or 1.0
