"""Score a quantity on the outer folds, and check its intervals on folds that they did not learn from."""

import numpy as np
import pandas as pd

from millsight.analysis.error_record import ErrorRecord
from millsight.analysis.scores import QuantityAssessment, calibration_parts, calibration_splits, named_metrics
from millsight.dataset.dataset import Dataset
from millsight.evaluation.baseline import baseline_predictions
from millsight.evaluation.metrics import regression_metrics, standard_errors, touches_zero
from millsight.recipe.validation import Validation


def score_quantities(data: Dataset, validation: Validation, level: float | None) -> QuantityAssessment:
    """Without a `level`, there are scores but no intervals."""
    y = data.y[validation.rows]
    groups = data.groups[validation.rows]
    predicted = validation.predicted
    baseline = baseline_predictions(data, validation.splits, follows_drift=validation.kind != "kfold")
    metrics = named_metrics(
        model=regression_metrics(y, predicted),
        errors=standard_errors(lambda rows: regression_metrics(y[rows], predicted[rows]), groups),
        baseline=regression_metrics(y, baseline),
    )
    if touches_zero(data.y):  # The held-out rows alone may not.
        metrics = {name: value for name, value in metrics.items() if "mape" not in name}
    table = pd.DataFrame({"actual": y, "prediction": predicted, "baseline": baseline})
    if level is None:
        return QuantityAssessment(metrics=metrics, predictions=table, predicted=predicted, baseline=baseline)

    record = ErrorRecord.of(data, validation, calibration_parts(validation, groups))
    if len(validation.splits) > 1:
        lower, upper = _held_out_intervals(record, level)
        table = table.assign(lower=lower, upper=upper)
        is_covered = (lower <= y) & (y <= upper)
        metrics["cv_coverage"] = float(is_covered[np.isfinite(lower)].mean())
        metrics["cv_interval_width"] = float(np.nanmean(upper - lower))
    intervals, ignorance = record.final(level)
    return QuantityAssessment(
        metrics=metrics,
        predictions=table,
        predicted=predicted,
        baseline=baseline,
        intervals=intervals,
        ignorance=ignorance,
    )


def _held_out_intervals(record: ErrorRecord, level: float) -> tuple[np.ndarray, np.ndarray]:
    """The ends of each row's interval. The first span of time has no earlier errors, so its ends are NaN."""
    parts = record.rows.folds
    lower = np.full(len(parts), np.nan)
    upper = np.full(len(parts), np.nan)
    for scored, learned_from in calibration_splits(record.validation, parts):
        if learned_from.any():
            lower[scored], upper[scored] = record.forecast(scored, learned_from, level).interval()
    return lower, upper
