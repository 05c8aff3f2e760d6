"""Find the table in a grid of cells: its names, and the rows and columns that are not part of it."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.preparation.encoder import text_of
from millsight.tables.blocks import join_blocks
from millsight.tables.cells import as_text, is_value
from millsight.tables.header import Header, find_header
from millsight.tables.source import ReadOptions
from millsight.wording import listing

TOP_ROWS = 80
ROWS_UNDER_A_STATED_HEADER = 20
MIN_COLUMNS_FOR_NOTES = 3  # In fewer, a row with one cell may be data with a blank.
EMPTY_OR_RULE = r"[\s=_*\x1a]*|\s*:?-{3}[-+:]*\s*|```\w*"  # Also Markdown's rules and fences.


@dataclass(frozen=True, kw_only=True)
class Table:
    """The rows of data under their names, indexed by row number."""

    cells: pd.DataFrame
    headings: list[str]  # The names as they were typed.
    units: dict[str, str]  # By name, where a row under the names states them.
    grid_columns: list[int]  # Where each column was in the grid.
    findings: list[Finding]


def find_table(
    grid: pd.DataFrame, options: ReadOptions, *, expected: Collection[str] = (), aligned: bool = False
) -> Table:
    """Find the names and the rows of data.

    `expected` are names to look for. `aligned` cells, between spaces, have no way to be empty.
    """
    rows = _rows_with_content(grid, options.skip_rows)
    top_rows = max(TOP_ROWS, (options.header or 0) + ROWS_UNDER_A_STATED_HEADER)
    header = find_header(rows.head(top_rows), options, expected)
    findings: list[Finding] = []
    if header.row is not None:
        rows, findings = join_blocks(rows, header=header.row, start=header.start)
    if findings:  # The later blocks' names may have hidden which columns hold numbers.
        header = find_header(rows.head(top_rows), options, expected)
    findings += _header_findings(header, rows.index)

    body = rows.iloc[header.start :]
    notes = _notes(body)
    if len(notes):
        findings.append(Finding("notes", f"Read as notes, not as data: row {listing(notes)}."))
        body = body.drop(index=notes)
    if body.empty:
        raise UserError("The file has column names but no rows of data.")

    used = [j for j, name in enumerate(header.names) if name or _is_filled(body[j]).any()]
    cells = body[used]
    name_cells = None if header.row is None else rows.iloc[header.row][used]
    _check_long_rows(cells, name_cells)
    findings += _short_rows(cells, aligned=aligned)
    names = [header.names[j] or f"column_{j + 1}" for j in used]
    return Table(
        cells=cells.set_axis(names, axis=1),
        headings=names if name_cells is None else [_heading(cell, header.names[j]) for j, cell in name_cells.items()],
        units={name: header.units[j] for j, name in zip(used, names, strict=True) if j in header.units},
        grid_columns=used,
        findings=findings,
    )


def _rows_with_content(grid: pd.DataFrame, skipped: Collection[int]) -> pd.DataFrame:
    rows = grid.drop(index=list(skipped), errors="ignore") if skipped else grid
    empty = _rows_matching(rows, EMPTY_OR_RULE)
    if len(empty):
        rows = rows.drop(index=empty)
    if rows.empty:
        raise UserError("The file is empty. It needs a row of column names and rows of data.")
    return rows


def _rows_matching(grid: pd.DataFrame, pattern: str) -> pd.Index:
    """The rows whose every cell matches. Each column is searched only in the rows that are still possible."""
    rows = np.arange(len(grid))
    for _, column in grid.items():
        text = as_text(column.iloc[rows]).str.replace("\xa0", " ")
        rows = rows[text.str.fullmatch(pattern)]
        if not len(rows):
            break
    return grid.index[rows]


def _is_filled(column: pd.Series) -> pd.Series:
    return as_text(column).str.strip() != ""


def _heading(cell: object, name: str) -> str:
    """The cell as it was typed, unless the name has parts of another row too."""
    typed = text_of(cell)
    return typed if typed.split() == name.split() else name


def _header_findings(header: Header, lines: pd.Index) -> list[Finding]:
    findings = []
    if header.row is None:
        message = "The file has no row of names, so its columns are column_1, column_2 and so on."
        remedy = Remedy("If it has one", "data.read.header", placeholder="ROW")
        findings.append(Finding("header", message, remedies=(remedy,)))
    skipped = [line for row, line in enumerate(lines[: header.start]) if row != header.row]
    if skipped:
        message = f"Read as titles or units, not as data: row {listing(skipped)}."
        remedies = (
            Remedy("To change that", "data.read.header", placeholder="ROW"),
            Remedy("To change that", "data.read.units", value=False),
        )
        findings.append(Finding("header", message, remedies=remedies))
    return findings


def _notes(body: pd.DataFrame) -> pd.Index:
    """Rows with text in the first cell alone that start with # (but not as in #101) or stand apart at the end."""
    no_rows = body.index[:0]
    if body.shape[1] < MIN_COLUMNS_FOR_NOTES:
        return no_rows
    alone = as_text(body.iloc[:, 0].loc[_rows_matching(body.iloc[:, 1:], r"\s*")])
    alone = alone[np.array([not is_value(cell) for cell in alone], dtype=bool)]
    if alone.empty:
        return no_rows
    is_note = alone.str.match(r"#(\D|$)")
    data_lines = body.index.difference(alone.index)
    ending = alone.index[alone.index > data_lines.max()] if len(data_lines) else no_rows
    if len(ending):
        follows_a_gap = ending[0] > data_lines.max() + 1
        are_sentences = alone[ending].str.contains(r"\w \w.* ").all()
        if follows_a_gap or are_sentences:
            is_note |= alone.index.isin(ending)
    return alone.index[is_note]


def _check_long_rows(cells: pd.DataFrame, name_cells: pd.Series | None) -> None:
    """Refuse rows whose cells may have moved sideways. A cell is missing, not empty, where its row ended early."""
    last = cells.iloc[:, -1]
    is_beyond_table = last.isna().sum() > len(last) / 2 if name_cells is None else pd.isna(name_cells.iloc[-1])
    if not is_beyond_table:
        return
    lines = cells.index[_is_filled(last)]
    if len(lines):
        raise UserError(
            f"Row {listing(lines)} has more cells than the table has columns. Look for a separator inside a cell, "
            "such as a decimal comma.",
            [Remedy("To name the separator", "data.read.separator", placeholder="MARK")],
        )


def _short_rows(cells: pd.DataFrame, *, aligned: bool) -> list[Finding]:
    is_short = cells.iloc[:, -1].isna()
    if not is_short.any():
        return []
    message = f"Row {listing(cells.index[is_short])} has fewer cells than the table has columns."
    if aligned:
        raise UserError(f"{message} Between spaces, write a blank as ? so that the other cells keep their places.")
    return [Finding("short_rows", message, "The cells at the end were read as blanks.")]
