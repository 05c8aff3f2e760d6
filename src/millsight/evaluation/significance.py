"""Paired tests on held-out rows."""

import numpy as np
from scipy.special import stdtr

from millsight.evaluation.metrics import residuals

ENOUGH_GROUPS = 10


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
    West's test; the variance is doubled, as every pair of rows meets twice in cross-validation). At 15%, its loss is
    lower. The first keeps out useless models, and the second those that only tie with a good baseline.
    """
    before, after = residuals(y, baseline), residuals(y, predicted)
    t, freedom = t_statistic((before * (before - after)).sum(axis=1), groups, 2.0)
    gain, _ = t_statistic((before**2 - after**2).sum(axis=1), groups)
    p = float(stdtr(freedom, -t))
    return bool(p < 0.05 and stdtr(freedom, -gain) < 0.15), p


def weakness(groups: np.ndarray) -> list[str]:
    """A sentence to follow a failed test, where the groups are too few for the failure to mean much."""
    if (count := len(np.unique(groups))) >= ENOUGH_GROUPS:
        return []
    return [
        f"The scored rows form only {count} group{'s' * (count > 1)} (lots, or repeats), and a group counts once, so "
        f"even a good model can fail this test. It needs about {ENOUGH_GROUPS} or more."
    ]
