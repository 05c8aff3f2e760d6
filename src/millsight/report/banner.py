"""A run's verdict in one sentence, which claims only what validation tested."""

from dataclasses import dataclass
from typing import Literal

from millsight.analysis.analysis import Analysis
from millsight.evaluation.metrics import METRIC_TITLES
from millsight.report.experiments import ExperimentReport, p_text
from millsight.report.task_report import Shortfall
from millsight.report.tasks import task_report
from millsight.wording import percent

MIN_GAIN_SHARE = 0.1  # Of the baseline's RMSE or Brier score.
MIN_R2 = 0.2
ROUGH_GUIDE = "A rough guide only"
BETTER = "Better than the baseline"
REAL_EFFECTS = "The effects are real"


@dataclass(frozen=True)
class Banner:
    """A headline and its grounds. The tone sets its colour on the page."""

    tone: Literal["tested", "weak", "failed"]
    headline: str
    detail: str

    def __str__(self) -> str:
        return f"{self.headline}: {self.detail}"


def banner(analysis: Analysis) -> Banner:
    """Beating a baseline does not make a model fit for a purpose, so the banner gives the size of its errors."""
    if is_untested(analysis):
        detail = "the held-out rows are all of one class, so nothing shows whether the model tells the classes apart."
        return Banner("failed", "Not tested", detail)
    report = task_report(analysis)
    if isinstance(report, ExperimentReport):
        return _of_an_experiment(report)
    baseline = f"the baseline ({report.baseline_name})"
    if not analysis.metrics["beats_baseline"]:
        detail = f"on rows that it never saw, the model does not beat {baseline} by more than chance."
        return Banner("failed", "Not shown to work", detail)

    beats = f"on rows that it never saw, the model beats {baseline}"
    shortfall = report.shortfall() or _small_gain(analysis)
    if shortfall is not None:
        return Banner("weak", shortfall.headline, f"{beats}, but {shortfall.reason}.")
    detail = f"{beats}, and {report.achievement()}. {report.fitness()}"
    return Banner("tested", BETTER, detail)


def recorded_tone(headline: str, *, beats_baseline: bool) -> str:
    """The tone of the banner, from what the registry keeps of it."""
    if headline in (BETTER, REAL_EFFECTS):
        return "tested"
    return "weak" if beats_baseline else "failed"


def is_untested(analysis: Analysis) -> bool:
    """Whether the held-out rows lack a second class, as when all the defects came early."""
    data = analysis.data
    return not data.task.can_test(data.y[analysis.validation.rows])


def _of_an_experiment(report: ExperimentReport) -> Banner:
    """Its effects can be beyond doubt where its few runs, each predicted from the others, would prove nothing."""
    metrics = report.metrics
    p = p_text(metrics["baseline_p"])
    if not metrics["beats_baseline"]:
        detail = f"the runs differ no more than noise could make them ({p}). More runs or wider ranges may show one."
        return Banner("failed", "No effect shown", detail)
    matter = f"the factors move {report.data.target!r} by more than noise would ({p})"
    if metrics["cv_r2"] < MIN_R2:
        detail = f"{matter}, but the runs are too few or too noisy to predict each other (R² {metrics['cv_r2']:z.2f})."
        return Banner("weak", ROUGH_GUIDE, detail)
    detail = f"{matter}, and {report.achievement()}. Confirm any new setting by a run."
    return Banner("tested", REAL_EFFECTS, detail)


def _small_gain(analysis: Analysis) -> Shortfall | None:
    metrics = analysis.metrics
    primary = analysis.data.task.primary_metric
    gain = 1 - metrics[f"cv_{primary}"] / metrics[f"baseline_{primary}"]
    if gain < MIN_GAIN_SHARE:
        return Shortfall(ROUGH_GUIDE, f"its {METRIC_TITLES[primary]} is just {percent(gain)} lower")
    if "cv_r2" in metrics and metrics["cv_r2"] < MIN_R2:
        return Shortfall(ROUGH_GUIDE, f"it explains little or none of the variation (R² {metrics['cv_r2']:z.2f})")
    return None
