"""Write results beside the user's own cells, whole or not at all."""

import datetime
import os
import re
import shutil
import stat
import uuid
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.names import match_column
from millsight.tables.cells import Formatted, is_number, text_of
from millsight.tables.source import Source, split_sheet

FORMULA = r"\s*(?:[=@].|[+-].*[^\s+-])(?s:.*)"
SIGNED_NUMBER = r"\s*[+-] ?[€$£¥]?[.,]?\d[\d.,' ]*(?:[eE][+-]?\d+)?\s*[\pL%°€/]*\s*"
UNWRITABLE = {".xls", ".xlsm", ".xlsb", ".ods", ".json"}


def check_destination(path: str | os.PathLike[str], *inputs: str | os.PathLike[str] | None) -> None:
    """Refuse a place where the output cannot go, or where it would replace an input."""
    path = Path(path).expanduser()
    if path.suffix.lower() in UNWRITABLE:
        raise UserError(f"Millsight cannot write {path.suffix} files. End the name in .xlsx, .csv, .tsv or .parquet.")
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is a folder or a device. Name a file to write, such as predictions.csv.")
    if not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent} to write {path.name} in. Create it, or choose another.")
    others = [split_sheet(other)[0] for other in inputs if other is not None]
    if path.exists() and any(other.exists() and path.samefile(other) for other in others):
        raise UserError(f"{path} is the input file, which is never overwritten. Choose another name for the output.")
    if path.exists() and _is_read_only(path):
        raise UserError(f"{path} is read-only, so it was not replaced. Choose another name for the output.")


def _is_read_only(path: Path) -> bool:
    """By the file's own mode too, since an administrator has access to everything."""
    writable = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
    return not (path.stat().st_mode & writable and os.access(path, os.W_OK))


def write_table(
    path: str | os.PathLike[str],
    added: pd.DataFrame,
    source: Source | None = None,
    replace: Mapping[str, pd.Series] | None = None,
) -> None:
    """Write the source's cells as they were typed, then the added columns. Rows are matched by position.

    `replace` overwrites cells of the named columns where it is not NaN. A source column with an added column's name is
    kept as `<name>_input`.
    """
    check_destination(path, source.path if source else None)
    path = Path(path).expanduser().resolve()
    suffix = path.suffix.lower()
    separator = "\t" if suffix == ".tsv" else (source and source.separator) or ","
    decimal = source.decimal if source and source.separator else "."
    typed = suffix in (".xlsx", ".parquet")
    names, columns = _own_columns(source, replace or {}, typed, decimal) if source else ([], [])
    for j, name in enumerate(names):
        while name.strip() in added and names[j].strip() in (*added.columns, *names[:j], *names[j + 1 :]):
            names[j] += "_input"
    names += map(str, added.columns)
    columns += [column.reset_index(drop=True) for _, column in added.items()]
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        if path.exists():  # Before any cell is written, so that a private file's successor is never open to others.
            draft.touch(mode=stat.S_IRUSR | stat.S_IWUSR)
            shutil.copymode(path, draft)
        if suffix == ".xlsx":
            _write_workbook(draft, names, columns)
        elif suffix == ".parquet":
            unique = [name if names.count(name) == 1 else f"{name}_{j + 1}" for j, name in enumerate(names)]
            pd.DataFrame(dict(zip(unique, map(_uniform, columns), strict=True))).to_parquet(draft)
        else:
            _write_text(draft, names, columns, separator, decimal)
        draft.replace(path)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}. Close it if it is open elsewhere.") from error
    finally:
        draft.unlink(missing_ok=True)


def _own_columns(
    source: Source, replace: Mapping[str, pd.Series], typed: bool, decimal: str
) -> tuple[list[str], list[pd.Series]]:
    columns = [column.reset_index(drop=True) for _, column in source.cells.items()]
    if typed and source.separator:
        text = {j for name, j in source.positions.items() if source.formats[name]["kind"] == "text"}
        columns = [column if j in text else _as_numbers(column, source.decimal) for j, column in enumerate(columns)]
    for name, new in replace.items():
        name = match_column(name, source.positions)
        j, new = source.positions[name], new.reset_index(drop=True)
        if (example := _first_percentage(columns[j], source.table[name])) is not None:
            new = _as_percentages(new, *example, decimal=decimal)
        elif source.formats[name].get("clock"):
            new = new.map(
                lambda hours: text_of(datetime.timedelta(hours=hours)).removesuffix(":00"), na_action="ignore"
            )
        columns[j] = columns[j].astype(object).mask(new.notna(), new.astype(object))
    return list(source.headings), columns


def _first_percentage(cells: pd.Series, values: pd.Series) -> tuple[Any, float] | None:
    """If the column's first cell that is not zero shows a percentage: that cell, and the value that 100% has."""
    if values.dtype != float or not (known := values.abs() > 0).any():
        return None
    cell = cells[known].iloc[0]
    shown = re.fullmatch(r"\s*(-?\d*\.?\d+)\s*%\s*", text_of(cell).replace(",", "."))
    if shown is None:
        return None
    is_whole = np.isclose(float(shown[1]), values[known].iloc[0])
    return cell, 100.0 if is_whole else 1.0


def _as_percentages(new: pd.Series, example: Any, full_scale: float, *, decimal: str) -> pd.Series:
    """New values as cells like the example."""

    def as_cell(value: float) -> Formatted | str:
        if isinstance(example, Formatted):
            return Formatted(value / full_scale, example.number_format)
        return f"{value / full_scale * 100:.12g}%".replace(".", decimal)

    return pd.Series([as_cell(value) if pd.notna(value) else None for value in new], dtype=object)


def _as_numbers(column: pd.Series, decimal: str) -> pd.Series:
    """Text that is plainly a number becomes one. Leading zeros and long codes stay text."""
    plain = column.str.fullmatch(rf"\s*-?(?:0|[1-9]\d{{0,14}})(?:[{decimal}]\d+(?:[eE][+-]?\d+)?)?\s*")
    return column.astype(object).mask(plain, column.where(plain).str.replace(",", ".").astype(float))


def _uniform(column: pd.Series) -> pd.Series:
    """A Parquet column has one type."""
    if column.dtype != object:
        return column
    if any(isinstance(cell, Formatted) for cell in column):
        return column.mask(column == "").map(text_of, na_action="ignore")
    column = column.mask(column == "").infer_objects()
    return column.map(text_of, na_action="ignore") if column.dtype == object else column


def _as_text(column: pd.Series, separator: str, decimal: str) -> pd.Series:
    if not isinstance(column.dtype, pd.StringDtype):
        cells = column.tolist()
        column = pd.Series(
            [text_of(c).replace(".", decimal) if is_number(c) else text_of(c) for c in cells], dtype="str"
        )
    text = column.astype("str").fillna("")
    text = text.mask(text.str.fullmatch(FORMULA) & ~text.str.fullmatch(SIGNED_NUMBER), "'" + text)
    quoted = text.str.contains(f'["\r\n{re.escape(separator)}]') | ((text == "") & (separator == " "))
    return text.mask(quoted, '"' + text.str.replace('"', '""') + '"') if quoted.any() else text


def _write_text(path: Path, names: list[str], columns: list[pd.Series], separator: str, decimal: str) -> None:
    header = _as_text(pd.Series(names, dtype="str"), separator, decimal).tolist()
    rows = zip(*(_as_text(column, separator, decimal).tolist() for column in columns), strict=True)
    text = "\n".join(map(separator.join, [header, *rows])) + "\n"
    # Excel needs the byte-order mark to recognise UTF-8.
    path.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")


def _write_workbook(path: Path, names: list[str], columns: list[pd.Series]) -> None:
    from xlsxwriter import Workbook

    with path.open("wb") as file, Workbook(file, {"constant_memory": True, "remove_timezone": True}) as book:
        sheet = book.add_worksheet()
        shapes = {
            datetime.datetime: "yyyy-mm-dd hh:mm:ss",
            datetime.date: "yyyy-mm-dd",
            datetime.time: "hh:mm:ss",
            datetime.timedelta: "[h]:mm:ss",
        }
        styles = {kind: book.add_format({"num_format": shape}) for kind, shape in shapes.items()}

        @cache
        def number_style(number_format: str) -> Any:
            return book.add_format({"num_format": number_format})

        def write(i: int, j: int, cell: Any) -> None:
            if isinstance(cell, Formatted):
                sheet.write_number(i, j, float(cell), number_style(cell.number_format))
            elif is_number(cell) and np.isfinite(float(cell)):
                sheet.write_number(i, j, cell)
            elif isinstance(cell, bool):
                sheet.write_boolean(i, j, cell)
            elif cell is not pd.NaT and (kinds := [kind for kind in styles if isinstance(cell, kind)]):
                sheet.write_datetime(i, j, cell, styles[kinds[0]])
            elif text := text_of(cell):
                sheet.write_string(i, j, text)

        for i, row in enumerate([names, *zip(*(column.tolist() for column in columns), strict=True)]):
            for j, cell in enumerate(row):
                write(i, j, cell)
        sheet.freeze_panes(1, 0)
