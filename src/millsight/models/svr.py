"""Support vector machines with an RBF kernel."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, SVR

from millsight.forms.base import Kernel
from millsight.forms.from_sklearn import rbf_form
from millsight.models.base import Classifier, Regressor

STEPS_PER_ROW = 50  # Solutions that need more are far too wiggly to win a search, and would take most of its time.


class SVRegressor(Regressor):
    """`C` and `epsilon` count in the target's standard deviations, and `gamma` in the inputs' total variance."""

    def __init__(self, C: float = 3.0, epsilon: float = 0.1, gamma: float = 0.5) -> None:
        self.C = C
        self.epsilon = epsilon
        self.gamma = gamma

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Kernel:
        mean, spread = y.mean(), y.std() or 1.0
        form = rbf_form(_solve(SVR(C=self.C, epsilon=self.epsilon), self.gamma, X, (y - mean) / spread))
        return Kernel(form.centres, form.weights * spread, form.intercept * spread + mean, form.rates)


class SVClassifier(Classifier):
    """Classes weigh equally. Several classes get one-against-rest margins, which add up over inputs as votes do not."""

    output_scale = "margin"

    def __init__(self, C: float = 1.0, gamma: float = 1.0) -> None:
        self.C = C
        self.gamma = gamma

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Kernel:
        labels = [1] if y.max() == 1 else range(y.max() + 1)
        machines = [_solve(SVC(C=self.C, class_weight="balanced"), self.gamma, X, y == label) for label in labels]
        weights = np.zeros((len(X), len(machines)))
        for k, machine in enumerate(machines):
            weights[machine.support_, k] = machine.dual_coef_[0]
        used = weights.any(axis=1)
        intercept = np.concatenate([machine.intercept_ for machine in machines])
        return Kernel(X[used], weights[used], intercept, rbf_form(machines[0]).rates)


def _solve(machine: Any, gamma: float, X: np.ndarray, y: np.ndarray) -> Any:
    machine.gamma = gamma / (X.var(axis=0).sum() or 1.0)
    machine.max_iter = max(20_000, STEPS_PER_ROW * len(X))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return machine.fit(X, y)
