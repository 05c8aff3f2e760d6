"""Write results beside the user's own cells, whole or not at all."""

import datetime
import os
import re
import shutil
import stat
import sys
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.names import match_column
from millsight.preparation.encoder import text_of
from millsight.tables.cells import Formatted
from millsight.tables.file_writers import write_parquet, write_text
from millsight.tables.presentation import columns_before_results, result_decimals
from millsight.tables.source import Source, split_sheet
from millsight.tables.workbook_writer import SheetColumn, write_workbook

UNWRITABLE = {".xls", ".xlsm", ".xlsb", ".ods", ".json"}
WITH_TYPED_CELLS = {".xlsx", ".parquet"}


def check_destination(path: str | os.PathLike[str], *inputs: str | os.PathLike[str] | None) -> None:
    """Refuse a place where the output cannot go, or where it would replace an input."""
    file = Path(path).expanduser()
    if file.suffix.lower() in UNWRITABLE:
        raise UserError(f"Millsight cannot write {file.suffix} files. End the name in .xlsx, .csv, .tsv or .parquet.")
    if file.exists() and not file.is_file():
        raise UserError(f"{file} is a folder or a device. Name a file to write, such as predictions.csv.")
    if not file.parent.is_dir():
        raise UserError(f"There is no folder {file.parent} to write {file.name} in. Create it, or choose another.")
    if not file.exists():
        return
    others = [split_sheet(other)[0] for other in inputs if other is not None]
    if any(other.exists() and file.samefile(other) for other in others):
        raise UserError(f"{file} is the input file, which is never overwritten. Choose another name for the output.")
    if _is_read_only(file):
        raise UserError(f"{file} is read-only, so it was not replaced. Choose another name for the output.")
    if _is_held_open(file):
        raise UserError(f"{file} is open in Excel or another program. Close it, or choose another name for the output.")


def write_table(
    path: str | os.PathLike[str],
    added: pd.DataFrame,
    source: Source | None = None,
    replace: Mapping[str, pd.Series] | None = None,
    *,
    summary: Mapping[str, object] | None = None,
) -> None:
    """Write the source's cells as they were typed, then the added columns. Rows are matched by position.

    `replace` overwrites cells of the named columns where it is not NaN. A source column with an added column's name is
    kept as `<name>_input`.

    A workbook is for people. Its added columns stand beside the row's name, with predictions and probabilities rounded,
    and a second sheet has the `summary`: labels, each with a number or a text.
    """
    check_destination(path, source.path if source else None)
    file = Path(path).expanduser().resolve()
    suffix = file.suffix.lower()
    separator, decimal = _dialect(source)
    names = []
    columns = []
    if source is not None:
        names = _apart_from(added.columns, source.headings)
        columns = _own_columns(source, as_numbers=suffix in WITH_TYPED_CELLS)
        for typed, values in (replace or {}).items():
            name = match_column(typed, source.positions)
            j = source.positions[name]
            new = _like_own_cells(values.reset_index(drop=True), columns[j], name=name, source=source)
            columns[j] = columns[j].astype(object).mask(new.notna(), new.astype(object))
    names += map(str, added.columns)
    columns += [column.reset_index(drop=True) for _, column in added.items()]

    with _replacing(file) as draft:
        if suffix == ".xlsx":
            _write_for_people(draft, names, columns, added=added, summary=summary)
        elif suffix == ".parquet":
            write_parquet(draft, names, columns)
        else:
            write_text(draft, names, columns, separator="\t" if suffix == ".tsv" else separator, decimal=decimal)


def write_page(path: Path, page: str) -> None:
    """Write an HTML page, with the same care as a table."""
    check_destination(path)
    with _replacing(path.resolve()) as draft:
        draft.write_text(page, encoding="utf-8")


def _is_read_only(path: Path) -> bool:
    """By the file's own mode too, since an administrator has access to everything."""
    writable = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
    return not (path.stat().st_mode & writable and os.access(path, os.W_OK))


def _is_held_open(path: Path) -> bool:
    """On Windows, a program that has a file open may keep others from writing it."""
    if sys.platform != "win32":
        return False
    try:
        path.open("r+b").close()
    except PermissionError:
        return True
    return False


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the file's place once it is whole."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        if path.exists():  # Before any cell is written, so that a private file's successor is never open to others.
            draft.touch(mode=stat.S_IRUSR | stat.S_IWUSR)
            shutil.copymode(path, draft)
        yield draft
        draft.replace(path)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}. Close it if it is open elsewhere.") from error
    finally:
        draft.unlink(missing_ok=True)


def _write_for_people(
    path: Path, names: list[str], columns: list[pd.Series], *, added: pd.DataFrame, summary: Mapping[str, object] | None
) -> None:
    """The last of the `columns` are those of `added`."""
    n_own = len(columns) - added.shape[1]
    decimals = result_decimals(added)
    own = [SheetColumn(name=names[j], cells=columns[j]) for j in range(n_own)]
    results = [
        SheetColumn(name=name, cells=cells, is_result=n_own > 0, decimals=decimals.get(name))
        for name, cells in zip(names[n_own:], columns[n_own:], strict=True)
    ]
    in_front = columns_before_results(names[:n_own], columns[:n_own]) if results else []
    behind = [column for j, column in enumerate(own) if j not in in_front]
    ordered = [*(own[j] for j in in_front), *results, *behind]
    write_workbook(path, ordered, n_frozen=len(in_front) if behind else 0, summary=summary)


def _dialect(source: Source | None) -> tuple[str, str]:
    """The separator and the decimal mark: the source's own, if it is delimited text."""
    if source is None or source.separator is None:
        return ",", "."
    return source.separator, source.decimal


def _apart_from(added: Collection[str], headings: Collection[str]) -> list[str]:
    """The headings, with a suffix on each that an added column has too."""
    names = list(headings)
    for j, heading in enumerate(headings):
        if heading.strip() not in added:
            continue
        taken = {*added, *names[:j], *names[j + 1 :]}
        while names[j].strip() in taken:
            names[j] += "_input"
    return names


def _own_columns(source: Source, *, as_numbers: bool) -> list[pd.Series]:
    """The source's cells. `as_numbers` turns a text file's digits into numbers, except in its categories."""
    columns = [column.reset_index(drop=True) for _, column in source.cells.items()]
    if not as_numbers or source.separator is None:
        return columns
    categories = {j for name, j in source.positions.items() if source.formats[name]["kind"] == "text"}
    return [column if j in categories else _as_numbers(column, source.decimal) for j, column in enumerate(columns)]


def _as_numbers(column: pd.Series, decimal: str) -> pd.Series:
    """Text that is plainly a number becomes one. Leading zeros and long codes stay text."""
    is_plain = column.str.fullmatch(rf"\s*-?(?:0|[1-9]\d{{0,14}})(?:[{decimal}]\d+(?:[eE][+-]?\d+)?)?\s*")
    numbers = column.where(is_plain).str.replace(",", ".").astype(float)
    return column.astype(object).mask(is_plain, numbers)


def _like_own_cells(new: pd.Series, cells: pd.Series, *, name: str, source: Source) -> pd.Series:
    """New values of a column, as percentages or times if its own cells are."""
    percentage = _first_percentage(cells, source.table[name])
    if percentage is not None:
        example, full_scale = percentage
        _, decimal = _dialect(source)
        percentages = [_as_percentage(value / full_scale, like=example, decimal=decimal) for value in new.dropna()]
        return pd.Series(percentages, index=new.dropna().index, dtype=object).reindex(new.index)
    if source.formats[name].get("clock"):
        return new.map(_as_time, na_action="ignore")
    return new


def _first_percentage(cells: pd.Series, values: pd.Series) -> tuple[object, float] | None:
    """If the column's first cell that is not zero shows a percentage: that cell, and the value that 100% has."""
    if values.dtype != float:
        return None
    known = values.abs() > 0
    if not known.any():
        return None
    cell = cells[known].iloc[0]
    shown = re.fullmatch(r"\s*(-?\d*\.?\d+)\s*%\s*", text_of(cell).replace(",", "."))
    if shown is None:
        return None
    is_whole = np.isclose(float(shown[1]), values[known].iloc[0])
    return cell, 100.0 if is_whole else 1.0


def _as_percentage(share: float, *, like: object, decimal: str) -> Formatted | str:
    if isinstance(like, Formatted):
        return Formatted(share, like.number_format)
    return f"{share * 100:.12g}%".replace(".", decimal)


def _as_time(hours: float) -> str:
    return text_of(datetime.timedelta(hours=hours)).removesuffix(":00")
