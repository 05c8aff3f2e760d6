"""A workbook for people to read: a sheet of results, and one that sums them up. Text is never a formula."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from millsight.preparation.encoder import text_of
from millsight.tables.cells import Formatted, is_number
from millsight.tables.vocabulary import SUMMARY_TITLE

if TYPE_CHECKING:
    from xlsxwriter import Workbook

TIME_FORMATS = {  # A datetime is a date too, so it comes first.
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
HEADING = {"bold": True, "bottom": 1, "text_wrap": True, "valign": "top"}
RESULT_HEADING = HEADING | {"bg_color": "#E8F3FA"}
SUMMARY_VALUE = {"align": "left", "valign": "top", "text_wrap": True}
SUMMARY_LABEL = SUMMARY_VALUE | {"bold": True}
SUMMARY_DIGITS = 4
MEASURED_ROWS = 50

# Widths, in characters.
SUMMARY_WIDTHS = (38, 90)
COLUMN_WIDTH_RANGE = (9, 70)
MAX_HEADING_WIDTH = 22  # A longer one wraps.
MAX_NUMBER_WIDTH = 11
DATE_WIDTH = 19
PADDING = 2


@dataclass(frozen=True, kw_only=True)
class SheetColumn:
    """One column of the results' sheet."""

    name: str
    cells: pd.Series
    is_result: bool = False
    decimals: int | None = None  # What its numbers are rounded to, and shown with.


def write_workbook(
    path: Path, columns: Sequence[SheetColumn], *, n_frozen: int = 0, summary: Mapping[str, object] | None = None
) -> None:
    """The headings and the first `n_frozen` columns stay in view."""
    from xlsxwriter import Workbook

    with path.open("wb") as file, Workbook(file, {"constant_memory": True, "remove_timezone": True}) as book:
        _write_results(_SheetWriter(book), columns, n_frozen=n_frozen)
        if summary:
            _write_summary(_SheetWriter(book, "Summary"), summary)


class _SheetWriter:
    def __init__(self, book: "Workbook", name: str | None = None) -> None:
        self.sheet = book.add_worksheet(name)
        self.style = cache(lambda **properties: book.add_format(properties))

    def write(self, row: int, column: int, cell: object, style: object = None) -> None:
        if isinstance(cell, Formatted):
            self.sheet.write_number(row, column, float(cell), self.style(num_format=cell.number_format))
        elif is_number(cell) and np.isfinite(float(cell)):
            self.sheet.write_number(row, column, cell, style)
        elif isinstance(cell, bool):
            self.sheet.write_boolean(row, column, cell, style)
        elif isinstance(cell, datetime.date | datetime.time | datetime.timedelta) and cell is not pd.NaT:
            number_format = next(code for kind, code in TIME_FORMATS.items() if isinstance(cell, kind))
            self.sheet.write_datetime(row, column, cell, self.style(num_format=number_format))
        elif text := text_of(cell):
            self.sheet.write_string(row, column, text, style)


def _write_results(writer: _SheetWriter, columns: Sequence[SheetColumn], *, n_frozen: int) -> None:
    writer.sheet.freeze_panes(1, n_frozen)
    styles: list[object] = []
    cells = []
    for j, column in enumerate(columns):
        writer.sheet.set_column(j, j, _width(column))
        writer.write(0, j, column.name, writer.style(**(RESULT_HEADING if column.is_result else HEADING)))
        if column.decimals is None:
            styles.append(None)
            cells.append(column.cells.tolist())
        else:
            styles.append(writer.style(num_format=f"{0:.{column.decimals}f}"))
            cells.append((column.cells.round(column.decimals) + 0.0).tolist())  # The sum turns −0 into 0.
    for i, row in enumerate(zip(*cells, strict=True), start=1):
        for j, cell in enumerate(row):
            writer.write(i, j, cell, styles[j])


def _write_summary(writer: _SheetWriter, summary: Mapping[str, object]) -> None:
    for j, width in enumerate(SUMMARY_WIDTHS):
        writer.sheet.set_column(j, j, width)
    writer.write(0, 0, SUMMARY_TITLE, writer.style(**RESULT_HEADING))
    for i, (label, value) in enumerate(summary.items(), start=1):
        writer.write(i, 0, label, writer.style(**SUMMARY_LABEL))
        writer.write(i, 1, _rounded(value), writer.style(**SUMMARY_VALUE))


def _rounded(value: object) -> object:
    """A number keeps a few digits, and all those before its point."""
    if not isinstance(value, float) or isinstance(value, Formatted):
        return value
    return float(np.round(value)) if abs(value) >= 10**SUMMARY_DIGITS else float(f"{value:.{SUMMARY_DIGITS}g}")


def _width(column: SheetColumn) -> int:
    widths = [min(len(column.name), MAX_HEADING_WIDTH)]
    for cell in column.cells.head(MEASURED_ROWS).tolist():
        if isinstance(cell, datetime.datetime):
            widths.append(DATE_WIDTH)
        elif column.decimals is not None:
            widths.append(len(f"{cell:.{column.decimals}f}"))
        elif is_number(cell):
            widths.append(max(min(len(text_of(cell)), MAX_NUMBER_WIDTH), len(f"{cell:.0f}")))
        else:
            widths.append(len(text_of(cell)))
    return int(np.clip(max(widths) + PADDING, *COLUMN_WIDTH_RANGE))
