"""Tell a block's rows of data from the titles above its names and the units below them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.preparation.encoder import text_of
from millsight.tables.cells import NOT_WORDS, is_value

SAMPLE_ROWS = 80
MAX_TITLE_ROWS = 10


@dataclass(frozen=True, kw_only=True)
class Row:
    """A row's cells as text, and which of them are filled, hold a number or a date, or hold a word."""

    line: int
    texts: tuple[str, ...]
    filled: np.ndarray
    values: np.ndarray
    words: np.ndarray


class Rows:
    """A grid's rows, by position."""

    def __init__(self, grid: pd.DataFrame) -> None:
        self.lines = grid.index.tolist()
        self.cells = grid.to_numpy(dtype=object, copy=True)

    def __getitem__(self, position: int) -> Row:
        texts = trimmed_texts(self.cells[position])
        values = np.array([is_value(cell) for cell in self.cells[position]])
        return Row(
            line=self.lines[position],
            texts=texts,
            filled=np.array([text != "" for text in texts]),
            values=values,
            words=~values & np.array([text.lower() not in NOT_WORDS for text in texts]),
        )


def trimmed_texts(cells: Iterable[object]) -> tuple[str, ...]:
    """A row's cells as text, without the spaces around them."""
    return tuple(text_of(cell).strip() for cell in cells)


class BlockShape:
    """What the first block's rows are like. Its names are at `header`, and the next block's at `stop`."""

    def __init__(self, rows: Rows, header: int, *, stop: int) -> None:
        self.rows = rows
        is_empty = stop == header + 1  # The names are doubled.
        end = min(len(rows.lines) if is_empty else stop, header + SAMPLE_ROWS)
        values = np.array([rows[position].values for position in range(header, end)])[1:]
        counts = values.sum(axis=1)
        self.numeric = values[counts > counts.max(initial=0) / 2].any(axis=0)
        self.width = rows[header].filled.sum()
        self.first_titles = {_label(rows[position]) for position in range(header)} - {""}

    def numeric_in_block(self, sources: np.ndarray) -> np.ndarray:
        """Where a block with these sources has the first block's columns of numbers."""
        return np.isin(np.arange(len(self.numeric)), sources[np.flatnonzero(self.numeric)])

    def titles_above(self, names: int, *, stop: int, numeric: np.ndarray) -> range:
        """The rows between a row of names and the last row of data, whose columns of numbers are `numeric`."""
        highest = max(stop + 1, names - MAX_TITLE_ROWS)
        first = names
        for position in reversed(range(highest, names)):
            row = self.rows[position]
            if self._is_data(row, numeric):
                break
            follows_a_gap = row.line > self.rows.lines[position - 1] + 1
            if follows_a_gap or (first == position + 1 and self._is_title(row, numeric)):
                first = position
        return range(first, names)

    def units_below(self, names: int, *, stop: int, numeric: np.ndarray) -> range:
        """The rows under a row of names that have words, and no numbers, above the columns of numbers."""
        for position in range(names + 1, stop):
            row = self.rows[position]
            if row.values.any() or not row.words[numeric].any():
                return range(names + 1, position)
        return range(names + 1, stop)

    def _is_data(self, row: Row, numeric: np.ndarray) -> bool:
        if not numeric.any():
            return bool(row.filled.sum() > self.width / 2)
        n_numbers = row.values[numeric].sum()
        mostly_numbers = n_numbers > numeric.sum() / 2
        only_numbers = n_numbers > 1 and not row.words[numeric].any()
        return bool((mostly_numbers or only_numbers) and not self._is_like_first_title(row))

    def _is_title(self, row: Row, numeric: np.ndarray) -> bool:
        """Of a row that has too few numbers to be surely data."""
        if self._is_like_first_title(row) or row.words[numeric].any():
            return True
        return not row.values[numeric].any()

    def _is_like_first_title(self, row: Row) -> bool:
        return _label(row) in self.first_titles and bool(row.filled.sum() < self.width)


def _label(row: Row) -> str:
    """A row's first cell without its digits, if it stands beside at most one other."""
    texts = [text for text in row.texts if text]
    return re.sub(r"\d+", "0", texts[0]) if 0 < len(texts) <= 2 else ""
