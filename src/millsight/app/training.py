"""The jobs of training and comparing, as the worker does them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import JsonValue

from millsight.app.jobs.record import JobResult
from millsight.app.tables import Table
from millsight.report.methods import method_in_words

if TYPE_CHECKING:
    import pandas as pd

    from millsight.evaluation.comparison import Comparison
    from millsight.workflows.targets import Targets
    from millsight.workflows.train import TrainResult
    from millsight.workflows.workspace import Workspace

REPORT = "report.html"
SAVE_REPORT = {REPORT: "Download the report"}
SCORE_DIGITS = 4
SCORES = ("rmse", "mae", "r2", "brier", "roc_auc", "f1")


def train(request: Targets, command: str, workspace: Workspace, folder: Path) -> JobResult:
    """One model for each target."""
    from millsight.workflows.train import TrainRequest, run_train
    from millsight.workflows.train_several import TrainSeveralRequest, run_train_several

    if len(request.arguments.targets) > 1:
        several = run_train_several(TrainSeveralRequest(targets=request, command=command), workspace)
        results = list(several)
        _keep_report(several.run_id, several.report, workspace, folder)
    else:
        results = [run_train(TrainRequest(job=request.only_job(), command=command), workspace)]
        _keep_report(results[0].run_id, results[0].report, workspace, folder)
    return JobResult(page=REPORT, downloads=SAVE_REPORT, values={"models": [_trained(one) for one in results]})


def compare(name: str, workspace: Workspace, folder: Path) -> JobResult:
    """A model's versions, side by side."""
    from millsight.workflows.compare import CompareRequest, run_compare

    result = run_compare(CompareRequest(experiment=name), workspace)
    _keep_report(result.run_id, result.report, workspace, folder)
    tables = [_ranking_table(one, folder / f"ranking-{count}.xlsx") for count, one in enumerate(result.comparisons, 1)]
    leaders: list[JsonValue] = [
        {"name": one.versions[0].name, "version": one.versions[0].number} for one in result.comparisons if one.versions
    ]
    return JobResult(
        lines=[_statement(one) for one in result.comparisons],
        findings=list(result.findings),
        tables=tables,
        page=REPORT,
        downloads=SAVE_REPORT,
        values={"leaders": leaders},
    )


def _keep_report(run_id: str | None, report: str, workspace: Workspace, folder: Path) -> None:
    """From a tracking server it must be fetched, and that is done even if Cancel came too late to stop the run."""
    from millsight.workflows.recorded import RecordedRequest, run_recorded
    from millsight.workflows.workspace import Workspace

    if run_id is None or Path(report).is_file():
        page = Path(report).read_bytes()
    else:
        uncancelled = Workspace(workspace.folder, caller=workspace.caller)
        page = run_recorded(RecordedRequest(run_id=run_id), uncancelled).report or b""
    (folder / REPORT).write_bytes(page)


def _trained(result: TrainResult) -> JsonValue:
    from millsight.report.banner import banner

    verdict = banner(result.analysis)
    return {
        "name": result.model_name,
        "version": result.model_version,
        "target": result.model.target,
        "tone": verdict.tone,
        "headline": verdict.headline,
    }


def _names(comparison: Comparison) -> dict[str, str]:
    """From each run's label to what the app calls it."""
    names = {}
    for label, entry in comparison.entries.items():
        method = method_in_words(entry.params["model"], entry.params["selector"])
        names[label] = f"Version {entry.version.number} ({method})" if entry.version else method
    return names


def _statement(comparison: Comparison) -> str:
    leader, *others = _names(comparison).values()
    if not others:
        return f"{leader} is the only one {comparison.setting}."
    tied = [name for label, name in _names(comparison).items() if label in comparison.ties and name != leader]
    if tied:
        return f"{leader} has the best score, but is not shown to be better than {', '.join(tied)}."
    return f"{leader} is better than the {'others' if len(others) > 1 else 'other'} by more than chance."


def _ranking_table(comparison: Comparison, file: Path) -> Table:
    """Only the workbook has every digit."""
    from millsight.tables.writing import write_table

    ranking = _ranking(comparison)
    write_table(file, ranking)
    rounded = ranking.map(lambda cell: float(f"{cell:.{SCORE_DIGITS}g}") if isinstance(cell, float) else cell)
    return Table.of(rounded, title=f"Best first, {comparison.setting}", download=file.name)


def _ranking(comparison: Comparison) -> pd.DataFrame:
    from millsight.evaluation.metrics import METRIC_TITLES

    board = comparison.leaderboard
    scores = [name for name in SCORES if name in board]
    shown = board[["run", "verdict", *scores, "ties_for_first"]].assign(run=board.run.map(_names(comparison)))
    return shown.rename(
        columns=METRIC_TITLES | {"run": "Version", "verdict": "Verdict", "ties_for_first": "Ties for first"}
    )
