"""A quadratic response surface on whitened inputs, so that low-variance components can carry signal.

It is a Gaussian process with the kernel 1 + x·z + curvature · (x·z)², where each x·z is taken after dividing the
principal components by √(variance + floor). The likeliest few choices of floors and curvature are averaged.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from millsight.forms import Form, Linear, Quadratic, Sum, Warped
from millsight.models.blend.sample import Sample
from millsight.models.gp.warping import learn_warp

VARIANCE_FLOORS = (10.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6)  # For standardised inputs; the first hardly whitens them.
LINEAR_FLOOR_SHARES = (1.0, 0.01)  # The linear part's floor, as a share of the quadratic part's.
CURVATURES = (0.03, 0.3)
NOISE_VARIANCES = np.logspace(-5, 1.5, 14)

DEVIANCE_SCALE = 10.0  # Five times the likelihood's own, since no candidate is the truth.
MAX_AVERAGED = 4
MAX_AVERAGED_ROWS = 400  # With more, the candidates agree and each costs much.
MIN_LIKELIHOOD_RATIO = 0.05

MAX_COLUMNS = 200
MAX_TUNING_ROWS = 250
MAX_FOLD_TUNING_ROWS = 150  # For a fit that is only scored.
MAX_FITTING_ROWS = 1500

MIN_RATIO_TO_ROUNDING = 3.0  # A component with less than this many times the variance of rounding is left out.
MIN_STEPS_IF_MEASURED = 12  # A column with fewer steps between its values holds settings, which are exact.
MAX_RATIO_TO_FLOOR = 10  # A floor that is farther below every component's variance changes nothing.

# Below these, a standardised number is only floating-point error.
MIN_VARIANCE = 1e-12
MIN_REAL_VARIANCE = 1e-10
MIN_TOTAL_VARIANCE = 1e-6
MIN_GAP = 1e-9
TINY = 1e-300


@dataclass(frozen=True, eq=False)
class _SurfaceKernel:
    """One candidate kernel. Each array holds the rows as vectors whose product with any row is the whitened x·z."""

    linear: np.ndarray
    curved: np.ndarray
    curvature: float

    def matrix(self, X: np.ndarray) -> np.ndarray:
        return 1 + X @ self.linear.T + self.curvature * (X @ self.curved.T) ** 2

    def coefficients(self, X: np.ndarray, Y: np.ndarray, *, noise: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The posterior mean's quadratic matrices, slopes and intercept, for each output."""
        weights = np.linalg.solve(self.matrix(X) + noise * np.eye(len(X)), Y)
        matrices = [self.curvature * (self.curved.T * column) @ self.curved for column in weights.T]
        return np.stack(matrices), self.linear.T @ weights, weights.sum(axis=0)

    def take(self, rows: np.ndarray) -> "_SurfaceKernel":
        return _SurfaceKernel(self.linear[rows], self.curved[rows], self.curvature)


class _Fit(NamedTuple):
    deviance: float
    noise: float


def learn_surface(sample: Sample) -> list[Form]:
    """The surface, for a quantity only: labels say too little to learn low-variance components."""
    if sample.is_classification or sample.X.shape[1] > MAX_COLUMNS:
        return []
    fitting = sample.take(sample.draw(MAX_FITTING_ROWS))
    warp = learn_warp(fitting.X, rank_share=0.0)
    X, Y = warp(fitting.X), fitting.Y

    rows = fitting.draw(MAX_FOLD_TUNING_ROWS if sample.is_fold else MAX_TUNING_ROWS)
    kernels = _candidate_kernels(X)
    fits = [_best_noise(kernel.take(rows).matrix(X[rows]), Y[rows]) for kernel in kernels]
    n_averaged = MAX_AVERAGED if len(X) <= MAX_AVERAGED_ROWS else 1
    shares = _shares(np.array([fit.deviance for fit in fits]), n_averaged)

    kept = np.flatnonzero(shares)
    coefficients = [kernels[k].coefficients(X, shares[k] * Y, noise=fits[k].noise) for k in kept]
    matrices, slopes, intercept = (np.sum(terms, axis=0) for terms in zip(*coefficients, strict=True))
    linear = Linear(slopes, np.zeros(Y.shape[1]))
    return [Warped(warp, Sum((Quadratic(matrices), linear), np.ones(2), intercept))]


def _shares(deviances: np.ndarray, n_averaged: int) -> np.ndarray:
    """Each candidate's part in the average, by its tempered likelihood. All but the likeliest few have none."""
    likelihoods = np.exp((deviances.min() - deviances) / DEVIANCE_SCALE)
    likelihoods[np.argsort(deviances, kind="stable")[n_averaged:]] = 0
    likelihoods[likelihoods < MIN_LIKELIHOOD_RATIO] = 0
    return likelihoods / likelihoods.sum()


def _candidate_kernels(X: np.ndarray) -> list[_SurfaceKernel]:
    eigenvalues, axes = np.linalg.eigh(X.T @ X / len(X))
    variances = eigenvalues.clip(MIN_VARIANCE)
    is_real = variances > MIN_RATIO_TO_ROUNDING * _rounding_variances(X) @ np.square(axes)
    least_variance = variances[is_real & (variances > MIN_REAL_VARIANCE)].min(initial=1.0)

    def whitened(floor: float) -> np.ndarray:
        precisions = np.where(is_real, 1 / (variances + floor), 0.0)
        return X @ (axes * precisions) @ axes.T / max(variances @ precisions, MIN_TOTAL_VARIANCE)

    kernels = []
    for floor in VARIANCE_FLOORS:
        if floor < least_variance / MAX_RATIO_TO_FLOOR:
            break
        by_share = {share: whitened(floor * share) for share in LINEAR_FLOOR_SHARES}
        for linear, curvature in product(by_share.values(), CURVATURES):
            kernels.append(_SurfaceKernel(linear, by_share[1.0], curvature))
    return kernels


def _rounding_variances(X: np.ndarray) -> np.ndarray:
    """The variance that rounding adds to each column, whose step is the least gap between its values."""
    gaps = np.diff(np.sort(X, axis=0), axis=0)
    is_step = gaps > MIN_GAP
    steps = np.where(is_step, gaps, np.inf).min(axis=0, initial=np.inf)
    is_measured = is_step.sum(axis=0) >= MIN_STEPS_IF_MEASURED
    return np.where(is_measured, np.square(steps) / 12, 0.0)  # The variance of an error that is uniform over a step.


def _best_noise(kernel: np.ndarray, Y: np.ndarray) -> _Fit:
    """The least deviance, with the overall scale at its best, and the noise that gives it."""
    eigenvalues, eigenvectors = np.linalg.eigh(kernel)
    variances = eigenvalues.clip(0) + NOISE_VARIANCES[:, None]
    misfits = (1 / variances) @ np.square(eigenvectors.T @ Y).sum(axis=1)
    deviances = len(Y) * np.log(misfits + TINY) + np.log(variances).sum(axis=1)
    return _Fit(deviances.min(), NOISE_VARIANCES[deviances.argmin()])
