"""Gaussian processes with a length scale for each input, whose posterior mean has exact Shapley values."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from millsight.models.base import Classifier, Regressor
from millsight.models.blending import blend, make_folds, targets_of
from millsight.models.covariance import Covariance, learn_covariance
from millsight.models.forms import Form, Kernel, Linear, Sum

TUNING_ROWS = 500
CENTRES = 1500


@dataclass(frozen=True)
class Process:
    """A tuned process. Calling it conditions it on some rows."""

    offset: np.ndarray
    scale: np.ndarray
    covariance: Covariance

    def __call__(self, X: np.ndarray, Y: np.ndarray) -> Form:
        rows = np.random.default_rng(0).permutation(len(X))[:CENTRES]
        X, Y, c = X[rows], Y[rows], self.covariance
        Z = (X - self.offset) / self.scale
        total = c.signal * c.product(Z, Z) + c.linear * Z @ Z.T + 1 + c.noise * np.eye(len(Z))
        alpha = cho_solve(cho_factor(total), Y)
        slopes = c.linear * (Z / self.scale).T @ alpha
        zero = np.zeros(Y.shape[1])
        kernel = Kernel(X, c.signal * alpha, zero, c.rates / self.scale**c.power, c.power)
        return Sum((kernel, Linear(slopes, zero)), np.ones(2), alpha.sum(axis=0) - self.offset @ slopes)


def tune_process(X: np.ndarray, Y: np.ndarray, power: int) -> Process:
    offset, scale = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
    rows = np.random.default_rng(0).permutation(len(X))[:TUNING_ROWS]
    return Process(offset, scale, learn_covariance((X[rows] - offset) / scale, Y[rows], power))


class GPRegressor(Regressor):
    def __init__(self, power: int = 1, random_state: int | None = 0) -> None:
        self.power = power
        self.random_state = random_state

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Form:
        Y = targets_of(y, False)
        return Sum((tune_process(X, Y, self.power)(X, Y),), np.array([y.std()]), np.array([y.mean()]))


class GPClassifier(Classifier):
    def __init__(self, power: int = 1, random_state: int | None = 0) -> None:
        self.power = power
        self.random_state = random_state

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Form:
        process = tune_process(X, targets_of(y, True), self.power)
        return blend({"": process}, X, y, True, make_folds(None, X, y, None, self.random_state))[0]
