"""A text file as a grid of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.tables.cells import is_value
from millsight.tables.source import ReadOptions, check_size

UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
# Without cp1250, which would be chosen for many Western files, since its letters ł and Ł are their ³ and £.
CODE_PAGES = ["cp1252", "cp1251", "cp1253", "cp1254", "cp932", "cp949", "gb18030", "big5hkscs"]
# Numbers, commas and line ends fill a table, and would drown the few words that show its language. Each is replaced
# by one byte, so that UTF-16 stays in step.
ONLY_WORDS = bytes.maketrans(b"0123456789.\r\n,", b"\t" * 13 + b";")
OTHER_KIND_OF_FILE = re.compile(r"\s*<(!doctype|html|table|\?xml)|\s*(\[\s*)?\{\s*\"|%PDF", re.IGNORECASE)
SEPARATORS = "\t;|, "  # Of equals, the first is taken.
SAMPLE_ROWS = 60
SAMPLE_CHARACTERS = 2_000_000
JUDGED_ROWS = 5  # The last of the sample, which are the likeliest to be data.
JUDGED_COLUMNS = 50
FULL_WEIGHT_WIDTH = 3  # Rows with fewer cells count less towards the usual width, since titles are such rows.
SPACE_BONUS = 0.01  # On the share of even rows. A space wins a tie with a comma, which may be a decimal mark.
NUMBERS_BONUS = 0.5  # For a separator that cells seldom hold, if it gives cells that are numbers.
MAX_CELL_CHARACTERS = 2**31 - 1  # Under a wrong separator, a whole row is one cell.
BLOCK_BYTES = 2**24


@dataclass(frozen=True, kw_only=True)
class Delimited:
    """A text file's cells, indexed by row number, and missing where a row ends early."""

    grid: pd.DataFrame
    separator: str
    findings: list[Finding]


def read_delimited(data: bytes, name: str, options: ReadOptions) -> Delimited:
    """Decode and split a file's bytes. `name` is what messages call the file."""
    if not data:
        raise UserError(f"{name} is empty. It needs a row of column names and rows of data.")
    check_size(name, bytes=len(data), rows=data.count(b"\n") - 1)
    text, findings = _decode(data, name, options.encoding)
    if OTHER_KIND_OF_FILE.match(text):
        raise UserError(f"{name} holds HTML, XML, JSON or PDF. Save its table as xlsx or CSV.")
    text, declared = _without_declaration(text)
    sample = list(islice(filter(str.strip, _lines(text[:SAMPLE_CHARACTERS])), SAMPLE_ROWS))
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    try:
        separator = options.separator or declared or _likeliest_separator(sample)
        width = _usual_width(_split(sample, separator))
        check_size(name, columns=width, cells=width * text.count("\n"))
        if separator == " " or any(f'{separator} "' in line for line in sample):  # Arrow cannot pass over spaces.
            grid = _padded(_split(_lines(text), separator, width))
        else:
            grid = _split_with_arrow(text, separator, width)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise UserError(f"{name} cannot be split into cells ({error}). Look for an unclosed quote.") from error
    grid.index = pd.RangeIndex(1, len(grid) + 1)
    if '"' in text and text.count("\n") > len(grid):
        _check_quotes(grid, separator, width)
    return Delimited(grid=grid, separator=separator, findings=findings)


def _decode(data: bytes, name: str, encoding: str | None) -> tuple[str, list[Finding]]:
    used = encoding or _likeliest_encoding(data)
    try:
        text = data.decode(str(used)).lstrip("\ufeff")
    except (LookupError, ValueError) as error:
        message = f"{name} is not xlsx, xls, ods, Parquet or text in {used}."
        raise UserError(message, [_encoding_remedy("If it is text")]) from error
    if encoding or used.lower().startswith(("ascii", "utf")):
        return text, []
    return text, [Finding("encoding", f"Read as {used}.", remedies=(_encoding_remedy("If letters look wrong"),))]


def _encoding_remedy(when: str) -> Remedy:
    return Remedy(f"{when}, name its encoding, such as cp1252, gbk or cp1250", "data.read.encoding", placeholder="NAME")


def _likeliest_encoding(data: bytes) -> str:
    if data.isascii() and b"\0" not in data:  # UTF-16 has zeros among its plain letters.
        return "utf-8"
    import chardet

    words = data.translate(ONLY_WORDS)
    found = chardet.detect(words, include_encodings=UNICODE + CODE_PAGES, max_bytes=len(words), compat_names=False)
    return found["encoding"] or "utf-8"


def _without_declaration(text: str) -> tuple[str, str | None]:
    """The text after Excel's first line `sep=;`, and the separator that it declares."""
    declared = re.match(r'"?sep=(.)"?(?=[\r\n])', text)
    if declared is None:
        return text, None
    return text[declared.end() :], declared[1]


def _lines(text: str) -> Iterable[str]:
    return io.StringIO(text, newline=None)


def _split(lines: Iterable[str], separator: str, width: int = 0) -> list[list[str]]:
    tidied = (_spaced(line, width) for line in lines) if separator == " " else lines
    return list(csv.reader(tidied, delimiter=separator, skipinitialspace=True))


def _spaced(line: str, width: int) -> str:
    """A line with too many words may be names after a #, or aligned cells that hold single spaces."""
    text = line.replace("\t", " ").strip()
    words = text.split()
    if width < 2 or len(words) <= width or '"' in text:
        return text
    if words[0] == "#" and len(words) == width + 1 and not any(map(is_value, words)):
        return text[1:].strip()
    cells = re.split(" {2,}", text)
    return " ".join(f'"{cell}"' for cell in cells) if len(cells) == width else text


def _usual_width(rows: list[list[str]]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width] * min(width, FULL_WEIGHT_WIDTH), width), default=1)


def _likeliest_separator(sample: list[str]) -> str:
    """The separator that gives the most even rows. Commas and spaces also occur inside cells, so they lose ties."""
    if len(sample) > 1 and "," not in sample[0] and all(re.fullmatch(r"-?\d+(,\d+)?\s*", line) for line in sample[1:]):
        return ";"  # One column, perhaps with decimal commas.
    scores: dict[str, float] = {}
    for separator in SEPARATORS:
        if separator == " " and scores.keys() - {","}:
            continue
        score = _score(sample, separator)
        if score is not None:
            scores[separator] = score
    return max(scores, key=scores.__getitem__, default=",")


def _score(sample: list[str], separator: str) -> float | None:
    """The share of rows that have the usual width, with any bonus. None if this cannot be the separator."""
    rows = _split(sample, separator)
    width = _usual_width(rows)
    if width <= 1:
        return None
    even = [row for row in rows if len(row) == width]
    share = len(even) / len(rows)
    if separator == ",":
        return share
    cells = [cell for row in even[-JUDGED_ROWS:] for cell in row[:JUDGED_COLUMNS]]
    has_numbers = len(even) > len(rows) / 2 and any(map(is_value, cells))
    if separator != " ":
        return share + NUMBERS_BONUS if has_numbers else share
    commas_are_decimal = all(re.fullmatch(r"[^,]*|-?\d+,\d+", cell) for cell in cells)
    return share + SPACE_BONUS if has_numbers and commas_are_decimal else None


def _padded(rows: list[list[str]]) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate(zip_longest(*rows))), index=range(len(rows)), dtype="str")


def _split_with_arrow(text: str, separator: str, width: int) -> pd.DataFrame:
    """Arrow splits the rows of the usual width, and hands over the others: titles, notes and short rows."""
    odd_rows: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        odd_rows[row.number - 1] = row.text
        return "skip"

    names = list(map(str, range(width)))
    table = arrow_csv.read_csv(
        pa.py_buffer(text.encode()),
        read_options=arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=BLOCK_BYTES),
        parse_options=arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        convert_options=arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
        ),
    )
    grid = table.to_pandas().set_axis(range(width), axis=1)
    if not odd_rows:
        return grid
    grid.index = pd.Index(np.delete(np.arange(len(grid) + len(odd_rows)), list(odd_rows)))
    others = _padded([_split([row], separator)[0] for row in odd_rows.values()]).set_axis(list(odd_rows))
    columns = range(max(width, others.shape[1]))
    return pd.concat([part.reindex(columns=columns).astype("str") for part in (grid, others)]).sort_index()


def _check_quotes(grid: pd.DataFrame, separator: str, width: int) -> None:
    """Refuse a cell that holds whole rows. One line with one separator may be a remark."""
    separators = width - 1
    for _, column in grid.items():
        for line, cell in column[column.str.contains("\n", regex=False)].items():
            whole_rows = [part for part in cell.split("\n")[1:] if part.count(separator) == separators]
            if len(whole_rows) * separators > 1:
                raise UserError(f"Row {line} opens a quote that swallows the rows below it. Close or remove the quote.")
