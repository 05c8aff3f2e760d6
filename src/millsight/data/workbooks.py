"""Workbooks and Parquet files as grids of cells."""

import re
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from millsight.data.layout import is_value
from millsight.data.names import fitting, listing
from millsight.data.source import check_size
from millsight.errors import UserError


def read_sheet(path: Path, wanted: str | int | None) -> tuple[pd.DataFrame, str]:
    """The cells of the named sheet, or of the only one with data, indexed by row number; and the sheet's name."""
    try:
        _check_archive(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            name = _only_sheet(book, path) if wanted is None else _named_sheet(book.sheet_names, str(wanted), path)
            merges = path.suffix.lower() in (".xlsx", ".xlsm", ".xls")  # Calamine cannot read them from ods.
            sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
            check_size(path.name, rows=sheet.height - 1, columns=sheet.width)
            rows, merged = sheet.to_python(skip_empty_area=False), (merges and sheet.merged_cell_ranges) or []
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{path.name} cannot be opened as a workbook ({error}). Save it again, without a password."
        ) from error
    for (top, left), (bottom, _) in merged:  # A lot's name, merged down beside its rows, belongs to each of them.
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return pd.DataFrame(rows, index=pd.RangeIndex(1, len(rows) + 1), dtype=object), name


def read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    try:
        about = parquet.read_metadata(path)
        check_size(path.name, rows=about.num_rows, columns=about.num_columns, cells=about.num_rows * about.num_columns)
        frame = pd.read_parquet(path)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path.name} cannot be opened as Parquet ({error}). Export it again.") from error
    return frame.reset_index() if all(frame.index.names) and frame.index.name not in frame else frame


def _check_archive(path: Path) -> None:
    """Refuse by the sizes that an xlsx file declares, since a sheet can only be loaded whole."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_size(path.name, bytes=sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as member:
                if corner := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096)):
                    width = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                    check_size(path.name, cells=width * int(corner[2]))


def _named_sheet(names: list[str], wanted: str, path: Path) -> str:
    if len(fits := fitting(wanted, names)) == 1:
        return fits[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise UserError(f"{path.name} has no sheet {wanted!r}. Its sheets are {listing(names, 30)}.")


def _only_sheet(book: CalamineWorkbook, path: Path) -> str:
    """The one visible sheet with a table. A cover or a page of notes has no two rows with several numbers."""
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if len(names) > 1:
        tops = {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=60) for name in names}
        tables = [name for name, rows in tops.items() if sum(sum(map(is_value, row)) > 1 for row in rows) > 1]
        longer = [name for name, rows in tops.items() if sum(any(map(is_value, row)) for row in rows) >= 10]
        names = [name for name in names if name in tables + longer] or [name for name in names if tops[name]]
    if not names:
        raise UserError(f"{path.name} has no visible sheet with data. Its sheets are {listing(book.sheet_names, 30)}.")
    if len(names) > 1:
        raise UserError(
            f"Several sheets of {path.name} hold data: {listing(names, 30)}. Choose one with --sheet, or name the "
            f"file as {path.name + '#' + names[-1]!r}."
        )
    return names[0]
