"""Gaussian processes with a length scale for each input, whose posterior mean has exact Shapley values."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize
from sklearn.utils import gen_batches
from sklearn.utils.validation import validate_data
from threadpoolctl import threadpool_limits

from millsight.errors import UserError
from millsight.forms.base import Form, Kernel, Linear, Sum
from millsight.forms.warp import Warped, learn_warp
from millsight.models.base import Classifier, Model, Regressor
from millsight.models.blend.blending import Learner, blend
from millsight.models.blend.sample import LOG_ODDS, Sample
from millsight.models.gp.covariance import Covariance, Posterior, same_group

CENTRES = 1000
BLOCK_ROWS = 4000
CLASS_ROWS = 10_000
LATENT_SPREAD = 6.0  # Log-odds for each unit of the process that was tuned on class indicators.
KERNELS = {"exponential": 1, "rbf": 2}  # Each kernel's power.
RANK_SHARE = 0.6


def learn_process(sample: Sample, kernel: str, ranks: bool = False) -> list[Form]:
    """The posterior mean, at the most probable covariance. The rough kernel always mixes ranks into its inputs."""
    power = KERNELS[kernel]
    warp = learn_warp(sample.X, RANK_SHARE if ranks or power == 1 else 0.0)
    X, (n, d) = warp(sample.X), sample.X.shape
    rows = sample.draw(int(np.clip(n / 4, 400, 1000) * min(1, (100 / d) ** 0.5)))
    c = Posterior(X[rows], sample.Y[rows], sample.groups[rows], power, sample.prior is not None).mode()
    centres = X[sample.draw(CENTRES)]
    if sample.prior is not None:
        weights, slopes, intercept = _logistic(Basis(c, centres), replace(sample, X=X).take(sample.draw(CLASS_ROWS)))
    elif n > CENTRES:
        weights, slopes, intercept = _projected(Basis(c, centres), X, sample.Y)
    else:
        weights = np.linalg.solve(c.total(X, c.product(X, X), X @ X.T, same_group(sample.groups)), sample.Y)
        slopes, intercept = c.linear * X.T @ weights, weights.sum(axis=0)
    zero = np.zeros_like(intercept)
    parts = Kernel(centres, c.signal * weights, zero, c.rates, power), Linear(slopes, zero)
    return [Warped(warp, Sum(parts, np.ones(2), intercept))]


class Basis:
    """Features on which the process is a linear model with a standard normal prior: the subset of regressors."""

    def __init__(self, covariance: Covariance, centres: np.ndarray) -> None:
        self.covariance, self.centres, self.size = covariance, centres, sum(centres.shape) + 1
        jitter = 1e-7 * covariance.signal * np.eye(len(centres))
        self.root = cholesky(covariance.product(centres, centres) + jitter, lower=True)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        whitened = solve_triangular(self.root, self.covariance.product(X, self.centres).T, lower=True).T
        return np.hstack([whitened, np.sqrt(self.covariance.linear) * X, np.ones((len(X), 1))])

    def split(self, coefficients: np.ndarray) -> tuple[np.ndarray, ...]:
        """The centres' weights, the columns' slopes and the intercept."""
        kernel, linear = np.split(coefficients[:-1], [len(self.centres)])
        return solve_triangular(self.root.T, kernel), np.sqrt(self.covariance.linear) * linear, coefficients[-1]


def _projected(basis: Basis, X: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, ...]:
    """Every row counts, but only the centres carry a kernel, and a group's noise is taken as each row's own."""
    spread = np.sqrt(basis.covariance.row_noise(X) + basis.covariance.shared)[:, None]
    precision, moments = np.eye(basis.size), np.zeros((basis.size, Y.shape[1]))
    for rows in gen_batches(len(X), BLOCK_ROWS):
        features = basis(X[rows]) / spread[rows]
        precision += features.T @ features
        moments += features.T @ (Y[rows] / spread[rows])
    return basis.split(np.linalg.solve(precision, moments))


def _logistic(basis: Basis, sample: Sample) -> tuple[np.ndarray, ...]:
    """The most probable latent function under a logistic or softmax likelihood."""
    outputs = sample.Y.shape[1]
    amplitude = LATENT_SPREAD * np.sqrt(2 if outputs == 1 else 1)  # One score is the difference of two classes'.
    features = amplitude * basis(sample.X)

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        loss, excess = sample.log_loss(features @ flat.reshape(-1, outputs))
        return loss + flat @ flat / 2, (features.T @ excess).ravel() + flat

    options = {"maxiter": 80, "ftol": 1e-6}
    found = minimize(objective, np.zeros(basis.size * outputs), method="L-BFGS-B", jac=True, options=options).x
    return basis.split(amplitude / LOG_ODDS * found.reshape(-1, outputs))


class GaussianProcess(Model):
    """`kernel` is "rbf" (smooth; a quantity's default) or "exponential" (kinks and steps; the default for classes)."""

    def __init__(self, kernel: str | None = None, random_state: int | None = 0) -> None:
        self.kernel = kernel
        self.random_state = random_state

    def _learner(self, usual_kernel: str) -> Learner:
        kernel = self.kernel or usual_kernel
        if kernel not in KERNELS:
            raise UserError(f"A Gaussian process has no kernel {kernel!r}. Choose {' or '.join(KERNELS)}.")
        return partial(learn_process, kernel=kernel)


class GPRegressor(GaussianProcess, Regressor):
    """A Gaussian process for a quantity."""

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Form:
        with threadpool_limits(1):
            parts = self._learner("rbf")(Sample.of(X, y, False, self.random_state))
        return Sum(tuple(parts), np.array([y.std()]), np.array([y.mean()]))


class GPClassifier(GaussianProcess, Classifier):
    """A latent Gaussian process, tuned on class indicators and calibrated on the folds of `cv`.

    `cv` is a count, a splitter, or a list of (train, test) positions. A count keeps `groups` whole.
    """

    def __init__(self, kernel: str | None = None, random_state: int | None = 0, cv: Any = None) -> None:
        super().__init__(kernel, random_state)
        self.cv = cv

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=float)
        sample = Sample.of(X, self._number_classes(y), True, self.random_state, groups)
        with threadpool_limits(1):
            self.form_ = blend({"process": self._learner("exponential")}, sample, sample.folds(self.cv))[0]
        return self
