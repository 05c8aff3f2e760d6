"""Find the best settings by registered models."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from millsight.advise.designs.best import find_designs
from millsight.advise.designs.problem import pose
from millsight.advise.goals.asking import goal_of
from millsight.advise.goals.goal import trial_caution
from millsight.advise.parsing import ControlSpec
from millsight.bundle.bundle import Bundle
from millsight.dataset.task import Label
from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.report.pages.designs import designs_advice, designs_summary
from millsight.tables.writing import check_destination, write_table
from millsight.workflows.advice_record import check_page, record_advice
from millsight.workflows.filled_sheets import check_holds_no_results
from millsight.workflows.limits import Limits, load_limits
from millsight.workflows.loading import ModelReference, load_model
from millsight.workflows.workspace import PathLike, Workspace


@dataclass(frozen=True, kw_only=True)
class DesignBestRequest:
    """The best or the cheapest settings, within limits."""

    model: ModelReference | None = None  # The cheapest design needs only `limits`.
    aim: str | float = "min"  # Or "max", "cheapest", or a value to hit.
    low: float | str | None = None  # Limits on the model's own outcome.
    high: float | str | None = None
    fixed: ControlSpec = ()
    controls: ControlSpec = ()
    limits: Limits = ()
    constraints: str | Iterable[str] = ()
    costs: ControlSpec = ()  # The price of one unit of each column.
    count: int = 3
    level: float | None = None
    wanted: Label | None = None  # The class that passes, if there are more than two.
    seed: int = 0
    output: PathLike | None = None
    page: PathLike | None = None


@dataclass(frozen=True, kw_only=True)
class DesignResult:
    """A row for each design."""

    table: pd.DataFrame
    answer: str = ""  # What the best one achieves, in a sentence or two.
    findings: tuple[Finding, ...] = ()
    near_misses: pd.DataFrame = field(default_factory=pd.DataFrame)  # Better on the aim, but less sure of the limits.
    trade_off: pd.DataFrame = field(default_factory=pd.DataFrame)  # The best at each chance or cost, if one binds.
    run_id: str | None = None
    report: str | None = None  # The page's path, or its address on a server.


def run_design_best(request: DesignBestRequest, workspace: Workspace) -> DesignResult:
    """Up to `count` distinct designs, best first."""
    _check_output(request.output, workspace)
    check_page(request.page, workspace)
    has_own_limits = request.low is not None or request.high is not None
    if request.model is None and has_own_limits:
        remedy = Remedy("For another model's", "--limit", placeholder="MODEL=LOW:HIGH")
        raise UserError("A minimum or a maximum is for the main model, and none is named.", [remedy])
    goal = None
    models = []
    if request.model is not None:
        bundle = load_model(request.model, workspace)
        goal = goal_of(bundle, low=request.low, high=request.high, level=request.level, label=request.wanted)
        models.append((request.model, bundle))
    limits = load_limits(request.limits, workspace, level=request.level)
    models += limits.models
    check_holds_no_results(request.output, workspace, results=[model.target for _, model in models])
    problem = pose(
        goal,
        request.aim,
        fixed=request.fixed,
        bounds=request.controls,
        limits=limits.goals,
        constraints=request.constraints,
        costs=request.costs,
        has_own_limits=has_own_limits,
    )
    designs = find_designs(problem, count=request.count, seed=request.seed)
    summary = designs_summary(problem, designs)
    _write(designs.table, request.output, workspace, summary=summary)
    record = record_advice(
        lambda: designs_advice(problem, designs, seed=request.seed),
        models,
        workspace,
        page=request.page,
    )
    return DesignResult(
        table=designs.table,
        answer=str(summary["Answer"]),
        findings=(*designs.findings, needs_trial(models), *record.findings),
        near_misses=designs.near_misses,
        trade_off=designs.trade_off,
        run_id=record.run_id,
        report=record.report,
    )


def needs_trial(models: Iterable[tuple[ModelReference, Bundle]]) -> Finding:
    """The caution that goes with settings found by these models."""
    return Finding("needs_trial", trial_caution(bundle for _, bundle in models))


def _check_output(output: PathLike | None, workspace: Workspace) -> None:
    if output is not None:
        check_destination(workspace.resolve(output))


def _write(
    table: pd.DataFrame, output: PathLike | None, workspace: Workspace, *, summary: Mapping[str, object] | None = None
) -> None:
    workspace.checkpoint()
    if output is not None:
        write_table(workspace.resolve(output), table, summary=summary)
