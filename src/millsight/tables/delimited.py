"""A text file as a grid of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice, zip_longest

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from millsight.errors import UserError
from millsight.findings import Finding
from millsight.tables.cells import is_value
from millsight.tables.source import ReadOptions, check_size

UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
# Without cp1250, which would be chosen for many Western files, since its letters ł and Ł are their ³ and £.
CODE_PAGES = ["cp1252", "cp1251", "cp1253", "cp1254", "cp932", "cp949", "gb18030", "big5hkscs"]
# Numbers, commas and line ends fill a table, and would drown the few words that show its language. Each is replaced
# by one byte, so that UTF-16 stays in step.
ONLY_WORDS = bytes.maketrans(b"0123456789.\r\n,", b"\t" * 13 + b";")
SAMPLE_ROWS = 60


def read_delimited(data: bytes, name: str, options: ReadOptions) -> tuple[pd.DataFrame, str, list[Finding]]:
    """The cells, indexed by row number and missing where a row ends early, and the separator.

    `name` is what messages call the file.
    """
    if not data:
        raise UserError(f"{name} is empty. It needs a row of column names and rows of data.")
    check_size(name, bytes=len(data), rows=data.count(b"\n") - 1)
    text, findings = _decode(data, name, options.encoding)
    if re.match(r"\s*<(!doctype|html|table|\?xml)|\s*(\[\s*)?\{\s*\"|%PDF", text, re.IGNORECASE):
        raise UserError(f"{name} holds HTML, XML, JSON or PDF. Save its table as xlsx or CSV.")
    csv.field_size_limit(2**31 - 1)  # Under a wrong separator, a whole row is one cell.
    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text):
        text = text[declared.end() :]
    sample = list(islice(filter(str.strip, io.StringIO(text[:2_000_000], newline=None)), SAMPLE_ROWS))
    try:
        separator = options.separator or (declared[1] if declared else _separator(sample))
        width = _usual_width(_split(sample, separator))
        check_size(name, columns=width, cells=width * text.count("\n"))
        if separator == " " or any(f'{separator} "' in line for line in sample):
            grid = _padded(_split(io.StringIO(text, newline=None), separator, width))
        else:
            grid = _parse(text, separator, width)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise UserError(f"{name} cannot be split into cells ({error}). Look for an unclosed quote.") from error
    grid.index = pd.RangeIndex(1, len(grid) + 1)
    if '"' in text and text.count("\n") > len(grid):
        _check_quotes(grid, separator, width)
    return grid, separator, findings


def _decode(data: bytes, name: str, encoding: str | None) -> tuple[str, list[Finding]]:
    fix = "name its encoding: data.read.encoding=cp1252, gbk, cp1250 or another."
    used = encoding or _likeliest_encoding(data)
    try:
        text = data.decode(str(used)).lstrip("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise UserError(f"{name} is not xlsx, xls, ods, Parquet or text in {used}. If it is text, {fix}") from error
    certain = encoding or used.lower().startswith(("ascii", "utf"))
    return text, [] if certain else [Finding("encoding", f"Read as {used}.", f"If letters look wrong, {fix}")]


def _likeliest_encoding(data: bytes) -> str:
    words = data.translate(ONLY_WORDS)
    found = chardet.detect(words, include_encodings=UNICODE + CODE_PAGES, max_bytes=len(words), compat_names=False)
    return found["encoding"] or "utf-8"


def _split(lines: Iterable[str], separator: str, width: int = 0) -> list[list[str]]:
    if separator == " ":
        lines = (_spaced(line, width) for line in lines)
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _spaced(line: str, width: int) -> str:
    """A line with too many words may be names after a #, or aligned cells that hold single spaces."""
    line = line.replace("\t", " ").strip()
    if width < 2 or len(words := line.split()) <= width or '"' in line:
        return line
    if words[0] == "#" and len(words) == width + 1 and not any(map(is_value, words)):
        return line[1:].strip()
    cells = re.split(" {2,}", line)
    return " ".join(f'"{cell}"' for cell in cells) if len(cells) == width else line


def _usual_width(rows: list[list[str]]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width] * min(width, 3), width), default=1)


def _separator(sample: list[str]) -> str:
    """The separator that gives the most even rows. Commas and spaces also occur inside cells, so they lose ties."""
    if len(sample) > 1 and "," not in sample[0] and all(re.fullmatch(r"-?\d+(,\d+)?\s*", line) for line in sample[1:]):
        return ";"  # One column, perhaps with decimal commas.
    scores: dict[str, float] = {}
    for separator in "\t;|, ":
        rows = _split(sample, separator)
        width = _usual_width(rows)
        even = [row for row in rows if len(row) == width]
        last = [cell for row in even[-5:] for cell in row[:50]]
        if separator == " " and (set(scores) - {","} or not all(re.fullmatch(r"[^,]*|-?\d+,\d+", c) for c in last)):
            continue
        numbers = len(even) > len(rows) / 2 and any(map(is_value, last))
        if width > 1 and (numbers or separator != " "):
            scores[separator] = len(even) / len(rows) + {",": 0, " ": 0.01}.get(separator, 0.5 * numbers)
    return max(scores, key=scores.__getitem__, default=",")


def _padded(rows: list[list[str]]) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate(zip_longest(*rows))), index=range(len(rows)), dtype="str")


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
            if sum(width - 1 for part in cell.split("\n")[1:] if part.count(separator) == width - 1) > 1:
                raise UserError(f"Row {line} opens a quote that swallows the rows below it. Close or remove the quote.")
