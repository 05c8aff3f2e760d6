"""The one place where a run's report asks whether it predicts a quantity or classes."""

from millsight.analysis.analysis import Analysis
from millsight.analysis.scores import ClassAssessment
from millsight.report.capability import SpecifiedReport
from millsight.report.classes import ClassReport
from millsight.report.experiments import ExperimentReport
from millsight.report.quantities import QuantityReport
from millsight.report.task_report import TaskReport


def task_report(analysis: Analysis) -> TaskReport:
    """The parts of the report that depend on the run's task."""
    if isinstance(analysis.assessment, ClassAssessment):
        return ClassReport(analysis, analysis.assessment)
    if analysis.experiment is not None:
        return ExperimentReport(analysis, analysis.experiment)
    if analysis.bundle.spec is not None:
        return SpecifiedReport(analysis, analysis.bundle.spec)
    return QuantityReport(analysis)
