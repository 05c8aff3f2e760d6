"""How closely one column goes with the target."""

import numpy as np
import pandas as pd

MIN_ROWS = 10


def correlations(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each column's Pearson r with y, over the rows where it is known. Zero where too few are."""
    result = np.zeros(values.shape[1])
    for j, column in enumerate(values.T):
        known = ~np.isnan(column)
        result[j] = _correlation(column, y) if known.all() else _correlation(column[known], y[known])
    return result


def category_r2(category: pd.Series, y: np.ndarray) -> float:
    """The R² of each row's prediction by the mean of the other rows in its category."""
    codes = pd.factorize(category, use_na_sentinel=False)[0]
    n_others = np.bincount(codes)[codes] - 1
    sum_of_others = np.bincount(codes, weights=y)[codes] - y
    means = np.where(n_others > 0, sum_of_others / np.maximum(n_others, 1), y.mean())
    return float(1 - np.mean((y - means) ** 2) / y.var())


def _correlation(x: np.ndarray, y: np.ndarray) -> float:
    if len(x) < MIN_ROWS or not (np.ptp(x) > 0 and np.ptp(y) > 0):
        return 0.0
    dx = x - x.mean()
    dy = y - y.mean()
    return dx @ dy / np.sqrt(dx @ dx) / np.sqrt(dy @ dy)
