"""Why quality moved over time, or differs between two periods, products or machines."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.monitoring.movement import Movement, Timeline
from millsight.monitoring.rows import CELL, INPUT, describe_rows, file_order, in_time_order, routine_of
from millsight.monitoring.selections import ROWS, select, split_selection
from millsight.monitoring.timelines import joined_timeline, training_rows
from millsight.names import match_column
from millsight.report.movements import movement_sentence, steady_sentence
from millsight.report.pages.watch import Heading, why_page
from millsight.tables.writing import write_page
from millsight.workflows.advice_record import check_page
from millsight.workflows.loading import ModelReference
from millsight.workflows.new_rows import NewRows
from millsight.workflows.origins import Origin
from millsight.workflows.workspace import PathLike, Workspace

NAME_TWO = Remedy("To compare two products or machines", "--between", placeholder="COLUMN=A COLUMN=B")


@dataclass(frozen=True, kw_only=True)
class WhyRequest:
    """The rows are the model's training table, and either `rows` or else its monitoring history."""

    model: ModelReference
    rows: NewRows | None = None
    between: tuple[str, ...] = ()  # Two selections. Without them, the changes over time are found.
    page: PathLike | None = None


@dataclass(frozen=True, kw_only=True)
class WhyResult:
    """Differences in quality, each split between the inputs.

    Parameters
    ----------
    sentences : tuple of str
        Each difference in words, or that none was found.
    movements : tuple of Movement
        Each one's `change`, its `causes` and the `remainder`.
    report : str or None
        The page's path, if one was asked for.
    findings : tuple of Finding
        What the reader passed over.

    Examples
    --------
    >>> import millsight
    >>> millsight.why("strength", between=("rows=1:30", "rows=31:60")).movements[0].rows
    (30, 30)
    """

    sentences: tuple[str, ...]
    movements: tuple[Movement, ...]
    report: str | None
    findings: tuple[Finding, ...]


def run_why(request: WhyRequest, workspace: Workspace) -> WhyResult:
    """It records nothing."""
    check_page(request.page, workspace)
    if len(request.between) not in (0, 2):
        raise UserError("A comparison takes two sets of rows.", [NAME_TWO])
    origin = Origin.of(request.model, workspace)
    if origin is None:
        raise UserError("This needs the table that the model was trained on, so name a registered model.")
    bundle = origin.bundle
    known = list(dict.fromkeys([*origin.raw, *bundle.inputs]))
    selections = [(_column(typed, known), wanted) for typed, wanted in map(split_selection, request.between)]
    columns = tuple(column for column, _ in selections if column in known)
    training = training_rows(bundle, origin.assemble(origin.raw, columns), keep=columns)
    is_ordered = routine_of(bundle).is_ordered
    if selections and not is_ordered:
        training = training.sort_index()
    later, findings = _later_rows(origin, request.rows, columns)
    training = training[training.result.notna()]
    later = training.head(0) if later is None else later[later.result.notna()]
    timeline = joined_timeline(bundle, training, later)

    changes = []
    if selections:
        movements = [_compare(timeline, pd.concat([training, later], ignore_index=True), selections)]
    elif is_ordered or len(later):
        changes = timeline.changes()
        movements = timeline.explain_changes(changes)
    else:
        ordered = Remedy("If its rows are in order", "--between", placeholder="rows=FIRST:LAST rows=FIRST:LAST")
        raise UserError("The training table has no order in time, and no rows came after it.", [NAME_TWO, ordered])
    sentences = [movement_sentence(movement, bundle) for movement in movements] or [steady_sentence(bundle)]
    report = None
    if request.page is not None:
        source = request.rows.name if request.rows else "its history"
        heading = Heading(model=origin.name, source=f"the training table and {source}", simulated=origin.is_simulated)
        report = str(workspace.resolve(request.page))
        write_page(
            workspace.resolve(request.page), why_page(timeline, None if selections else changes, movements, heading)
        )
    return WhyResult(sentences=tuple(sentences), movements=tuple(movements), report=report, findings=tuple(findings))


def _column(typed: str, known: list[str]) -> str:
    return ROWS if typed == ROWS else match_column(typed, known)


def _later_rows(
    origin: Origin, rows: NewRows | None, columns: tuple[str, ...]
) -> tuple[pd.DataFrame | None, list[Finding]]:
    bundle = origin.bundle
    if rows is None:
        history = origin.desk.history().rows
        return (None if history is None else in_time_order(history)), []
    source = origin.read_whole(rows)
    table = origin.assemble(source.table, columns)
    if bundle.target not in table:
        raise UserError(f"{rows.name} has no column {bundle.target!r}, so it shows nothing of quality.")
    new = table[bundle.unseen(table)]
    described = describe_rows(bundle, new.iloc[file_order(bundle, new)], origin=rows.name, keep=columns)
    return described, list(source.findings)


def _compare(timeline: Timeline, rows: pd.DataFrame, selections: list[tuple[str, str]]) -> Movement:
    sides = []
    formats = routine_of(timeline.bundle).formats | timeline.bundle.label_formats
    for column, wanted in selections:
        counted = pd.Series(np.arange(1, len(rows) + 1))
        cells = rows.get(INPUT + column, rows.get(CELL + column, counted))
        day_first = formats[column].get("day_first") if column in formats else None
        sides.append(select(cells.rename(column), wanted, day_first=day_first))
    if n_shared := len(np.intersect1d(sides[0], sides[1])):
        raise UserError(f"{n_shared:,} rows are in both sets. Name two that share none.")
    return timeline.compare(sides[0], sides[1], names=(_name(*selections[0]), _name(*selections[1])))


def _name(column: str, wanted: str) -> str:
    first, colon, last = wanted.partition(":")
    if not colon:
        return f"{column} {wanted}"
    if first and last:
        return f"{column} {first} to {last}"
    return f"{column} from {first}" if first else f"{column} up to {last}"
