"""Blocks of rows, stacked under the same names, as one table."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.findings import Finding
from millsight.names import loose
from millsight.tables.cells import BLANKS, NO_VALUE, as_text, is_value, text_of
from millsight.wording import listing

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
    its columns in another order, lack some, or add some.
    """
    repeats = _repeats(grid, header=header, start=start)
    if not repeats:
        return grid, []
    rows = _Rows(grid)
    shape = _Shape(rows, header, repeats)
    columns = _Columns(rows, header, stop=repeats[0])
    between = {*repeats, *shape.titles_above(repeats[0], stop=header, numeric=shape.numeric)}
    first_units = shape.units_below(header, stop=repeats[0], numeric=shape.numeric)
    moves = []
    for repeat, stop in zip(repeats, [*repeats[1:], len(grid)], strict=True):
        sources = columns.sources(repeat, stop=stop)
        numeric = shape.numeric_in_block(sources)
        if stop < len(grid):
            between.update(shape.titles_above(stop, stop=repeat, numeric=numeric))
        units = [row for row in shape.units_below(repeat, stop=stop, numeric=numeric) if row not in between]
        if units and first_units:
            _check_units(rows[units[0]], rows[first_units[0]], sources=sources, numeric=shape.numeric)
        between.update(units)
        moves.append((slice(repeat + 1, stop), sources))
    joined = _rearranged(grid, rows.cells, moves, header=header, added=columns.added)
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

    def numeric_in_block(self, sources: np.ndarray) -> np.ndarray:
        """Where a block with these sources has the first block's columns of numbers."""
        return np.isin(np.arange(len(self.numeric)), sources[np.flatnonzero(self.numeric)])

    def titles_above(self, names: int, *, stop: int, numeric: np.ndarray) -> range:
        """The rows between a row of names and the last row of data, whose columns of numbers are `numeric`."""
        highest = max(stop + 1, names - MAX_TITLE_ROWS)
        first = names
        for position in range(names - 1, highest - 1, -1):
            row = self.rows[position]
            if self._is_data(row, numeric):
                break
            follows_a_gap = row.line > self.rows.lines[position - 1] + 1
            if follows_a_gap or (first == position + 1 and self._is_title(row, numeric)):
                first = position
        return range(first, names)

    def units_below(self, names: int, *, stop: int, numeric: np.ndarray) -> range:
        """The rows under a row of names that have words, and no numbers, above the columns of numbers."""
        end = names + 1
        while end < stop and (row := self.rows[end]).words[numeric].any() and not row.values.any():
            end += 1
        return range(names + 1, end)

    def _is_data(self, row: _Row, numeric: np.ndarray) -> bool:
        if not numeric.any():
            return bool(row.filled.sum() > self.width / 2)
        mostly_numbers = row.values[numeric].mean() > 0.5
        only_numbers = row.values[numeric].sum() > 1 and not row.words[numeric].any()
        return bool((mostly_numbers or only_numbers) and not self._is_like_first_title(row))

    def _is_title(self, row: _Row, numeric: np.ndarray) -> bool:
        """Of a row that has too few numbers to be surely data."""
        if self._is_like_first_title(row) or row.words[numeric].any():
            return True
        return not row.values[numeric].any()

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


class _Columns:
    """The joined table's columns: those of the first block, and any that later blocks add."""

    def __init__(self, rows: _Rows, header: int, *, stop: int) -> None:
        self.rows = rows
        self.header = rows[header]
        self.first_block = slice(header + 1, stop)
        self.names = [loose(text) for text in self.header.texts]
        self.added: dict[int, str] = {}  # Each added column's name as it was typed, by its place.

    def sources(self, repeat: int, *, stop: int) -> np.ndarray:
        """For each column so far, where the block under this row of names has it, or -1."""
        row = self.rows[repeat]
        block = slice(repeat + 1, stop)
        first = [loose(text) for text in self.header.texts]
        own = [loose(text) for text in row.texts]
        corner = int(self.header.filled.argmax())
        for j, name in enumerate(own):
            # A block may have its own title in the corner, have a note beside its names, or leave a name out.
            if name and name not in self.names:
                is_title = j == corner and first[j] not in own
                is_note = not first[j] and (self._holds(self.first_block, j) or not self._holds(block, j))
                if is_title or is_note:
                    own[j] = ""
            if not own[j] and first[j] not in own:
                own[j] = first[j]
        unknown = [j for j, name in enumerate(own) if name and name != first[j] and self.names.count(name) != 1]
        # A new name may be an old column's, if the block lacks one.
        if unknown and (set(first) - {"", *own} or any(own[j] in first or own.count(own[j]) > 1 for j in unknown)):
            raise UserError(
                f"Row {row.line} starts another table, whose names differ from those in row {self.header.line}: "
                f"{listing(row.texts[j] for j in unknown)}. Give the blocks the same names, or keep one table a file."
            )
        for j in unknown:
            self._add(row.texts[j], place=j)
        for j, name in enumerate(own):
            if not name and j in self.added and self._holds(block, j):
                raise UserError(f"Column {j + 1} has cells under row {row.line}, but no name in that row. Name it.")
        sources = np.full(len(self.names), -1)
        for j, name in enumerate(self.names):
            if j < len(own) and own[j] == name:
                sources[j] = j
            elif name and name in own:
                sources[j] = own.index(name)
        return sources

    def _add(self, typed: str, *, place: int) -> None:
        """Where the block has it if that place is free, and otherwise at the end."""
        if self.names[place] or self._holds(self.first_block, place):
            place = len(self.names)
            self.names.append("")
        self.names[place] = loose(typed)
        self.added[place] = typed

    def _holds(self, block: slice, column: int) -> bool:
        return any(text_of(cell).strip() for cell in self.rows.cells[block, column])


def _rearranged(
    grid: pd.DataFrame, cells: np.ndarray, moves: list[tuple[slice, np.ndarray]], *, header: int, added: dict[int, str]
) -> pd.DataFrame:
    """The grid with each block's cells under their names. `moves` pairs a block's rows with its columns' sources."""
    width = grid.shape[1]
    if not added and all(np.array_equal(sources, np.arange(width)) for _, sources in moves):
        return grid
    joined = np.full((len(cells), len(moves[-1][1])), "", dtype=object)
    first_block = slice(moves[0][0].start)
    joined[first_block, :width] = cells[first_block]
    for block, sources in moves:
        joined[block, : len(sources)] = np.where(sources >= 0, cells[block][:, sources], "")
    if added:  # A row's last cell is missing only if the row ends before its own block's names do.
        last = max(added)
        for block in [slice(header + 1, first_block.stop - 1), *(block for block, _ in moves)]:
            last_named = np.flatnonzero(_texts(cells[block.start - 1]))[-1]
            ends = joined[block, last]
            ends[pd.isna(ends)] = ""
            ends[pd.isna(cells[block, last_named]) & (ends == "")] = None
    for place, name in added.items():
        joined[header, place] = name
    return pd.DataFrame(joined, index=grid.index, dtype=grid.dtypes.iloc[0])


def _check_units(units: _Row, first: _Row, *, sources: np.ndarray, numeric: np.ndarray) -> None:
    for j in np.flatnonzero(numeric & first.words):
        own = sources[j]
        if own >= 0 and units.words[own] and loose(units.texts[own]) != loose(first.texts[j]):
            raise UserError(
                f"Row {units.line} gives the unit {units.texts[own]!r} where row {first.line} gives "
                f"{first.texts[j]!r}. Give every block in the same units."
            )
