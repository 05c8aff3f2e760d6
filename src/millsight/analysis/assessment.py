"""Score and calibrate from the outer folds, and test the model against its baseline."""

from dataclasses import replace

import numpy as np
import pandas as pd

from millsight.analysis.class_scores import score_classes
from millsight.analysis.quantity_scores import score_quantities
from millsight.analysis.scores import Assessment
from millsight.dataset.dataset import Dataset
from millsight.dataset.spec import Spec
from millsight.dataset.task import Classification
from millsight.evaluation.metrics import residuals, row_losses
from millsight.evaluation.significance import beats_baseline, overlap
from millsight.recipe.validation import Validation

STREAK_STANDARD_ERRORS = 1.3  # The correlation of neighbouring errors from which they count as streaks.


def assess(
    data: Dataset,
    validation: Validation,
    level: float | None = 0.9,
    costs: tuple[float, float] | None = None,
    *,
    spec: Spec | None = None,
) -> Assessment:
    """Without a `level`, a quantity gets no intervals. For classes, `costs` are of a miss and of a false alarm."""
    scores: Assessment
    if isinstance(data.task, Classification):
        scores = score_classes(data, validation, task=data.task, costs=costs)
    else:
        scores = score_quantities(data, validation, level, spec)
    return replace(
        scores,
        metrics=scores.metrics | _baseline_test(data, validation, scores),
        predictions=with_rows_and_losses(data, validation, scores),
    )


def _baseline_test(data: Dataset, validation: Validation, scores: Assessment) -> dict[str, float]:
    y = data.y[validation.rows]
    clusters = _clusters(data, validation, scores.predicted)
    passed, p = beats_baseline(y, scores.predicted, baseline=scores.baseline, groups=clusters)
    mean_training_rows = float(np.mean([len(train) for train, _ in validation.splits]))
    return {
        "beats_baseline": float(passed and data.task.can_test(y)),
        "baseline_p": p,
        "fold_overlap": overlap(len(y), mean_training_rows),
    }


def with_rows_and_losses(data: Dataset, validation: Validation, scores: Assessment) -> pd.DataFrame:
    """The held-out predictions, with each one's row, fold, group and loss."""
    rows = validation.rows
    origins = pd.DataFrame({"row": data.rows[rows] + 1, "fold": validation.fold + 1, "group": data.groups[rows]})
    table = pd.concat([origins, scores.predictions], axis=1)
    table["loss"] = row_losses(data.y[rows], scores.predicted)
    table["baseline_loss"] = row_losses(data.y[rows], scores.baseline)
    return table


def _clusters(data: Dataset, validation: Validation, predicted: np.ndarray) -> np.ndarray:
    """The held-out rows whose errors may be related: a group or, where errors run in streaks, half a span of time."""
    rows = validation.rows
    groups = data.groups[rows]
    if data.times is None or validation.kind != "forward":
        return groups
    starts = pd.Series(data.times[rows]).groupby(groups).transform("min")
    errors = pd.Series(residuals(data.y[rows], predicted)[:, -1])
    group_errors = errors.groupby([starts, groups]).mean()
    if not _runs_in_streaks(group_errors.to_numpy()):
        return groups
    is_late = starts > starts.groupby(validation.fold).transform("median")
    return np.where(is_late, 2 * validation.fold + 1, 2 * validation.fold)


def _runs_in_streaks(errors: np.ndarray) -> bool:
    """Whether each error, in order of time, resembles the last beyond chance."""
    lagged_product = errors[1:] @ errors[:-1]
    return bool(lagged_product > STREAK_STANDARD_ERRORS * (errors @ errors) / np.sqrt(len(errors)))
