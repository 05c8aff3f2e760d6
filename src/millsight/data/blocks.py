"""Blocks of rows, stacked under the same names, as one table."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.data.cells import BLANKS, NO_VALUE, as_text, is_value, text_of
from millsight.data.dataset import Finding
from millsight.data.names import listing, loose
from millsight.errors import UserError

SEARCHED_COLUMNS = 4  # A repeat of the names has one of them in its first few cells.
SAMPLE_ROWS = 80
MAX_TITLE_ROWS = 10
NOT_WORDS = BLANKS | NO_VALUE


@dataclass(frozen=True)
class _Row:
    """A row's cells as text, and what each holds."""

    line: int
    texts: tuple[str, ...]
    filled: np.ndarray
    values: np.ndarray
    words: np.ndarray


class _Rows:
    """A grid's rows, by position."""

    def __init__(self, grid: pd.DataFrame) -> None:
        self.lines = grid.index.tolist()
        self.cells = grid.to_numpy(dtype=object, copy=True)

    def __getitem__(self, position: int) -> _Row:
        texts = _texts(self.cells[position])
        values = np.array([is_value(cell) for cell in self.cells[position]])
        return _Row(
            line=self.lines[position],
            texts=texts,
            filled=np.array([text != "" for text in texts]),
            values=values,
            words=~values & np.array([text.lower() not in NOT_WORDS for text in texts]),
        )


def join_blocks(grid: pd.DataFrame, *, header: int, start: int) -> tuple[pd.DataFrame, list[Finding]]:
    """The grid without the repeats of its names, and the titles and units that come with them.

    `header` is the position of the first row of names, and `start` that of the first row of data. A block may have
    its columns in another order, or lack some.
    """
    repeats = _repeats(grid, header=header, start=start)
    if not repeats:
        return grid, []
    rows = _Rows(grid)
    shape = _Shape(rows, header, repeats)
    between = set(repeats)
    for before, repeat in zip([header, *repeats[:-1]], repeats, strict=True):
        between.update(shape.titles_above(repeat, stop=before))
    joined = grid.copy()
    first_units = shape.units_below(header, stop=repeats[0])
    for repeat, stop in zip(repeats, [*repeats[1:], len(grid)], strict=True):
        sources = _sources(rows[repeat], rows[header])
        if sources is not None:
            block = rows.cells[repeat + 1 : stop]
            block = np.where(sources >= 0, block[:, sources], "")
            rows.cells[repeat + 1 : stop] = block
            joined.iloc[repeat + 1 : stop] = block
        units = [position for position in shape.units_below(repeat, stop=stop) if position not in between]
        if units and first_units:
            _check_units(rows[units[0]], rows[first_units[0]], numeric=shape.numeric)
        between.update(units)
    lines = grid.index[sorted(between)]
    message = (
        f"{len(repeats) + 1:,} blocks under the same names were read as one table, without the names, titles and "
        f"units between them: row {listing(lines)}."
    )
    return joined.drop(index=lines), [Finding("blocks", message, "To leave out more: data.read.skip_rows=[...].")]


class _Shape:
    """What tells the rows of data from those around a row of names."""

    def __init__(self, rows: _Rows, header: int, repeats: list[int]) -> None:
        self.rows = rows
        stop = min(repeats[0], header + SAMPLE_ROWS)
        if stop == header + 1:  # The names are doubled, so the first block is empty.
            stop = min(len(rows.lines), header + SAMPLE_ROWS)
        sample = np.array([rows[position].values for position in range(header, stop)])
        counts = sample.sum(axis=1)
        self.numeric = sample[1:][counts[1:] > counts[1:].max(initial=0) / 2].any(axis=0)
        self.width = rows[header].filled.sum()
        self.first_titles = {_label(rows[position]) for position in range(header)} - {""}

    def titles_above(self, names: int, *, stop: int) -> range:
        """The rows between the last row of data and a row of names."""
        highest = max(stop + 1, names - MAX_TITLE_ROWS)
        first = names
        for position in range(names - 1, highest - 1, -1):
            row = self.rows[position]
            if self._is_data(row):
                break
            follows_a_gap = row.line > self.rows.lines[position - 1] + 1
            if follows_a_gap or (first == position + 1 and self._is_title(row)):
                first = position
        return range(first, names)

    def units_below(self, names: int, *, stop: int) -> range:
        """The rows under a row of names that have words, and no numbers, above the columns of numbers."""
        end = names + 1
        while end < stop and (row := self.rows[end]).words[self.numeric].any() and not row.values.any():
            end += 1
        return range(names + 1, end)

    def _is_data(self, row: _Row) -> bool:
        if not self.numeric.any():
            return bool(row.filled.sum() > self.width / 2)
        mostly_numbers = row.values[self.numeric].mean() > 0.5
        return bool(mostly_numbers and not self._is_like_first_title(row))

    def _is_title(self, row: _Row) -> bool:
        """Of a row that has too few numbers to be surely data."""
        if self._is_like_first_title(row) or row.words[self.numeric].any():
            return True
        return not row.values[self.numeric].any()

    def _is_like_first_title(self, row: _Row) -> bool:
        return _label(row) in self.first_titles and bool(row.filled.sum() < self.width)


def _label(row: _Row) -> str:
    """A row's first cell without its digits, if it stands beside at most one other."""
    texts = [text for text in row.texts if text]
    return re.sub(r"\d+", "0", texts[0]) if 0 < len(texts) <= 2 else ""


def _repeats(grid: pd.DataFrame, *, header: int, start: int) -> list[int]:
    """The positions of the later rows that hold most of the names."""
    typed = grid.iloc[header].tolist()
    named = [j for j, cell in enumerate(typed) if text_of(cell).strip() and not is_value(cell)]
    names = {text_of(typed[j]).strip().lower() for j in named}

    def count_names(cells: pd.DataFrame) -> np.ndarray:
        return np.sum([as_text(column).str.strip().str.lower().isin(names) for _, column in cells.items()], axis=0)

    if not named:
        return []
    possible = start + np.flatnonzero(count_names(grid.iloc[start:, named[:SEARCHED_COLUMNS]]))
    if not len(possible):
        return []
    possible = possible[count_names(grid.iloc[possible]) > len(named) / 2]
    numbered_names = _count_values(typed)
    # In a heading of several rows, the others may hold some of the names too.
    other_headings = {_texts(row) for row in grid.iloc[:start].to_numpy(dtype=object)} - {_texts(typed)}
    return [
        int(position)
        for position, row in zip(possible, grid.iloc[possible].to_numpy(dtype=object), strict=True)
        if _count_values(row) <= numbered_names and _texts(row) not in other_headings
    ]


def _texts(row: Iterable[object]) -> tuple[str, ...]:
    return tuple(text_of(cell).strip() for cell in row)


def _count_values(row: Iterable[object]) -> int:
    return sum(map(is_value, row))


def _sources(repeat: _Row, header: _Row) -> np.ndarray | None:
    """For each of the first block's columns, where this block has it, or -1. None if all are in their places."""
    first = [loose(text) for text in header.texts]
    own = [loose(text) for text in repeat.texts]
    corner = int(header.filled.argmax())
    for j, name in enumerate(own):
        # A block may leave a name out, have its own title in the corner, or have a note beside its names.
        if name not in first and (j == corner or not first[j]):
            own[j] = ""
        if not own[j] and first[j] not in own:
            own[j] = first[j]
    if own == first:
        return None
    if unknown := [
        repeat.texts[j] for j, name in enumerate(own) if name != first[j] and name and first.count(name) != 1
    ]:
        raise UserError(
            f"Row {repeat.line} starts another table, whose names differ from those in row {header.line}: "
            f"{listing(unknown)}. Give the blocks the same names, or keep one table a file."
        )
    sources = np.full(len(first), -1)
    for j, name in enumerate(first):
        if own[j] == name:
            sources[j] = j
        elif name and name in own:
            sources[j] = own.index(name)
    return sources


def _check_units(units: _Row, first: _Row, *, numeric: np.ndarray) -> None:
    for j in np.flatnonzero(numeric & units.words & first.words):
        if loose(units.texts[j]) != loose(first.texts[j]):
            raise UserError(
                f"Row {units.line} gives the unit {units.texts[j]!r} where row {first.line} gives {first.texts[j]!r}. "
                "Give every block in the same units."
            )
