"""Score a quantity on the outer folds, and check its intervals on folds that they did not learn from."""

import numpy as np
import pandas as pd

from millsight.analysis.capability import capability_metrics, sorting_metrics
from millsight.analysis.error_record import ErrorRecord
from millsight.analysis.scores import QuantityAssessment, calibration_parts, calibration_splits, named_metrics
from millsight.dataset.dataset import Dataset
from millsight.dataset.spec import Spec
from millsight.evaluation.baseline import baseline_predictions
from millsight.evaluation.metrics import regression_metrics, standard_errors, touches_zero
from millsight.recipe.validation import Validation


def score_quantities(
    data: Dataset, validation: Validation, level: float | None, spec: Spec | None = None
) -> QuantityAssessment:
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
    has_folds = len(validation.splits) > 1
    if has_folds or spec is not None:
        forecasts = _held_out_forecasts(record, level, spec)
    if has_folds:
        lower = forecasts.lower.to_numpy()
        upper = forecasts.upper.to_numpy()
        table = table.assign(lower=lower, upper=upper)
        is_covered = (lower <= y) & (y <= upper)
        metrics["cv_coverage"] = float(is_covered[np.isfinite(lower)].mean())
        metrics["cv_interval_width"] = float(np.nanmean(upper - lower))
    if spec is not None:
        table = table.assign(probability_in_spec=forecasts.probability_in_spec)
        metrics |= capability_metrics(data.y, spec) | sorting_metrics(table, spec)
    intervals, ignorance = record.final(level)
    return QuantityAssessment(
        metrics=metrics,
        predictions=table,
        predicted=predicted,
        baseline=baseline,
        intervals=intervals,
        ignorance=ignorance,
    )


def _held_out_forecasts(record: ErrorRecord, level: float, spec: Spec | None) -> pd.DataFrame:
    """Each row's interval and chance of passing. The first span of time has no earlier errors, so it has NaN."""
    parts = record.rows.folds
    table = pd.DataFrame(np.nan, index=range(len(parts)), columns=["lower", "upper", "probability_in_spec"])
    for scored, learned_from in calibration_splits(record.validation, parts):
        if not learned_from.any():
            continue
        forecast = record.forecast(scored, learned_from, level)
        table.loc[scored, ["lower", "upper"]] = np.column_stack(forecast.interval())
        if spec is not None:
            table.loc[scored, "probability_in_spec"] = forecast.probability_within(*spec.ends)
    return table
