"""A short cut for a few rows of CSV that leave the reader nothing to decide, as a program sends them to a server."""

import re
from collections.abc import Mapping

import pandas as pd

from millsight.tables.source import Format

MAX_ROWS = 5  # The last of more rows could be a total.
MAX_BYTES = 100_000
NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][+-]?\d+)?")


def plain_rows(data: bytes, formats: Mapping[str, Format]) -> pd.DataFrame | None:
    """The rows, if they have the trained names, unquoted plain numbers and known categories. Else None.

    >>> plain_rows(b"speed\\n1.5\\n", {"speed": {"kind": "number"}}).speed.tolist()
    [1.5]
    """
    if len(data) > MAX_BYTES or not data.isascii() or b'"' in data:
        return None
    names, *rows = (line.split(",") for line in data.decode().splitlines() or [""])
    if not 1 <= len(rows) <= MAX_ROWS or any(len(row) != len(names) for row in rows):
        return None
    if len(set(names)) < len(names) or not formats.keys() <= set(names):
        return None
    columns: dict[str, list[float] | tuple[str, ...]] = {}
    for name, cells in zip(names, zip(*rows, strict=True), strict=True):
        column_format = formats.get(name, {"kind": "number"})
        if column_format["kind"] == "text" and set(cells) <= set(column_format["levels"]):
            columns[name] = cells
        elif _reads_as_typed(column_format) and all(map(NUMBER.fullmatch, cells)):
            columns[name] = [float(cell) for cell in cells]
        else:
            return None
    return pd.DataFrame(columns)


def _reads_as_typed(column_format: Format) -> bool:
    return column_format["kind"] == "number" and column_format.get("decimal") != "," and "clock" not in column_format
