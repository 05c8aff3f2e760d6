"""Scores of held-out predictions, and their standard errors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from millsight.evaluation.splits import group_codes

JACKKNIFE_BLOCKS = 20
TINY = 1e-300  # Stands in for a zero that would be divided by, or whose logarithm would be taken.
METRIC_TITLES = {
    "rmse": "RMSE",
    "mae": "MAE",
    "mape": "MAPE (%)",
    "r2": "R²",
    "tic": "TIC",
    "wia": "WIA",
    "bias": "Bias",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "false_positive_rate": "False-alarm rate",
    "accuracy": "Accuracy",
    "roc_auc": "ROC AUC",
    "average_precision": "Average precision",
    "brier": "Brier score",
}


class _Rates(NamedTuple):
    precision: float
    recall: float
    f1: float
    false_positive_rate: float


class _Ranking(NamedTuple):
    roc_auc: float
    average_precision: float


def regression_metrics(y: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """MAPE is in percent, and is left out when the targets touch or cross zero.

    TIC is Theil's inequality coefficient, and WIA is Willmott's index of agreement.

    >>> scores = regression_metrics(np.array([1.0, 2, 3, 4]), np.array([2.0, 2, 4, 4]))
    >>> {name: round(scores[name], 6) for name in ("rmse", "r2", "tic", "wia", "bias")}
    {'rmse': 0.707107, 'r2': 0.6, 'tic': 0.119831, 'wia': 0.888889, 'bias': 0.5}
    """
    errors = predicted - y
    mse = np.mean(errors**2)
    magnitude = np.sqrt(np.mean(y**2)) + np.sqrt(np.mean(predicted**2))
    potential_errors = np.abs(predicted - y.mean()) + np.abs(y - y.mean())
    scores = {
        "rmse": np.sqrt(mse),
        "mae": np.abs(errors).mean(),
        "r2": 1 - _ratio(mse, y.var()),
        "tic": _ratio(np.sqrt(mse), magnitude),
        "wia": 1 - _ratio(mse, np.mean(potential_errors**2)),
        "bias": errors.mean(),
    }
    if not touches_zero(y):
        scores["mape"] = 100 * np.abs(errors / y).mean()
    return {name: float(score) for name, score in scores.items()}


def touches_zero(y: np.ndarray) -> bool:
    """Whether the values reach or cross zero, where percentage errors mean nothing."""
    return bool(y.min() <= 0 <= y.max())


def class_metrics(
    y: np.ndarray, proba: np.ndarray, *, decided: np.ndarray, folds: np.ndarray | None = None
) -> dict[str, float]:
    """Scores for the second of two classes, or their mean over more.

    Rankings are scored within each fold, because different folds' models do not share a scale.
    """
    by_class = []
    for label in _scored_classes(y, proba):
        is_real = y == label
        rates = _rates(is_real, decided == label)
        rankings = [_ranking(is_real[rows], proba[rows, label]) for rows in _mixed_folds(is_real, folds)]
        by_class.append([*rates, *np.mean(rankings, axis=0)])
    means = np.mean(by_class, axis=0).tolist()
    scores = dict(zip(_Rates._fields + _Ranking._fields, means, strict=True))
    scores["brier"] = float(row_losses(y, proba).mean())
    scores["accuracy"] = float(np.mean(y == decided))
    return scores


def residuals(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """(rows, outputs), from predicted quantities or from one column of probabilities a class."""
    if predicted.ndim == 1:
        return (y - predicted)[:, None]
    n_classes = predicted.shape[1]
    gaps = np.eye(n_classes)[y] - predicted
    return gaps[:, 1:] if n_classes == 2 else gaps


def row_losses(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Each row's squared error or Brier score: what the primary metric averages."""
    return np.square(residuals(y, predicted)).sum(axis=1)


def tuning_loss(y: np.ndarray, predicted: np.ndarray) -> float:
    """RMSE, or 1 − ROC AUC, which does not change when the scores are calibrated later."""
    if predicted.ndim == 1:
        return float(np.sqrt(row_losses(y, predicted).mean()))
    areas = [_ranking(y == label, predicted[:, label]).roc_auc for label in _scored_classes(y, predicted)]
    return float(1 - np.mean(areas))


def standard_errors(score: Callable[[np.ndarray], dict[str, float]], groups: np.ndarray) -> dict[str, float]:
    """The jackknife over blocks of whole groups. `score` takes a mask of rows."""
    codes = group_codes(groups)
    shuffled = np.random.default_rng(0).permutation(codes.max() + 1)
    blocks = shuffled[codes] % JACKKNIFE_BLOCKS
    n_blocks = blocks.max() + 1
    if n_blocks < 2:
        return {}
    replicates = [score(blocks != block) for block in range(n_blocks)]
    errors = {}
    for name in replicates[0]:
        if all(name in scores for scores in replicates):
            spread = np.std([scores[name] for scores in replicates])
            errors[name] = float(spread * np.sqrt(n_blocks - 1))
    return errors


def _scored_classes(y: np.ndarray, proba: np.ndarray) -> np.ndarray:
    return np.array([1]) if proba.shape[1] == 2 else np.unique(y)


def _mixed_folds(is_real: np.ndarray, folds: np.ndarray | None) -> list[np.ndarray]:
    """A mask for each fold that has rows both in and out of the class. If there is none, one for all the rows."""
    masks = [] if folds is None else [folds == fold for fold in np.unique(folds)]
    mixed = [rows for rows in masks if 0 < is_real[rows].mean() < 1]
    return mixed or [np.ones(len(is_real), dtype=bool)]


def _rates(is_real: np.ndarray, is_called: np.ndarray) -> _Rates:
    n_hits = np.sum(is_real & is_called)
    n_real = is_real.sum()
    n_called = is_called.sum()
    return _Rates(
        precision=n_hits / max(n_called, 1),
        recall=n_hits / max(n_real, 1),
        f1=2 * n_hits / max(n_real + n_called, 1),
        false_positive_rate=(n_called - n_hits) / max(len(is_real) - n_real, 1),
    )


def _ranking(is_real: np.ndarray, score: np.ndarray) -> _Ranking:
    """As scikit-learn's two functions, without their checks, which would dominate the jackknife and the searches."""
    if is_real.all() or not is_real.any():
        return _Ranking(roc_auc=0.5, average_precision=float(is_real.mean()))
    _, rank = np.unique(-score, return_inverse=True)
    hits = np.bincount(rank, is_real)
    misses = np.bincount(rank, ~is_real)
    caught = hits.cumsum()
    precision = caught / (caught + misses.cumsum())
    return _Ranking(
        roc_auc=(caught - hits / 2) @ misses / (caught[-1] * misses.sum()),
        average_precision=precision @ hits / caught[-1],
    )


def _ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else np.nan
