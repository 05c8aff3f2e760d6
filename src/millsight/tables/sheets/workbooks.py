"""A workbook's sheet as a grid of cells."""

import zipfile
import zlib
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import cast
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.names import fitting
from millsight.tables.cells import UNCALCULATED, Formatted, is_number, is_value
from millsight.tables.sheets.markup import Markup, Place
from millsight.tables.sheets.ods import CONTENT, read_ods_markup
from millsight.tables.sheets.xlsx import XlsxParts, is_xlsx, without_strays
from millsight.tables.source import check_size
from millsight.tables.vocabulary import SUMMARY_TITLE
from millsight.wording import listing

DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, ExpatError, LookupError, ValueError)
TOP_ROWS = 60  # Enough to tell a table from a cover.
MIN_ROWS_OF_A_NARROW_TABLE = 10  # With one number each.
MAX_LISTED_SHEETS = 30


@dataclass(frozen=True, kw_only=True)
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
    another = Remedy("To read another", "data.read.sheet", placeholder="NAME")
    findings = [Finding("sheet", f"Read the sheet {name!r}.", remedies=(another,))]
    if strays:
        findings.append(Finding("strays", f"Passed over, as far from the table: cell {listing(strays)}."))
    check_size(path.name, rows=values.height - 1, columns=values.width, cells=values.height * values.width)
    return Sheet(grid=_as_shown(values, markup), markup=markup, findings=findings)


def visible_sheets(path: Path) -> list[str]:
    """The names to choose from. There are none if the file is no workbook, or one that `read_sheet` would refuse."""
    with ExitStack() as opened:
        try:
            return _Workbook(path, opened).visible_names
        except (OSError, *DAMAGE):
            return []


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
        content = opened.enter_context(path.open("rb"))
        self.calamine = opened.enter_context(CalamineWorkbook.from_filelike(content))
        self.names = self.calamine.sheet_names
        self.visible_names = [
            sheet.name
            for sheet in self.calamine.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]

    def top_rows(self, name: str) -> Sequence[Sequence[object]]:
        book = self.calamine
        if self.xlsx:
            book, _, _ = self._without_strays(self.xlsx, name)
        return book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=TOP_ROWS)

    def load(self, name: str) -> tuple[CalamineSheet, Markup, list[str]]:
        """A sheet's values and markup, and the names of the stray cells that were left out."""
        if self.xlsx:
            return self._load_xlsx(self.xlsx, name)
        if self.ods:
            return self.calamine.get_sheet_by_name(name, load_merged_cells=False), self.ods.get(name, Markup()), []
        values = self.calamine.get_sheet_by_name(name, load_merged_cells=True)
        return values, Markup(merged=values.merged_cell_ranges), []

    def _load_xlsx(self, xlsx: XlsxParts, name: str) -> tuple[CalamineSheet, Markup, list[str]]:
        book, xml, strays = self._without_strays(xlsx, name)
        markup = xlsx.markup(xml)
        has_merges = b"<mergeCell " in xml
        del xml  # It may be as large as the values that are loaded next.
        values = book.get_sheet_by_name(name, load_merged_cells=has_merges)
        if has_merges:
            markup.merged = values.merged_cell_ranges
        return values, markup, strays

    def _without_strays(self, xlsx: XlsxParts, name: str) -> tuple[CalamineWorkbook, bytes, list[str]]:
        xml, strays = without_strays(xlsx.sheet_xml(name), name)
        if not strays:
            return self.calamine, xml, strays
        copy = CalamineWorkbook.from_filelike(xlsx.with_sheet(name, xml))
        return self.opened.enter_context(copy), xml, strays


class _Grid:
    """A sheet's cells from column A and the first filled row. Its methods count rows as the sheet does."""

    def __init__(self, values: CalamineSheet) -> None:
        self.top, left = values.start or (0, 0)
        self.rows = cast("list[list[object]]", values.to_python())
        if left:
            self.rows = [[""] * left + row for row in self.rows]
        self.width = len(self.rows[0]) if self.rows else 0

    def mark_uncalculated(self, places: list[Place]) -> None:
        """Put the mark in those cells, which may lie beyond the last that holds a value."""
        marked = [(row - self.top, column) for row, column in places if row >= self.top]
        if not marked:
            return
        height = max(row for row, _ in marked) + 1
        self.width = max(self.width, max(column for _, column in marked) + 1)
        self.rows.extend([] for _ in range(height - len(self.rows)))
        for cells in self.rows:
            cells.extend([""] * (self.width - len(cells)))
        for row, column in marked:
            self.rows[row][column] = UNCALCULATED

    def apply_formats(self, number_formats: dict[Place, str]) -> None:
        for (row, column), number_format in number_formats.items():
            if not self._holds(row, column):
                continue
            cell = self.rows[row - self.top][column]
            if is_number(cell):
                self.rows[row - self.top][column] = Formatted(cell, number_format)

    def fill_merged(self, merged: list[tuple[Place, Place]]) -> None:
        """A lot's name, merged down beside its rows, belongs to each."""
        for (first, column), (last, _) in merged:
            if not self._holds(first, column):
                continue
            cell = self.rows[first - self.top][column]
            for cells in self.rows[first - self.top : last - self.top + 1]:
                cells[column] = cell

    def _holds(self, row: int, column: int) -> bool:
        return 0 <= row - self.top < len(self.rows) and column < self.width


def _as_shown(values: CalamineSheet, markup: Markup) -> pd.DataFrame:
    """The cells as the markup has them shown, indexed by row number."""
    grid = _Grid(values)
    grid.mark_uncalculated(markup.uncalculated)
    grid.apply_formats(markup.number_formats)
    grid.fill_merged(markup.merged)
    lines = pd.RangeIndex(grid.top + 1, grid.top + len(grid.rows) + 1)
    return pd.DataFrame(grid.rows, index=lines, dtype=object)


def _named_sheet(names: list[str], wanted: str, path: Path) -> str:
    fits = fitting(wanted, names)
    if len(fits) == 1:
        return fits[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise UserError(f"{path.name} has no sheet {wanted!r}. Its sheets are {listing(names, MAX_LISTED_SHEETS)}.")


def _only_sheet(book: _Workbook, path: Path) -> str:
    """The one visible sheet with a table, or else the one with anything in it."""
    names = book.visible_names
    if len(names) > 1:
        tops = {name: book.top_rows(name) for name in names}
        names = [name for name in names if not _is_summary(tops[name])]
        names = [name for name in names if _has_table(tops[name])] or [name for name in names if tops[name]]
    if not names:
        raise UserError(
            f"{path.name} has no visible sheet with data. Its sheets are {listing(book.names, MAX_LISTED_SHEETS)}."
        )
    if len(names) > 1:
        example = f"{path.name}#{names[-1]}"
        raise UserError(
            f"Several sheets of {path.name} hold data: {listing(names, MAX_LISTED_SHEETS)}. Name the file as "
            f"{example!r}.",
            [Remedy("Or choose one", "data.read.sheet", placeholder="NAME")],
        )
    return names[0]


def _is_summary(rows: Sequence[Sequence[object]]) -> bool:
    return bool(rows) and rows[0][0] == SUMMARY_TITLE


def _has_table(rows: Sequence[Sequence[object]]) -> bool:
    """A cover or a page of notes has no two rows with several numbers, and few rows with any."""
    counts = np.array([sum(map(is_value, row)) for row in rows])
    return bool(np.count_nonzero(counts > 1) > 1 or np.count_nonzero(counts) >= MIN_ROWS_OF_A_NARROW_TABLE)
