"""A Gaussian process's covariance: a product kernel, a linear part and noise, fitted by marginal likelihood."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.linalg import lapack
from scipy.optimize import minimize

STEPS = 40
JITTER = 1e-6

# Normal priors, for standardised inputs and targets.
LENGTH_SPREAD = 0.8  # Of the log length scales, around their own mean.
CLASS_LENGTH_SPREAD = 0.5  # The same for labels, which say less about each input.
SHIFT_SPREAD = 2.0  # Of that mean, around `_usual_length`.
LOG_VARIANCES = np.log([1.0, 0.1, 0.1, 0.03])  # Product kernel, linear part, noise, and noise shared by a group.
VARIANCE_SPREAD = np.array([4.0, 6.0, 6.0, 2.0])
VARIANCE_BOUNDS = [(-9, 11), (-12, 11), (-11, 2), (-12, 2)]


@dataclass(frozen=True)
class Covariance:
    """signal · exp(−Σ_j rates_j |x_j − z_j|^power) + linear · x·z + 1, and noise whose logarithm is linear in x."""

    power: int
    rates: np.ndarray
    noise_slopes: np.ndarray
    signal: float
    linear: float
    noise: float
    shared: float

    def product(self, X: np.ndarray, Z: np.ndarray) -> np.ndarray:
        """The product kernel alone."""
        stretch = self.rates ** (1 / self.power)
        X, Z = X * stretch, Z * stretch
        if self.power == 1:
            exponent = _minus_city_blocks(X, np.ascontiguousarray(Z.T))
        else:
            exponent = (2 * X) @ Z.T
            exponent -= (X**2).sum(axis=1)[:, None]
            exponent -= (Z**2).sum(axis=1)
        exponent.clip(-60, 0, out=exponent)  # Smaller entries would slow the factorisation with subnormal numbers.
        exponent += np.log(self.signal)
        return np.exp(exponent, out=exponent)

    def row_noise(self, X: np.ndarray) -> np.ndarray:
        return self.noise * np.exp(X.clip(-3, 3) @ self.noise_slopes) + JITTER

    def total(self, X: np.ndarray, product: np.ndarray, gram: np.ndarray, together: np.ndarray) -> np.ndarray:
        """The covariance of the observed targets. `together` holds the flat positions of the pairs in one group."""
        total = self.linear * gram
        total += product
        total += 1
        total.flat[:: len(X) + 1] += self.row_noise(X)
        total.flat[together] += self.shared
        return total


def same_group(groups: np.ndarray) -> np.ndarray:
    """The flat positions of the pairs of rows that share a group; none if every row is alone."""
    together = np.flatnonzero(groups[:, None] == groups)
    return together if len(together) > len(groups) else together[:0]


class Posterior:
    """The negative log posterior of a covariance's parameters, shared by the columns of `Y`, and its gradient.

    The parameters are a log length scale for each column, a noise slope for each column, and four log variances.
    The slopes count only for a quantity under the smooth kernel; the other cases do better with even noise.
    """

    def __init__(self, X: np.ndarray, Y: np.ndarray, groups: np.ndarray, power: int, classes: bool) -> None:
        self.X, self.Y, self.power = X, Y, power
        self.gram, self.together = X @ X.T, same_group(groups)
        self.length_spread = CLASS_LENGTH_SPREAD if classes else LENGTH_SPREAD
        self.slope_unit = X.shape[1] ** -0.5 if power == 2 and not classes else 0.0

    def mode(self) -> Covariance:
        d = self.X.shape[1]
        usual = _usual_length(d, self.power)
        start = np.r_[np.full(d, usual), np.zeros(d), LOG_VARIANCES]
        bounds = [(usual - 7, usual + 7)] * d + [(-5, 5)] * d + VARIANCE_BOUNDS
        options = {"maxiter": STEPS, "maxfun": STEPS + 10, "ftol": 1e-5}
        return self.decode(minimize(self, start, method="L-BFGS-B", jac=True, bounds=bounds, options=options).x)

    def decode(self, parameters: np.ndarray) -> Covariance:
        (lengths, slopes), (signal, linear, noise, shared) = parameters[:-4].reshape(2, -1), np.exp(parameters[-4:])
        rates = np.exp(-self.power * lengths)
        return Covariance(self.power, rates, self.slope_unit * slopes, signal, linear / len(rates), noise, shared)

    def __call__(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = self._likelihood(self.decode(parameters))
        lengths, slopes = parameters[:-4].reshape(2, -1)
        spread = (lengths - lengths.mean()) / self.length_spread
        shift = (lengths.mean() - _usual_length(len(lengths), self.power)) / SHIFT_SPREAD
        variances = (parameters[-4:] - LOG_VARIANCES) / VARIANCE_SPREAD
        value += (spread @ spread + shift**2 + slopes @ slopes + variances @ variances) / 2
        by_length = spread / self.length_spread + shift / SHIFT_SPREAD / len(lengths)
        return value, gradient + np.concatenate([by_length, slopes, variances / VARIANCE_SPREAD])

    def _likelihood(self, c: Covariance) -> tuple[float, np.ndarray]:
        X, Y, outputs = self.X, self.Y, self.Y.shape[1]
        product = c.product(X, X)
        factor, failed = lapack.dpotrf(c.total(X, product, self.gram, self.together).T, lower=True, overwrite_a=True)
        if failed:  # Rounding has outweighed the noise, so the line search must step back.
            return 1e9, np.zeros(2 * X.shape[1] + 4)
        alpha = lapack.dpotrs(factor, Y, lower=True)[0]
        value = np.vdot(Y, alpha) / 2 + outputs * np.log(factor.diagonal()).sum()
        half = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
        half *= outputs
        slope = half.T + half - np.dot(alpha, alpha.T)  # Twice the derivative by each entry of the covariance.
        slope.flat[:: len(X) + 1] -= half.diagonal()
        product *= slope
        if c.power == 1:
            gaps = _weighted_gaps(np.ascontiguousarray(X.T), product)
        else:
            gaps = 2 * (product.sum(axis=1) @ X**2 - ((product @ X) * X).sum(axis=0))
        by_row = slope.diagonal() * (c.row_noise(X) - JITTER)
        by_linear, by_shared = c.linear * np.vdot(slope, self.gram), c.shared * slope.flat[self.together].sum()
        by_variance = [product.sum(), by_linear, by_row.sum(), by_shared]
        return value, np.r_[c.power * c.rates * gaps, self.slope_unit * by_row @ X.clip(-3, 3), by_variance] / 2


def _usual_length(d: int, power: int) -> float:
    """The log length scale at which two typical rows are well correlated, however many columns there are."""
    return np.log(3 * d if power == 1 else np.sqrt(8 * d))


@njit(cache=True, nogil=True, fastmath=True)
def _minus_city_blocks(X: np.ndarray, columns: np.ndarray) -> np.ndarray:
    exponent = np.zeros((len(X), columns.shape[1]))
    for i in range(len(X)):
        for j in range(len(columns)):
            x = X[i, j]
            for k in range(columns.shape[1]):
                exponent[i, k] -= abs(x - columns[j, k])
    return exponent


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
