"""The bodies of MLflow's scoring protocol, as tables for the one reader."""

import csv
import io
import json
import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.findings import Finding
from millsight.tables.formats import Formats
from millsight.tables.plain import plain_rows
from millsight.tables.reading import read_csv_bytes, read_source
from millsight.tables.source import Source

CSV = "text/csv"
JSON = "application/json"
PARQUET = "application/vnd.apache.parquet"
CONTENT_TYPES = (CSV, JSON, PARQUET)
TABLE_KEYS = ("dataframe_split", "dataframe_records", "instances", "inputs")
MAX_NESTING = 20  # A table in JSON needs four levels.
MAX_CELLS = 50_000_000  # Records that each name other columns would make a table far larger than the body.
BLANK_CELL = re.compile(r"[\s*]*")
SCAN_BYTES = 2**20
NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


@dataclass(frozen=True, kw_only=True)
class Payload:
    """A request's rows, what it asks of them, and what the reader had to decide."""

    table: pd.DataFrame
    explain: bool = False
    level: float | None = None
    low: float | None = None
    high: float | None = None
    findings: tuple[Finding, ...] = ()


def parse(body: bytes, content_type: str, formats: Formats) -> Payload:
    """`content_type` is one of `CONTENT_TYPES`, and `formats` are the model's."""
    if content_type == JSON:
        return _from_json(body)
    if content_type == CSV:
        table = plain_rows(body, formats)
        if table is not None:
            return Payload(table=table)
        source = read_csv_bytes(body, formats=formats)
        return Payload(table=_with_blank_rows(source, body), findings=source.findings)
    with TemporaryDirectory() as folder:
        path = Path(folder, "request.parquet")
        path.write_bytes(body)
        source = read_source(path, formats=formats)
    return Payload(table=source.table, findings=source.findings)


def nests_deeper(body: bytes, most: int) -> bool:
    r"""Whether JSON's brackets go deeper than this, found without building anything.

    >>> [nests_deeper(rb'{"a": ["[[\"[[", []]}', most) for most in (2, 3)]
    [True, False]
    """
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, NOT_STRUCTURE), dtype=np.uint8)
    quotes = 0
    depth = 0
    for start in range(0, len(marks), SCAN_BYTES):
        block = marks[start : start + SCAN_BYTES]
        quotes_so_far = quotes + np.cumsum(block == ord('"'))
        steps = np.where((block == ord("[")) | (block == ord("{")), 1, -1)
        is_bracket = (block != ord('"')) & (quotes_so_far % 2 == 0)
        depths = depth + np.cumsum(np.where(is_bracket, steps, 0))
        if depths.max() > most:
            return True
        quotes = quotes_so_far[-1]
        depth = depths[-1]
    return False


def _with_blank_rows(source: Source, body: bytes) -> pd.DataFrame:
    """The reader passes over rows of blanks, but a client pairs answers with rows by their position."""
    if len(body.splitlines()) == 1 + len(source.lines):
        return source.table
    text = body.decode(json.detect_encoding(body), errors="replace")  # Only its separators and line ends matter.
    rows = csv.reader(io.StringIO(text, newline=None), delimiter=source.separator or ",", skipinitialspace=True)
    blank_lines = {
        line
        for line, cells in enumerate(rows, 1)
        if len(cells) >= source.cells.shape[1] and all(map(BLANK_CELL.fullmatch, cells))
    }
    first_line = source.lines[0]
    while first_line - 1 in blank_lines:
        first_line -= 1
    lines = sorted({*source.lines, *(line for line in blank_lines if line >= first_line)})
    return source.table.set_axis(source.lines).reindex(lines).reset_index(drop=True)


def _from_json(body: bytes) -> Payload:
    if nests_deeper(body, MAX_NESTING):
        raise UserError(f"The JSON is nested more than {MAX_NESTING} levels deep.")
    try:
        document = json.loads(body.decode("utf-8-sig"))
    except ValueError as error:
        raise UserError(f"The body is not valid JSON in UTF-8: {error}.") from None
    keys = [key for key in TABLE_KEYS if key in document] if isinstance(document, dict) else []
    if len(keys) != 1:
        raise UserError(f"The JSON must be an object with exactly one of: {', '.join(TABLE_KEYS)}.")
    params = document.get("params") or {}
    if not isinstance(params, dict):
        raise UserError('"params" must be an object, such as {"explain": true, "level": 0.8}.')
    explain = params.get("explain", False)
    level = params.get("level") or None
    if not isinstance(explain, bool) or not isinstance(level, int | float | None):
        raise UserError('In "params", "explain" is true or false, and "level" is a number.')
    low = params.get("min")
    high = params.get("max")
    if any(isinstance(limit, bool) or not isinstance(limit, int | float | None) for limit in (low, high)):
        raise UserError('In "params", "min" and "max" are numbers.')
    [key] = keys
    table = _from_split(document[key]) if key == "dataframe_split" else _from_records_or_columns(document[key], key)
    return Payload(table=table, explain=explain, level=level, low=low, high=high)


def _from_split(content: object) -> pd.DataFrame:
    columns = content.get("columns") if isinstance(content, dict) else None
    rows = content.get("data") if isinstance(content, dict) else None
    if not isinstance(columns, list) or not isinstance(rows, list):
        raise UserError('"dataframe_split" must hold a list of "columns" and a list of rows as "data".')
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(columns):
            raise UserError(f'Row {number} of "data" is not a list of {len(columns)} cells, one for each column.')
    return pd.DataFrame(rows, columns=[str(name) for name in columns])


def _from_records_or_columns(content: object, key: str) -> pd.DataFrame:
    if isinstance(content, dict):
        columns = {name: cells if isinstance(cells, list) else [cells] for name, cells in content.items()}
        if len({len(cells) for cells in columns.values()}) > 1:
            raise UserError(f'The columns of "{key}" differ in length.')
        return pd.DataFrame(columns)
    if not isinstance(content, list) or not all(isinstance(record, dict) for record in content):
        raise UserError(f'"{key}" must be a list of objects, each with the columns\' names as its keys.')
    if len(content) * len({name for record in content for name in record}) > MAX_CELLS:
        raise UserError(f"The table has more than {MAX_CELLS:,} cells. Send it in parts.")
    return pd.DataFrame(content)
