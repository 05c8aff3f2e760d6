"""A text file as a grid of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from millsight.data.layout import is_value
from millsight.data.source import ReadOptions, check_size
from millsight.errors import UserError

ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]
SAMPLE_ROWS = 60


def read_delimited(path: Path, options: ReadOptions) -> tuple[pd.DataFrame, str]:
    """The cells, indexed by row number and missing where a row ends early, and the separator."""
    with path.open("rb") as file:
        check_size(path, rows=sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b"")) - 1)
    encodings = [options.encoding] if options.encoding else ENCODINGS
    text = str(from_bytes(path.read_bytes(), cp_isolation=encodings, threshold=10).best() or "").lstrip("\ufeff")
    if not text or "\0" in text[:1000]:
        raise UserError(
            f"{path.name} is not a table in text, xlsx, xls, ods or Parquet. If it is text, name its encoding, "
            "as in data.read.encoding=cp1250."
        )
    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text):
        text = text[declared.end() :]
    sample = list(islice(filter(str.strip, io.StringIO(text[:2_000_000], newline=None)), SAMPLE_ROWS))
    try:
        separator = options.separator or (declared[1] if declared else _separator(sample))
        width = _usual_width(_split(sample, separator))
        check_size(path, columns=width, cells=width * text.count("\n"))
        if separator == " " or any(f'{separator} "' in line for line in sample):
            grid = _padded(_split(io.StringIO(text, newline=None), separator))
        else:
            grid = _parse(text, separator, width)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise UserError(f"{path.name} cannot be split into cells ({error}). Look for an unclosed quote.") from error
    grid.index = pd.RangeIndex(1, len(grid) + 1)
    if '"' in text and text.count("\n") > len(grid):
        _check_quotes(grid, separator, width)
    return grid, separator


def _split(lines: Iterable[str], separator: str) -> list[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _usual_width(rows: list[list[str]]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width] * min(width, 3), width), default=1)


def _separator(sample: list[str]) -> str:
    """The separator that gives the most even rows and the most cells that are numbers or dates."""
    if sample and "," not in sample[0] and all(re.fullmatch(r"-?\d+(,\d+)?\s*", line) for line in sample[1:]):
        return ";" if ";" in sample[0] or len(sample) > 1 else ","  # One column, perhaps with decimal commas.
    scores: dict[str, float] = {}
    for separator in "\t;|, ":
        rows = _split(sample, separator)
        width = _usual_width(rows)
        if width > 1 and (separator != " " or set(scores) <= {","}):
            even = [row for row in rows if len(row) == width]
            values = np.mean([is_value(cell) for row in even[-5:] for cell in row[:50]])
            if separator != " " or (values > 0 and len(even) > len(rows) / 2):
                scores[separator] = len(even) / len(rows) + 2 * values
    return max(scores, key=scores.__getitem__, default=",")


def _padded(rows: list[list[str]]) -> pd.DataFrame:
    return pd.DataFrame(rows, dtype=object).astype("str")


def _parse(text: str, separator: str, width: int) -> pd.DataFrame:
    """Arrow splits the rows of the usual width, and hands over the others: titles, notes and short rows."""
    odd: dict[int, str] = {}

    def keep(row: arrow_csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names = list(map(str, range(width)))
    table = arrow_csv.read_csv(
        pa.py_buffer(text.encode()),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
        arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=keep
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
    )
    grid = table.to_pandas().set_axis(range(width), axis=1)
    if not odd:
        return grid
    grid.index = pd.Index(np.delete(np.arange(len(grid) + len(odd)), list(odd)))
    others = _padded([_split([row], separator)[0] for row in odd.values()]).set_axis(list(odd))
    columns = range(max(width, others.shape[1]))
    return pd.concat([part.reindex(columns=columns).astype("str") for part in (grid, others)]).sort_index()


def _check_quotes(grid: pd.DataFrame, separator: str, width: int) -> None:
    """Refuse a cell that has swallowed whole rows."""
    for _, column in grid.items():
        for line, cell in column[column.str.contains("\n", regex=False)].items():
            if width > 2 and any(part.count(separator) == width - 1 for part in cell.split("\n")[1:]):
                raise UserError(f"Row {line} opens a quote that swallows the rows below it. Close or remove the quote.")
