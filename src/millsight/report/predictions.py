"""What a table of predictions comes to, for the terminal and for a workbook's summary sheet."""

from typing import NamedTuple

import pandas as pd

from millsight.bundle.bundle import Bundle
from millsight.dataset.spec import Spec
from millsight.monitoring.checkup import MIN_ROWS, Checkup
from millsight.wording import cell, percent

SURE_CHANCE = 0.9  # From here a row counts as likely to pass, or to fail.


class ChanceCounts(NamedTuple):
    """How many rows are likely to pass, in doubt and likely to fail, and how many are expected to pass in all."""

    likely_in: int
    doubtful: int
    likely_out: int
    expected_in: float


def count_chances(chances: pd.Series) -> ChanceCounts:
    """From each row's `probability_in_spec`."""
    likely_in = int((chances >= SURE_CHANCE).sum())
    likely_out = int((chances <= 1 - SURE_CHANCE).sum())
    doubtful = len(chances) - likely_in - likely_out
    return ChanceCounts(likely_in, doubtful, likely_out, expected_in=float(chances.sum()))


def chances_sentence(chances: pd.Series, spec: Spec) -> str:
    """The counts, in words."""
    counts = count_chances(chances)
    return (
        f"To be {spec}: {counts.likely_in:,} likely to pass (a chance of {percent(SURE_CHANCE)} or more), "
        f"{counts.likely_out:,} as likely to fail, and {counts.doubtful:,} in doubt."
    )


def checkup_sentence(checkup: Checkup) -> str:
    """Whether the model still holds."""
    if checkup.stale:
        return "The model has gone stale: train it again on recent rows."
    if any(alarm.kind == "misread" for alarm in checkup.alarms):
        return "The table looks misread, so these rows say nothing of the model."
    if checkup.rows < MIN_ROWS:
        return "These are too few rows to tell whether the model still holds."
    if checkup.stale is None:
        return "The errors are larger than promised, but it takes more rows or lots to tell whether that is chance."
    return "The model still holds."


def prediction_summary(
    bundle: Bundle, predictions: pd.DataFrame, *, spec: Spec | None, level: float | None, checkup: Checkup | None
) -> dict[str, object]:
    """Labels with their values: what the rows come to, how far to trust that, and what the columns mean."""
    summary: dict[str, object] = {"Rows": len(predictions)}
    if spec is not None:
        counts = count_chances(predictions.probability_in_spec)
        summary["Specification"] = str(spec)
        summary[f"Likely to pass ({percent(SURE_CHANCE)} or more)"] = counts.likely_in
        summary["In doubt"] = counts.doubtful
        summary[f"Likely to fail ({percent(SURE_CHANCE)} or more)"] = counts.likely_out
        summary["Expected to pass, in all"] = round(counts.expected_in, 1)
    for label in bundle.classes:
        summary[f"Predicted as {cell(label)}"] = int((predictions.prediction == label).sum())
    summary["Out of range"] = int(predictions.out_of_range.sum())
    if "cv_mae" in bundle.metrics:
        summary["Typical error in validation"] = bundle.metrics["cv_mae"]
    if not bundle.beats_baseline:
        summary["Warning"] = "In validation, this model did no better than a guess that uses no model."
    if checkup is not None:
        summary["New rows with a result"] = checkup.rows
        summary["On those rows"] = checkup_sentence(checkup)
        summary |= {f"Alarm {position}": alarm.message for position, alarm in enumerate(checkup.alarms, 1)}
    return summary | _meanings(bundle, predictions, level)


def _meanings(bundle: Bundle, predictions: pd.DataFrame, level: float | None) -> dict[str, object]:
    meanings: dict[str, object] = {}
    if bundle.intervals is not None:
        share = level or bundle.intervals.level
        meanings["lower, upper"] = f"The result should lie between these {100 * share:g}% of the time."
    if "probability_in_spec" in predictions:
        meanings["probability_in_spec"] = "The chance, from 0 to 1, that the result meets the specification."
    meanings["out_of_range"] = "TRUE where a row is unlike those that the model learned from. Trust it less."
    if "reasons" in predictions:
        meanings["reasons"] = "The inputs that moved the prediction most from a usual row's, and by how much."
    return meanings
