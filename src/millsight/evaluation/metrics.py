"""Scores of held-out predictions, and their standard errors."""

from collections.abc import Callable

import numpy as np

JACKKNIFE_BLOCKS = 20


def regression_metrics(y: np.ndarray, p: np.ndarray) -> dict[str, float]:
    """MAPE is in percent, and is left out when the targets touch or cross zero.

    >>> scores = regression_metrics(np.array([1.0, 2, 3, 4]), np.array([2.0, 2, 4, 4]))
    >>> {name: round(scores[name], 6) for name in ("rmse", "r2", "tic", "wia", "bias")}
    {'rmse': 0.707107, 'r2': 0.6, 'tic': 0.119831, 'wia': 0.888889, 'bias': 0.5}
    """
    error = p - y
    squared = np.mean(error**2)
    scores = {
        "rmse": np.sqrt(squared),
        "mae": np.abs(error).mean(),
        "r2": 1 - _ratio(squared, y.var()),
        "tic": _ratio(np.sqrt(squared), np.sqrt(np.mean(y**2)) + np.sqrt(np.mean(p**2))),
        "wia": 1 - _ratio(squared, np.mean((np.abs(p - y.mean()) + np.abs(y - y.mean())) ** 2)),
        "bias": error.mean(),
    }
    if not touches_zero(y):
        scores["mape"] = 100 * np.abs(error / y).mean()
    return {name: float(score) for name, score in scores.items()}


def touches_zero(y: np.ndarray) -> bool:
    return bool(y.min() <= 0 <= y.max())


def class_metrics(y: np.ndarray, shares: np.ndarray, decided: np.ndarray, folds: np.ndarray) -> dict[str, float]:
    """Scores for the second of two classes, or their mean over more.

    Rankings are scored within each fold, because different folds' models do not share a scale.
    """
    scores = []
    for label in _scored_classes(y, shares):
        real, called = y == label, decided == label
        hits = np.sum(real & called)
        mixed = [rows for fold in np.unique(folds) if 0 < real[rows := folds == fold].mean() < 1] or [slice(None)]
        ranked = np.mean([_ranking(real[rows], shares[rows, label]) for rows in mixed], axis=0)
        rates = [hits / max(called.sum(), 1), hits / max(real.sum(), 1), 2 * hits / max(real.sum() + called.sum(), 1)]
        scores.append([*rates, np.sum(called & ~real) / max(np.sum(~real), 1), *ranked])
    names = ("precision", "recall", "f1", "false_positive_rate", "roc_auc", "average_precision")
    overall = {"brier": float(row_losses(y, shares).mean()), "accuracy": float(np.mean(y == decided))}
    return dict(zip(names, np.mean(scores, axis=0).tolist(), strict=True)) | overall


def residuals(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """(rows, outputs), from predicted quantities or from one column of probabilities a class."""
    if predicted.ndim == 1:
        return (y - predicted)[:, None]
    gaps = np.eye(predicted.shape[1])[y] - predicted
    return gaps[:, 1:] if gaps.shape[1] == 2 else gaps


def row_losses(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Each row's squared error or Brier score: what the primary metric averages."""
    return np.square(residuals(y, predicted)).sum(axis=1)


def tuning_loss(y: np.ndarray, predicted: np.ndarray) -> float:
    """RMSE, or 1 − ROC AUC, which does not change when the scores are calibrated later."""
    if predicted.ndim == 1:
        return float(np.sqrt(row_losses(y, predicted).mean()))
    return float(1 - np.mean([_ranking(y == label, predicted[:, label])[0] for label in _scored_classes(y, predicted)]))


def standard_errors(score: Callable[[np.ndarray], dict[str, float]], groups: np.ndarray) -> dict[str, float]:
    """The jackknife over blocks of whole groups. `score` takes a mask of rows."""
    codes = np.unique(groups, return_inverse=True)[1]
    blocks = np.random.default_rng(0).permutation(codes.max() + 1)[codes] % JACKKNIFE_BLOCKS
    if blocks.max() == 0:
        return {}
    scores = [score(blocks != block) for block in range(blocks.max() + 1)]
    shared = [name for name in scores[0] if all(name in one for one in scores)]
    return {name: float(np.std([one[name] for one in scores]) * np.sqrt(len(scores) - 1)) for name in shared}


def _scored_classes(y: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.array([1]) if shares.shape[1] == 2 else np.unique(y)


def _ranking(real: np.ndarray, score: np.ndarray) -> tuple[float, float]:
    """ROC AUC and average precision."""
    if real.all() or not real.any():
        return 0.5, float(real.mean())
    level = np.unique(-score, return_inverse=True)[1]
    hits, misses = np.bincount(level, real), np.bincount(level, ~real)
    caught = hits.cumsum()
    area = (caught - hits / 2) @ misses / (caught[-1] * misses.sum())
    return area, caught / (caught + misses.cumsum()) @ hits / caught[-1]


def _ratio(top: float, bottom: float) -> float:
    return top / bottom if bottom else np.nan
