"""Fill, cap, scale and one-hot encode a table, one column at a time."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from millsight.portable import Portable
from millsight.preparation.mixtures import Mixture, find_mixtures

BLANK = ""
UNSEEN = -1.0
USUAL_LEVELS = 50  # This many of a category's commonest levels each get a column of the matrix.
MAX_LEVELS = 200  # So do further levels, up to this many, if each has MIN_LEVEL_ROWS rows.
MIN_LEVEL_ROWS = 2


def as_frame(X: Any) -> pd.DataFrame:
    """A DataFrame with text names; an array's columns are `column_1`, `column_2` and so on."""
    if isinstance(X, pd.DataFrame):
        return X if all(isinstance(name, str) for name in X.columns.tolist()) else X.rename(columns=str)
    frame = pd.DataFrame(np.asarray(X)).infer_objects()
    return frame.set_axis([f"column_{j + 1}" for j in range(frame.shape[1])], axis=1)


def level_of(value: Any) -> str:
    """A cell as a category's name, the same for 3, 3.0 and "3".

    >>> [level_of(value) for value in (3, 3.0, "3", None)]
    ['3', '3', '3', '']
    """
    if pd.isna(value):
        return BLANK
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


@dataclass(frozen=True, eq=False)
class Encoder(Portable, tag="encoder"):
    """The learned preparation. A table becomes *codes*, one number a cell, and codes become the model's matrix."""

    columns: tuple[str, ...]
    levels: tuple[tuple[str, ...] | None, ...]  # None for a number. The most frequent level is first.
    fill: np.ndarray
    low: np.ndarray
    high: np.ndarray
    offset: np.ndarray
    scale: np.ndarray
    mixtures: tuple[Mixture, ...] = ()
    level_rows: tuple[np.ndarray | None, ...] | None = None  # Each level's training rows. Format 1 has none.

    @cached_property
    def categorical(self) -> np.ndarray:
        return np.array([levels is not None for levels in self.levels], dtype=bool)

    @cached_property
    def input_of_column(self) -> np.ndarray:
        """For each column of the matrix, the table's column that it came from."""
        return np.repeat(np.arange(len(self.columns)), self.widths)

    @cached_property
    def widths(self) -> np.ndarray:
        """How many columns of the matrix each input has. A category's later levels are too rare to get one."""
        if self.level_rows is None:
            return np.array([1 if levels is None else min(len(levels), USUAL_LEVELS) for levels in self.levels])
        return np.array([1 if rows is None else levels_told_apart(rows) for rows in self.level_rows])

    @cached_property
    def _capped(self) -> bool:
        return bool(np.isfinite(self.low).any())

    @cached_property
    def _positions(self) -> dict[int, dict[str, int]]:
        return {j: {name: k for k, name in enumerate(levels)} for j, levels in enumerate(self.levels) if levels}

    def codes(self, table: pd.DataFrame) -> np.ndarray:
        """Numbers as they are, blanks included, and categories as positions in their levels."""
        if table.columns.tolist() != list(self.columns):
            table = table[list(self.columns)]
        if not self._positions:
            return table.to_numpy(dtype=float, na_value=np.nan)
        codes = np.empty(table.shape)
        codes[:, ~self.categorical] = table.iloc[:, ~self.categorical].to_numpy(dtype=float, na_value=np.nan)
        for j, positions in self._positions.items():
            cells, distinct = pd.factorize(table.iloc[:, j], use_na_sentinel=False)
            codes[:, j] = np.array([positions.get(level_of(value), UNSEEN) for value in distinct])[cells]
        return codes

    def expand(self, codes: np.ndarray, order: Literal["C", "F"] = "C") -> np.ndarray:
        """The model's matrix. An unseen or very rare level has none of its category's columns set.

        A mixture's parts are scaled to their exact total, so that no model can learn from how they were rounded.
        """
        if self.mixtures:
            codes = codes.astype(float)
            for mixture in self.mixtures:
                codes[:, mixture.parts] = mixture.close(codes, self.fill)
        if not (known := np.isfinite(codes)).all():
            codes = np.where(known, codes, self.fill)
        matrix = (codes.clip(self.low, self.high) if self._capped else codes) - self.offset
        matrix /= self.scale
        if self._positions:
            matrix = matrix[:, self.input_of_column]
            hot = self.categorical[self.input_of_column]
            level = np.arange(len(self.input_of_column)) - np.searchsorted(self.input_of_column, self.input_of_column)
            matrix[:, hot] = matrix[:, hot] == level[hot]
        return np.asarray(matrix, order=order)

    def __call__(self, table: pd.DataFrame) -> np.ndarray:
        return self.expand(self.codes(table))

    def keep(self, positions: np.ndarray) -> "Encoder":
        """The same preparation for some of the columns."""
        mixtures = (mixture.among(positions) for mixture in self.mixtures)
        return Encoder(
            columns=tuple(self.columns[j] for j in positions),
            levels=tuple(self.levels[j] for j in positions),
            fill=self.fill[positions],
            low=self.low[positions],
            high=self.high[positions],
            offset=self.offset[positions],
            scale=self.scale[positions],
            mixtures=tuple(mixture for mixture in mixtures if mixture is not None),
            level_rows=None if self.level_rows is None else tuple(self.level_rows[j] for j in positions),
        )


def levels_told_apart(rows: np.ndarray) -> int:
    """How many of a category's levels the model can learn, given the rows of each."""
    repeated = int(np.sum(rows >= MIN_LEVEL_ROWS))
    return max(min(len(rows), USUAL_LEVELS), min(repeated, MAX_LEVELS))


@dataclass(frozen=True)
class Preparation:
    """How to prepare inputs. `cap_outliers` is the distance beyond the quartiles, in interquartile ranges."""

    scale: Literal["standard", "minmax"] = "standard"
    max_missing: float = 1.0
    cap_outliers: float | None = None

    def learn(self, table: pd.DataFrame) -> Encoder:
        """Learn from these rows alone. Constant and mostly blank columns are dropped, unless no other is left."""
        levels = tuple(_levels(column) for _, column in table.items())
        zeros, ones = np.zeros(len(levels)), np.ones(len(levels))
        plain = Encoder(tuple(table.columns), levels, zeros, -np.inf * ones, np.inf * ones, zeros, ones)
        codes = plain.codes(table)
        known = np.isfinite(codes)
        mixtures = find_mixtures(np.where(known, codes, np.nan), ~plain.categorical)
        codes = np.where(known, codes, np.where(known.any(axis=0), np.nan, 0.0))
        fill = np.nanmedian(codes, axis=0)
        is_part = np.zeros(len(levels), dtype=bool)
        for mixture in mixtures:
            codes[:, mixture.parts] = mixture.close(codes, fill)
            is_part[mixture.parts] = True
        known |= is_part
        low, high = plain.low, plain.high
        if self.cap_outliers is not None:
            low, high = _fences(codes, self.cap_outliers, plain.categorical | is_part)
        filled = np.clip(np.where(known, codes, fill), low, high)
        spread = np.ptp(filled, axis=0)
        offset, scale = (filled.min(0), spread) if self.scale == "minmax" else (filled.mean(0), filled.std(0))
        offset = np.where(plain.categorical, 0.0, offset)
        scale = np.where(plain.categorical | (spread == 0), 1.0, scale)
        level_rows = tuple(
            np.bincount(column.astype(int)) if is_category else None
            for column, is_category in zip(codes.T, plain.categorical, strict=True)
        )
        encoder = replace(
            plain, fill=fill, low=low, high=high, offset=offset, scale=scale, mixtures=mixtures, level_rows=level_rows
        )
        useful = is_part | ((spread > 0) & (table.isna().to_numpy().mean(axis=0) <= self.max_missing))
        return encoder.keep(np.flatnonzero(useful)) if useful.any() else encoder


def _levels(column: pd.Series) -> tuple[str, ...] | None:
    if pd.api.types.is_numeric_dtype(column.infer_objects() if column.dtype == object else column):
        return None
    counts = column.astype(object).map(level_of).value_counts()
    return tuple(sorted(counts.index, key=lambda level: (-counts[level], level)))


def _fences(codes: np.ndarray, reach: float, exempt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's most extreme values that are not outliers."""
    first, third = np.nanquantile(codes, [0.25, 0.75], axis=0)
    margin = np.where((third > first) & ~exempt, reach * (third - first), np.inf)
    inside = np.where((codes >= first - margin) & (codes <= third + margin), codes, np.nan)
    capped = np.isfinite(margin)
    return np.where(capped, np.nanmin(inside, 0), -np.inf), np.where(capped, np.nanmax(inside, 0), np.inf)
