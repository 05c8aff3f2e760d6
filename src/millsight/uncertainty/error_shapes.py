"""Learn the predictive distribution from held-out errors: where they are larger, and whether they lean one way."""

from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from millsight.evaluation.significance import t_statistic
from millsight.uncertainty.intervals import MIN_DIFFICULTY, Intervals, LevelScales, hinge_features

MIN_ROWS_FOR_SHAPE = 30
MIN_LOG_LIKELIHOOD_GAIN = 2.0  # On held-out folds, for each step to a more complex shape.
TRACKING_INPUTS = 3
RIDGE_ROWS = 10.0
EASY_SHARE = 0.2  # No row counts as easier than this share of the training rows, so widths never extrapolate down.
SKEW_T_RANGE = (2.4, 3.4)  # The t statistics from which the errors count as partly, and as wholly, skewed.
MIDDLE_SKEW_T_RANGE = (1.6, 2.6)  # The same for their middle, which is learned from many more of them.
TAIL_POWER = 6  # Weighs the largest errors most in that test.
MAX_DRIFTED_SHARE = 0.2  # Of the squared error, that the spans' offsets may make up before they hide any shape.
DRIFT_MARGIN = 0.5  # A few spans show only a few of the offsets to come, so that share gets this much more room.
CAP_QUANTILE = 0.95
LEVEL_PRIOR_ROWS = 0.1  # Of average error, so that no level's mean error is zero.
MIN_WITHIN_VARIANCE = 0.5  # Of an error's size relative to its level's mean. Normal errors have 0.57.
MIN_PRECISION = 1e-9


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
        """Some of the rows."""
        return HeldOut(**{field.name: getattr(self, field.name)[rows] for field in fields(self)})


@dataclass(frozen=True)
class _Shape:
    """What the width of an interval follows."""

    follows_prediction: bool = False
    n_inputs: int = 0  # How many inputs it follows beside the prediction.
    category: int | None = None  # The column of codes whose values each get a scale.


class _LevelFit(NamedTuple):
    scales: LevelScales
    unevenness: float  # How clearly the levels differ, in standard errors.


def learn_intervals(
    rows: HeldOut, level: float, categories: tuple[int, ...] = (), *, in_time: bool = False
) -> Intervals:
    """The shape that fits best on folds that it was not fitted to. `categories` are columns of codes with levels.

    `in_time` says that the folds are spans of time. Each may then be off as a whole, which is luck and no shape.
    """
    offsets = np.zeros(len(rows.errors))
    if in_time:
        offsets = pd.Series(rows.errors).groupby(rows.folds).transform("mean").to_numpy()
    drifted_share = np.mean(offsets**2) / (np.mean(rows.errors**2) or 1.0)
    if drifted_share > MAX_DRIFTED_SHARE:
        scores = rows.errors * (1 + DRIFT_MARGIN * drifted_share)
        return Intervals(level=level, scores=np.sort(np.abs(scores)))

    shape, difficulty = _choose_shape(rows, level, categories)
    scores = rows.errors / difficulty
    steady_scores = scores - offsets / difficulty
    return replace(
        _fit(rows, shape, level),
        scores=np.sort(np.abs(scores)),
        signed_scores=np.sort(scores),
        skew=_skew(steady_scores, rows.groups),
        middle_skew=_middle_skew(steady_scores, rows.groups),
    )


def _choose_shape(rows: HeldOut, level: float, categories: tuple[int, ...]) -> tuple[_Shape, np.ndarray]:
    """Go from an even width to more complex shapes, keeping each step that helps. Gives the rows' difficulty too."""
    shape = _Shape()
    difficulty = np.ones(len(rows.errors))
    if len(rows.errors) < MIN_ROWS_FOR_SHAPE or len(np.unique(rows.folds)) < 2 or not rows.errors.any():
        return shape, difficulty

    def keep_if_better(trial: _Shape, min_gain: float) -> None:
        nonlocal shape, difficulty
        trial_difficulty = _cross_fitted_difficulty(rows, trial, level)
        if _log_likelihood(rows.errors, trial_difficulty) > _log_likelihood(rows.errors, difficulty) + min_gain:
            shape = trial
            difficulty = trial_difficulty

    if categories:
        # Any gain will do, since the levels' scales are shrunk by the evidence already.
        keep_if_better(_Shape(category=_most_uneven(rows, categories)), min_gain=0.0)
    for n_inputs in (0, TRACKING_INPUTS):
        keep_if_better(replace(shape, follows_prediction=True, n_inputs=n_inputs), min_gain=MIN_LOG_LIKELIHOOD_GAIN)
    return shape, difficulty


def _log_likelihood(errors: np.ndarray, difficulty: np.ndarray) -> float:
    """Of Laplace errors, at their best overall scale."""
    scale = np.mean(_capped_sizes(errors / difficulty))
    return float(-np.log(difficulty).sum() - len(errors) * np.log(scale))


def _cross_fitted_difficulty(rows: HeldOut, shape: _Shape, level: float) -> np.ndarray:
    difficulty = np.empty(len(rows.errors))
    for fold in np.unique(rows.folds):
        in_fold = rows.folds == fold
        fitted = _fit(rows.take(~in_fold), shape, level)
        difficulty[in_fold] = fitted.difficulty(rows.codes[in_fold], rows.matrix[in_fold], rows.predicted[in_fold])
    return difficulty


def _capped_sizes(errors: np.ndarray) -> np.ndarray:
    """The largest few are capped, so that one wild row does not widen the intervals of all rows like it."""
    sizes = np.abs(errors)
    cap = np.quantile(sizes, CAP_QUANTILE)
    return np.minimum(sizes, cap) if cap else sizes


def _fit(rows: HeldOut, shape: _Shape, level: float) -> Intervals:
    intervals = Intervals(level=level)
    errors = rows.errors
    if shape.category is not None:
        by_level = _fit_levels(rows, shape.category).scales
        intervals = replace(intervals, by_level=by_level)
        errors = errors / by_level(rows.codes)
    if shape.follows_prediction:
        intervals = _with_slopes(intervals, rows, sizes=_capped_sizes(errors), n_inputs=shape.n_inputs)
    return intervals


def _with_slopes(intervals: Intervals, rows: HeldOut, *, sizes: np.ndarray, n_inputs: int) -> Intervals:
    """Ridge regression of the relative error on the prediction and the inputs that track it best."""
    columns = np.column_stack([rows.matrix, rows.predicted]) if n_inputs else rows.predicted[:, None]
    relative = sizes / (sizes.mean() or 1.0) - 1
    centre = columns.mean(axis=0)
    spread = np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), 1.0)

    covariances = relative @ hinge_features(columns, centre, spread)
    tracking = np.square(covariances).reshape(2, -1).sum(axis=0)  # A column has two features.
    inputs = np.argsort(-tracking[:-1], kind="stable")[:n_inputs]
    kept = np.r_[inputs, -1]  # The prediction is the last column.

    hinges = hinge_features(columns[:, kept], centre[kept], spread[kept])
    features = np.column_stack([np.ones(len(hinges)), hinges])
    penalty = np.diag(np.r_[0.0, np.full(hinges.shape[1], RIDGE_ROWS)])
    weights = np.linalg.solve(features.T @ features + penalty, features.T @ relative)
    easy = float(np.quantile(1 + features @ weights, EASY_SHARE))
    return replace(
        intervals,
        used=np.r_[inputs, rows.matrix.shape[1]],
        centre=centre[kept],
        spread=spread[kept],
        weights=weights,
        least=max(MIN_DIFFICULTY, easy),
    )


def _most_uneven(rows: HeldOut, categories: tuple[int, ...]) -> int:
    return max(categories, key=lambda column: _fit_levels(rows, column).unevenness)


def _fit_levels(rows: HeldOut, column: int) -> _LevelFit:
    """Each level's mean error, with its logarithm shrunk towards the others' by empirical Bayes."""
    values, level, counts = np.unique(rows.codes[:, column], return_inverse=True, return_counts=True)
    sizes = np.abs(rows.errors)
    relative = sizes / (sizes.mean() or 1.0)
    means = (np.bincount(level, relative) + LEVEL_PRIOR_ROWS) / (counts + LEVEL_PRIOR_ROWS)

    within_freedom = max(len(sizes) - len(values), 1)
    within = max(np.sum(np.square(relative / means[level] - 1)) / within_freedom, MIN_WITHIN_VARIANCE)
    noise = within / counts  # The variance of each level's logarithm.
    logs = np.log(means) + noise / 2
    usual = np.average(logs, weights=counts)

    # DerSimonian and Laird's estimate of the variance between levels.
    between_freedom = len(values) - 1
    excess = np.sum(np.square(logs - usual) / noise) - between_freedom
    precision = np.sum(1 / noise) - np.sum(noise**-2) / np.sum(1 / noise)
    between = max(excess, 0) / max(precision, MIN_PRECISION)

    # A level whose scale is uncertain gets a larger one, since too narrow an interval costs more than too wide a one.
    trust = between / (between + noise)
    scales = np.exp(usual + trust * (logs - usual) + trust * noise)
    return _LevelFit(
        scales=LevelScales(column=column, values=values, scales=scales, otherwise=float(np.exp(usual + between))),
        unevenness=float(excess / np.sqrt(2 * max(between_freedom, 1))),
    )


def _skew(scores: np.ndarray, groups: np.ndarray) -> float:
    """How far to trust the signs of the errors, by whether the largest ones lean one way beyond chance."""
    rank = np.abs(scores).argsort().argsort() / len(scores)
    t, _ = t_statistic(np.sign(scores) * rank**TAIL_POWER, groups)
    return float(np.interp(abs(t), SKEW_T_RANGE, [0, 1]))


def _middle_skew(scores: np.ndarray, groups: np.ndarray) -> float:
    """As `_skew`, by whether more of the errors have one sign than chance allows."""
    t, _ = t_statistic(np.sign(scores), groups)
    return float(np.interp(abs(t), MIDDLE_SKEW_T_RANGE, [0, 1]))
