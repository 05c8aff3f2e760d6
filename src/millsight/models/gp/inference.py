"""From a tuned covariance to a Gaussian process's posterior: its mean as a form, and its spread on demand."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular
from scipy.optimize import minimize
from sklearn.utils import gen_batches

from millsight.forms import Form, Linear, Sum, Warp, Warped
from millsight.models.blend.sample import LOG_ODDS_PER_UNIT, Sample
from millsight.models.gp.covariance import STEPS, Covariance, Posterior, pairs_in_a_group
from millsight.models.gp.rich import RichCovariance
from millsight.models.gp.warping import learn_warp

KERNEL_POWERS = {"exponential": 1, "rbf": 2}
RANK_SHARE = 0.6  # Of a warped column, where ranks are mixed in.

FOLD_STEPS = 15  # Of tuning, for a fit that is only scored.
TUNING_SHARE_OF_ROWS = 0.25
MIN_TUNING_ROWS = 400
MAX_TUNING_ROWS = 1000
MAX_COLUMNS_AT_FULL_TUNING = 100  # A wider table is tuned on fewer rows, in the same time.
MAX_CENTRES = 1000
MAX_CLASS_ROWS = 10_000
ROWS_PER_BLOCK = 4000
KERNEL_ROWS_PER_BLOCK = 100

LATENT_LOG_ODDS_PER_UNIT = 6.0  # Of the process that was tuned on class indicators.
LATENT_OPTIMISER_OPTIONS = {"maxiter": 80, "ftol": 1e-6}
JITTER_SHARE_OF_SIGNAL = 1e-7
ROUNDING_SHARE_OF_SIGNAL = 1e-11


class Coefficients(NamedTuple):
    """What the posterior mean is made of, each with a last axis for the outputs."""

    weights: np.ndarray  # Of the centres.
    slopes: np.ndarray  # Of the columns.
    intercept: np.ndarray


def learn_process(sample: Sample, kernel: str) -> list[Form]:
    """The posterior mean at the most probable covariance, as a blend takes a member."""
    return [Process.tune(sample, kernel).mean()]


@dataclass(frozen=True, eq=False, kw_only=True)
class Process:
    """A Gaussian process on warped columns, with the rows that it is conditioned on."""

    warp: Warp
    covariance: Covariance | RichCovariance
    sample: Sample  # Its `X` is warped.
    centres: np.ndarray  # The warped rows that carry a kernel: all of them, in a small table.

    @classmethod
    def tune(cls, sample: Sample, kernel: str) -> Self:
        """Find the most probable covariance. The exponential kernel mixes ranks into its inputs."""
        power = KERNEL_POWERS[kernel]
        warp = learn_warp(sample.X, rank_share=RANK_SHARE if power == 1 else 0.0)
        warped = replace(sample, X=warp(sample.X))
        tuning = warped.take(warped.draw(_n_tuning_rows(*sample.X.shape)))
        posterior = Posterior(
            tuning.X, tuning.Y, groups=tuning.groups, power=power, is_classification=sample.is_classification
        )
        covariance = posterior.mode(FOLD_STEPS if sample.is_fold else STEPS)
        return cls(warp=warp, covariance=covariance, sample=warped, centres=warped.X[warped.draw(MAX_CENTRES)])

    def mean(self) -> Form:
        """The posterior mean, on the scale of the sample's `Y`. For classes, the most probable latent function."""
        coefficients = self._coefficients()
        kernel = self.covariance.form(self.centres, coefficients.weights)
        linear = Linear(coefficients.slopes, np.zeros_like(coefficients.intercept))
        return Warped(self.warp, Sum((kernel, linear), np.ones(2), coefficients.intercept))

    def std(self, X: np.ndarray) -> np.ndarray:
        """The standard deviation of a new measurement of a quantity at each row, on the scale of the sample's `Y`."""
        warped = self.warp(X)
        variance = self._exact_variance(warped) if self._is_exact else self._projected_variance(warped)
        return np.sqrt(variance.clip(0) + self.covariance.row_noise(warped))

    @property
    def _is_exact(self) -> bool:
        return len(self.centres) == len(self.sample.X)

    def _coefficients(self) -> Coefficients:
        sample = self.sample
        if sample.is_classification:
            basis = Basis(self.covariance, self.centres)
            return _latent_mode(basis, sample.take(sample.draw(MAX_CLASS_ROWS)))
        if not self._is_exact:
            basis = Basis(self.covariance, self.centres)
            precision, moments = _normal_equations(basis, sample)
            return basis.split(np.linalg.solve(precision, moments))
        weights = cho_solve(self._target_factor(), sample.Y, check_finite=False)
        return Coefficients(weights, self.covariance.linear * sample.X.T @ weights, weights.sum(axis=0))

    def _target_factor(self) -> tuple[np.ndarray, bool]:
        """The upper Cholesky factor of the observed targets' covariance. Only one matrix of that size is ever held."""
        X = self.sample.X
        covariance = self.covariance
        total = (covariance.linear * X) @ X.T
        for rows in gen_batches(len(X), KERNEL_ROWS_PER_BLOCK):
            total[rows, : rows.stop] += covariance.product(X[rows], X[: rows.stop]) + 1
        total.flat[:: len(X) + 1] += covariance.row_noise(X) + ROUNDING_SHARE_OF_SIGNAL * covariance.row_signal(X)
        firsts, seconds = pairs_in_a_group(self.sample.groups)
        shared_std = np.sqrt(covariance.row_shared(X))
        total[firsts, seconds] += shared_std[firsts] * shared_std[seconds]
        return cho_factor(total.T, overwrite_a=True, check_finite=False)

    def _exact_variance(self, X: np.ndarray) -> np.ndarray:
        """The function's posterior variance at warped rows (Rasmussen and Williams 2006, 2.26)."""
        covariance = self.covariance
        upper, _ = self._target_factor()
        variance = covariance.row_signal(X) + covariance.linear * np.square(X).sum(axis=1) + 1
        for rows in gen_batches(len(X), ROWS_PER_BLOCK):
            cross = covariance.product(self.centres, X[rows]) + covariance.linear * self.centres @ X[rows].T + 1
            variance[rows] -= np.square(solve_triangular(upper, cross, trans="T")).sum(axis=0)
        return variance

    def _projected_variance(self, X: np.ndarray) -> np.ndarray:
        """The same where only the centres carry a kernel, with the signal that they cannot express (ibid., 8.27)."""
        basis = Basis(self.covariance, self.centres)
        precision, _ = _normal_equations(basis, self.sample)
        root = cholesky(precision, lower=True)
        variance = np.empty(len(X))
        for rows in gen_batches(len(X), ROWS_PER_BLOCK):
            features = basis(X[rows])
            unexpressed = basis.unexpressed(X[rows], features)
            variance[rows] = unexpressed + np.square(solve_triangular(root, features.T, lower=True)).sum(axis=0)
        return variance


class Basis:
    """Features on which the process is a linear model with a standard normal prior: the subset of regressors.

    There is one for each centre, then one for each column, and then a constant.
    """

    def __init__(self, covariance: Covariance | RichCovariance, centres: np.ndarray) -> None:
        n_centres, n_columns = centres.shape
        self.covariance = covariance
        self.centres = centres
        self.size = n_centres + n_columns + 1
        jitter = JITTER_SHARE_OF_SIGNAL * np.diag(covariance.row_signal(centres))
        self.root = cholesky(covariance.product(centres, centres) + jitter, lower=True)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """The features of warped rows."""
        whitened = solve_triangular(self.root, self.covariance.product(X, self.centres).T, lower=True).T
        return np.hstack([whitened, np.sqrt(self.covariance.linear) * X, np.ones((len(X), 1))])

    def unexpressed(self, X: np.ndarray, features: np.ndarray) -> np.ndarray:
        """The variance of the signal that the centres cannot express, at warped rows with these features."""
        return self.covariance.row_signal(X) - np.square(features[:, : len(self.centres)]).sum(axis=1)

    def split(self, coefficients: np.ndarray) -> Coefficients:
        """From the features' coefficients, those of the centres, the columns and the constant."""
        of_centres, of_columns = np.split(coefficients[:-1], [len(self.centres)])
        return Coefficients(
            weights=solve_triangular(self.root.T, of_centres),
            slopes=np.sqrt(self.covariance.linear) * of_columns,
            intercept=coefficients[-1],
        )


def _n_tuning_rows(n_rows: int, n_columns: int) -> int:
    wanted = np.clip(TUNING_SHARE_OF_ROWS * n_rows, MIN_TUNING_ROWS, MAX_TUNING_ROWS)
    return int(wanted * min(1, (MAX_COLUMNS_AT_FULL_TUNING / n_columns) ** 0.5))


def _normal_equations(basis: Basis, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The posterior precision of the features' coefficients, and that times their mean.

    Every row counts, and a group's noise is taken as each row's own. Where every row is alone there is none: its
    variance was never learned, and is only the prior's.
    """
    noise = basis.covariance.row_noise(sample.X)
    if len(np.unique(sample.groups)) < len(sample.groups):
        noise = noise + basis.covariance.row_shared(sample.X)
    noise_std = np.sqrt(noise)[:, None]
    precision = np.eye(basis.size)
    moments = np.zeros((basis.size, sample.Y.shape[1]))
    for rows in gen_batches(len(sample.X), ROWS_PER_BLOCK):
        features = basis(sample.X[rows]) / noise_std[rows]
        precision += features.T @ features
        moments += features.T @ (sample.Y[rows] / noise_std[rows])
    return precision, moments


def _latent_mode(basis: Basis, sample: Sample) -> Coefficients:
    """The most probable latent function under a logistic or softmax likelihood."""
    n_outputs = sample.Y.shape[1]
    classes_per_score = 2 if n_outputs == 1 else 1  # A single score is the difference of two classes' functions.
    amplitude = LATENT_LOG_ODDS_PER_UNIT * np.sqrt(classes_per_score)
    features = amplitude * basis(sample.X)

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        loss, by_score = sample.log_loss(features @ flat.reshape(-1, n_outputs))
        return loss + flat @ flat / 2, (features.T @ by_score).ravel() + flat

    start = np.zeros(basis.size * n_outputs)
    best = minimize(objective, start, method="L-BFGS-B", jac=True, options=LATENT_OPTIMISER_OPTIONS).x
    return basis.split(amplitude / LOG_ODDS_PER_UNIT * best.reshape(-1, n_outputs))
