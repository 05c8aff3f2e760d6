"""Find the table in a grid of cells: its names, and the rows and columns that are not part of it."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.findings import Finding
from millsight.names import loose
from millsight.tables.blocks import join_blocks
from millsight.tables.cells import BLANKS, NO_VALUE, as_text, is_value, text_of
from millsight.tables.source import ReadOptions
from millsight.tables.totals import LIMITS, MEANS, OTHERS
from millsight.wording import listing

TOP_ROWS = 80
MIN_ROWS_OF_DATA = 3  # Fewer rows of numbers above the names may be limits, channels or settings.
MIN_ROWS_OF_ANOTHER_TABLE = 10  # For rows that do not fit the table's columns.
STATISTIC = re.compile(f"{MEANS}|{LIMITS}|{OTHERS}", re.IGNORECASE)
DATE_OR_TIME = re.compile(r"\d[-/.]\d\d?[-/.]\d|\d:\d\d")


@dataclass(frozen=True, kw_only=True)
class Table:
    """The rows of data under their names, indexed by row number."""

    cells: pd.DataFrame
    headings: list[str]  # The names as they were typed.
    grid_columns: list[int]  # Where each column was in the grid.
    findings: list[Finding]


def find_table(
    grid: pd.DataFrame, options: ReadOptions, expected: Collection[str] = (), aligned: bool = False
) -> Table:
    """Find the names and the rows of data.

    `expected` are names to look for. `aligned` cells, between spaces, have no way to be empty.
    """
    if options.skip_rows:
        grid = grid.drop(index=list(options.skip_rows), errors="ignore")
    grid = _without(grid, _rows_matching(grid, r"[\s=_*\x1a]*|\s*:?-{3}[-+:]*\s*|```\w*"))
    if grid.empty:
        raise UserError("The file is empty. It needs a row of column names and rows of data.")
    top_rows = max(TOP_ROWS, (options.header or 0) + 20)
    names, header, start = _header(grid.head(top_rows), options, expected)
    findings: list[Finding] = []
    if header is not None:
        grid, findings = join_blocks(grid, header=header, start=start)
    top = grid.head(top_rows)
    if findings:  # The later blocks' names may have hidden which columns hold numbers.
        names, header, start = _header(top, options, expected)
    if header is None:
        message = "The file has no row of names, so its columns are column_1, column_2 and so on."
        findings.append(Finding("header", message, "If it has one, give its row, as in data.read.header=1."))
    if skipped := [line for line in top.index[:start] if header is None or line != top.index[header]]:
        message = f"Read as titles or units, not as data: row {listing(skipped)}."
        findings.append(Finding("header", message, "To change that: data.read.header=ROW, data.read.units=false."))
    body = grid.iloc[start:]
    if len(notes := _notes(body)):
        findings.append(Finding("notes", f"Read as notes, not as data: row {listing(notes)}."))
        body = _without(body, notes)
    if body.empty:
        raise UserError("The file has column names but no rows of data.")
    used = [j for j, name in enumerate(names) if name or (as_text(body[j]).str.strip() != "").any()]
    findings += _check_widths(body[used], top.iloc[header or 0][used] if header is not None else None, aligned)
    typed = [""] * len(names) if header is None else [text_of(cell) for cell in top.iloc[header].tolist()]
    headings = [typed[j] if header is not None and typed[j].split() == names[j].split() else names[j] for j in used]
    final = [names[j] or f"column_{j + 1}" for j in used]
    return Table(
        cells=body[used].set_axis(final, axis=1),
        headings=final if header is None else headings,
        grid_columns=used,
        findings=findings,
    )


def _without(grid: pd.DataFrame, lines: pd.Index) -> pd.DataFrame:
    return grid.drop(index=lines) if len(lines) else grid


def _rows_matching(grid: pd.DataFrame, pattern: str) -> pd.Index:
    """The rows whose every cell matches. Each column is searched only in the rows that are still possible."""
    rows = np.arange(len(grid))
    for _, column in grid.items():
        rows = rows[as_text(column.iloc[rows]).str.replace("\xa0", " ").str.fullmatch(pattern)]
        if not len(rows):
            break
    return grid.index[rows]


def _header(top: pd.DataFrame, options: ReadOptions, expected: Collection[str]) -> tuple[list[str], int | None, int]:
    """The names, the position of their row, and the position of the first row of data."""
    cells = top.to_numpy(dtype=object)
    text = np.vectorize(lambda cell: text_of(cell).strip(), otypes=[object])(cells)
    blanks = BLANKS | NO_VALUE | {marker.lower() for marker in options.missing}
    filled = text != ""
    values = np.array([is_value(cell) for cell in cells.flat], dtype=bool).reshape(cells.shape)
    worded = ~values & np.vectorize(lambda cell: cell.lower() not in blanks, otypes=[bool])(text)
    lower = slice(len(top) // 2, None)
    numeric = values[lower].any(axis=0) & (values[lower].sum(axis=0) >= worded[lower].sum(axis=0))
    labels, numbers = worded[:, numeric].sum(axis=1), values[:, numeric].sum(axis=1)
    wide = filled.sum(axis=1) > np.median(filled[lower].sum(axis=1)) / 2
    wanted = {loose(name) for name in expected}
    hits = [len(wanted.intersection(map(loose, row))) if wanted else 0 for row in text[:30]]

    row: int | None
    if options.header is not None:
        if options.header > 1 and options.header not in top.index:
            raise UserError(f"data.read.header={options.header}, but that row of the file is empty.")
        row = int(top.index.searchsorted(options.header)) if options.header else None
    elif any(hits):
        row = int(np.argmax(hits))
    elif wanted and all(re.fullmatch(r"column_\d+", name) for name in expected) and not numeric.any():
        row = None
    else:
        # A logger's first row may be wider than its table, with a serial number where the table has no column.
        foreign = (values & ~filled[lower].any(axis=0)).any(axis=1)
        row = _likeliest_header(
            text, np.where(foreign & (labels > numbers), labels - 1, labels), numbers, filled, numeric
        )
    if row is None:
        return [""] * top.shape[1], None, 0 if options.header is not None else int(np.argmax(wide | (numbers > 0)))

    if options.header is None:
        row = _first_names(text, values, row)
        above = slice(row)
        is_data = _like_data(text[above], values[above], worded[above], numeric)
        if is_data.any():
            raise UserError(
                f"Row {listing(top.index[above][is_data])} looks like data, but is above the names in row "
                f"{top.index[row]}. Put one row of names above all the data, or leave out what is above these with "
                f"data.read.header={top.index[row]}."
            )

    names, below = text[row].tolist(), row + 1
    units = options.units
    if units is None and below < len(top) - 1:
        later_data = text[below + 1 :][values[below + 1 :].any(axis=1)]
        recurring = any(text[below, j] in later_data[:, j] for j in np.flatnonzero(worded[below]))
        # One word above one column of numbers, beside other words, may be a stray in the first row of data.
        clear = labels[below] > 1 or labels[below] == worded[below].sum() or set("([") & set("".join(text[below]))
        marked = labels[below] > 0 or (numeric.any() and set(text[below]) <= {"", "-"})
        units = bool(marked and clear and not (values[below].any() or recurring or names == text[below].tolist()))
    used = filled[below:].any(axis=0)
    if units and below < len(top) and _incomplete(names, used):
        names = _joined(text[row], text[below])
    elif row and options.header is None and _incomplete(names, used) and filled[row - 1].sum() > 1:
        names = _joined(text[row - 1], text[row])
    start = below + bool(units)
    # A historian or a logger puts descriptions, units and the like in several rows.
    while units and start < len(top) - 1 and not values[start].any() and labels[start]:
        start += 1
    if options.units is not False:
        start = max(start, below + _captioned_rows(text[below:], worded[below:]))
    return [" ".join(name.splitlines()) for name in names], row, start


def _first_names(text: np.ndarray, values: np.ndarray, row: int) -> int:
    """The row of names of the first block, since a later block that adds a column looks more like the heading."""
    later = {loose(cell) for cell in text[row]} - {""}
    most_shared = 0
    first = row
    for position in np.flatnonzero(values[:row].sum(axis=1) <= values[row].sum()).tolist():
        named = text[position] != ""
        shared = len(later.intersection(map(loose, text[position, named & ~values[position]])))
        if shared <= max(most_shared, (named & ~values[position]).sum() / 2) or named.sum() < min(2, len(later) - 1):
            continue
        between = slice(position + 1, row)
        is_filled = (text[between][:, named] != "").mean(axis=1) > 0.5
        is_data = is_filled & (values[between].any(axis=1) | ~values.any())
        if is_data.sum() >= (1 if shared > len(later) / 2 else MIN_ROWS_OF_DATA):
            most_shared = shared
            first = position
    return row if first == row else _first_names(text, values, first)


def _like_data(text: np.ndarray, values: np.ndarray, worded: np.ndarray, numeric: np.ndarray) -> np.ndarray:
    """Which of the rows above the names are too many, and too much like data, to be passed over as titles."""
    is_statistic = np.array([any(map(STATISTIC.fullmatch, row)) for row in text], dtype=bool)
    has_numbers = (values.sum(axis=1) > np.maximum(1, worded.sum(axis=1))) & ~is_statistic
    if has_numbers.sum() >= MIN_ROWS_OF_ANOTHER_TABLE:
        return has_numbers
    numbers = values[:, numeric].sum(axis=1)
    fits = (numbers > max(1, numeric.sum() / 2)) & ~worded[:, numeric].any(axis=1) & ~is_statistic
    return fits if fits.sum() >= MIN_ROWS_OF_DATA else np.zeros(len(text), dtype=bool)


def _captioned_rows(text: np.ndarray, worded: np.ndarray) -> int:
    """How many rows lead with a caption, such as Unit or Channel, in a first column that goes on with dates.

    One such row alone may be a row of data with a damaged date.
    """
    first = int((text != "").any(axis=0).argmax())
    captions = worded[:, first]
    dated = np.array([bool(DATE_OR_TIME.search(cell)) for cell in text[:, first]], dtype=bool) & ~captions
    if not dated.any():
        return 0
    count = int(dated.argmax())
    is_heading = count > 1 and captions[:count].all() and len(set(text[:count, first])) == count
    return count if is_heading and dated[count:].mean() > 0.5 else 0


def _likeliest_header(
    text: np.ndarray, labels: np.ndarray, numbers: np.ndarray, filled: np.ndarray, numeric: np.ndarray
) -> int | None:
    """The first row with the most words above columns of numbers, unless rows of data come before it."""
    widths = filled.sum(axis=1)
    if not numeric.any():
        return int(np.argmax(widths >= np.median(widths)))
    full = (widths >= np.median(widths[len(widths) // 2 :])) & (numbers > labels)
    first = int(np.argmax(full)) if full.any() else len(text)
    rank = labels + widths / (widths.max() + 1)
    row = int(np.argmax(rank))
    if row > first and labels[row] < max(2, numeric.sum(), labels[: first + 1].max() + 1):
        row = int(np.argmax(rank[: first + 1]))
    if labels[row] > numbers[row] and widths[row] >= min(2, widths.max() - 1):
        return row
    if first < len(text) - 1 and _numbered(text[first, numeric], text[first + 1, numeric], labels[first] > 0):
        return first  # Names that are numbers, such as wavelengths.
    return row if row < first and labels[row] and widths[row] > 1 else None


def _numbered(row: np.ndarray, below: np.ndarray, has_words: bool) -> bool:
    """Whether a row's numbers run one way beside words, or else rise in even steps as those below it do not."""
    first, second = (
        pd.to_numeric(pd.Series(cells).str.replace(",", "."), errors="coerce").dropna().diff().to_numpy()[1:]
        for cells in (row, below)
    )
    if has_words:
        return bool((first > 0).all() or (first < 0).all())
    return len(first) >= 4 and first[0] > 0 and np.allclose(first, first[0]) and not np.allclose(second, second[:1])


def _incomplete(names: list[str], used: np.ndarray) -> bool:
    counts = Counter(name for name, has_data in zip(names, used, strict=True) if has_data)
    return "" in counts or max(counts.values(), default=0) > 1


def _joined(upper: np.ndarray, lower: np.ndarray) -> list[str]:
    """Names from two rows. Only a name that the second row leaves in doubt takes the heading above it."""
    counts, names, heading = Counter(lower), [], ""
    complete = all(upper[lower != ""])
    for above, name in zip(upper, lower, strict=True):
        heading = above or heading
        names.append(
            f"{heading} {name}".strip() if name not in ("", above) and (complete or counts[name] > 1) else name or above
        )
    return names


def _notes(body: pd.DataFrame) -> pd.Index:
    """Rows with text in the first cell alone that start with # (but not as in #101) or stand apart at the end."""
    if body.shape[1] < 3:
        return body.index[:0]
    alone = as_text(body.iloc[:, 0].loc[_rows_matching(body.iloc[:, 1:], r"\s*")])
    alone = alone[[not is_value(cell) for cell in alone]] if len(alone) else alone
    rest = body.index.difference(alone.index)
    ending = alone.index[alone.index > rest.max()] if len(rest) and len(alone) else alone.index[:0]
    apart = len(ending) and (ending[0] > rest.max() + 1 or alone[ending].str.contains(r"\w \w.* ").all())
    return alone.index[alone.str.match(r"#(\D|$)") | (alone.index.isin(ending) & bool(apart))]


def _check_widths(body: pd.DataFrame, header: pd.Series | None, aligned: bool) -> list[Finding]:
    """Refuse rows whose cells may have moved sideways. A cell is missing, not empty, where its row ended early."""
    absent = body.iloc[:, -1].isna()
    beyond = pd.isna(header.iloc[-1]) if header is not None else absent.mean() > 0.5
    if beyond and len(lines := body.index[as_text(body.iloc[:, -1]).str.strip() != ""]):
        raise UserError(
            f"Row {listing(lines)} has more cells than the table has columns. Look for a separator inside a cell, "
            "such as a decimal comma, or name the separator with data.read.separator."
        )
    if not absent.any():
        return []
    message = f"Row {listing(body.index[absent])} has fewer cells than the table has columns."
    if aligned:
        raise UserError(f"{message} Between spaces, write a blank as ? so that the other cells keep their places.")
    return [Finding("short_rows", message, "The cells at the end were read as blanks.")]
