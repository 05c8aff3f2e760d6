"""A quadratic response surface on decorrelated inputs, on which low-variance directions can carry signal.

It is a Gaussian process with the kernel 1 + x·z + curvature · (x·z)², where each x·z is taken after dividing the
principal components by √(variance + floor). The floors, the curvature and the noise maximise the marginal likelihood.
"""

from itertools import product

import numpy as np

from millsight.forms.base import Form, Linear, Quadratic, Sum
from millsight.forms.warp import Warped, learn_warp
from millsight.models.blend.sample import Sample

FLOORS = (10.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6)  # For standardised inputs; the first hardly decorrelates them.
LINEAR_FLOORS = (1.0, 0.01)  # The linear part's, as a share of the quadratic part's.
CURVATURES = (0.03, 0.3)
NOISES = np.logspace(-5, 1.5, 14)
MOST_COLUMNS = 200
TUNING_ROWS = 250
FITTING_ROWS = 1500
ROUNDING_MARGIN = 3.0  # A direction with less than this many times the variance of rounding is left out.
MAX_SET_LEVELS = 12  # A column with so few values holds settings, which are exact.


def learn_surface(sample: Sample) -> list[Form]:
    """For a quantity only: labels say too little to learn low-variance directions."""
    if sample.prior is not None or sample.X.shape[1] > MOST_COLUMNS:
        return []
    sample = sample.take(sample.draw(FITTING_ROWS))
    warp, rows = learn_warp(sample.X, 0.0), sample.draw(TUNING_ROWS)
    X, Y = warp(sample.X), sample.Y
    variances, axes = np.linalg.eigh(X.T @ X / len(X))
    variances = variances.clip(1e-12)
    real = variances > ROUNDING_MARGIN * _rounding_variances(X) @ np.square(axes)
    least = variances[real & (variances > 1e-10)].min(initial=1.0)

    def dual(floor: float) -> np.ndarray:
        """The rows as vectors whose products with any row are the decorrelated x·z."""
        shares = real / (variances + floor)
        return X @ (axes * shares) @ axes.T / max(variances @ shares, 1e-6)

    duals = [[dual(floor * share) for share in LINEAR_FLOORS] for floor in FLOORS if floor >= least / 10]
    trials = [(linear, own[0], curvature) for own in duals for linear, curvature in product(own, CURVATURES)]
    fits = [_best_noise(_kernel(X[rows], a[rows], b[rows], curvature), Y[rows]) for a, b, curvature in trials]
    (_, noise), (linear, curved, curvature) = min(zip(fits, trials, strict=True), key=lambda pair: pair[0])
    weights = np.linalg.solve(_kernel(X, linear, curved, curvature) + noise * np.eye(len(X)), Y)
    matrices = np.stack([curvature * (curved.T * column) @ curved for column in weights.T])
    parts = Quadratic(matrices), Linear(linear.T @ weights, np.zeros(Y.shape[1]))
    return [Warped(warp, Sum(parts, np.ones(2), weights.sum(axis=0)))]


def _rounding_variances(X: np.ndarray) -> np.ndarray:
    """The variance that rounding adds to each column, whose step is the least gap between its values."""
    gaps = np.diff(np.sort(X, axis=0), axis=0)
    distinct = gaps > 1e-9
    steps = np.where(distinct, gaps, np.inf).min(axis=0, initial=np.inf)
    return np.where(distinct.sum(axis=0) >= MAX_SET_LEVELS, np.square(steps) / 12, 0.0)


def _kernel(X: np.ndarray, linear: np.ndarray, curved: np.ndarray, curvature: float) -> np.ndarray:
    return 1 + X @ linear.T + curvature * (X @ curved.T) ** 2


def _best_noise(kernel: np.ndarray, Y: np.ndarray) -> tuple[float, float]:
    """The least deviance, with the overall scale at its best, and the noise that gives it."""
    strengths, directions = np.linalg.eigh(kernel)
    totals = strengths.clip(0) + NOISES[:, None]
    misfits = (1 / totals) @ np.square(directions.T @ Y).sum(axis=1)
    deviances = len(Y) * np.log(misfits + 1e-300) + np.log(totals).sum(axis=1)
    return deviances.min(), NOISES[deviances.argmin()]
