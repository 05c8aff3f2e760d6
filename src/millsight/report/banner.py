"""A run's verdict in one sentence, which claims only what validation tested."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from millsight.analysis.analysis import Analysis
from millsight.report.wording import METRICS
from millsight.wording import cell, number, percent

SMALL_GAIN = 0.1  # Of the baseline's RMSE or Brier score.
MIN_R2 = 0.2
MIN_SHARE_CAUGHT = 0.5
MIN_SHARE_OF_REAL_ALARMS = 0.25


@dataclass(frozen=True)
class Banner:
    tone: Literal["tested", "weak", "failed"]
    headline: str
    detail: str

    def __str__(self) -> str:
        return f"{self.headline}: {self.detail}"


def banner(analysis: Analysis) -> Banner:
    """Beating a baseline does not make a model fit for a purpose, so the banner gives the size of its errors."""
    metrics = analysis.metrics
    baseline = f"the baseline ({baseline_name(analysis)})"
    if is_untested(analysis):
        detail = "the held-out rows are all of one class, so nothing shows whether the model tells the classes apart."
        return Banner("failed", "Not tested", detail)
    if not metrics["beats_baseline"]:
        detail = f"on rows that it never saw, the model does not beat {baseline} by more than chance."
        return Banner("failed", "Not shown to work", detail)
    beats = f"on rows that it never saw, the model beats {baseline}"
    primary = analysis.assessment.primary
    gain = 1 - metrics[f"cv_{primary}"] / metrics[f"baseline_{primary}"]
    if (shortfall := _class_shortfall(analysis, beats)) is not None:
        return shortfall
    if gain < SMALL_GAIN:
        detail = f"{beats}, but its {METRICS[primary]} is just {percent(gain)} lower."
        return Banner("weak", "A rough guide only", detail)
    if metrics.get("cv_r2", 1) < MIN_R2:
        detail = f"{beats}, but it explains little or none of the variation (R² {metrics['cv_r2']:z.2f})."
        return Banner("weak", "A rough guide only", detail)
    detail = f"{beats}, {_reach(analysis)}. Whether that is good enough for your purpose was not tested."
    return Banner("tested", "Better than the baseline", detail)


def is_untested(analysis: Analysis) -> bool:
    """Whether the held-out rows lack a second class, as when all the defects came early."""
    return bool(analysis.data.task.labels) and len(np.unique(analysis.data.y[analysis.validation.rows])) < 2


def baseline_name(analysis: Analysis) -> str:
    guess = "the usual class shares" if analysis.data.task.labels else "the average"
    if analysis.validation.kind != "kfold" and analysis.data.times is not None and not analysis.data.task.labels:
        guess = "the recent average"
    category = analysis.data.baseline
    return guess if category is None else f"{guess} for each {category.name!r}"


def defect_calls(analysis: Analysis) -> tuple[np.ndarray, np.ndarray]:
    """For each held-out row, whether it is a defect, and whether the model called it one."""
    data = analysis.data
    return data.y[analysis.validation.rows] == data.task.defect, np.asarray(
        analysis.assessment.decided == data.task.defect
    )


def _class_shortfall(analysis: Analysis, beats: str) -> Banner | None:
    data = analysis.data
    if data.task.defect is None or not data.task.has_defect:
        return None
    real, called = defect_calls(analysis)
    caught = int(np.sum(real & called))
    label = cell(data.task.labels[data.task.defect])
    if caught < MIN_SHARE_CAUGHT * real.sum():
        detail = f"{beats}, but it catches only {caught:,} of {real.sum():,} rows of {label!r}."
        return Banner("weak", "Misses most defects", detail)
    if caught < MIN_SHARE_OF_REAL_ALARMS * called.sum():
        detail = f"{beats}, but only {caught:,} of its {called.sum():,} alarms for {label!r} are real."
        return Banner("weak", "Mostly false alarms", detail)
    return None


def _reach(analysis: Analysis) -> str:
    metrics = analysis.metrics
    if analysis.assessment.intervals is None:
        if not analysis.data.task.has_defect:
            return f"and names the right class for {percent(metrics['cv_accuracy'])} of rows"
        real, called = defect_calls(analysis)
        false_alarms = np.sum(called & ~real)
        return f"and catches {np.sum(real & called):,} of {real.sum():,} defects, with {false_alarms:,} false alarms"
    errors = np.sqrt(analysis.assessment.predictions.loss)
    return f"and nine predictions in ten are within {number(errors.quantile(0.9))} of the truth"
