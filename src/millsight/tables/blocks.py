"""Blocks of rows, stacked under the same names, as one table."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.names import loose
from millsight.tables.block_rows import BlockShape, Row, Rows, trimmed_texts
from millsight.tables.cells import as_text, is_value
from millsight.wording import listing

SEARCHED_COLUMNS = 4  # A repeat of the names has one of them in its first few cells.
ABSENT = -1


class _Block(NamedTuple):
    """A block after the first."""

    rows: slice  # Those under its names.
    sources: np.ndarray  # For each of the table's columns so far, where the block has it, or ABSENT.


def join_blocks(grid: pd.DataFrame, *, header: int, start: int) -> tuple[pd.DataFrame, list[Finding]]:
    """The grid without the repeats of its names, and the titles and units that come with them.

    `header` is the position of the first row of names, and `start` that of the first row of data. A block may have
    its columns in another order, lack some, or add some.
    """
    repeats = _repeats(grid, header=header, start=start)
    if not repeats:
        return grid, []
    rows = Rows(grid)
    shape = BlockShape(rows, header, stop=repeats[0])
    columns = _Columns(rows, header, stop=repeats[0])
    between = {*repeats, *shape.titles_above(repeats[0], stop=header, numeric=shape.numeric)}
    first_units = shape.units_below(header, stop=repeats[0], numeric=shape.numeric)
    blocks = []
    for repeat, stop in zip(repeats, [*repeats[1:], len(grid)], strict=True):
        sources = columns.sources(repeat, stop=stop)
        numeric = shape.numeric_in_block(sources)
        if stop < len(grid):
            between.update(shape.titles_above(stop, stop=repeat, numeric=numeric))
        units = [row for row in shape.units_below(repeat, stop=stop, numeric=numeric) if row not in between]
        if units and first_units:
            _check_units(rows[units[0]], rows[first_units[0]], sources=sources, numeric=shape.numeric)
        between.update(units)
        blocks.append(_Block(slice(repeat + 1, stop), sources))

    is_in_place = all(np.array_equal(block.sources, np.arange(grid.shape[1])) for block in blocks)
    joined = grid
    if columns.added or not is_in_place:
        cells = _rearranged(rows.cells, blocks, header=header, added=columns.added)
        joined = pd.DataFrame(cells, index=grid.index, dtype=grid.dtypes.iloc[0])
    lines = grid.index[sorted(between)]
    message = (
        f"{len(repeats) + 1:,} blocks under the same names were read as one table, without the names, titles and "
        f"units between them: row {listing(lines)}."
    )
    remedy = Remedy("To leave out more", "data.read.skip_rows", placeholder="[...]")
    return joined.drop(index=lines), [Finding("blocks", message, remedies=(remedy,))]


def _repeats(grid: pd.DataFrame, *, header: int, start: int) -> list[int]:
    """The positions of the later rows that hold most of the names."""
    cells = grid.iloc[header].tolist()
    texts = trimmed_texts(cells)
    named = [j for j, cell in enumerate(cells) if texts[j] and not is_value(cell)]
    if not named:
        return []
    names = {texts[j].lower() for j in named}
    possible = start + np.flatnonzero(_count_names(grid.iloc[start:, named[:SEARCHED_COLUMNS]], names))
    if not len(possible):
        return []
    possible = possible[_count_names(grid.iloc[possible], names) > len(named) / 2]
    numbered_names = _count_values(cells)
    # In a heading of several rows, the others may hold some of the names too.
    other_headings = {trimmed_texts(row) for row in grid.iloc[:start].to_numpy(dtype=object)} - {texts}
    return [
        int(position)
        for position, row in zip(possible, grid.iloc[possible].to_numpy(dtype=object), strict=True)
        if _count_values(row) <= numbered_names and trimmed_texts(row) not in other_headings
    ]


def _count_names(cells: pd.DataFrame, names: Collection[str]) -> np.ndarray:
    return np.sum([as_text(column).str.strip().str.lower().isin(names) for _, column in cells.items()], axis=0)


def _count_values(row: Iterable[object]) -> int:
    return sum(map(is_value, row))


class _Columns:
    """The joined table's columns: those of the first block, and any that later blocks add. Names are kept loosely."""

    def __init__(self, rows: Rows, header: int, *, stop: int) -> None:
        self.rows = rows
        self.header = rows[header]
        self.first_block = slice(header + 1, stop)
        self.first_names = [loose(text) for text in self.header.texts]
        self.names = self.first_names.copy()
        self.added: dict[int, str] = {}  # Each added column's name as it was typed, by its place.

    def sources(self, repeat: int, *, stop: int) -> np.ndarray:
        """For each column so far, where the block under this row of names has it."""
        row = self.rows[repeat]
        block = slice(repeat + 1, stop)
        own = self._names_in(row, block)
        for j in self._new_columns(row, own):
            self._add(row.texts[j], place=j)
        for j, name in enumerate(own):
            if not name and j in self.added and self._holds(block, j):
                raise UserError(f"Column {j + 1} has cells under row {row.line}, but no name in that row. Name it.")
        sources = np.full(len(self.names), ABSENT)
        for j, name in enumerate(self.names):
            if j < len(own) and own[j] == name:
                sources[j] = j
            elif name and name in own:
                sources[j] = own.index(name)
        return sources

    def _names_in(self, row: Row, block: slice) -> list[str]:
        """A block may have its own title in the corner, have a note beside its names, or leave a name out."""
        own = [loose(text) for text in row.texts]
        corner = int(self.header.filled.argmax())
        for j, first in enumerate(self.first_names):
            if own[j] and own[j] not in self.names:
                is_title = j == corner and first not in own
                is_note = not first and (self._holds(self.first_block, j) or not self._holds(block, j))
                if is_title or is_note:
                    own[j] = ""
            if not own[j] and first not in own:
                own[j] = first
        return own

    def _new_columns(self, row: Row, own: list[str]) -> list[int]:
        """Where the block has columns that the table lacks. They are refused if they may be old ones renamed."""
        first = self.first_names
        new = [j for j, name in enumerate(own) if name and name != first[j] and self.names.count(name) != 1]
        lacks_a_column = bool(set(first) - {"", *own})
        repeats_a_name = any(own[j] in first or own.count(own[j]) > 1 for j in new)
        if new and (lacks_a_column or repeats_a_name):
            raise UserError(
                f"Row {row.line} starts another table, whose names differ from those in row {self.header.line}: "
                f"{listing(row.texts[j] for j in new)}. Give the blocks the same names, or keep one table a file."
            )
        return new

    def _add(self, typed: str, *, place: int) -> None:
        """Where the block has it if that place is free, and otherwise at the end."""
        if self.names[place] or self._holds(self.first_block, place):
            self.added[len(self.names)] = typed
            self.names.append(loose(typed))
        else:
            self.added[place] = typed
            self.names[place] = loose(typed)

    def _holds(self, block: slice, column: int) -> bool:
        return any(trimmed_texts(self.rows.cells[block, column]))


def _rearranged(cells: np.ndarray, blocks: list[_Block], *, header: int, added: dict[int, str]) -> np.ndarray:
    """The grid's cells, with each block's under their names."""
    joined = np.full((len(cells), len(blocks[-1].sources)), "", dtype=object)
    second_header = blocks[0].rows.start - 1
    joined[: second_header + 1, : cells.shape[1]] = cells[: second_header + 1]
    for rows, sources in blocks:
        joined[rows, : len(sources)] = np.where(sources == ABSENT, "", cells[rows][:, sources])
    if added:
        for rows in [slice(header + 1, second_header), *(block.rows for block in blocks)]:
            _mark_short_rows(joined[rows, max(added)], cells, rows)
    for place, name in added.items():
        joined[header, place] = name
    return joined


def _mark_short_rows(last_column: np.ndarray, cells: np.ndarray, rows: slice) -> None:
    """Leave a row's last cell missing only if the row ends before its own block's names do."""
    last_named = np.flatnonzero(trimmed_texts(cells[rows.start - 1]))[-1]
    last_column[pd.isna(last_column)] = ""
    last_column[pd.isna(cells[rows, last_named]) & (last_column == "")] = None


def _check_units(units: Row, first: Row, *, sources: np.ndarray, numeric: np.ndarray) -> None:
    for j in np.flatnonzero(numeric & first.words):
        own = sources[j]
        if own != ABSENT and units.words[own] and loose(units.texts[own]) != loose(first.texts[j]):
            raise UserError(
                f"Row {units.line} gives the unit {units.texts[own]!r} where row {first.line} gives "
                f"{first.texts[j]!r}. Give every block in the same units."
            )
