"""Support vector machines with an RBF kernel."""

import warnings
from dataclasses import replace
from typing import ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, SVR

from millsight.forms import Kernel
from millsight.forms.from_sklearn import rbf_form
from millsight.models.base import Classifier, Model, Regressor, indicators, mean_and_spread
from millsight.models.parameters import NOT_NEGATIVE, POSITIVE, Constraints

# A solution that needs more steps is far too wiggly to win a search, and would take most of its time.
SOLVER_STEPS_PER_ROW = 50
MIN_SOLVER_STEPS = 20_000


class _Machine(Model):
    form_: Kernel
    gamma: float

    @property
    def support_vectors_(self) -> np.ndarray:
        """The training rows that have a weight."""
        return self.form_.centres

    @property
    def dual_coef_(self) -> np.ndarray:
        """The support vectors' weights, one row for each score."""
        return self.form_.weights.T

    @property
    def intercept_(self) -> np.ndarray:
        """The constant in each score."""
        return self.form_.intercept

    def _solve(self, machine: SVC | SVR, X: np.ndarray, y: np.ndarray) -> SVC | SVR:
        total_variance = X.var(axis=0).sum() or 1.0
        machine.gamma = self.gamma / total_variance
        machine.max_iter = max(MIN_SOLVER_STEPS, SOLVER_STEPS_PER_ROW * len(X))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return machine.fit(X, y)


class SVRegressor(Regressor, _Machine):
    """Support vector regression with an RBF kernel, and parameters that are relative to the data's spread.

    The kernel treats all columns alike, so they should share a scale.

    Parameters
    ----------
    C : float, default=3.0
        The most weight that one row may have, in the target's standard deviations.
    epsilon : float, default=0.1
        The largest error that costs nothing, in the target's standard deviations.
    gamma : float, default=0.5
        How fast the kernel falls with squared distance, which is counted in the columns' total variance.

    Attributes
    ----------
    support_vectors_ : ndarray of shape (n_support, n_features_in_)
        The training rows that have a weight.
    dual_coef_ : ndarray of shape (1, n_support)
        Their weights, in the target's units.
    intercept_ : ndarray of shape (1,)
        The prediction far from every support vector.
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
    >>> model = SVRegressor().fit(X, 200 + 50 * np.sin(3 * X[:, 0]))
    >>> model.predict([[0.5]]).round(-1).tolist()
    [250.0]
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "C": [POSITIVE],
        "epsilon": [NOT_NEGATIVE],
        "gamma": [NOT_NEGATIVE],
    }

    def __init__(self, C: float = 3.0, epsilon: float = 0.1, gamma: float = 0.5) -> None:
        self.C = C
        self.epsilon = epsilon
        self.gamma = gamma

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Kernel:
        mean, spread = mean_and_spread(y)
        machine = self._solve(SVR(C=self.C, epsilon=self.epsilon), X, (y - mean) / spread)
        standard = rbf_form(machine)
        return replace(standard, weights=standard.weights * spread, intercept=standard.intercept * spread + mean)


class SVClassifier(Classifier, _Machine):
    """A support vector classifier with an RBF kernel, in which the classes weigh equally.

    Each of several classes gets a margin against the rest, since margins add up over inputs as votes do not. The
    kernel treats all columns alike, so they should share a scale.

    Parameters
    ----------
    C : float, default=1.0
        The most weight that one row may have, before the classes are balanced.
    gamma : float, default=1.0
        How fast the kernel falls with squared distance, which is counted in the columns' total variance.

    Attributes
    ----------
    support_vectors_ : ndarray of shape (n_support, n_features_in_)
        The training rows that have a weight.
    dual_coef_ : ndarray of shape (1, n_support) or (n_classes, n_support)
        Their weights in the margin of the second of two classes, or of each of more.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The margins far from every support vector.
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
    >>> model = SVClassifier().fit(X, abs(X[:, 0] - 0.5) > 0.3)
    >>> model.predict([[0.0], [0.5], [1.0]]).tolist()
    [True, False, True]
    """

    output_scale = "margin"
    _parameter_constraints: ClassVar[Constraints] = {"C": [POSITIVE], "gamma": [NOT_NEGATIVE]}

    def __init__(self, C: float = 1.0, gamma: float = 1.0) -> None:
        self.C = C
        self.gamma = gamma

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Kernel:
        memberships = indicators(y).T.astype(bool)
        machines = [self._solve(SVC(C=self.C, class_weight="balanced"), X, is_member) for is_member in memberships]
        weights = np.zeros((len(X), len(machines)))
        for output, machine in enumerate(machines):
            weights[machine.support_, output] = machine.dual_coef_[0]
        is_support = weights.any(axis=1)
        return Kernel(
            centres=X[is_support],
            weights=weights[is_support],
            intercept=np.concatenate([machine.intercept_ for machine in machines]),
            rates=rbf_form(machines[0]).rates,
        )
