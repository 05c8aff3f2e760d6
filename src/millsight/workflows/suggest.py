"""Advise on the smallest changes that bring each row within limits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.advise.corrections.brief import Brief
from millsight.advise.corrections.corrections import find_corrections
from millsight.advise.feasible.constraints import parse_constraints
from millsight.advise.goals.asking import goal_of
from millsight.advise.goals.goal import trial_caution
from millsight.advise.parsing import ControlSpec
from millsight.bundle.bundle import Bundle
from millsight.dataset.task import Label
from millsight.findings import Finding, Remedy
from millsight.names import fitting
from millsight.report.pages.suggestions import suggestions_advice, suggestions_summary
from millsight.tables.formats import Format
from millsight.tables.source import Source
from millsight.tables.writing import write_table
from millsight.workflows.advice_record import check_page, record_advice
from millsight.workflows.limits import Limits, load_limits
from millsight.workflows.loading import ModelReference, load_model
from millsight.workflows.new_rows import NewRows
from millsight.workflows.workspace import PathLike, Workspace

MIN_TRAINING_ROWS_PER_INPUT = 2


@dataclass(frozen=True, kw_only=True)
class SuggestRequest:
    """A model, the rows to advise on, the columns that may move, and the limits to meet."""

    model: ModelReference
    rows: NewRows
    controls: ControlSpec
    low: float | str | None = None
    high: float | str | None = None  # For classes, the highest probability of failing.
    limits: Limits = ()  # On other models' outcomes.
    constraints: str | Iterable[str] = ()
    costs: ControlSpec = ()  # The price of one unit of each column.
    level: float | None = None
    wanted: Label | None = None  # The class that passes, if there are more than two.
    output: PathLike | None = None
    page: PathLike | None = None


@dataclass(frozen=True, kw_only=True)
class SuggestResult:
    """The advice."""

    table: pd.DataFrame  # The rows with the advised settings, then `status` and the predictions after and before.
    answer: str  # What can be done for the rows, in two sentences.
    counts: Mapping[str, int]  # Rows or batches, by status.
    findings: tuple[Finding, ...]
    run_id: str | None = None
    report: str | None = None  # The page's path, or its address on a server.


def run_suggest(request: SuggestRequest, workspace: Workspace) -> SuggestResult:
    """Only the controls' cells change. All others stay as they were typed."""
    if request.output is not None:
        request.rows.check_destination(request.output, workspace)
    check_page(request.page, workspace)
    bundle = load_model(request.model, workspace)
    limits = load_limits(request.limits, workspace, level=request.level)
    brief = Brief(
        goal=goal_of(bundle, low=request.low, high=request.high, level=request.level, label=request.wanted),
        controls=request.controls,
        limits=limits.goals,
        constraints=[request.constraints] if isinstance(request.constraints, str) else list(request.constraints),
        costs=request.costs,
    )
    brief.check()
    formats = _formats(brief)
    source = request.rows.read(bundle, workspace, with_labels=False, more=formats)
    advice = find_corrections(brief, source.table[[name for name in formats if name in source.table]])

    # A control from a joined file has no cells in this one, so it becomes a new column.
    own_settings = {name: new for name, new in advice.settings.items() if name in source.positions}
    joined_settings = advice.settings.drop(columns=list(own_settings))
    joined_settings = joined_settings.where(joined_settings.notna(), source.table[joined_settings.columns])
    added = pd.concat([joined_settings, advice.added], axis=1)
    workspace.checkpoint()
    summary = suggestions_summary(brief, advice)
    if request.output is not None:
        write_table(workspace.resolve(request.output), added, source, replace=own_settings, summary=summary)
    table = _advised_table(request.rows, source, settings=own_settings, added=added)
    findings = (*source.findings, *advice.findings, _summary(advice.counts, brief), *_too_many_inputs(bundle))
    record = record_advice(
        lambda: suggestions_advice(brief, advice, table=table, findings=findings),
        [(request.model, bundle), *limits.models],
        workspace,
        page=request.page,
    )
    return SuggestResult(
        table=table,
        answer=str(summary["Answer"]),
        counts=advice.counts,
        findings=(*findings, *record.findings),
        run_id=record.run_id,
        report=record.report,
    )


def _formats(brief: Brief) -> dict[str, Format]:
    """Of the columns that the models know, and of any other that a constraint names, in case the table has it."""
    formats = brief.formats
    for constraint in parse_constraints(brief.constraints):
        for name in constraint.typed_columns:
            if not fitting(name, [*formats, brief.goal.bundle.target]):
                formats[name] = Format(kind="number", optional=True)
    return formats


def _summary(counts: Mapping[str, int], brief: Brief) -> Finding:
    by_status = ", ".join(f"{count:,} {status}" for status, count in counts.items())
    unit = "batches" if brief.goal.bundle.key else "rows"
    caution = trial_caution(goal.bundle for goal in (brief.goal, *brief.limits.values()))
    return Finding("needs_trial", f"Of {sum(counts.values()):,} {unit}: {by_status}.", caution)


def _too_many_inputs(bundle: Bundle) -> list[Finding]:
    n_inputs = len(bundle.encoder_.columns)
    n_rows = len(bundle.trained_on)
    if bundle.is_of_an_experiment or n_rows >= MIN_TRAINING_ROWS_PER_INPUT * n_inputs:
        return []
    message = (
        f"The model has {n_inputs} inputs for {n_rows} training rows, so it may miss causes and its advice may fail."
    )
    return [Finding("many_inputs", message, remedies=(Remedy("To train it on fewer", "selector", "boruta"),))]


def _advised_table(
    rows: NewRows, source: Source, *, settings: Mapping[str, pd.Series], added: pd.DataFrame
) -> pd.DataFrame:
    """A DataFrame keeps its own index and types. A file's columns are typed where the model read them."""
    if isinstance(rows.table, pd.DataFrame):
        table = rows.table.reset_index(drop=True)
    else:
        table = source.cells.reset_index(drop=True)
        for name, position in source.positions.items():
            table.isetitem(position, source.table[name])
    for name, new in settings.items():
        position = source.positions[name]
        table.isetitem(position, _with_new_cells(table.iloc[:, position], new))
    advised = pd.concat([table.rename(columns={name: f"{name}_input" for name in added}), added], axis=1)
    return advised.set_axis(rows.table.index) if isinstance(rows.table, pd.DataFrame) else advised


def _with_new_cells(old: pd.Series, new: pd.Series) -> pd.Series:
    """`new` is NaN where a cell stays. Whole numbers stay whole, in a type that is wide enough for the new ones."""
    cells = old.astype(object).mask(new.notna(), new.astype(object))
    if old.dtype.kind in "iu" and (new.dropna() % 1 == 0).all():
        is_widest = old.dtype.itemsize == np.dtype(np.int64).itemsize
        cells = cells.astype(old.dtype if is_widest or old.hasnans else int)
    return cells.infer_objects()
