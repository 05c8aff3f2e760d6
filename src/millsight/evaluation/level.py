"""Where a drifting process stands now, from the errors that its inputs leave over time."""

import numpy as np

MIN_PERIODS = 12
MAX_PERIODS = 100
MEMORIES = (0.02, 0.07, 0.25, 1.0, 4.0)  # How long a departure lasts, as a share of the table's span.
STRENGTHS = (0.1, 0.4, 1.5, 6.0, 25.0, 100.0)  # The drift's variance over that of one period's noise.
MIN_EVIDENCE = 3.0  # In log-likelihood, over no drift.
HORIZON = 0.2  # The coming span that the level should suit, as a share of the table's.


def current_level(residuals: np.ndarray, times: np.ndarray) -> float:
    """The mean residual to expect of the next rows, or zero where residuals show no drift.

    The periods' mean residuals are taken as noise on a slow process that forgets its past exponentially.

    >>> step = np.repeat([-1.0, 1.0], 50) + np.random.default_rng(0).normal(0, 0.2, 100)
    >>> round(current_level(step, np.arange(100.0)))
    1
    """
    means = _period_means(residuals, times)
    if len(means) < MIN_PERIODS or not np.ptp(means):
        return 0.0
    centred = means - means.mean()
    place = np.linspace(0, 1, len(means))
    coming = np.linspace(1, 1 + HORIZON, 10)
    best = MIN_EVIDENCE - len(means) / 2 * np.log(centred @ centred)
    level = 0.0
    for memory in MEMORIES:
        variances, axes = np.linalg.eigh(np.exp(-np.abs(place[:, None] - place) / memory))
        rotated = axes.T @ centred
        ahead = np.exp(-(coming[:, None] - place) / memory).mean(axis=0) @ axes
        for strength in STRENGTHS:
            total = 1 + strength * variances
            likelihood = -len(means) / 2 * np.log(rotated @ (rotated / total)) - np.log(total).sum() / 2
            if likelihood > best:
                best = likelihood
                level = means.mean() + strength * ahead @ (rotated / total)
    return float(level)


def _period_means(residuals: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Over periods of about equally many rows. Rows with one time stay together, since their order is unknown."""
    earlier = np.searchsorted(np.sort(times), times)
    period = np.unique(earlier * MAX_PERIODS // len(times), return_inverse=True)[1]
    return np.bincount(period, residuals) / np.bincount(period)
