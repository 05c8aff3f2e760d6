"""Columns of cells as delimited text, a workbook or Parquet. Names may repeat, so they come as a list."""

import datetime
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from millsight.preparation.encoder import text_of
from millsight.tables.cells import Formatted, is_number
from millsight.tables.patterns import matches

if TYPE_CHECKING:
    from xlsxwriter import Workbook

FORMULA = r"^\s*(?:[=@].|[+-].*[^\s+-])"  # Text that a spreadsheet would run.
SIGNED_NUMBER = r"^\s*[+-] ?[€$£¥]?[.,]?\d[\d.,' ]*(?:[eE][+-]?\d+)?\s*[\pL%°€/]*\s*$"
TIME_FORMATS = {  # A datetime is a date too, so it comes first.
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def write_text(path: Path, names: list[str], columns: list[pd.Series], *, separator: str, decimal: str) -> None:
    """Write delimited text in UTF-8."""
    header = _as_fields(pd.Series(names, dtype="str"), separator, decimal)
    rows = zip(*(_as_fields(column, separator, decimal) for column in columns), strict=True)
    text = "\n".join(map(separator.join, [header, *rows])) + "\n"
    encoding = "utf-8" if text.isascii() else "utf-8-sig"  # Excel needs the byte-order mark to recognise UTF-8.
    path.write_text(text, encoding=encoding, newline="")


def write_parquet(path: Path, names: list[str], columns: list[pd.Series]) -> None:
    """Write Parquet, in which a repeated name gains its column's number."""
    unique = [name if names.count(name) == 1 else f"{name}_{j + 1}" for j, name in enumerate(names)]
    pd.DataFrame(dict(zip(unique, map(_of_one_type, columns), strict=True))).to_parquet(path)


def write_workbook(
    path: Path, names: list[str], columns: list[pd.Series], *, summary: Mapping[str, object] | None = None
) -> None:
    """Write an xlsx file, in which text is never a formula."""
    from xlsxwriter import Workbook

    rows = zip(*(column.tolist() for column in columns), strict=True)
    with path.open("wb") as file, Workbook(file, {"constant_memory": True, "remove_timezone": True}) as book:
        writer = _SheetWriter(book)
        for i, row in enumerate([names, *rows]):
            for j, cell in enumerate(row):
                writer.write(i, j, cell)
        if summary:
            writer = _SheetWriter(book, "Summary")
            for i, (label, value) in enumerate(summary.items()):
                writer.write(i, 0, label)
                writer.write(i, 1, value)


class _SheetWriter:
    def __init__(self, book: "Workbook", name: str | None = None) -> None:
        self.book = book
        self.sheet = book.add_worksheet(name)
        self.sheet.freeze_panes(1, 0)
        self.styles: dict[str, object] = {}

    def write(self, row: int, column: int, cell: object) -> None:
        if isinstance(cell, Formatted):
            self.sheet.write_number(row, column, float(cell), self._style(cell.number_format))
        elif is_number(cell) and np.isfinite(float(cell)):
            self.sheet.write_number(row, column, cell)
        elif isinstance(cell, bool):
            self.sheet.write_boolean(row, column, cell)
        elif isinstance(cell, datetime.date | datetime.time | datetime.timedelta) and cell is not pd.NaT:
            number_format = next(code for kind, code in TIME_FORMATS.items() if isinstance(cell, kind))
            self.sheet.write_datetime(row, column, cell, self._style(number_format))
        elif text := text_of(cell):
            self.sheet.write_string(row, column, text)

    def _style(self, number_format: str) -> object:
        if number_format not in self.styles:
            self.styles[number_format] = self.book.add_format({"num_format": number_format})
        return self.styles[number_format]


def _as_fields(column: pd.Series, separator: str, decimal: str) -> list[str]:
    """The cells as text, quoted where they must be, and with an apostrophe before anything like a formula."""
    if isinstance(column.dtype, pd.StringDtype):
        text = column.astype("str").fillna("")
    else:
        text = pd.Series([_with_mark(cell, decimal) for cell in column.tolist()], dtype="str")
    text = text.mask(matches(text, FORMULA) & ~matches(text, SIGNED_NUMBER), "'" + text)
    needs_quotes = text.str.contains(f'["\r\n{re.escape(separator)}]')
    if separator == " ":
        needs_quotes |= text == ""
    if needs_quotes.any():
        text = text.mask(needs_quotes, '"' + text.str.replace('"', '""') + '"')
    return text.tolist()


def _with_mark(cell: object, decimal: str) -> str:
    text = text_of(cell)
    return text.replace(".", decimal) if is_number(cell) else text


def _of_one_type(column: pd.Series) -> pd.Series:
    """The column with its cells' one type, or else as text."""
    if column.dtype != object:
        return column
    cells = column.mask(column == "")
    if not any(isinstance(cell, Formatted) for cell in column):
        cells = cells.infer_objects()
    return cells.map(text_of, na_action="ignore") if cells.dtype == object else cells
