"""Where a drifting process stands now, from the errors that its inputs leave over time."""

import numpy as np

MIN_PERIODS = 12
MAX_PERIODS = 100
MEMORY_SHARES = (0.02, 0.07, 0.25, 1.0, 4.0)  # How long a departure lasts, as a share of the table's span.
VARIANCE_RATIOS = (0.1, 0.4, 1.5, 6.0, 25.0, 100.0)  # The drift's variance over that of one period's noise.
MIN_LOG_LIKELIHOOD_GAIN = 3.0  # Over no drift.
HORIZON_SHARE = 0.2  # The coming span that the level should suit, as a share of the table's.
HORIZON_POINTS = 10


def current_level(residuals: np.ndarray, times: np.ndarray) -> float:
    """The mean residual to expect of the next rows, or zero where residuals show no drift.

    The periods' mean residuals are taken as noise on a Gaussian process with an exponential covariance.

    >>> step = np.repeat([-1.0, 1.0], 50) + np.random.default_rng(0).normal(0, 0.2, 100)
    >>> round(current_level(step, np.arange(100.0)))
    1
    """
    means = _period_means(residuals, times)
    n_periods = len(means)
    if n_periods < MIN_PERIODS or np.ptp(means) == 0:
        return 0.0
    centred = means - means.mean()
    past = np.linspace(0, 1, n_periods)
    coming = np.linspace(1, 1 + HORIZON_SHARE, HORIZON_POINTS)

    best_log_likelihood = MIN_LOG_LIKELIHOOD_GAIN - n_periods / 2 * np.log(centred @ centred)
    level = 0.0
    for memory in MEMORY_SHARES:
        # On its own axes the covariance is diagonal, so one decomposition serves every ratio.
        eigenvalues, axes = np.linalg.eigh(_correlations(past, past, memory))
        rotated = axes.T @ centred
        with_coming = _correlations(coming, past, memory).mean(axis=0) @ axes
        for ratio in VARIANCE_RATIOS:
            variances = 1 + ratio * eigenvalues
            weights = rotated / variances
            log_likelihood = -n_periods / 2 * np.log(rotated @ weights) - np.log(variances).sum() / 2
            if log_likelihood > best_log_likelihood:
                best_log_likelihood = log_likelihood
                level = means.mean() + ratio * with_coming @ weights
    return float(level)


def _correlations(times: np.ndarray, other_times: np.ndarray, memory: float) -> np.ndarray:
    return np.exp(-np.abs(times[:, None] - other_times) / memory)


def _period_means(residuals: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Over periods of about equally many rows. Rows with one time stay together, since their order is unknown."""
    n_earlier = np.searchsorted(np.sort(times), times)
    _, period = np.unique(n_earlier * MAX_PERIODS // len(times), return_inverse=True)
    return np.bincount(period, residuals) / np.bincount(period)
