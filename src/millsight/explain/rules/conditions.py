"""The tests of one cell that rules are made of. What a condition's text says is all that it does."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from millsight.errors import UserError
from millsight.portable import Portable
from millsight.preparation.encoder import BLANK, as_frame, text_of
from millsight.wording import compact

MIN_DIGITS = 3
MAX_DIGITS = 17  # These tell any two floats apart.


def as_numbers(column: pd.Series) -> np.ndarray:
    """A column as floats. Infinities count as blanks, as they do for Millsight's models."""
    try:
        values = column.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise UserError(f"The rules need numbers in column {column.name!r}: {error}.") from error
    return np.where(np.isfinite(values), values, np.nan)


def as_levels(column: pd.Series) -> np.ndarray:
    """A column as the names of its categories."""
    cells = as_numbers(column) if column.dtype.kind == "f" else column
    positions, distinct = pd.factorize(cells, use_na_sentinel=False)
    return np.array([text_of(value) for value in distinct], dtype=object)[positions]


def between(low: float, high: float) -> float:
    """The middle of two neighbouring values, to three significant digits or as many more as keep them apart.

    >>> between(9.3, 9.41), between(1200.1, 1200.2)
    (9.36, 1200.15)
    """
    middle = low / 2 + high / 2
    for digits in range(MIN_DIGITS, MAX_DIGITS + 1):
        rounded = float(f"{middle:.{digits}g}")
        if low < rounded < high:
            return rounded
    return float(low)


@dataclass(frozen=True)
class Condition(Portable, tag="condition"):
    """A test of one cell, against a number or a category.

    Parameters
    ----------
    column : str
        The column that is tested.
    operator : {"<=", ">", "==", "!="}
        The first two compare with a number, and the last two with a category.
    value : float or str
        The number, or the category's name, where "" is a blank.
    or_blank : bool, default=False
        Whether a blank meets a comparison with a number.

    Examples
    --------
    >>> print(Condition("pH", ">", 4.25, or_blank=True), Condition("dye", "!=", "red"), sep="; ")
    (pH > 4.25 or blank); dye is not "red"
    """

    column: str
    operator: str
    value: float | str
    _: KW_ONLY
    or_blank: bool = False

    @classmethod
    def cut(cls, column: str, values: np.ndarray, *, last_below: float, above: bool, or_blank: bool) -> Self:
        """One side of the gap that follows `last_below` among a column's training values."""
        lower, upper = values[values <= last_below], values[values > last_below]
        if len(lower) == 0 or len(upper) == 0:  # Then the cut only tells blanks from numbers.
            return cls(column, "==" if or_blank else "!=", BLANK)
        return cls(column, ">" if above else "<=", between(lower.max(), upper.min()), or_blank=or_blank)

    @property
    def numeric(self) -> bool:
        """Whether the comparison is with a number."""
        return self.operator in ("<=", ">")

    def __str__(self) -> str:
        if not self.numeric:
            verb = "is" if self.operator == "==" else "is not"
            level = "blank" if self.value == BLANK else f'"{self.value}"'
            return f"{self.column} {verb} {level}"
        text = f"{self.column} {self.operator} {str(self.value).removesuffix('.0')}"
        return f"({text} or blank)" if self.or_blank else text

    def covers(self, X: ArrayLike) -> np.ndarray:
        """Whether each row meets the condition."""
        cells = self._cells(X)
        if not self.numeric:
            return cells == self.value if self.operator == "==" else cells != self.value
        limit = float(self.value)
        is_met = cells > limit if self.operator == ">" else cells <= limit
        return np.where(np.isnan(cells), self.or_blank, is_met)

    def margins(self, X: ArrayLike) -> list[str]:
        """For rows that meet the condition, its text with how far each is past the threshold."""
        cells = self._cells(X)
        if not self.numeric:
            return [str(self)] * len(cells)
        comparison = replace(self, or_blank=False)
        gaps = np.abs(cells - float(self.value))
        return [
            f"{self.column} is blank" if np.isnan(gap) else f"{comparison} by {compact(gap, digits=3)}" for gap in gaps
        ]

    def _cells(self, X: ArrayLike) -> np.ndarray:
        table = as_frame(X)
        if self.column not in table.columns:
            raise UserError(f"The rules need the column {self.column!r}. Add it to the table.")
        column = table[self.column]
        return as_numbers(column) if self.numeric else as_levels(column)
