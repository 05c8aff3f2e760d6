"""Add a table's rows to a model's history, and test all that has built up."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from millsight.bundle.bundle import Bundle
from millsight.findings import Finding, Remedy
from millsight.monitoring.alarms import STALE_KINDS, naming
from millsight.monitoring.history import extended, sort_out, with_late_results
from millsight.monitoring.misreads import find_misreads, find_wild_cells
from millsight.monitoring.movement import Movement
from millsight.monitoring.review import ARRIVAL, review
from millsight.monitoring.rows import describe_rows, file_order, routine_of, with_forecasts
from millsight.monitoring.timelines import training_rows
from millsight.report.movements import movement_sentence
from millsight.report.pages.watch import Heading, monitor_figures, monitor_page, monitor_verdict
from millsight.tables.matching import MissingColumns
from millsight.tables.writing import write_page
from millsight.tracking import tags
from millsight.tracking.entries import REPORT_FILE, Files, Revision
from millsight.workflows.advice_record import check_page
from millsight.workflows.loading import ModelReference, load_model
from millsight.workflows.new_rows import NewRows
from millsight.workflows.origins import Origin
from millsight.workflows.workspace import PathLike, Workspace

NO_HISTORY = Finding(
    "no_history",
    "Only a registered model has a history, so this table was tested alone and is not remembered.",
    remedies=(Remedy("To list the registered models", "millsight models"),),
)

Arriving = Callable[[pd.DataFrame], tuple[pd.DataFrame, list[Finding]]]  # Gives a file's rows, given the history.


@dataclass(frozen=True, kw_only=True)
class MonitorRequest:
    """A model, and its new rows."""

    model: ModelReference
    rows: NewRows
    page: PathLike | None = None  # Gets a copy of the page.


@dataclass(frozen=True, kw_only=True)
class MonitorResult:
    """What a model's history shows, now that a table has joined it.

    Parameters
    ----------
    model : str
        NAME/VERSION, or the target of a model that is not registered.
    verdict : str
        The answer, in a sentence.
    rows : int
        How many rows were newly scored: new ones, and earlier ones whose result came or was corrected.
    history_rows : int
        How many rows the history now has.
    waiting_rows : int
        How many of those have no result yet.
    alarms : tuple of Finding
        Each says what changed, since when, by how much and what to do.
    findings : tuple of Finding
        The alarms, then why quality moved, then what the reader passed over.
    movements : tuple of Movement
        Each change in the target since training, split between the inputs.
    report : str or None
        The path or address of the page of control charts.
    run_id : str or None
        The MLflow run of this check.

    Attributes
    ----------
    alarm : bool
        Whether there is any alarm.
    stale : bool
        Whether one of them says that the model itself is wrong.

    Examples
    --------
    >>> import millsight
    >>> from millsight.data import yarn
    >>> week = yarn.simulate(25, seed=11)
    >>> millsight.monitor("strength", week).rows, millsight.monitor("strength", week).rows
    (25, 0)
    """

    model: str
    verdict: str
    rows: int
    history_rows: int
    waiting_rows: int
    alarms: tuple[Finding, ...]
    findings: tuple[Finding, ...]
    movements: tuple[Movement, ...]
    report: str | None = None
    run_id: str | None = None

    @property
    def alarm(self) -> bool:
        """Whether there is any alarm."""
        return bool(self.alarms)

    @property
    def stale(self) -> bool:
        """Whether the model itself is wrong."""
        return any(alarm.kind in STALE_KINDS for alarm in self.alarms)


@dataclass(frozen=True, kw_only=True)
class _Update:
    """A history with a file's rows in it."""

    history: pd.DataFrame
    added: pd.DataFrame
    misreads: list[Finding]
    notes: list[Finding]


def run_monitor(request: MonitorRequest, workspace: Workspace) -> MonitorResult:
    """A table that adds nothing gives the same alarms as the last one that did."""
    check_page(request.page, workspace)
    origin = Origin.of(request.model, workspace)
    bundle = origin.bundle if origin else load_model(request.model, workspace)
    if origin:
        origin.desk.check_writable()
    arriving = _read(bundle, request.rows, workspace)
    table = origin.table() if origin else None
    training = None if table is None else training_rows(bundle, table)
    while True:
        known = origin.desk.history() if origin else Revision(number=0, rows=None)
        update = _updated(bundle, known, arriving, training)
        workspace.checkpoint()
        if origin is None or update.added.empty or origin.desk.replace_history(known, update.history):
            break

    found = review(bundle, update.history, update.added.head(0) if training is None else training)
    if update.misreads and update.added.empty:  # What earlier tables showed would be taken to be about this one.
        found = replace(found, alarms=[], movements=[])
    name = origin.desk.model_name() if origin else None
    alarms = [*update.misreads, *(naming(alarm.finding, name) for alarm in found.alarms)]
    moved = [Finding("quality_moved", movement_sentence(movement, bundle)) for movement in found.movements]
    result = MonitorResult(
        model=origin.name if origin else bundle.target,
        verdict=monitor_verdict(found, alarms),
        rows=len(update.added),
        history_rows=len(update.history),
        waiting_rows=int(update.history.result.isna().sum()),
        alarms=tuple(alarms),
        findings=(*alarms, *moved, *update.notes, *([] if origin else [NO_HISTORY])),
        movements=tuple(found.movements),
    )
    if origin is None and request.page is None:
        return result
    heading = Heading(model=result.model, source=request.rows.name, simulated=bool(origin and origin.is_simulated))
    images = monitor_figures(found)
    page = monitor_page(found, images, heading, alarms=alarms, notes=update.notes, counts=_counts(result))
    if origin:
        result = _recorded(result, origin, files={REPORT_FILE: page, **images}, heading=heading, added=update.added)
    if request.page is not None:
        write_page(workspace.resolve(request.page), page)
        result = replace(result, report=str(workspace.resolve(request.page)))
    return result


def _read(bundle: Bundle, rows: NewRows, workspace: Workspace) -> Arriving:
    try:
        source = rows.read(bundle, workspace, with_labels=True)
    except MissingColumns as error:
        return _read_results_alone(bundle, rows, workspace, error)
    table = bundle.assemble(source.table, (bundle.target, *bundle.label_formats)).reset_index(drop=True)
    notes = list(source.findings)
    if bundle.target in table:
        has_result = np.isfinite(bundle.truth(table))
        if n_unknown := int((table[bundle.target].notna() & ~has_result).sum()):
            message = f"{n_unknown:,} results are of no class that the model knows, and count as missing."
            notes.append(Finding("unknown_class", message, columns=(bundle.target,)))
        table = table[bundle.unseen(table) | ~has_result]
    described = describe_rows(bundle, table.iloc[file_order(bundle, table)], origin=Path(rows.path or "").name)
    return lambda _: (described, notes)


def _read_results_alone(bundle: Bundle, rows: NewRows, workspace: Workspace, missing: MissingColumns) -> Arriving:
    """A laboratory's file may hold only each batch's name and result. Any other raises `missing`."""
    name = routine_of(bundle).name_column
    formats = bundle.label_formats | bundle.formats
    if name is None or name not in formats or len(missing.columns) < len(bundle.formats.keys() - {name}):
        raise missing
    source = rows.read(
        replace(bundle, formats={name: formats[name] | {"optional": True}}), workspace, with_labels=False
    )
    if not {name, bundle.target} <= set(source.table):
        raise missing

    def arriving(history: pd.DataFrame) -> tuple[pd.DataFrame, list[Finding]]:
        completed, strangers = with_late_results(history, source.table[name], bundle.truth(source.table))
        if completed.empty:
            raise missing
        return completed, [*source.findings, *strangers]

    return arriving


def _updated(bundle: Bundle, known: Revision, arriving: Arriving, training: pd.DataFrame | None) -> _Update:
    rows, notes = arriving(pd.DataFrame() if known.rows is None else known.rows)
    history = rows.head(0) if known.rows is None else known.rows
    arrivals = sort_out(history, rows, training=history if training is None else training)
    news = with_forecasts(bundle, rows[arrivals.is_news]).assign(**{ARRIVAL: known.number + 1})
    misreads = find_misreads(bundle, news)
    added = news[~misreads.is_spoilt]
    notes = [*find_wild_cells(bundle, added), *notes]
    if news.empty:
        message = "The table has no new rows: the model was trained on them, or has been sent them before."
        notes = [*notes, Finding("no_new_rows", message)]
    replaces = arrivals.replaces[arrivals.is_news][~misreads.is_spoilt]
    return _Update(history=extended(history, added, replaces), added=added, misreads=misreads.findings, notes=notes)


def _counts(result: MonitorResult) -> dict[str, int]:
    return {"Newly scored": result.rows, "In the history": result.history_rows, "With no result": result.waiting_rows}


def _recorded(
    result: MonitorResult, origin: Origin, *, files: Files, heading: Heading, added: pd.DataFrame
) -> MonitorResult:
    description = " ".join([result.verdict, *(alarm.message for alarm in result.alarms)])
    run_tags = {
        tags.DESCRIPTION_TAG: description[: tags.MAX_TAG_CHARACTERS],
        tags.SIMULATED_TAG: str(heading.simulated).lower(),
    }
    metrics = {"alarm": float(result.alarm), "rows": float(result.rows)}
    measured = added[added.result.notna()]
    if len(measured) and "score" in measured:
        errors = measured.result - measured.expected
        metrics["bias"] = errors.mean()
        metrics["rmse"] = np.sqrt(np.square(errors).mean())
        metrics["coverage"] = measured.result.between(measured.lower, measured.upper).mean()
    run_id, report = origin.desk.record_check(
        f"monitor {heading.source}",
        run_tags=run_tags,
        params={"model": result.model, "table": heading.source},
        metrics=metrics,
        files=files,
        step=result.history_rows if result.rows else None,
    )
    return replace(result, run_id=run_id, report=report)
