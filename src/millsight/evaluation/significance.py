"""Paired tests on held-out rows."""

import numpy as np
from scipy.special import stdtr

from millsight.evaluation.metrics import TINY, residuals
from millsight.evaluation.splits import group_codes

ENOUGH_GROUPS = 10
ALPHA = 0.05
LOWER_LOSS_ALPHA = 0.15
MAX_RESPLIT_RATIO = 1.1  # Of root mean losses.
RESPLIT_VARIANCE_FACTOR = 2.0
SHARED_ROWS_VARIANCE_FACTOR = 1.5
MIN_SLOPE = 0.75


def t_statistic(differences: np.ndarray, groups: np.ndarray, inflation: float = 1.0) -> tuple[float, int]:
    """The mean over its standard error, and the degrees of freedom. Rows of a group count as one observation."""
    codes = group_codes(groups)
    n_groups = int(codes.max(initial=-1)) + 1
    if n_groups < 2 or not differences.any():
        return 0.0, 1
    variance = _variance_of_sum(differences - differences.mean(), codes)
    error = max(np.sqrt(inflation * variance), TINY)
    return float(differences.sum() / error), n_groups - 1


def paired_p(differences: np.ndarray, groups: np.ndarray, inflation: float = 1.0) -> float:
    """Two-sided. With an inflation of 1 and no shared groups this is the textbook paired t-test."""
    t, freedom = t_statistic(differences, groups, inflation)
    return float(2 * stdtr(freedom, -abs(t)))


def overlap(scored_rows: int, mean_training_rows: float) -> float:
    """Nadeau and Bengio's inflation of the variance, for folds that share training rows."""
    return 1 + scored_rows / mean_training_rows


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjustment for making many comparisons."""
    order = np.argsort(p)
    tests_left = np.arange(len(p), 0, -1)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * tests_left)
    return adjusted.clip(max=1)


def beats_baseline(
    y: np.ndarray, predicted: np.ndarray, *, baseline: np.ndarray, groups: np.ndarray
) -> tuple[bool, float]:
    """Whether the model's loss is below the baseline's beyond chance, and the p-value of its knowing nothing more.

    Two one-sided tests must agree. At 5%, the model's departures from the baseline point towards the truth (Clark and
    West's test; the variance is inflated, as the folds share training rows). At 15%, its loss is lower. The first
    keeps out useless models, and the second those that only tie with a good baseline.

    Both take the predictions as given and the results as random. So a gain that sits in a few groups is no noise, as
    it would be in a t-test of the groups' gains.
    """
    baseline_residuals = residuals(y, baseline)
    model_residuals = residuals(y, predicted)
    departures = baseline_residuals - model_residuals
    codes = group_codes(groups)
    freedom = codes.max()
    if freedom == 0 or not departures.any():
        return False, 0.5

    # Effects that are somewhat too small or too large leave errors that follow the departures. Those are no noise.
    agreement = np.sum(departures * baseline_residuals)
    slope = max(MIN_SLOPE, agreement / np.sum(departures**2))
    noise = baseline_residuals - slope * departures
    error = _standard_error(departures, noise, codes)

    gain = np.sum(baseline_residuals**2 - model_residuals**2)
    p_informative = float(stdtr(freedom, -agreement / (np.sqrt(SHARED_ROWS_VARIANCE_FACTOR) * error)))
    p_lower_loss = stdtr(freedom, -gain / (2 * error))
    passed = p_informative < ALPHA and p_lower_loss < LOWER_LOSS_ALPHA
    return bool(passed), p_informative


def is_worse(losses: np.ndarray, rivals: np.ndarray, groups: np.ndarray) -> bool:
    """Whether losses from one split exceed a rival's from another by more than a new split could account for."""
    if np.sqrt(losses.mean()) > MAX_RESPLIT_RATIO * np.sqrt(rivals.mean()):
        return True
    t, freedom = t_statistic(np.sqrt(losses) - np.sqrt(rivals), groups, RESPLIT_VARIANCE_FACTOR)
    return bool(stdtr(freedom, -t) < ALPHA)


def weakness(groups: np.ndarray) -> list[str]:
    """A sentence to follow a failed test, where the groups are too few for the failure to mean much."""
    n_groups = len(np.unique(groups))
    if n_groups >= ENOUGH_GROUPS:
        return []
    noun = "groups" if n_groups > 1 else "group"
    return [
        f"The scored rows form only {n_groups} {noun} (lots, or repeats), and a group counts once, so "
        f"even a good model can fail this test. It needs about {ENOUGH_GROUPS} or more."
    ]


def _standard_error(weights: np.ndarray, noise: np.ndarray, codes: np.ndarray) -> float:
    """Of the weighted sum of the noise, as the groups show it. Both arrays are (rows, outputs).

    The groups that weigh most may have been lucky, so it is at least what the noise of all rows and groups implies.
    """
    observed = _variance_of_sum((weights * noise).sum(axis=1), codes)
    implied = 0.0
    for output_weights, output_noise in zip(weights.T, noise.T, strict=True):
        shared = _covariance_within_groups(output_noise, codes)
        from_rows = (np.mean(output_noise**2) - shared) * np.sum(output_weights**2)
        from_groups = shared * np.square(np.bincount(codes, output_weights)).sum()
        implied += from_rows + from_groups
    return float(np.sqrt(max(observed, implied, TINY)))


def _variance_of_sum(deviations: np.ndarray, codes: np.ndarray) -> float:
    """The cluster-robust estimate, from each group's total."""
    totals = np.bincount(codes, deviations)
    return np.square(totals).sum() * len(totals) / (len(totals) - 1)


def _covariance_within_groups(noise: np.ndarray, codes: np.ndarray) -> float:
    """The mean product of two rows of one group, kept between zero and the variance."""
    sizes = np.bincount(codes)
    n_pairs = sizes * (sizes - 1)
    has_pairs = n_pairs > 0
    if not has_pairs.any():
        return 0.0
    products = np.square(np.bincount(codes, noise)) - np.bincount(codes, noise**2)
    covariance = np.mean(products[has_pairs] / n_pairs[has_pairs])
    return np.clip(covariance, 0, np.mean(noise**2))
