"""Workbooks and Parquet files as grids of cells."""

import zipfile
import zlib
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from millsight.errors import UserError
from millsight.findings import Finding
from millsight.names import fitting
from millsight.tables.cells import UNCALCULATED, Formatted, is_number, is_value
from millsight.tables.sheets.markup import Markup
from millsight.tables.sheets.ods import CONTENT, read_ods_markup
from millsight.tables.sheets.xlsx import XlsxParts, is_xlsx, without_strays
from millsight.tables.source import check_size
from millsight.wording import listing

DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, ExpatError, LookupError, ValueError)
TOP_ROWS = 60  # Enough to tell a table from a cover.


@dataclass(frozen=True)
class Sheet:
    """A sheet's cells, indexed by row number."""

    grid: pd.DataFrame
    markup: Markup
    findings: list[Finding]


def read_sheet(path: Path, wanted: str | int | None) -> Sheet:
    """The named sheet, or the only one with data."""
    with ExitStack() as opened:
        try:
            book = _Workbook(path, opened)
            name = _only_sheet(book, path) if wanted is None else _named_sheet(book.names, str(wanted), path)
            values, markup, strays = book.load(name)
        except UserError:
            raise
        except DAMAGE as error:
            raise UserError(
                f"{path.name} cannot be opened as a workbook ({error}). Save it again, without a password."
            ) from error
    findings = [Finding("sheet", f"Read the sheet {name!r}.", "To read another: --sheet NAME.")]
    if strays:
        findings.append(Finding("strays", f"Passed over, as far from the table: cell {listing(strays)}."))
    check_size(path.name, rows=values.height - 1, columns=values.width, cells=values.height * values.width)
    return Sheet(_grid(values, markup), markup, findings)


class _Workbook:
    """An open workbook of any kind. Markup is read from xlsx and ods, and merged cells from xls too."""

    def __init__(self, path: Path, opened: ExitStack) -> None:
        self.opened = opened
        self.xlsx: XlsxParts | None = None
        self.ods: dict[str, Markup] = {}
        with path.open("rb") as file:
            zipped = file.read(2) == b"PK"  # An xls file may hold a zipped theme, which `is_zipfile` would find.
        if zipped:
            archive = opened.enter_context(zipfile.ZipFile(path))
            check_size(path.name, bytes=sum(member.file_size for member in archive.infolist()))
            if is_xlsx(archive):
                self.xlsx = XlsxParts(archive)
            elif CONTENT in archive.namelist():
                self.ods = read_ods_markup(archive)
        self.calamine = opened.enter_context(CalamineWorkbook.from_filelike(opened.enter_context(path.open("rb"))))
        self.names = self.calamine.sheet_names

    def top_rows(self, name: str) -> list[list[Any]]:
        book = self._without_strays(name)[0] if self.xlsx else self.calamine
        return book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=TOP_ROWS)

    def load(self, name: str) -> tuple[CalamineSheet, Markup, list[str]]:
        """A sheet's values and markup, and the names of the stray cells that were left out."""
        if self.ods:
            return self.calamine.get_sheet_by_name(name, load_merged_cells=False), self.ods.get(name, Markup()), []
        if self.xlsx:
            book, xml, strays = self._without_strays(name)
            markup = self.xlsx.markup(xml)
            has_merges = b"<mergeCell " in xml
            del xml  # It may be as large as the values that are loaded next.
        else:
            book = self.calamine
            strays = []
            markup = Markup()
            has_merges = True
        values = book.get_sheet_by_name(name, load_merged_cells=has_merges)
        return values, replace(markup, merged=values.merged_cell_ranges if has_merges else []), strays

    def _without_strays(self, name: str) -> tuple[CalamineWorkbook, bytes, list[str]]:
        assert self.xlsx
        xml, strays = without_strays(self.xlsx.sheet_xml(name), name)
        if not strays:
            return self.calamine, xml, strays
        copy = CalamineWorkbook.from_filelike(self.xlsx.with_sheet(name, xml))
        return self.opened.enter_context(copy), xml, strays


def _grid(values: CalamineSheet, markup: Markup) -> pd.DataFrame:
    """The cells from column A and the first filled row, as the markup has them shown."""
    top, left = values.start or (0, 0)
    rows: list[list[Any]] = [[""] * left + row for row in values.to_python()] if left else values.to_python()
    _mark_uncalculated(rows, markup, top)
    width = len(rows[0]) if rows else 0

    def holds(row: int, column: int) -> bool:
        return 0 <= row - top < len(rows) and column < width

    for (row, column), number_format in markup.number_formats.items():
        if holds(row, column) and is_number(cell := rows[row - top][column]):
            rows[row - top][column] = Formatted(cell, number_format)
    for (first, column), (last, _) in markup.merged:  # A lot's name, merged down beside its rows, belongs to each.
        if holds(first, column):
            for cells in rows[first - top + 1 : last - top + 1]:
                cells[column] = rows[first - top][column]
    return pd.DataFrame(rows, index=pd.RangeIndex(top + 1, top + len(rows) + 1), dtype=object)


def _mark_uncalculated(rows: list[list[Any]], markup: Markup, top: int) -> None:
    """Put the mark in those cells, which may lie beyond the last that holds a value."""
    places = [(row - top, column) for row, column in markup.uncalculated if row >= top]
    if not places:
        return
    height = max(row for row, _ in places) + 1
    width = max(max(column for _, column in places) + 1, len(rows[0]) if rows else 0)
    rows.extend([] for _ in range(height - len(rows)))
    for cells in rows:
        cells.extend([""] * (width - len(cells)))
    for row, column in places:
        rows[row][column] = UNCALCULATED


def read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    try:
        about = parquet.read_metadata(path)
        check_size(path.name, rows=about.num_rows, columns=about.num_columns, cells=about.num_rows * about.num_columns)
        frame = pd.read_parquet(path)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path.name} cannot be opened as Parquet ({error}). Export it again.") from error
    return frame.reset_index() if all(frame.index.names) and frame.index.name not in frame else frame


def _named_sheet(names: list[str], wanted: str, path: Path) -> str:
    if len(fits := fitting(wanted, names)) == 1:
        return fits[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise UserError(f"{path.name} has no sheet {wanted!r}. Its sheets are {listing(names, 30)}.")


def _only_sheet(book: _Workbook, path: Path) -> str:
    """The one visible sheet with a table. A cover or a page of notes has no two rows with several numbers."""
    names = [
        sheet.name
        for sheet in book.calamine.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if len(names) > 1:
        tops = {name: book.top_rows(name) for name in names}
        tables = [name for name, rows in tops.items() if sum(sum(map(is_value, row)) > 1 for row in rows) > 1]
        longer = [name for name, rows in tops.items() if sum(any(map(is_value, row)) for row in rows) >= 10]
        names = [name for name in names if name in tables + longer] or [name for name in names if tops[name]]
    if not names:
        raise UserError(f"{path.name} has no visible sheet with data. Its sheets are {listing(book.names, 30)}.")
    if len(names) > 1:
        raise UserError(
            f"Several sheets of {path.name} hold data: {listing(names, 30)}. Choose one with --sheet, or name the "
            f"file as {path.name + '#' + names[-1]!r}."
        )
    return names[0]
