"""Rows and columns of a sheet that its user cannot see."""

from dataclasses import replace

import numpy as np

from millsight.errors import UserError
from millsight.findings import Finding
from millsight.tables.layout import Table
from millsight.tables.sheets.markup import Markup
from millsight.tables.source import ReadOptions
from millsight.wording import listing


def settle_hidden(table: Table, markup: Markup, options: ReadOptions) -> Table:
    """Name the table's hidden rows and columns, and leave them out if the options say so."""
    lines = table.cells.index
    rows = _within(lines.to_numpy() - 1, markup.hidden_rows)
    columns = _within(np.array(table.grid_columns), markup.hidden_columns)
    names = tuple(table.cells.columns[columns])
    counts = []
    if rows.any():
        counts.append(f"{rows.sum():,} of {len(rows):,} rows ({listing(lines[rows])})")
    if columns.any():
        counts.append(f"{columns.sum():,} of {len(columns):,} columns ({listing(names)})")
    if not counts:
        return table
    what = " and ".join(counts)
    if options.hidden != "drop":
        message = f"Hidden in the sheet, but read: {what}."
        finding = Finding("hidden", message, "To leave them out: data.read.hidden=drop.", names)
        return replace(table, findings=[*table.findings, finding])
    if rows.all() or columns.all():
        raise UserError(f"The whole table is hidden: {what}. Show it, or remove data.read.hidden=drop.")
    shown = np.flatnonzero(~columns)
    return Table(
        cells=table.cells.iloc[~rows, shown],
        headings=[table.headings[j] for j in shown],
        grid_columns=[table.grid_columns[j] for j in shown],
        findings=[*table.findings, Finding("hidden", f"Left out as hidden: {what}.")],
    )


def _within(positions: np.ndarray, spans: list[range]) -> np.ndarray:
    marked = np.zeros(positions.max() + 1, dtype=bool)
    for span in spans:
        marked[span.start : span.stop] = True
    return marked[positions]
