"""Short cuts for cells that leave the reader nothing to decide, as a program sends them for a prediction."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from millsight.tables.formats import Format, Formats

MAX_ROWS = 5  # The last of more rows could be a total.
MAX_BYTES = 100_000
NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][+-]?\d+)?")


def plain_rows(data: bytes, formats: Formats) -> pd.DataFrame | None:
    """A few rows of CSV, if they have the trained names, unquoted plain numbers and known categories. Else None.

    >>> plain_rows(b"speed\\n1.5\\n", {"speed": {"kind": "number"}}).speed.tolist()
    [1.5]
    """
    if len(data) > MAX_BYTES or not data.isascii() or b'"' in data:
        return None
    lines = data.decode().splitlines() or [""]
    names, *rows = (line.split(",") for line in lines)
    if not 1 <= len(rows) <= MAX_ROWS or any(len(row) != len(names) for row in rows):
        return None
    if len(set(names)) < len(names) or not formats.keys() <= set(names):
        return None
    columns: dict[str, list[float] | tuple[str, ...]] = {}
    for name, cells in zip(names, zip(*rows, strict=True), strict=True):
        column_format = formats.get(name, Format(kind="number"))
        if column_format["kind"] == "text" and set(cells) <= set(column_format["levels"]):
            columns[name] = cells
        elif _reads_as_typed(column_format) and all(map(NUMBER.fullmatch, cells)):
            columns[name] = [float(cell) for cell in cells]
        else:
            return None
    return pd.DataFrame(columns)


def plain_cell(text: str | None, column_format: Format) -> str | float | None:
    """A plain number as a number, which `stored_numbers` then takes. Any other cell as it is.

    >>> [plain_cell(text, {"kind": "number"}) for text in ("1.5", "1,5")]
    [1.5, '1,5']
    """
    return float(text) if text and _reads_as_typed(column_format) and NUMBER.fullmatch(text) else text


def stored_numbers(frame: pd.DataFrame, positions: dict[str, int], formats: Formats) -> pd.DataFrame:
    """The columns that were numbers in training and are stored as numbers here, without infinities and sentinels."""
    headings = frame.columns.tolist()
    dtypes = frame.dtypes.tolist()
    names = [name for name, j in positions.items() if formats[name]["kind"] == "number" and dtypes[j].kind in "fiu"]
    wanted = [positions[name] for name in names]
    block = frame if wanted == list(range(len(headings))) else frame.take(wanted, axis=1)
    values = block.to_numpy(dtype=float, na_value=np.nan)
    values = _without_codes(values, [formats[name].get("sentinels", ()) for name in names])
    has_the_names = [headings[j] for j in wanted] == names  # Building an index is slow.
    return pd.DataFrame(values, columns=block.columns if has_the_names else names, copy=False)


def known_levels(column: pd.Series, column_format: Format) -> ExtensionArray | None:
    """The column as text, if every cell is one of training's levels exactly. Else None."""
    if column.dtype.kind != "O":
        return None
    cells = column.tolist()
    # By `repr`, since a cell from JSON may be a list, which a set cannot hold.
    if not set(map(repr, cells)) <= set(map(repr, column_format.get("levels", ()))):
        return None
    return pd.array(cells, dtype="str")


def _without_codes(values: np.ndarray, sentinels: list[Sequence[float]]) -> np.ndarray:
    """The values, with NaN for infinities and for each column's own sentinels."""
    is_infinite = np.isinf(values)
    kept = np.where(is_infinite, np.nan, values) if is_infinite.any() else values
    least = np.fmin.reduce(kept, axis=None, initial=np.inf)
    for code in {code for codes in sentinels for code in codes}:
        if code < least:
            continue
        is_code = kept == code
        if is_code.any():
            kept = np.where(is_code & [code in codes for codes in sentinels], np.nan, kept)
    return kept


def _reads_as_typed(column_format: Format) -> bool:
    return column_format["kind"] == "number" and column_format.get("decimal") != "," and "clock" not in column_format
