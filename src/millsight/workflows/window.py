"""Find the ranges of the controls for a control plan."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from millsight.advise.goals.asking import goal_of
from millsight.advise.goals.classes import USUAL_LEVEL
from millsight.advise.parsing import ControlSpec
from millsight.advise.window.window import find_window
from millsight.dataset.task import Label
from millsight.findings import Finding
from millsight.report.pages.window import window_advice, window_summary
from millsight.tables.writing import check_destination, write_table
from millsight.workflows.advice_record import check_page, record_advice
from millsight.workflows.design import needs_trial
from millsight.workflows.filled_sheets import check_holds_no_results
from millsight.workflows.limits import Limits, load_limits
from millsight.workflows.loading import ModelReference, load_model
from millsight.workflows.workspace import PathLike, Workspace


@dataclass(frozen=True, kw_only=True)
class DesignWindowRequest:
    """The columns that the plant sets, and the limits that batches must meet."""

    model: ModelReference
    controls: ControlSpec
    low: float | str | None = None
    high: float | str | None = None
    limits: Limits = ()
    constraints: str | Iterable[str] = ()
    level: float = USUAL_LEVEL  # The share of batches that must meet every limit.
    wanted: Label | None = None  # The class that passes, if there are more than two.
    seed: int = 0
    output: PathLike | None = None
    page: PathLike | None = None


@dataclass(frozen=True, kw_only=True)
class DesignWindowResult:
    """A window, or the best setpoint where none exists."""

    table: pd.DataFrame  # A row for each control. Without a window, `low` and `high` are blank.
    exists: bool
    chance: float  # Of passing: on average over the window, or else at the setpoint.
    findings: tuple[Finding, ...]  # The first is the answer in words.
    run_id: str | None
    report: str | None  # The page's path, or its address on a server.


def run_design_window(request: DesignWindowRequest, workspace: Workspace) -> DesignWindowResult:
    """That no window exists is an answer, and no error."""
    if request.output is not None:
        check_destination(workspace.resolve(request.output))
    check_page(request.page, workspace)
    bundle = load_model(request.model, workspace)
    goal = goal_of(bundle, low=request.low, high=request.high, label=request.wanted)
    limits = load_limits(request.limits, workspace, level=None)
    models = [(request.model, bundle), *limits.models]
    check_holds_no_results(request.output, workspace, results=[model.target for _, model in models])
    window = find_window(
        [goal, *limits.goals.values()],
        request.controls,
        level=request.level,
        constraints=request.constraints,
        seed=request.seed,
    )
    workspace.checkpoint()
    if request.output is not None:
        write_table(workspace.resolve(request.output), window.table, summary=window_summary(window))
    record = record_advice(
        lambda: window_advice(window, seed=request.seed),
        models,
        workspace,
        page=request.page,
    )
    answer = Finding("window" if window.exists else "no_window", window.answer)
    return DesignWindowResult(
        table=window.table,
        exists=window.exists,
        chance=window.chance,
        findings=(answer, *window.findings, needs_trial(models), *record.findings),
        run_id=record.run_id,
        report=record.report,
    )
