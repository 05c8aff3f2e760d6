"""Score and calibrate from the outer folds. Whatever is calibrated is scored on folds that it did not learn from."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from millsight.analysis.error_record import ErrorRecord
from millsight.bundle.ignorance import Ignorance
from millsight.dataset.dataset import Dataset
from millsight.evaluation.baseline import baseline_predictions
from millsight.evaluation.metrics import (
    class_metrics,
    regression_metrics,
    residuals,
    row_losses,
    standard_errors,
    touches_zero,
)
from millsight.evaluation.significance import beats_baseline, overlap
from millsight.recipe.validation import Validation
from millsight.uncertainty.calibration import Calibration, calibrate
from millsight.uncertainty.intervals import Intervals

STREAK_Z = 1.3  # The correlation of neighbouring errors, in standard errors, from which they count as streaks.


@dataclass(frozen=True)
class Assessment:
    metrics: dict[str, float]
    predictions: pd.DataFrame  # The held-out rows in the order of `Validation.rows`, for people.
    predicted: np.ndarray  # Their quantities or calibrated probabilities.
    baseline: np.ndarray
    decided: np.ndarray | None = None  # Their classes.
    intervals: Intervals | None = None
    ignorance: Ignorance | None = None
    calibration: Calibration | None = None
    fold_calibrations: tuple[Calibration, ...] = ()  # Each learned from the other folds.

    @property
    def primary(self) -> str:
        return "brier" if self.calibration else "rmse"


def assess(
    data: Dataset, validation: Validation, level: float | None = 0.9, costs: tuple[float, float] | None = None
) -> Assessment:
    """Without a `level`, a quantity gets scores but no intervals."""
    rows = validation.rows
    y, groups = data.y[rows], data.groups[rows]
    part = validation.fold if len(validation.splits) > 1 else np.unique(groups, return_inverse=True)[1] % 5
    result = _classes(data, validation, part, costs) if data.task.labels else _quantities(data, validation, part, level)
    passed, p = beats_baseline(y, result.predicted, result.baseline, _clusters(data, validation, result))
    if data.task.labels and len(np.unique(y)) < 2:  # A model that calls every row good would win.
        passed = False
    training_rows = float(np.mean([len(train) for train, _ in validation.splits]))
    result.metrics.update(beats_baseline=float(passed), baseline_p=p, fold_overlap=overlap(len(rows), training_rows))
    for position, (name, column) in enumerate(
        {"row": data.rows[rows] + 1, "fold": validation.fold + 1, "group": groups}.items()
    ):
        result.predictions.insert(position, name, column)
    result.predictions["loss"] = row_losses(y, result.predicted)
    result.predictions["baseline_loss"] = row_losses(y, result.baseline)
    return result


def _clusters(data: Dataset, validation: Validation, result: Assessment) -> np.ndarray:
    """The held-out rows that may share their luck: a group or, where errors run in streaks, half of a span of time."""
    groups = data.groups[validation.rows]
    if data.times is None or validation.kind != "forward":
        return groups
    starts = pd.Series(data.times[validation.rows]).groupby(groups).transform("min")
    errors = pd.Series(residuals(data.y[validation.rows], result.predicted)[:, -1]).groupby([starts, groups]).mean()
    in_turn = errors.to_numpy()
    if in_turn[1:] @ in_turn[:-1] <= STREAK_Z * (in_turn @ in_turn) / np.sqrt(len(in_turn)):
        return groups
    is_late = starts > starts.groupby(validation.fold).transform("median")
    return 2 * validation.fold + is_late.to_numpy()


def _lessons(validation: Validation, part: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each part's rows, and the rows that its calibration may learn from: the others, or in time the earlier ones."""
    return [(part == k, part < k if validation.kind == "forward" else part != k) for k in np.unique(part)]


def _quantities(data: Dataset, validation: Validation, part: np.ndarray, level: float | None) -> Assessment:
    y = data.y[validation.rows]
    predicted = validation.predicted
    baseline = baseline_predictions(data, validation.splits, follows_drift=validation.kind != "kfold")
    errors = standard_errors(lambda rows: regression_metrics(y[rows], predicted[rows]), data.groups[validation.rows])
    metrics = _named(regression_metrics(y, predicted), errors, regression_metrics(y, baseline))
    if touches_zero(data.y):
        metrics = {name: value for name, value in metrics.items() if "mape" not in name}
    table = pd.DataFrame({"actual": y, "prediction": predicted, "baseline": baseline})
    if level is None:
        return Assessment(metrics, table, predicted, baseline)
    record = ErrorRecord.of(data, validation, part)
    if len(validation.splits) > 1:
        lower, upper = np.full((2, len(y)), np.nan)
        for own, rest in _lessons(validation, part):
            if rest.any():
                lower[own], upper[own] = record.forecast(own, rest, level).interval()
        table = table.assign(lower=lower, upper=upper)
        covered = ((lower <= y) & (y <= upper))[np.isfinite(lower)]
        metrics |= {"cv_coverage": float(covered.mean()), "cv_interval_width": float(np.nanmean(upper - lower))}
    intervals, ignorance = record.final(level)
    return Assessment(metrics, table, predicted, baseline, intervals=intervals, ignorance=ignorance)


def _classes(data: Dataset, validation: Validation, part: np.ndarray, costs: tuple[float, float] | None) -> Assessment:
    y, fold, guess = data.y[validation.rows], validation.fold, baseline_predictions(data, validation.splits)
    levels = np.log([1 + np.bincount(data.y[a], minlength=len(data.task.labels)) for a, _ in validation.splits])

    def learn(evidence: np.ndarray, rows: np.ndarray | slice, level: np.ndarray) -> Calibration:
        """In time, each fold's model starts from the defect rate so far. Evidence counts from that level."""
        if validation.kind != "forward":
            return calibrate(evidence[rows], y[rows], costs)
        found = calibrate((evidence - levels[fold])[rows], y[rows], costs, fold[rows])
        return replace(found, offsets=found.offsets - found.slope * level)

    def cross_calibrated(evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray, tuple[Calibration, ...]]:
        shares, decided, calibrations = np.empty_like(evidence), np.empty_like(y), []
        for own, rest in _lessons(validation, part):
            if len(np.unique(y[rest])) > 1:
                calibration = learn(evidence, rest, levels[fold[own][0]])
            else:  # With nothing to learn from, call a defect wherever it is likelier than usual.
                usual = costs[1] / sum(costs) if costs else float(guess[own, -1].mean())
                calibration = Calibration(1.0, np.zeros(evidence.shape[1]), usual)
            shares[own] = calibration.probabilities(evidence[own])
            decided[own] = calibration.decide(shares[own])
            calibrations.append(calibration)
        return shares, decided, tuple(calibrations)

    shares, decided, calibrations = cross_calibrated(validation.predicted)
    # The baseline is calibrated too. Else a model could win merely by having been told that the defect rate drifts.
    baseline, guessed, _ = cross_calibrated(np.log(guess + 1e-6))
    groups = data.groups[validation.rows]
    errors = standard_errors(lambda rows: class_metrics(y[rows], shares[rows], decided[rows], fold[rows]), groups)
    metrics = _named(class_metrics(y, shares, decided, fold), errors, class_metrics(y, baseline, guessed, fold))
    calibration = learn(validation.predicted, slice(None), np.log(1 + np.bincount(data.y)))
    labels = np.array(data.task.labels)
    if len(labels) == 2:
        metrics["threshold"] = calibration.threshold
    named = {f"probability_{label}": share for label, share in zip(data.task.labels, shares.T, strict=True)}
    table = pd.DataFrame({"actual": labels[y], "prediction": labels[decided], **named})
    return Assessment(
        metrics, table, shares, baseline, decided, calibration=calibration, fold_calibrations=calibrations
    )


def _named(scores: dict[str, float], errors: dict[str, float], baseline: dict[str, float]) -> dict[str, float]:
    return (
        {f"cv_{name}": value for name, value in scores.items()}
        | {f"cv_{name}_se": value for name, value in errors.items() if name in scores}
        | {f"baseline_{name}": value for name, value in baseline.items()}
    )
