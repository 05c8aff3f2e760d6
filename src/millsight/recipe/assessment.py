"""Score and calibrate from the outer folds. Whatever is calibrated is scored on folds that it did not learn from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.data.dataset import Dataset
from millsight.evaluation.baseline import baseline_predictions
from millsight.evaluation.calibration import Calibration, calibrate, with_threshold
from millsight.evaluation.intervals import Intervals, learn_intervals
from millsight.evaluation.metrics import class_metrics, regression_metrics, row_losses, standard_errors, touches_zero
from millsight.evaluation.significance import beats_baseline, overlap
from millsight.recipe.validation import Validation


@dataclass(frozen=True)
class Assessment:
    metrics: dict[str, float]
    predictions: pd.DataFrame  # The held-out rows in the order of `Validation.rows`, for people.
    predicted: np.ndarray  # Their quantities or calibrated probabilities.
    decided: np.ndarray | None = None  # Their classes.
    intervals: Intervals | None = None
    calibration: Calibration | None = None
    fold_calibrations: tuple[Calibration, ...] = ()  # Each learned from the other folds.

    @property
    def primary(self) -> str:
        return "rmse" if self.intervals else "brier"


def assess(
    data: Dataset, validation: Validation, level: float = 0.9, costs: tuple[float, float] | None = None
) -> Assessment:
    rows = validation.rows
    y, groups, baseline = data.y[rows], data.groups[rows], baseline_predictions(data, validation.splits)
    part = validation.fold if len(validation.splits) > 1 else np.unique(groups, return_inverse=True)[1] % 5
    if data.classes:
        result = _classes(data, validation, baseline, part, costs)
    else:
        result = _quantities(data, validation, baseline, part, level)
    passed, p = beats_baseline(y, result.predicted, baseline, groups)
    training_rows = float(np.mean([len(train) for train, _ in validation.splits]))
    result.metrics.update(beats_baseline=float(passed), baseline_p=p, fold_overlap=overlap(len(rows), training_rows))
    for position, (name, column) in enumerate(
        {"row": data.rows[rows] + 1, "fold": validation.fold + 1, "group": groups}.items()
    ):
        result.predictions.insert(position, name, column)
    result.predictions["loss"] = row_losses(y, result.predicted)
    result.predictions["baseline_loss"] = row_losses(y, baseline)
    return result


def _quantities(
    data: Dataset, validation: Validation, baseline: np.ndarray, part: np.ndarray, level: float
) -> Assessment:
    y, predicted = data.y[validation.rows], validation.predicted
    matrix = validation.final.encoder_(data.X.iloc[validation.rows])
    scores = regression_metrics(y, predicted)
    errors = standard_errors(lambda rows: regression_metrics(y[rows], predicted[rows]), data.groups[validation.rows])
    metrics = _named(scores, errors, regression_metrics(y, baseline))
    if touches_zero(data.y):
        metrics = {name: value for name, value in metrics.items() if "mape" not in name}
    table = pd.DataFrame({"actual": y, "prediction": predicted, "baseline": baseline})
    if len(validation.splits) > 1:
        half = np.empty(len(y))
        for own in (part == k for k in np.unique(part)):
            intervals = learn_intervals(matrix[~own], predicted[~own], y[~own], part[~own], level)
            half[own] = intervals.half_widths(matrix[own], predicted[own])
        table["lower"], table["upper"] = predicted - half, predicted + half
        metrics |= {
            "cv_coverage": float(np.mean(np.abs(y - predicted) <= half)),
            "cv_interval_width": float(2 * half.mean()),
        }
    return Assessment(metrics, table, predicted, intervals=learn_intervals(matrix, predicted, y, part, level))


def _classes(
    data: Dataset, validation: Validation, baseline: np.ndarray, part: np.ndarray, costs: tuple[float, float] | None
) -> Assessment:
    y, evidence, fold = data.y[validation.rows], validation.predicted, validation.fold
    shares, decided, guessed, calibrations = np.empty_like(evidence), np.empty_like(y), np.empty_like(y), []
    unchanged, prior = Calibration(1.0, np.zeros(len(data.classes))), np.log(baseline + 1e-12)
    for own in (part == k for k in np.unique(part)):
        calibrations.append(unchanged if own.all() else calibrate(evidence[~own], y[~own], costs))
        shares[own] = calibrations[-1].probabilities(evidence[own])
        decided[own] = calibrations[-1].decide(shares[own])
        guessed[own] = (unchanged if own.all() else with_threshold(unchanged, prior[~own], y[~own], costs)).decide(
            baseline[own]
        )
    errors = standard_errors(
        lambda rows: class_metrics(y[rows], shares[rows], decided[rows], fold[rows]), data.groups[validation.rows]
    )
    metrics = _named(class_metrics(y, shares, decided, fold), errors, class_metrics(y, baseline, guessed, fold))
    calibration, labels = calibrate(evidence, y, costs), np.array(data.classes)
    if len(labels) == 2:
        metrics["threshold"] = calibration.threshold
    named = {f"probability_{label}": share for label, share in zip(data.classes, shares.T, strict=True)}
    table = pd.DataFrame({"actual": labels[y], "prediction": labels[decided], **named})
    return Assessment(metrics, table, shares, decided, calibration=calibration, fold_calibrations=tuple(calibrations))


def _named(scores: dict[str, float], errors: dict[str, float], baseline: dict[str, float]) -> dict[str, float]:
    return (
        {f"cv_{name}": value for name, value in scores.items()}
        | {f"cv_{name}_se": value for name, value in errors.items() if name in scores}
        | {f"baseline_{name}": value for name, value in baseline.items()}
    )
