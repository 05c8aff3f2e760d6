"""Learn the predictive distribution from held-out errors: where they are larger, and whether they lean one way."""

from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from millsight.evaluation.significance import t_statistic
from millsight.uncertainty.intervals import EASIEST, Intervals, LevelScales, hinge_features

MIN_ROWS = 30  # For a width that varies.
MIN_GAIN = 2.0  # In held-out log-likelihood, for each step to a more complex shape.
TRACKING_INPUTS = 3
RIDGE = 10.0  # In rows.
EASY_SHARE = 0.2  # No row counts as easier than this share of the training rows, so widths never extrapolate down.
SKEW_T = (2.4, 3.4)  # The t statistics from which the errors count as partly, and as wholly, skewed.
TAIL_POWER = 6  # Weighs the largest errors most in that test.
MAX_DRIFTED_SHARE = 0.2  # Of the squared error, that the spans' offsets may make up before they hide any shape.
DRIFT_MARGIN = 0.5  # A few spans show only a few of the offsets to come, so that share gets this much more room.
CAPPED_FROM = 0.95


@dataclass(frozen=True, kw_only=True)
class HeldOut:
    """Rows with the errors of models that never saw them."""

    codes: np.ndarray
    matrix: np.ndarray
    predicted: np.ndarray
    errors: np.ndarray  # The truth less the prediction.
    folds: np.ndarray
    groups: np.ndarray

    def take(self, rows: np.ndarray) -> "HeldOut":
        return HeldOut(**{field.name: getattr(self, field.name)[rows] for field in fields(self)})


@dataclass(frozen=True)
class _Shape:
    inputs: int | None = None  # How many inputs the width follows beside the prediction. None: not even that.
    category: int | None = None  # The column of codes whose values each get a scale.


def learn_intervals(
    rows: HeldOut, level: float, categories: tuple[int, ...] = (), *, in_time: bool = False
) -> Intervals:
    """The shape that fits best on folds that it was not fitted to. `categories` are columns of codes with levels.

    `in_time` says that the folds are spans of time. Each may then be off as a whole, which is luck and no shape.
    """
    offsets = np.zeros(len(rows.errors))
    if in_time:
        offsets = pd.Series(rows.errors).groupby(rows.folds).transform("mean").to_numpy()
    drifted = np.mean(offsets**2) / (np.mean(rows.errors**2) or 1.0)
    if drifted > MAX_DRIFTED_SHARE:
        scores = rows.errors * (1 + DRIFT_MARGIN * drifted)
        return Intervals(level, scores=np.sort(np.abs(scores)))
    shape = _Shape()
    difficulty = np.ones(len(rows.errors))
    if len(rows.errors) >= MIN_ROWS and len(np.unique(rows.folds)) > 1 and rows.errors.any():
        steps = [{"category": _most_uneven(rows, categories)}] if categories else []
        for step in [*steps, {"inputs": 0}, {"inputs": TRACKING_INPUTS}]:
            trial = replace(shape, **step)
            needed = 0.0 if "category" in step else MIN_GAIN  # The levels' scales are shrunk by the evidence already.
            crossed = _cross_fitted(rows, trial, level)
            if _log_likelihood(rows.errors, crossed) > _log_likelihood(rows.errors, difficulty) + needed:
                shape = trial
                difficulty = crossed
    scores = rows.errors / difficulty
    return replace(
        _fit(rows, shape, level),
        scores=np.sort(np.abs(scores)),
        signed_scores=np.sort(scores),
        skew=_skew(scores - offsets / difficulty, rows.groups),
    )


def _log_likelihood(errors: np.ndarray, difficulty: np.ndarray) -> float:
    """Of Laplace errors, at their best overall scale."""
    return float(-np.log(difficulty).sum() - len(errors) * np.log(np.mean(_sizes(errors / difficulty))))


def _cross_fitted(rows: HeldOut, shape: _Shape, level: float) -> np.ndarray:
    difficulty = np.empty(len(rows.errors))
    for fold in np.unique(rows.folds):
        own = rows.folds == fold
        fitted = _fit(rows.take(~own), shape, level)
        difficulty[own] = fitted.difficulty(rows.codes[own], rows.matrix[own], rows.predicted[own])
    return difficulty


def _sizes(errors: np.ndarray) -> np.ndarray:
    """The largest few are capped, so that one wild row does not widen the intervals of all rows like it."""
    sizes = np.abs(errors)
    return np.minimum(sizes, np.quantile(sizes, CAPPED_FROM) or np.inf)


def _fit(rows: HeldOut, shape: _Shape, level: float) -> Intervals:
    intervals = Intervals(level)
    errors = rows.errors
    if shape.category is not None:
        intervals = replace(intervals, by_level=_fit_levels(rows.codes, shape.category, np.abs(errors))[0])
        errors = errors / intervals.difficulty(rows.codes, rows.matrix, rows.predicted)
    if shape.inputs is not None:
        intervals = _fit_slopes(intervals, rows, _sizes(errors), shape.inputs)
    return intervals


def _fit_slopes(intervals: Intervals, rows: HeldOut, sizes: np.ndarray, inputs: int) -> Intervals:
    """Ridge regression of the relative error on the prediction and the inputs that track it best."""
    columns = np.column_stack([rows.matrix, rows.predicted]) if inputs else rows.predicted[:, None]
    relative = sizes / (sizes.mean() or 1.0) - 1
    centre = columns.mean(axis=0)
    spread = np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), 1.0)
    tracking = np.square(relative @ hinge_features(columns, centre, spread)).reshape(2, -1).sum(axis=0)
    kept = np.r_[np.argsort(-tracking[:-1], kind="stable")[:inputs], -1]
    features = hinge_features(columns[:, kept], centre[kept], spread[kept])
    features = np.column_stack([np.ones(len(features)), features])
    penalty = np.diag(np.r_[0.0, np.full(features.shape[1] - 1, RIDGE)])
    weights = np.linalg.solve(features.T @ features + penalty, features.T @ relative)
    least = max(EASIEST, float(np.quantile(1 + features @ weights, EASY_SHARE)))
    return replace(
        intervals,
        used=np.r_[kept[:-1], rows.matrix.shape[1]],
        centre=centre[kept],
        spread=spread[kept],
        weights=weights,
        least=least,
    )


def _most_uneven(rows: HeldOut, categories: tuple[int, ...]) -> int:
    return max(categories, key=lambda column: _fit_levels(rows.codes, column, np.abs(rows.errors))[1])


def _fit_levels(codes: np.ndarray, column: int, sizes: np.ndarray) -> tuple[LevelScales, float]:
    """Each level's mean error, shrunk towards the others' by empirical Bayes; and how clearly the levels differ."""
    values, level, counts = np.unique(codes[:, column], return_inverse=True, return_counts=True)
    relative = sizes / (sizes.mean() or 1.0)
    means = (np.bincount(level, relative) + 0.1) / (counts + 0.1)
    within = max(np.sum(np.square(relative / means[level] - 1)) / max(len(sizes) - len(values), 1), 0.5)
    noise = within / counts
    logs = np.log(means) + noise / 2
    usual = np.average(logs, weights=counts)
    excess = np.sum(np.square(logs - usual) / noise) - (len(values) - 1)
    between = max(excess, 0) / max(np.sum(1 / noise) - np.sum(noise**-2) / np.sum(1 / noise), 1e-9)
    kept = between / (between + noise)
    # A level whose scale is uncertain gets a larger one, since too narrow an interval costs more than too wide a one.
    scales = np.exp(usual + kept * (logs - usual) + kept * noise)
    found = LevelScales(column, values, scales, otherwise=float(np.exp(usual + between)))
    return found, float(excess / np.sqrt(2 * max(len(values) - 1, 1)))


def _skew(scores: np.ndarray, groups: np.ndarray) -> float:
    """How far to trust the signs of the errors, by whether the largest ones lean one way beyond chance."""
    rank = np.abs(scores).argsort().argsort() / len(scores)
    t, _ = t_statistic(np.sign(scores) * rank**TAIL_POWER, groups)
    return float(np.interp(abs(t), SKEW_T, [0, 1]))
