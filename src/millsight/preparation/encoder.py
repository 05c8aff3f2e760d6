"""Fill, cap, scale and one-hot encode a table, one column at a time."""

import datetime
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from millsight.portable import Portable
from millsight.preparation.mixtures import Mixture, find_mixtures

BLANK = ""
UNSEEN = -1.0  # The code of a level that training did not have.
USUAL_LEVELS = 50  # This many of a category's commonest levels each get a column of the matrix.
MAX_LEVELS = 200  # So do further levels, up to this many, if each has MIN_LEVEL_ROWS rows.
MIN_LEVEL_ROWS = 2


def as_frame(X: pd.DataFrame | ArrayLike) -> pd.DataFrame:
    """A DataFrame with text names; an array's columns are `column_1`, `column_2` and so on."""
    if isinstance(X, pd.DataFrame):
        has_text_names = all(isinstance(name, str) for name in X.columns.tolist())
        return X if has_text_names else X.rename(columns=str)
    frame = pd.DataFrame(np.asarray(X)).infer_objects()
    return frame.set_axis([f"column_{j + 1}" for j in range(frame.shape[1])], axis=1)


def text_of(cell: object) -> str:
    """A cell of any type as text. It decides a category's identity, so saved models depend on it.

    >>> [text_of(cell) for cell in (3, 3.0, "3", 0.5, None, True, datetime.timedelta(hours=25, minutes=5))]
    ['3', '3', '3', '0.5', '', 'True', '25:05:00']
    """
    if isinstance(cell, str):
        return cell
    if pd.isna(cell) is True:  # A cell that holds a list gives an array.
        return BLANK
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    text = str(cell).removesuffix(".0")
    return "0" if text == "-0" else text


def as_category(column: pd.Series) -> pd.Series:
    """A column as the `text_of` its cells, in which blanks stay missing."""
    if isinstance(column.dtype, pd.StringDtype):
        return column.astype("str")
    codes, distinct = pd.factorize(column)
    levels = pd.array([text_of(value) for value in distinct.tolist()], dtype="str")
    return pd.Series(levels.take(codes, allow_fill=True), index=column.index, name=column.name)


@dataclass(frozen=True, eq=False, kw_only=True)
class Encoder(Portable, tag="encoder"):
    """The learned preparation. A table becomes *codes*, one number a cell, and codes become the model's matrix."""

    columns: tuple[str, ...]
    levels: tuple[tuple[str, ...] | None, ...]  # None for a number. The most frequent level is first.
    fill: np.ndarray  # What stands in for a blank.
    low: np.ndarray  # The caps on outliers, which are infinite where there are none.
    high: np.ndarray
    offset: np.ndarray
    scale: np.ndarray
    mixtures: tuple[Mixture, ...] = ()
    level_rows: tuple[np.ndarray | None, ...] | None = None  # Each level's training rows. Format 1 has none.

    @cached_property
    def categorical(self) -> np.ndarray:
        """Which of the table's columns are categories."""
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

    def __call__(self, table: pd.DataFrame) -> np.ndarray:
        """The model's matrix for a table."""
        return self.expand(self.codes(table))

    def typical_row(self) -> pd.DataFrame:
        """What stands in for each number, and each category's commonest level."""
        cells = [levels[0] if levels else fill for levels, fill in zip(self.levels, self.fill, strict=True)]
        return pd.DataFrame([cells], columns=list(self.columns))

    def codes(self, table: pd.DataFrame) -> np.ndarray:
        """Numbers as they are, blanks included, and categories as positions in their levels."""
        names = list(self.columns)
        inputs = table if table.columns.tolist() == names else table[names]
        if not self._level_positions:
            return inputs.to_numpy(dtype=float, na_value=np.nan)
        codes = np.empty(inputs.shape)
        codes[:, ~self.categorical] = inputs.iloc[:, ~self.categorical].to_numpy(dtype=float, na_value=np.nan)
        for j, positions in self._level_positions.items():
            cells, distinct = pd.factorize(inputs.iloc[:, j], use_na_sentinel=False)
            codes[:, j] = np.array([positions.get(text_of(value), UNSEEN) for value in distinct])[cells]
        return codes

    def expand(self, codes: np.ndarray, order: Literal["C", "F"] = "C") -> np.ndarray:
        """The model's matrix. An unseen or very rare level has none of its category's columns set."""
        values = self._with_exact_totals(codes)
        known = np.isfinite(values)
        if not known.all():
            values = np.where(known, values, self.fill)
        if self._has_caps:
            values = values.clip(self.low, self.high)
        matrix = values - self.offset
        matrix /= self.scale
        if self._level_positions:
            matrix = self._one_hot(matrix)
        return np.asarray(matrix, order=order)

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

    @cached_property
    def _has_caps(self) -> bool:
        return bool(np.isfinite(self.low).any())

    @cached_property
    def _level_positions(self) -> dict[int, dict[str, int]]:
        """For each column that is a category, the position of each of its levels."""
        return {j: {name: k for k, name in enumerate(levels)} for j, levels in enumerate(self.levels) if levels}

    def _with_exact_totals(self, codes: np.ndarray) -> np.ndarray:
        """Scale each mixture's parts to their total, so that no model can learn from how they were rounded."""
        if not self.mixtures:
            return codes
        closed = codes.astype(float)
        for mixture in self.mixtures:
            closed[:, mixture.parts] = mixture.close(closed, self.fill)
        return closed

    def _one_hot(self, values: np.ndarray) -> np.ndarray:
        inputs = self.input_of_column
        is_indicator = self.categorical[inputs]
        level = np.arange(len(inputs)) - np.searchsorted(inputs, inputs)
        matrix = values[:, inputs]
        matrix[:, is_indicator] = matrix[:, is_indicator] == level[is_indicator]
        return matrix


def levels_told_apart(rows: np.ndarray) -> int:
    """How many of a category's levels the model can learn, given the rows of each."""
    repeated = int(np.sum(rows >= MIN_LEVEL_ROWS))
    return max(min(len(rows), USUAL_LEVELS), min(repeated, MAX_LEVELS))


@dataclass(frozen=True)
class Preparation:
    """How to prepare inputs."""

    scale: Literal["standard", "minmax"] = "standard"
    max_missing: float = 1.0  # The share of blanks above which a column is dropped.
    cap_outliers: float | None = None  # The distance beyond the quartiles, in interquartile ranges.

    def learn(self, table: pd.DataFrame) -> Encoder:
        """Learn from these rows alone. Constant and mostly blank columns are dropped, unless no other is left."""
        unscaled = _unscaled_encoder(table)
        is_category = unscaled.categorical
        codes = unscaled.codes(table)
        known = np.isfinite(codes)
        mixtures = find_mixtures(np.where(known, codes, np.nan), ~is_category)

        blank = np.where(known.any(axis=0), np.nan, 0.0)  # An empty column has no median, so it counts as zeros.
        codes = np.where(known, codes, blank)
        fill = np.nanmedian(codes, axis=0)
        is_part = np.zeros(len(fill), dtype=bool)
        for mixture in mixtures:
            codes[:, mixture.parts] = mixture.close(codes, fill)
            is_part[mixture.parts] = True

        low, high = unscaled.low, unscaled.high
        if self.cap_outliers is not None:
            low, high = _fences(codes, self.cap_outliers, exempt=is_category | is_part)
        filled = np.clip(np.where(known | is_part, codes, fill), low, high)
        spread = np.ptp(filled, axis=0)
        offset, scale = self._offset_and_scale(filled, spread)
        encoder = replace(
            unscaled,
            fill=fill,
            low=low,
            high=high,
            offset=np.where(is_category, 0.0, offset),
            scale=np.where(is_category | (spread == 0), 1.0, scale),
            mixtures=mixtures,
            level_rows=_level_rows(codes, is_category),
        )

        blank_share = table.isna().to_numpy().mean(axis=0)
        is_useful = is_part | ((spread > 0) & (blank_share <= self.max_missing))
        return encoder.keep(np.flatnonzero(is_useful)) if is_useful.any() else encoder

    def _offset_and_scale(self, filled: np.ndarray, spread: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.scale == "minmax":
            return filled.min(axis=0), spread
        return filled.mean(axis=0), filled.std(axis=0)


def _unscaled_encoder(table: pd.DataFrame) -> Encoder:
    """An encoder that knows the table's levels, and leaves its numbers as they are."""
    width = table.shape[1]
    return Encoder(
        columns=tuple(table.columns),
        levels=tuple(_levels(column) for _, column in table.items()),
        fill=np.zeros(width),
        low=np.full(width, -np.inf),
        high=np.full(width, np.inf),
        offset=np.zeros(width),
        scale=np.ones(width),
    )


def _levels(column: pd.Series) -> tuple[str, ...] | None:
    if pd.api.types.is_numeric_dtype(column.infer_objects() if column.dtype == object else column):
        return None
    counts = column.astype(object).map(text_of).value_counts()
    return tuple(sorted(counts.index, key=lambda level: (-counts[level], level)))


def _level_rows(codes: np.ndarray, categorical: np.ndarray) -> tuple[np.ndarray | None, ...]:
    return tuple(
        np.bincount(column.astype(int)) if is_category else None
        for column, is_category in zip(codes.T, categorical, strict=True)
    )


def _fences(codes: np.ndarray, reach: float, *, exempt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's most extreme values that are within `reach` interquartile ranges of its quartiles."""
    first, third = np.nanquantile(codes, [0.25, 0.75], axis=0)
    margin = np.where((third > first) & ~exempt, reach * (third - first), np.inf)
    inside = np.where((codes >= first - margin) & (codes <= third + margin), codes, np.nan)
    is_capped = np.isfinite(margin)
    low = np.where(is_capped, np.nanmin(inside, axis=0), -np.inf)
    high = np.where(is_capped, np.nanmax(inside, axis=0), np.inf)
    return low, high
