"""Rows and columns of a sheet that its user cannot see."""

from dataclasses import replace

import numpy as np

from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.tables.layout import Table
from millsight.tables.sheets.markup import Markup
from millsight.tables.source import ReadOptions
from millsight.wording import listing, series


def settle_hidden(table: Table, markup: Markup, options: ReadOptions) -> Table:
    """Name the table's hidden rows and columns, and leave them out if the options say so."""
    lines = table.cells.index
    is_hidden_row = _within(lines.to_numpy() - 1, markup.hidden_rows)
    is_hidden_column = _within(np.array(table.grid_columns), markup.hidden_columns)
    names = tuple(table.cells.columns[is_hidden_column])
    counts = []
    if is_hidden_row.any():
        counts.append(f"{is_hidden_row.sum():,} of {len(lines):,} rows ({listing(lines[is_hidden_row])})")
    if names:
        counts.append(f"{len(names):,} of {len(is_hidden_column):,} columns ({listing(names)})")
    if not counts:
        return table
    what = series(counts)
    if options.hidden != "drop":
        remedy = Remedy("To leave them out", "data.read.hidden", "drop")
        finding = Finding("hidden", f"Hidden in the sheet, but read: {what}.", columns=names, remedies=(remedy,))
        return replace(table, findings=[*table.findings, finding])
    if is_hidden_row.all() or is_hidden_column.all():
        remedy = Remedy("To read it as it is", "data.read.hidden", "keep")
        raise UserError(f"The whole table is hidden: {what}. Show it.", [remedy])
    shown = np.flatnonzero(~is_hidden_column)
    return Table(
        units=table.units,
        cells=table.cells.iloc[~is_hidden_row, shown],
        headings=[table.headings[j] for j in shown],
        grid_columns=[table.grid_columns[j] for j in shown],
        findings=[*table.findings, Finding("hidden", f"Left out as hidden: {what}.")],
    )


def _within(positions: np.ndarray, spans: list[range]) -> np.ndarray:
    marked = np.zeros(positions.max() + 1, dtype=bool)
    for span in spans:
        marked[span.start : span.stop] = True
    return marked[positions]
