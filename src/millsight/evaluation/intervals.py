"""Conformal intervals from out-of-fold errors, wider where errors are larger."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from millsight.data.portable import Portable

NARROWER = 0.96  # A varying width must be at least this much narrower on average, or it is not worth its noise.
LEAST_ROWS = 60
EASIEST = 0.2
EASY_SHARE = 0.2  # No row counts as easier than this share of the training rows, so widths never extrapolate down.


@dataclass(frozen=True, eq=False)
class Intervals(Portable, tag="intervals"):
    """Half-width = a quantile of `scores` × difficulty. Difficulty is piecewise linear in the inputs and prediction."""

    level: float
    scores: np.ndarray  # Held-out errors over their difficulty, sorted.
    used: np.ndarray  # Positions among the matrix's columns followed by the prediction.
    centre: np.ndarray
    spread: np.ndarray
    weights: np.ndarray
    least: float = EASIEST

    def difficulty(self, matrix: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        if not len(self.used):
            return np.ones(len(predicted))
        columns = np.column_stack([matrix[:, self.used[:-1]], predicted])
        return np.maximum(
            1 + _features(columns, self.centre, self.spread) @ self.weights[1:] + self.weights[0], self.least
        )

    def half_widths(self, matrix: np.ndarray, predicted: np.ndarray, level: float | None = None) -> np.ndarray:
        return conformal_quantile(self.scores, level or self.level) * self.difficulty(matrix, predicted)


def conformal_quantile(ordered: np.ndarray, level: float) -> float:
    """The value that a new score stays under with probability `level`; the largest, when there are too few."""
    return float(ordered[min(len(ordered), int(np.ceil((len(ordered) + 1) * level))) - 1])


def learn_intervals(
    matrix: np.ndarray, predicted: np.ndarray, y: np.ndarray, folds: np.ndarray, level: float
) -> Intervals:
    """The narrowest of a constant width, one that follows the prediction, and one that follows the inputs too."""
    errors, none = np.abs(y - predicted), np.zeros(0)
    best = Intervals(level, np.sort(errors), none.astype(int), none, none, none)
    width = NARROWER * conformal_quantile(best.scores, level)
    if len(y) < LEAST_ROWS or len(np.unique(folds)) < 2 or not errors.any():
        return best
    for inputs in (0, 3):
        difficulty = np.empty(len(y))
        for fold in np.unique(folds):
            rest, own = folds != fold, folds == fold
            shape = _shape(matrix[rest], predicted[rest], errors[rest], inputs)
            difficulty[own] = Intervals(level, none, *shape).difficulty(matrix[own], predicted[own])
        scores = np.sort(errors / difficulty)
        if (mean := conformal_quantile(scores, level) * difficulty.mean()) < width:
            best, width = Intervals(level, scores, *_shape(matrix, predicted, errors, inputs)), NARROWER * mean
    return best


def _shape(matrix: np.ndarray, predicted: np.ndarray, errors: np.ndarray, inputs: int) -> tuple[Any, ...]:
    """Ridge regression of the relative error on the prediction and the inputs that track it best."""
    columns, relative = np.column_stack([matrix, predicted]), errors / (errors.mean() or 1.0) - 1
    centre, spread = columns.mean(axis=0), np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), 1.0)
    tracking = np.square(relative @ _features(columns, centre, spread)).reshape(2, -1).sum(axis=0)
    used = np.r_[np.argsort(-tracking[:-1], kind="stable")[:inputs], matrix.shape[1]]
    features = _features(columns[:, used], centre[used], spread[used])
    mean = features.mean(axis=0)
    features -= mean
    weights = np.linalg.solve(features.T @ features + 10 * np.eye(len(mean)), features.T @ relative)
    least = max(EASIEST, 1 + float(np.quantile(features @ weights, EASY_SHARE)))
    return used, centre[used], spread[used], np.r_[-mean @ weights, weights], least


def _features(columns: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    z = ((columns - centre) / spread).clip(-3, 3)
    return np.hstack([z, np.abs(z)])
