"""A Gaussian process's covariance: a product kernel, a linear part and noise, fitted by marginal likelihood."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.optimize import minimize

from millsight.forms import CompiledKernel, Form, Kernel
from millsight.forms.pair_loops import MIN_EXPONENT
from millsight.models.gp import triangles

STEPS = 40
EVALUATIONS_PER_STEP = 1.25  # The most, on average.
TOLERANCE = 1e-5
JITTER = 1e-6  # The least noise variance.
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
            exponent.clip(MIN_EXPONENT, 0, out=exponent)
        else:
            exponent = rbf_exponent(rows, others)
        exponent += np.log(self.signal)
        return np.exp(exponent, out=exponent)

    def row_noise(self, X: np.ndarray) -> np.ndarray:
        """The variance of each row's own noise."""
        return self.noise * np.exp(_noise_inputs(X) @ self.noise_slopes) + JITTER

    def row_signal(self, X: np.ndarray) -> np.ndarray:
        """The diagonal of `product(X, X)`."""
        return np.full(len(X), self.signal)

    def row_shared(self, X: np.ndarray) -> np.ndarray:
        """The variance of the noise that each row shares with its group."""
        return np.full(len(X), self.shared)

    def form(self, centres: np.ndarray, weights: np.ndarray) -> Form:
        """The function x → product(x, centres) · weights."""
        zero = np.zeros(weights.shape[1])
        kernel_form = CompiledKernel if self.power == 1 else Kernel
        return kernel_form(
            centres=centres, weights=self.signal * weights, intercept=zero, rates=self.rates, power=self.power
        )


def rbf_exponent(X: np.ndarray, Z: np.ndarray) -> np.ndarray:
    """Minus the squared distance from each row of `X` to each of `Z`, down to `MIN_EXPONENT`."""
    exponent = (2 * X) @ Z.T
    exponent -= (X**2).sum(axis=1)[:, None]
    exponent -= (Z**2).sum(axis=1)
    return exponent.clip(MIN_EXPONENT, 0, out=exponent)


def pairs_in_a_group(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns, in the lower triangle, of the pairs that share a group; none if every row is alone."""
    firsts, seconds = np.nonzero(np.tril(groups[:, None] == groups))
    return (firsts, seconds) if len(firsts) > len(groups) else (firsts[:0], seconds[:0])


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
        self.gram = np.tril(X @ X.T)
        self._matrices = np.zeros((2, len(X), len(X)))  # Reused, since fresh memory would take a third of the time.
        self.group_pairs = pairs_in_a_group(groups)
        self.log_length_sd = CLASS_LOG_LENGTH_SD if is_classification else LOG_LENGTH_SD
        self.slope_unit = X.shape[1] ** -0.5 if power == 2 and not is_classification else 0.0
        self.usual_log_length = _usual_log_length(X.shape[1], power)

    def mode(self, n_steps: int = STEPS) -> Covariance:
        """The most probable covariance, as far as a bounded number of L-BFGS steps finds it."""
        n_columns = self.X.shape[1]
        usual = self.usual_log_length
        start = np.concatenate([np.full(n_columns, usual), np.zeros(n_columns), LOG_VARIANCE_MEANS])
        log_length_bounds = (usual - LOG_LENGTH_REACH, usual + LOG_LENGTH_REACH)
        bounds = [log_length_bounds] * n_columns + [NOISE_SLOPE_BOUNDS] * n_columns + LOG_VARIANCE_BOUNDS
        options = {"maxiter": n_steps, "maxfun": int(EVALUATIONS_PER_STEP * n_steps), "ftol": TOLERANCE}
        result = minimize(self, start, method="L-BFGS-B", jac=True, bounds=bounds, options=options)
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
        """The negative log marginal likelihood and its gradient."""
        n_rows, n_columns = self.X.shape
        total, product = self._matrices
        scaled = self.X * covariance.rates ** (1 / self.power)
        if self.power == 1:
            triangles.fill_exponential(np.ascontiguousarray(scaled.T), product)
        else:
            triangles.fill_rbf(scaled, product)
        np.multiply(covariance.linear, self.gram, out=total)
        total += 1
        triangles.scale_and_add(product, np.full(n_rows, np.sqrt(covariance.signal)), total)
        total.flat[:: n_rows + 1] += covariance.row_noise(self.X)
        total[self.group_pairs] += covariance.shared
        fit = triangles.marginal_fit(total, self.Y)
        if fit is None:  # The line search must step back.
            return FAILED_OBJECTIVE, np.zeros(2 * n_columns + N_VARIANCES)
        value, by_entry = fit
        return value, self._chain_rule(covariance, by_entry, product) / 2

    def _chain_rule(self, covariance: Covariance, by_entry: np.ndarray, product: np.ndarray) -> np.ndarray:
        """From a derivative by each entry of the covariance matrix, the derivative by each parameter."""
        X = self.X
        row_sums = triangles.weigh(product, by_entry)
        if covariance.power == 1:
            gaps = triangles.weighted_gaps(np.ascontiguousarray(X.T), product)
        else:
            gaps = 2 * (row_sums @ X**2 - (triangles.times(product, X) * X).sum(axis=0))
        by_length = covariance.power * covariance.rates * gaps
        by_row_noise = by_entry.diagonal() * (covariance.row_noise(X) - JITTER)
        by_slope = self.slope_unit * by_row_noise @ _noise_inputs(X)
        firsts, seconds = self.group_pairs
        by_variance = [
            row_sums.sum(),
            covariance.linear * (2 * np.vdot(by_entry, self.gram) - by_entry.diagonal() @ self.gram.diagonal()),
            by_row_noise.sum(),
            covariance.shared * by_entry[firsts, seconds] @ (2 - (firsts == seconds)),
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
