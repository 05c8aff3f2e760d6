"""A small kernel model whose held-out errors cost one matrix inverse, for checks that must run before training."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

MAX_LEVELS = 20
MAX_COLUMNS = 30
MIN_RELEVANCE = 0.1  # As a share of the most relevant column's.
LENGTH_SCALES = (1.0, 4.0)  # In typical distances between rows.
NOISES = (0.01, 0.1, 0.5, 3.0)  # As shares of the target's variance.
MAX_DEVIATIONS = 4
RIDGE_PER_ROW = 0.1
MIN_EFFECT = 1e-12  # So that some column always has a weight.


@dataclass(frozen=True)
class TrialModel:
    """A Gaussian process with a linear and a Matérn 3/2 part, on a standardised target."""

    y: np.ndarray
    precision: np.ndarray

    def errors(self, parts: np.ndarray) -> np.ndarray:
        """Each row's error when all rows with its code in `parts` are held out."""
        weights = self.precision @ self.y
        errors = weights / self.precision.diagonal()
        for part in np.flatnonzero(np.bincount(parts) > 1):
            rows = np.flatnonzero(parts == part)
            errors[rows] = np.linalg.solve(self.precision[np.ix_(rows, rows)], weights[rows])
        return errors


def standardised_columns(X: pd.DataFrame) -> np.ndarray:
    """Numbers, with blanks at their mean, and indicators of the commoner categories. Constant ones are left out."""
    blocks = [X.select_dtypes("number").to_numpy(dtype=float)]
    for _, column in X.select_dtypes(exclude="number").items():
        common = column.value_counts().index[:MAX_LEVELS]
        blocks.append(common.get_indexer(column)[:, None] == np.arange(len(common)))
    matrix = np.hstack(blocks).astype(float)
    matrix = matrix[:, np.fmax.reduce(matrix) > np.fmin.reduce(matrix)]
    matrix = (matrix - np.nanmean(matrix, axis=0)) / np.nanstd(matrix, axis=0)
    return np.nan_to_num(matrix).clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)


def fit_trial_model(matrix: np.ndarray, y: np.ndarray, groups: np.ndarray) -> TrialModel:
    """The length scale and noise with the least error on held-out groups. The rows' order plays no part."""
    target = (y - y.mean()) / y.std()
    relevance = _relevance(matrix, target)
    kept = np.argsort(-relevance, kind="stable")[:MAX_COLUMNS]
    weights = np.maximum(relevance[kept], MIN_RELEVANCE * relevance.max())
    scaled = matrix[:, kept] * weights / np.linalg.norm(weights)
    linear = scaled @ scaled.T
    squared_norms = linear.diagonal()
    distances = np.sqrt(np.maximum(squared_norms[:, None] + squared_norms - 2 * linear, 0))
    models = []
    for length_scale in LENGTH_SCALES:
        r = np.sqrt(3) * distances / length_scale
        kernel = 1 + linear + length_scale * (1 + r) * np.exp(-r)
        for noise in NOISES:
            precision = np.linalg.inv(kernel + noise * np.eye(len(target)))
            models.append(TrialModel(target, precision))
    return min(models, key=lambda model: np.square(model.errors(groups)).sum())


def _relevance(matrix: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The size of each column's effect in a ridge regression on the columns and their squares."""
    squares = (np.square(matrix) - np.square(matrix).mean(axis=0)) / 2
    features = np.hstack([matrix, squares])
    penalty = RIDGE_PER_ROW * len(y) + features.shape[1] / 2
    coefficients = features.T @ np.linalg.solve(features @ features.T + penalty * np.eye(len(y)), y)
    effects = coefficients * features.std(axis=0)
    return np.sqrt(np.linalg.norm(effects.reshape(2, -1), axis=0) + MIN_EFFECT)
