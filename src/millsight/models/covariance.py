"""A Gaussian process's covariance: a product kernel, a linear part and noise, fitted by marginal likelihood."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.linalg import lapack
from scipy.optimize import minimize

STEPS = 40
SPREAD = 1.2  # Prior standard deviation of the log length scales around their own mean.
LOG_VARIANCES = np.log([1.0, 0.1, 0.1])  # Prior means: kernel, linear part, noise.
VARIANCE_SPREAD = np.array([2.0, 3.0, 3.0])


@dataclass(frozen=True)
class Covariance:
    """signal · exp(−Σ_j rates_j |x_j − z_j|^power) + linear · x·z + 1, for standardised inputs and targets."""

    power: int
    rates: np.ndarray
    signal: float
    linear: float
    noise: float

    def product(self, X: np.ndarray, Z: np.ndarray) -> np.ndarray:
        """The product kernel alone, without its variance."""
        stretch = self.rates ** (1 / self.power)
        X, Z = X * stretch, Z * stretch
        if self.power == 1:
            exponent = -_city_blocks(X, np.ascontiguousarray(Z.T))
        else:
            exponent = (2 * X) @ Z.T - (X**2).sum(axis=1)[:, None] - (Z**2).sum(axis=1)
        return np.exp(exponent.clip(-60, 0, out=exponent), out=exponent)


def learn_covariance(X: np.ndarray, Y: np.ndarray, power: int) -> Covariance:
    """The most probable covariance, shared by the columns of `Y`."""
    d = X.shape[1]
    start = np.r_[np.full(d, _usual_length(d, power)), LOG_VARIANCES]
    bounds = [(value - 7, value + 7) for value in start[:d]] + [(-9, 7), (-12, 9), (-11, 2)]
    options = {"maxiter": STEPS, "maxfun": STEPS + 10, "ftol": 1e-5}
    found = minimize(surprise, start, (X, Y, X @ X.T, power), "L-BFGS-B", jac=True, bounds=bounds, options=options)
    return _decode(found.x, power)


def surprise(logs: np.ndarray, X: np.ndarray, Y: np.ndarray, gram: np.ndarray, power: int) -> tuple[float, np.ndarray]:
    """The negative log posterior of the log length scales and log variances, and its gradient."""
    (n, d), outputs = X.shape, Y.shape[1]
    covariance = _decode(logs, power)
    kernel = covariance.signal * covariance.product(X, X)
    total = kernel + covariance.linear * gram + 1
    total.flat[:: n + 1] += covariance.noise
    factor, _ = lapack.dpotrf(total.T, lower=True, overwrite_a=True)
    alpha, _ = lapack.dpotrs(factor, Y, lower=True)
    value = 0.5 * np.vdot(Y, alpha) + outputs * np.log(factor.diagonal()).sum()
    half, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    slope = outputs * (half + half.T) - alpha @ alpha.T  # Twice the derivative by each entry of `total`.
    slope.flat[:: n + 1] -= outputs * half.diagonal()
    kernel *= slope
    if power == 1:
        by_column = _weighted_gaps(np.ascontiguousarray(X.T), kernel)
    else:
        by_column = 2 * (kernel.sum(axis=1) @ X**2 - ((kernel @ X) * X).sum(axis=0))
    by_variance = kernel.sum(), covariance.linear * np.vdot(slope, gram), covariance.noise * slope.trace()
    gradient = 0.5 * np.r_[power * covariance.rates * by_column, by_variance]

    mean = logs[:d].mean()
    lengths, shift = (logs[:d] - mean) / SPREAD, mean - _usual_length(d, power)
    variances = (logs[d:] - LOG_VARIANCES) / VARIANCE_SPREAD
    value += 0.5 * (lengths @ lengths + shift**2 + variances @ variances)
    return value, gradient + np.r_[lengths / SPREAD + shift / d, variances / VARIANCE_SPREAD]


def _usual_length(d: int, power: int) -> float:
    """The log length scale at which two typical rows are well correlated, however many columns there are."""
    return np.log(3 * d if power == 1 else np.sqrt(8 * d))


def _decode(logs: np.ndarray, power: int) -> Covariance:
    signal, linear, noise = np.exp(logs[-3:])
    return Covariance(power, np.exp(-power * logs[:-3]), signal, linear / (len(logs) - 3), noise)


@njit(cache=True, nogil=True, fastmath=True)
def _city_blocks(X: np.ndarray, columns: np.ndarray) -> np.ndarray:
    distances = np.zeros((len(X), columns.shape[1]))
    for i in range(len(X)):
        for j in range(len(columns)):
            x = X[i, j]
            for k in range(columns.shape[1]):
                distances[i, k] += abs(x - columns[j, k])
    return distances


@njit(cache=True, nogil=True, fastmath=True)
def _weighted_gaps(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each column, the sum over pairs of rows of their symmetric weight times their distance."""
    sums = np.zeros(len(columns))
    for i in range(len(weights)):
        for j in range(len(columns)):
            total = 0.0
            for k in range(i):
                total += weights[i, k] * abs(columns[j, i] - columns[j, k])
            sums[j] += 2 * total
    return sums
