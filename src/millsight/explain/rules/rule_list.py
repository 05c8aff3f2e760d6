"""Rules as they are shown, saved and applied. What the text says is all that a rule does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.portable import Portable
from millsight.preparation.encoder import BLANK, as_frame, level_of

LEAST_DIGITS = 3


def numbers(column: pd.Series) -> np.ndarray:
    """A column as floats. Infinities count as blanks, as they do for Millsight's models."""
    try:
        values = column.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise UserError(f"The rules need numbers in column {column.name!r}: {error}.") from error
    return np.where(np.isfinite(values), values, np.nan)


def levels(column: pd.Series) -> np.ndarray:
    """A column as the names of its categories."""
    cells, distinct = pd.factorize(numbers(column) if column.dtype.kind == "f" else column, use_na_sentinel=False)
    return np.array([level_of(value) for value in distinct], dtype=object)[cells]


def between(low: float, high: float) -> float:
    """The middle of two neighbouring values, to three significant digits or as many more as keep them apart.

    >>> between(9.3, 9.41), between(1200.1, 1200.2)
    (9.36, 1200.15)
    """
    roundings = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(LEAST_DIGITS, 18))
    return next((value for value in roundings if low < value < high), float(low))


@dataclass(frozen=True)
class Condition(Portable, tag="condition"):
    """A test of one cell: `<=` or `>` a number, or `==` or `!=` a category, where "" is a blank.

    >>> print(Condition("pH", ">", 4.25, or_blank=True), Condition("dye", "!=", "red"), sep="; ")
    (pH > 4.25 or blank); dye is not "red"
    """

    column: str
    operator: str
    value: float | str
    or_blank: bool = False  # Whether a blank meets a comparison with a number.

    @classmethod
    def cut(cls, column: str, values: np.ndarray, last_below: float, above: bool, or_blank: bool) -> "Condition":
        """One side of the gap that follows `last_below` among a column's training values."""
        lower, upper = values[values <= last_below], values[values > last_below]
        if not len(lower) or not len(upper):
            return cls(column, "==" if or_blank else "!=", BLANK)
        return cls(column, ">" if above else "<=", between(lower.max(), upper.min()), or_blank)

    @property
    def numeric(self) -> bool:
        return self.operator in ("<=", ">")

    def __str__(self) -> str:
        if not self.numeric:
            verb = "is" if self.operator == "==" else "is not"
            return f"{self.column} {verb} " + ("blank" if self.value == BLANK else f'"{self.value}"')
        text = f"{self.column} {self.operator} {str(self.value).removesuffix('.0')}"
        return f"({text} or blank)" if self.or_blank else text

    def _cells(self, table: pd.DataFrame) -> np.ndarray:
        if self.column not in table.columns:
            raise UserError(f"The rules need the column {self.column!r}. Add it to the table.")
        return (numbers if self.numeric else levels)(table[self.column])

    def covers(self, X: Any) -> np.ndarray:
        cells = self._cells(as_frame(X))
        if not self.numeric:
            return (cells == self.value) == (self.operator == "==")
        return np.where(np.isnan(cells), self.or_blank, (cells > self.value) == (self.operator == ">"))

    def margins(self, X: Any) -> list[str]:
        """For rows that meet the condition, its text with how far each is past the threshold."""
        cells = self._cells(as_frame(X))
        if not self.numeric:
            return [str(self)] * len(cells)
        plain = replace(self, or_blank=False)
        gaps = np.abs(cells - float(self.value))
        return [f"{self.column} is blank" if np.isnan(gap) else f"{plain} by {gap:.3g}" for gap in gaps]


@dataclass(frozen=True)
class Rule(Portable, tag="rule"):
    """Where all the conditions hold, the model is expected to predict `label`."""

    conditions: tuple[Condition, ...]
    label: Any

    def __str__(self) -> str:
        return " and ".join(map(str, self.conditions)) or "always"

    def covers(self, X: Any) -> np.ndarray:
        table = as_frame(X)
        return np.logical_and.reduce([np.ones(len(table), bool), *(test.covers(table) for test in self.conditions)])


@dataclass(frozen=True)
class RuleList(Portable, tag="rule_list"):
    """A row gets the label of the first rule that covers it, and `default` if none does."""

    rules: tuple[Rule, ...]
    default: Any
    columns: tuple[str, ...]  # The training table's, to name the columns of an array.

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __len__(self) -> int:
        return len(self.rules)

    def __getitem__(self, position: int) -> Rule:
        return self.rules[position]

    def __str__(self) -> str:
        lines = [f"{number}. If {rule}: {rule.label}" for number, rule in enumerate(self, 1)]
        return "\n".join([*lines, f"{'Otherwise' if lines else 'No rules. Always'}: {self.default}"])

    def _table(self, X: Any) -> pd.DataFrame:
        table = as_frame(X)
        if isinstance(X, pd.DataFrame):
            return table
        if table.shape[1] != len(self.columns):
            raise UserError(f"The rules need an array of {len(self.columns)} columns, and this has {table.shape[1]}.")
        return table.set_axis(list(self.columns), axis=1)

    def matches(self, X: Any) -> np.ndarray:
        """Which rows each rule covers, with shape (rules, rows)."""
        table = self._table(X)
        return np.array([rule.covers(table) for rule in self], dtype=bool).reshape(len(self), len(table))

    def covers(self, X: Any) -> np.ndarray:
        return np.logical_or.reduce(self.matches(X))

    def predict(self, X: Any) -> np.ndarray:
        matches = self.matches(X)
        first = np.vstack([matches, np.ones(matches.shape[1], bool)]).argmax(axis=0)
        return np.array([*(rule.label for rule in self), self.default])[first]

    def breaches(self, X: Any) -> list[str]:
        """For each row, the rules that it meets and by how much it passes each threshold; "" if it meets none."""
        table = self._table(X)
        found: list[list[str]] = [[] for _ in range(len(table))]
        for number, rule in enumerate(self, 1):
            rows = np.flatnonzero(rule.covers(table))
            margins = [condition.margins(table.iloc[rows]) for condition in rule.conditions]
            for row, *parts in zip(rows, *margins, strict=True):
                found[row].append(f"rule {number}: {' and '.join(parts) or rule}")
        return ["; ".join(parts) for parts in found]

    def relabel(self, classes: Sequence[Any]) -> "RuleList":
        """The same rules for a model that predicts positions in `classes`, under the classes' own names."""
        rules = tuple(replace(rule, label=classes[rule.label]) for rule in self)
        return replace(self, rules=rules, default=classes[self.default])
