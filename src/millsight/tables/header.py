"""Find the column names among a grid's top rows, and the row where the data start."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.findings import Remedy
from millsight.names import loose
from millsight.preparation.encoder import text_of
from millsight.tables.cells import NOT_WORDS, is_value
from millsight.tables.source import ReadOptions
from millsight.tables.totals import LIMITS, MEANS, OTHERS
from millsight.wording import listing

ROWS_SEARCHED_FOR_KNOWN_NAMES = 30
MIN_ROWS_OF_DATA = 3  # Fewer rows of numbers above the names may be limits, channels or settings.
MIN_ROWS_OF_ANOTHER_TABLE = 10  # For rows that do not fit the table's columns.
MIN_EVEN_STEPS = 4  # Between names that are numbers.
MAJORITY = 0.5
MAX_UNIT_CHARACTERS = 10
STATISTIC = re.compile(f"{MEANS}|{LIMITS}|{OTHERS}", re.IGNORECASE)
DATE_OR_TIME = re.compile(r"\d[-/.]\d\d?[-/.]\d|\d:\d\d")


@dataclass(frozen=True, kw_only=True)
class Header:
    """The names, with "" for a column that has none. Rows are positions among the top rows."""

    names: list[str]
    row: int | None  # None if the file has no names.
    start: int  # The first row of data.
    units: dict[int, str] = field(default_factory=dict)  # By column, from the rows between the names and the data.


class _Top:
    """What each cell of the top rows holds: nothing, a value (a number or a date), a word, or a mark for a blank."""

    def __init__(self, grid: pd.DataFrame, missing: Collection[str]) -> None:
        cells = grid.to_numpy(dtype=object)
        blanks = NOT_WORDS | {marker.lower() for marker in missing}
        self.lines = grid.index
        self.text = np.vectorize(lambda cell: text_of(cell).strip(), otypes=[object])(cells)
        self.filled = self.text != ""
        self.values = np.array([is_value(cell) for cell in cells.flat], dtype=bool).reshape(cells.shape)
        self.words = ~self.values & np.vectorize(lambda cell: cell.lower() not in blanks, otypes=[bool])(self.text)
        self.widths = self.filled.sum(axis=1)

        self.lower = slice(len(cells) // 2, None)  # These rows are taken for data.
        values_below = self.values[self.lower].sum(axis=0)
        self.numeric = (values_below > 0) & (values_below >= self.words[self.lower].sum(axis=0))
        # For each row, how many of the numeric columns hold a word, and how many a value.
        self.n_labels = self.words[:, self.numeric].sum(axis=1)
        self.n_numbers = self.values[:, self.numeric].sum(axis=1)

    def __len__(self) -> int:
        return len(self.lines)


def find_header(grid: pd.DataFrame, options: ReadOptions, expected: Collection[str]) -> Header:
    """The header in a grid's top rows. `expected` are names to look for."""
    top = _Top(grid, options.missing)
    no_names = [""] * grid.shape[1]
    if options.header is not None:
        if not options.header:
            return Header(names=no_names, row=None, start=0)
        return _header_at(_stated_row(top, options.header), top, options)
    row = _found_row(top, expected)
    if row is None:
        is_wide = top.widths > np.median(top.widths[top.lower]) / 2
        return Header(names=no_names, row=None, start=int(np.argmax(is_wide | (top.n_numbers > 0))))
    row = _first_block_row(top, row)
    _check_no_data_above(top, row)
    return _header_at(row, top, options)


def _stated_row(top: _Top, line: int) -> int:
    if line > 1 and line not in top.lines:
        remedy = Remedy("To name another", "data.read.header", placeholder="ROW")
        raise UserError(f"The names were said to be in row {line}, but that row of the file is empty.", [remedy])
    return int(top.lines.searchsorted(line))


def _found_row(top: _Top, expected: Collection[str]) -> int | None:
    """The row with the most of the expected names, or else the one that is most like names."""
    if expected:
        wanted = {loose(name) for name in expected}
        hits = [len(wanted.intersection(map(loose, row))) for row in top.text[:ROWS_SEARCHED_FOR_KNOWN_NAMES]]
        if any(hits):
            return int(np.argmax(hits))
        if all(re.fullmatch(r"column_\d+", name) for name in expected) and not top.numeric.any():
            return None
    if not top.numeric.any():
        return int(np.argmax(top.widths >= np.median(top.widths)))
    return _likeliest_row(top)


def _likeliest_row(top: _Top) -> int | None:
    """The first row with the most words above columns of numbers, unless rows of data come before it."""
    widths = top.widths
    n_numbers = top.n_numbers
    # A logger's first row may be wider than its table, with a serial number where the table has no column.
    has_value_outside = (top.values & ~top.filled[top.lower].any(axis=0)).any(axis=1)
    n_labels = np.where(has_value_outside & (top.n_labels > n_numbers), top.n_labels - 1, top.n_labels)

    is_data = (widths >= np.median(widths[top.lower])) & (n_numbers > n_labels)
    first_data = int(np.argmax(is_data)) if is_data.any() else len(top)
    up_to_data = slice(first_data + 1)
    rank = n_labels + widths / (widths.max() + 1)  # Width breaks ties.
    row = int(np.argmax(rank))
    if row > first_data and n_labels[row] < max(2, top.numeric.sum(), n_labels[up_to_data].max() + 1):
        row = int(np.argmax(rank[up_to_data]))

    if n_labels[row] > n_numbers[row] and widths[row] >= min(2, widths.max() - 1):
        return row
    if first_data < len(top) - 1 and _has_numbers_for_names(top, first_data, has_words=n_labels[first_data] > 0):
        return first_data
    if row < first_data and n_labels[row] and widths[row] > 1:
        return row
    return None


def _has_numbers_for_names(top: _Top, row: int, *, has_words: bool) -> bool:
    """Whether the numbers run one way beside words, as wavelengths do, or rise in even steps unlike those below."""
    steps = _steps(top.text[row, top.numeric])
    if has_words:
        return bool((steps > 0).all() or (steps < 0).all())
    if len(steps) < MIN_EVEN_STEPS or not steps[0] > 0 or not np.allclose(steps, steps[0]):
        return False
    steps_below = _steps(top.text[row + 1, top.numeric])
    return not np.allclose(steps_below, steps_below[:1])


def _steps(texts: np.ndarray) -> np.ndarray:
    numbers = pd.to_numeric(pd.Series(texts).str.replace(",", "."), errors="coerce")
    return numbers.dropna().diff().to_numpy()[1:]


def _first_block_row(top: _Top, row: int) -> int:
    """The row of names of the first block, since a later block that adds a column looks more like the heading."""
    later_names = {loose(cell) for cell in top.text[row]} - {""}
    most_shared = 0
    first = row
    for position in np.flatnonzero(top.values[:row].sum(axis=1) <= top.values[row].sum()).tolist():
        filled = top.filled[position]
        names = top.text[position, filled & ~top.values[position]]
        shared = len(later_names.intersection(map(loose, names)))
        if shared <= max(most_shared, len(names) / 2) or filled.sum() < min(2, len(later_names) - 1):
            continue
        between = slice(position + 1, row)
        is_filled = top.filled[between][:, filled].mean(axis=1) > MAJORITY
        is_data = is_filled & (top.values[between].any(axis=1) | ~top.values.any())
        needed_rows = 1 if shared > len(later_names) / 2 else MIN_ROWS_OF_DATA
        if is_data.sum() >= needed_rows:
            most_shared = shared
            first = position
    return row if first == row else _first_block_row(top, first)


def _check_no_data_above(top: _Top, row: int) -> None:
    is_data = _like_data(top, slice(row))
    if is_data.any():
        line = int(top.lines[row])
        raise UserError(
            f"Row {listing(top.lines[:row][is_data])} looks like data, but is above the names in row {line}. Put one "
            "row of names above all the data.",
            [Remedy("To leave out what is above these", "data.read.header", line)],
        )


def _like_data(top: _Top, rows: slice) -> np.ndarray:
    """Which of these rows are too many, and too much like data, to be passed over as titles."""
    is_statistic = np.array([any(map(STATISTIC.fullmatch, row)) for row in top.text[rows]], dtype=bool)
    has_numbers = (top.values[rows].sum(axis=1) > np.maximum(1, top.words[rows].sum(axis=1))) & ~is_statistic
    if has_numbers.sum() >= MIN_ROWS_OF_ANOTHER_TABLE:
        return has_numbers
    fits_columns = (top.n_numbers[rows] > max(1, top.numeric.sum() / 2)) & (top.n_labels[rows] == 0) & ~is_statistic
    return fits_columns if fits_columns.sum() >= MIN_ROWS_OF_DATA else np.zeros_like(fits_columns)


def _header_at(row: int, top: _Top, options: ReadOptions) -> Header:
    """The header whose names are in this row, helped by the row above or below, and with its units passed over."""
    below = row + 1
    has_units = _has_units_below(top, row) if options.units is None else options.units
    names = top.text[row].tolist()
    if _are_incomplete(names, has_data=top.filled[below:].any(axis=0)):
        if has_units and below < len(top):
            names = _joined(top.text[row], top.text[below])
        elif row > 0 and options.header is None and top.widths[row - 1] > 1:
            names = _joined(top.text[row - 1], top.text[row])

    start = below
    if has_units:
        start += 1
        # A historian or a logger puts descriptions, units and the like in several rows.
        while start < len(top) - 1 and not top.values[start].any() and top.n_labels[start]:
            start += 1
    if options.units is not False:
        start = max(start, below + _captioned_rows(top.text[below:], top.words[below:]))
    stated = {j: _stated_unit(top.text[below:start, j], name) for j, name in enumerate(names)}
    units = {j: unit for j, unit in stated.items() if unit}
    return Header(names=[" ".join(name.splitlines()) for name in names], row=row, start=start, units=units)


def _stated_unit(cells: np.ndarray, name: str) -> str:
    """The first cell that is short enough to be a unit, unless the name already ends with it."""
    for cell in cells:
        unit = re.sub(r"^[(\[（](.*)[)\]）]$", r"\1", cell)
        if len(unit) <= MAX_UNIT_CHARACTERS and unit.lower() not in NOT_WORDS:
            return "" if name.endswith(cell) else unit
    return ""


def _has_units_below(top: _Top, row: int) -> bool:
    below = row + 1
    if below >= len(top) - 1 or top.values[below].any():
        return False
    cells = top.text[below]
    later_data = top.text[below + 1 :][top.values[below + 1 :].any(axis=1)]
    recurs_in_data = any(cells[j] in later_data[:, j] for j in np.flatnonzero(top.words[below]))
    if recurs_in_data or cells.tolist() == top.text[row].tolist():
        return False
    n_labels = top.n_labels[below]
    is_marked = n_labels > 0 or (top.numeric.any() and set(cells) <= {"", "-"})
    # One word above one column of numbers, beside other words, may be a stray in the first row of data.
    has_brackets = not set("([").isdisjoint("".join(cells))
    is_clear = n_labels > 1 or n_labels == top.words[below].sum() or has_brackets
    return bool(is_marked and is_clear)


def _are_incomplete(names: list[str], *, has_data: np.ndarray) -> bool:
    """Whether a column with data has no name, or the same name as another."""
    counts = Counter(name for name, is_used in zip(names, has_data, strict=True) if is_used)
    return "" in counts or max(counts.values(), default=0) > 1


def _joined(upper: np.ndarray, lower: np.ndarray) -> list[str]:
    """Names from two rows. Only a name that the second row leaves in doubt takes the heading above it."""
    counts = Counter(lower)
    each_has_a_heading = all(upper[lower != ""])
    names = []
    heading = ""
    for above, name in zip(upper, lower, strict=True):
        heading = above or heading
        if name not in ("", above) and (each_has_a_heading or counts[name] > 1):
            names.append(f"{heading} {name}".strip())
        else:
            names.append(name or above)
    return names


def _captioned_rows(text: np.ndarray, words: np.ndarray) -> int:
    """How many rows lead with a caption, such as Unit or Channel, in a first column that goes on with dates.

    One such row alone may be a row of data with a damaged date.
    """
    first = int((text != "").any(axis=0).argmax())
    is_caption = words[:, first]
    is_date = np.array([bool(DATE_OR_TIME.search(cell)) for cell in text[:, first]], dtype=bool) & ~is_caption
    if not is_date.any():
        return 0
    count = int(is_date.argmax())
    is_heading = count > 1 and is_caption[:count].all() and len(set(text[:count, first])) == count
    return count if is_heading and is_date[count:].mean() > MAJORITY else 0
