"""Columns of cells as delimited text or Parquet. Names may repeat, so they come as a list."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from millsight.preparation.encoder import text_of
from millsight.tables.cells import Formatted, is_number
from millsight.tables.patterns import matches

FORMULA = r"^\s*(?:[=@].|[+-].*[^\s+-])"  # Text that a spreadsheet would run.
SIGNED_NUMBER = r"^\s*[+-] ?[€$£¥]?[.,]?\d[\d.,' ]*(?:[eE][+-]?\d+)?\s*[\pL%°€/]*\s*$"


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


def _as_fields(column: pd.Series, separator: str, decimal: str) -> list[str]:
    """The cells as text, quoted where they must be, and with an apostrophe before anything like a formula."""
    if isinstance(column.dtype, pd.StringDtype):
        text = column.astype("str").fillna("")
    else:
        fields = [_with_mark(cell, decimal) for cell in column.tolist()]
        if separator not in (decimal, " ") and _are_plain_numbers(column):
            return fields
        text = pd.Series(fields, dtype="str")
    is_like_formula = matches(text, FORMULA)
    if is_like_formula.any():
        text = text.mask(is_like_formula & ~matches(text, SIGNED_NUMBER), "'" + text)
    needs_quotes = text.str.contains(f'["\r\n{re.escape(separator)}]')
    if separator == " ":
        needs_quotes |= text == ""
    if needs_quotes.any():
        text = text.mask(needs_quotes, '"' + text.str.replace('"', '""') + '"')
    return text.tolist()


def _are_plain_numbers(column: pd.Series) -> bool:
    """A spreadsheet would take -inf for a formula."""
    return isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf" and not np.isinf(column.to_numpy()).any()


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
