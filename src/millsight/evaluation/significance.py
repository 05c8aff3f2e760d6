"""Paired tests on held-out rows."""

import numpy as np
from scipy.special import stdtr

from millsight.evaluation.metrics import residuals

ENOUGH_GROUPS = 10
INFORMATIVE_ALPHA = 0.05
LOWER_LOSS_ALPHA = 0.15
MAX_RESPLIT_RATIO = 1.1  # Of root mean losses.
RESPLIT_INFLATION = 2.0
MIN_SLOPE = 0.75
FOLD_INFLATION = 1.5


def t_statistic(differences: np.ndarray, groups: np.ndarray, inflation: float = 1.0) -> tuple[float, int]:
    """The mean over its standard error, and the degrees of freedom. Rows of a group count as one observation."""
    codes = np.unique(groups, return_inverse=True)[1]
    count = int(codes.max()) + 1 if len(codes) else 0
    if count < 2 or not differences.any():
        return 0.0, 1
    spread = np.square(np.bincount(codes, differences - differences.mean())).sum() * count / (count - 1)
    return float(differences.sum() / max(np.sqrt(inflation * spread), 1e-300)), count - 1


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
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return adjusted.clip(max=1)


def beats_baseline(
    y: np.ndarray, predicted: np.ndarray, baseline: np.ndarray, groups: np.ndarray
) -> tuple[bool, float]:
    """Whether the model's loss is below the baseline's beyond chance, and the p-value of its knowing nothing more.

    Two one-sided tests must agree. At 5%, the model's departures from the baseline point towards the truth (Clark and
    West's test; the variance is inflated, as the folds share training rows). At 15%, its loss is
    lower. The first keeps out useless models, and the second those that only tie with a good baseline.

    Both take the predictions as given and the results as random. So a gain that sits in a few groups is no noise, as
    it would be in a t-test of the groups' gains.
    """
    before = residuals(y, baseline)
    after = residuals(y, predicted)
    departures = before - after
    codes = np.unique(groups, return_inverse=True)[1]
    count = codes.max() + 1
    if count < 2 or not departures.any():
        return False, 0.5
    # Effects that are somewhat too small or too large leave errors that follow the departures. Those are no noise.
    slope = max(MIN_SLOPE, np.sum(departures * before) / np.sum(departures**2))
    error = _standard_error(departures, before - slope * departures, codes)
    p = float(stdtr(count - 1, -np.sum(departures * before) / (np.sqrt(FOLD_INFLATION) * error)))
    p_lower_loss = stdtr(count - 1, -np.sum(before**2 - after**2) / (2 * error))
    return bool(p < INFORMATIVE_ALPHA and p_lower_loss < LOWER_LOSS_ALPHA), p


def is_worse(losses: np.ndarray, rivals: np.ndarray, groups: np.ndarray) -> bool:
    """Whether losses from one split exceed a rival's from another by more than a new split could account for."""
    if np.sqrt(losses.mean()) > MAX_RESPLIT_RATIO * np.sqrt(rivals.mean()):
        return True
    t, freedom = t_statistic(np.sqrt(losses) - np.sqrt(rivals), groups, RESPLIT_INFLATION)
    return bool(stdtr(freedom, -t) < INFORMATIVE_ALPHA)


def _standard_error(weights: np.ndarray, noise: np.ndarray, codes: np.ndarray) -> float:
    """Of the weighted sum of the noise, as the groups show it. Both arrays are (rows, outputs).

    The groups that weigh most may have been lucky, so it is at least what the noise of all rows and groups implies.
    """
    sizes = np.bincount(codes)
    seen = np.square(np.bincount(codes, (weights * noise).sum(axis=1))).sum() * len(sizes) / (len(sizes) - 1)
    implied = 0.0
    for weight, own in zip(weights.T, noise.T, strict=True):
        shared = 0.0
        if (several := sizes > 1).any():
            products = np.square(np.bincount(codes, own)) - np.bincount(codes, own**2)
            shared = np.clip(np.mean(products[several] / (sizes * (sizes - 1))[several]), 0, np.mean(own**2))
        implied += (np.mean(own**2) - shared) * np.sum(weight**2) + shared * np.square(np.bincount(codes, weight)).sum()
    return float(np.sqrt(max(seen, implied, 1e-300)))


def weakness(groups: np.ndarray) -> list[str]:
    """A sentence to follow a failed test, where the groups are too few for the failure to mean much."""
    if (count := len(np.unique(groups))) >= ENOUGH_GROUPS:
        return []
    return [
        f"The scored rows form only {count} group{'s' * (count > 1)} (lots, or repeats), and a group counts once, so "
        f"even a good model can fail this test. It needs about {ENOUGH_GROUPS} or more."
    ]
