"""Gaussian processes with a length scale for each input, whose posterior mean has exact Shapley values."""

from functools import partial
from typing import ClassVar, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data
from threadpoolctl import threadpool_limits

from millsight.forms import Form, Sum
from millsight.models.base import Classifier, Regressor
from millsight.models.blend.blending import blend
from millsight.models.blend.sample import Sample
from millsight.models.gp.inference import KERNEL_POWERS, Process, learn_process
from millsight.models.parameters import CV, Constraints, one_of, validates_parameters


class GPRegressor(Regressor):
    """A Gaussian process with a length scale for each column, a linear part and learned noise.

    It needs no tuning, and its columns may be in any units.

    Parameters
    ----------
    kernel : {"rbf", "exponential"}, optional
        The default, "rbf", suits smooth responses. "exponential" follows kinks and steps.
    random_state : int or None, default=0
        Seeds the choice of rows in a large table.

    Attributes
    ----------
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
    >>> model = GPRegressor().fit(X, np.sin(3 * X[:, 0]))
    >>> mean, std = model.predict([[0.5], [1.2]], return_std=True)
    >>> float(mean[0].round(2)), bool(std[0] < std[1])
    (1.0, True)
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "kernel": [one_of(*KERNEL_POWERS), None],
        "random_state": ["random_state"],
    }

    def __init__(self, kernel: str | None = None, random_state: int | None = 0) -> None:
        self.kernel = kernel
        self.random_state = random_state

    @overload
    def predict(self, X: ArrayLike, *, return_std: Literal[False] = False) -> np.ndarray: ...

    @overload
    def predict(self, X: ArrayLike, *, return_std: Literal[True]) -> tuple[np.ndarray, np.ndarray]: ...

    def predict(self, X: ArrayLike, *, return_std: bool = False) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """Predict the quantity.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            New rows.
        return_std : bool, default=False
            Whether to give the standard deviations too.

        Returns
        -------
        mean : ndarray of shape (n_samples,)
            The posterior mean, in the target's units.
        std : ndarray of shape (n_samples,)
            Only with `return_std`: the standard deviation of a new measurement, which includes the learned noise.
        """
        matrix = self._matrix(X)
        mean = self.form_(matrix)[:, 0]
        if not return_std:
            return mean
        return mean, self._process.sample.y.std() * self._process.std(matrix)

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Form:
        sample = Sample.of_quantity(X, y, seed=self.random_state)
        with threadpool_limits(1):
            self._process = Process.tune(sample, kernel=self.kernel or "rbf")
            standard = self._process.mean()
        return Sum((standard,), weights=np.array([y.std()]), intercept=np.array([y.mean()]))


class GPClassifier(Classifier):
    """A latent Gaussian process, tuned on class indicators and calibrated on held-out rows.

    It needs no tuning, and its columns may be in any units.

    Parameters
    ----------
    kernel : {"rbf", "exponential"}, optional
        The default, "exponential", follows kinks and steps. "rbf" suits smooth boundaries.
    random_state : int or None, default=0
        Seeds the folds, and the choice of rows in a large table.
    cv : int, splitter or list of (train, test), optional
        The folds that calibrate the probabilities. A count means folds of whole groups, and the default is five.

    Attributes
    ----------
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
    >>> model = GPClassifier().fit(X, abs(X[:, 0] - 0.5) > 0.3)
    >>> model.predict([[0.0], [0.5], [1.0]]).tolist()
    [True, False, True]
    """

    _parameter_constraints: ClassVar[Constraints] = GPRegressor._parameter_constraints | {"cv": ["cv_object"]}

    def __init__(self, kernel: str | None = None, random_state: int | None = 0, cv: CV | None = None) -> None:
        self.kernel = kernel
        self.random_state = random_state
        self.cv = cv

    @validates_parameters
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the process on every fold, to calibrate it, and then on all rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numbers, with no blanks.
        y : array-like of shape (n_samples,)
            Each row's class.
        groups : array-like of shape (n_samples,), optional
            Each row's lot or batch. The rows of a group stay in one fold.

        Returns
        -------
        self
            The fitted model.
        """
        matrix, labels = validate_data(self, X, y, dtype=float)
        sample = Sample.of_classes(matrix, self._encode_classes(labels), seed=self.random_state, groups=groups)
        learner = partial(learn_process, kernel=self.kernel or "exponential")
        with threadpool_limits(1):
            self.form_, _ = blend({"process": learner}, sample, sample.folds(self.cv))
        return self
