"""A Gaussian process's covariance: a product kernel, a linear part and noise, fitted by marginal likelihood."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.linalg import lapack
from scipy.optimize import minimize

OPTIMISER_OPTIONS = {"maxiter": 40, "maxfun": 50, "ftol": 1e-5}
JITTER = 1e-6  # The least noise variance.
MIN_EXPONENT = -60  # Smaller entries of the kernel would slow the factorisation with subnormal numbers.
NOISE_REACH_SD = 3  # The noise follows an input only this far from its mean.
FAILED_OBJECTIVE = 1e9

# Normal priors, for standardised inputs and targets.
LOG_LENGTH_SD = 0.8  # Of the log length scales, around their own mean.
CLASS_LOG_LENGTH_SD = 0.5  # The same for labels, which say less about each input.
MEAN_LOG_LENGTH_SD = 2.0  # Of that mean, around `_usual_log_length`.
LOG_VARIANCE_MEANS = np.log([1.0, 0.1, 0.1, 0.03])  # Product kernel, linear part, noise, and noise shared by a group.
LOG_VARIANCE_SDS = np.array([4.0, 6.0, 6.0, 2.0])
N_VARIANCES = len(LOG_VARIANCE_MEANS)

LOG_LENGTH_REACH = 7  # On either side of `_usual_log_length`.
NOISE_SLOPE_BOUNDS = (-5, 5)
LOG_VARIANCE_BOUNDS = [(-9, 11), (-12, 11), (-11, 2), (-12, 2)]


@dataclass(frozen=True, kw_only=True)
class Covariance:
    """signal · exp(−Σ_j rates_j |x_j − z_j|^power) + linear · x·z + 1, and noise whose logarithm is linear in x."""

    power: int
    rates: np.ndarray
    noise_slopes: np.ndarray
    signal: float
    linear: float
    noise: float
    shared: float  # The variance of the noise that a group's rows have in common.

    def product(self, X: np.ndarray, Z: np.ndarray) -> np.ndarray:
        """The product kernel alone, between the rows of `X` and those of `Z`."""
        stretch = self.rates ** (1 / self.power)
        rows, others = X * stretch, Z * stretch
        if self.power == 1:
            exponent = _minus_city_blocks(rows, np.ascontiguousarray(others.T))
        else:
            exponent = (2 * rows) @ others.T
            exponent -= (rows**2).sum(axis=1)[:, None]
            exponent -= (others**2).sum(axis=1)
        exponent.clip(MIN_EXPONENT, 0, out=exponent)
        exponent += np.log(self.signal)
        return np.exp(exponent, out=exponent)

    def row_noise(self, X: np.ndarray) -> np.ndarray:
        """The variance of each row's own noise."""
        return self.noise * np.exp(_noise_inputs(X) @ self.noise_slopes) + JITTER

    def total(self, X: np.ndarray, *, product: np.ndarray, gram: np.ndarray, group_pairs: np.ndarray) -> np.ndarray:
        """The covariance of the observed targets, given `product(X, X)`, `X @ X.T` and `pairs_in_a_group`."""
        total = self.linear * gram
        total += product
        total += 1
        total.flat[:: len(X) + 1] += self.row_noise(X)
        total.flat[group_pairs] += self.shared
        return total


def pairs_in_a_group(groups: np.ndarray) -> np.ndarray:
    """The flat positions of the pairs of rows that share a group; none if every row is alone."""
    pairs = np.flatnonzero(groups[:, None] == groups)
    return pairs if len(pairs) > len(groups) else pairs[:0]


class Posterior:
    """The negative log posterior of a covariance's parameters, shared by the columns of `Y`, and its gradient.

    The parameters are a log length scale for each column, a noise slope for each column, and four log variances.
    The slopes count only for a quantity under the smooth kernel; the other cases do better with even noise.
    """

    def __init__(
        self, X: np.ndarray, Y: np.ndarray, *, groups: np.ndarray, power: int, is_classification: bool
    ) -> None:
        self.X = X
        self.Y = Y
        self.power = power
        self.gram = X @ X.T
        self.group_pairs = pairs_in_a_group(groups)
        self.log_length_sd = CLASS_LOG_LENGTH_SD if is_classification else LOG_LENGTH_SD
        self.slope_unit = X.shape[1] ** -0.5 if power == 2 and not is_classification else 0.0
        self.usual_log_length = _usual_log_length(X.shape[1], power)

    def mode(self) -> Covariance:
        """The most probable covariance, as far as a bounded number of L-BFGS steps finds it."""
        n_columns = self.X.shape[1]
        usual = self.usual_log_length
        start = np.concatenate([np.full(n_columns, usual), np.zeros(n_columns), LOG_VARIANCE_MEANS])
        log_length_bounds = (usual - LOG_LENGTH_REACH, usual + LOG_LENGTH_REACH)
        bounds = [log_length_bounds] * n_columns + [NOISE_SLOPE_BOUNDS] * n_columns + LOG_VARIANCE_BOUNDS
        result = minimize(self, start, method="L-BFGS-B", jac=True, bounds=bounds, options=OPTIMISER_OPTIONS)
        return self.decode(result.x)

    def decode(self, parameters: np.ndarray) -> Covariance:
        """The covariance that a vector of parameters stands for."""
        log_lengths, slopes, log_variances = _split(parameters)
        signal, linear, noise, shared = np.exp(log_variances)
        return Covariance(
            power=self.power,
            rates=np.exp(-self.power * log_lengths),
            noise_slopes=self.slope_unit * slopes,
            signal=signal,
            linear=linear / len(log_lengths),
            noise=noise,
            shared=shared,
        )

    def __call__(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log posterior, but for a constant, and its gradient."""
        likelihood, likelihood_gradient = self._likelihood(self.decode(parameters))
        prior, prior_gradient = self._prior(parameters)
        return likelihood + prior, likelihood_gradient + prior_gradient

    def _prior(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log prior and its gradient. Each z is a departure in the prior's standard deviations."""
        log_lengths, slopes, log_variances = _split(parameters)
        z_lengths = (log_lengths - log_lengths.mean()) / self.log_length_sd
        z_mean = (log_lengths.mean() - self.usual_log_length) / MEAN_LOG_LENGTH_SD
        z_variances = (log_variances - LOG_VARIANCE_MEANS) / LOG_VARIANCE_SDS
        value = (z_lengths @ z_lengths + z_mean**2 + slopes @ slopes + z_variances @ z_variances) / 2
        by_length = z_lengths / self.log_length_sd + z_mean / MEAN_LOG_LENGTH_SD / len(log_lengths)
        return value, np.concatenate([by_length, slopes, z_variances / LOG_VARIANCE_SDS])

    def _likelihood(self, covariance: Covariance) -> tuple[float, np.ndarray]:
        """The negative log marginal likelihood and its gradient (Rasmussen and Williams 2006, 5.8 and 5.9)."""
        n_rows, n_columns = self.X.shape
        n_outputs = self.Y.shape[1]
        product = covariance.product(self.X, self.X)
        total = covariance.total(self.X, product=product, gram=self.gram, group_pairs=self.group_pairs)
        factor, failed = lapack.dpotrf(total.T, lower=True, overwrite_a=True)
        if failed:  # Rounding has outweighed the noise, so the line search must step back.
            return FAILED_OBJECTIVE, np.zeros(2 * n_columns + N_VARIANCES)
        alpha, _ = lapack.dpotrs(factor, self.Y, lower=True)
        value = np.vdot(self.Y, alpha) / 2 + n_outputs * np.log(factor.diagonal()).sum()

        lower_inverse, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
        lower_inverse *= n_outputs
        by_entry = lower_inverse.T + lower_inverse - np.dot(alpha, alpha.T)
        by_entry.flat[:: n_rows + 1] -= lower_inverse.diagonal()
        product *= by_entry
        return value, self._chain_rule(covariance, by_entry, weighted_product=product) / 2

    def _chain_rule(self, covariance: Covariance, by_entry: np.ndarray, weighted_product: np.ndarray) -> np.ndarray:
        """From a derivative by each entry of the covariance matrix, the derivative by each parameter.

        `weighted_product` is the product kernel times `by_entry`, entry by entry.
        """
        X = self.X
        if covariance.power == 1:
            gaps = _weighted_gaps(np.ascontiguousarray(X.T), weighted_product)
        else:
            gaps = 2 * (weighted_product.sum(axis=1) @ X**2 - ((weighted_product @ X) * X).sum(axis=0))
        by_length = covariance.power * covariance.rates * gaps
        by_row_noise = by_entry.diagonal() * (covariance.row_noise(X) - JITTER)
        by_slope = self.slope_unit * by_row_noise @ _noise_inputs(X)
        by_variance = [
            weighted_product.sum(),
            covariance.linear * np.vdot(by_entry, self.gram),
            by_row_noise.sum(),
            covariance.shared * by_entry.flat[self.group_pairs].sum(),
        ]
        return np.concatenate([by_length, by_slope, by_variance])


def _split(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The log length scales, the noise slopes and the log variances."""
    log_lengths, slopes = parameters[:-N_VARIANCES].reshape(2, -1)
    return log_lengths, slopes, parameters[-N_VARIANCES:]


def _noise_inputs(X: np.ndarray) -> np.ndarray:
    return X.clip(-NOISE_REACH_SD, NOISE_REACH_SD)


def _usual_log_length(n_columns: int, power: int) -> float:
    """The log length scale at which two typical rows are well correlated, however many columns there are."""
    return np.log(3 * n_columns if power == 1 else np.sqrt(8 * n_columns))


@njit(cache=True, nogil=True, fastmath=True)
def _minus_city_blocks(X: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Minus the city-block distance from each row of `X` to each column of `columns`."""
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
