"""Rules as they are shown, saved and applied."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from millsight.dataset.task import Label
from millsight.errors import UserError
from millsight.explain.rules.conditions import Condition
from millsight.portable import Portable
from millsight.preparation.encoder import as_frame


@dataclass(frozen=True)
class Rule(Portable, tag="rule"):
    """Conditions under which a model is expected to predict a class.

    Parameters
    ----------
    conditions : tuple of Condition
        All of them must hold. With none, the rule covers every row.
    label : str, int, float or bool
        The class.

    Examples
    --------
    >>> print(Rule((Condition("pH", ">", 6.0), Condition("dye", "==", "red")), "streaky"))
    pH > 6 and dye is "red"
    """

    conditions: tuple[Condition, ...]
    label: Label

    def __str__(self) -> str:
        return " and ".join(map(str, self.conditions)) or "always"

    def covers(self, X: ArrayLike) -> np.ndarray:
        """Whether each row meets every condition."""
        table = as_frame(X)
        is_covered = np.ones(len(table), dtype=bool)
        for condition in self.conditions:
            is_covered &= condition.covers(table)
        return is_covered


@dataclass(frozen=True)
class RuleList(Portable, tag="rule_list"):
    """A sequence of rules, in which a row gets the label of the first that covers it.

    Parameters
    ----------
    rules : tuple of Rule
        The rules, in order.
    default : str, int, float or bool
        The class of a row that no rule covers.
    columns : tuple of str
        The training table's columns, which name those of an array.

    Examples
    --------
    >>> rules = RuleList((Rule((Condition("pH", ">", 6.0),), "streaky"),), default="even", columns=("pH",))
    >>> rules.predict([[5.5], [6.25]]).tolist()
    ['even', 'streaky']
    >>> rules.breaches([[5.5], [6.25]])
    ['', 'rule 1: pH > 6 by 0.25']
    """

    rules: tuple[Rule, ...]
    default: Label
    columns: tuple[str, ...]

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __len__(self) -> int:
        return len(self.rules)

    def __getitem__(self, position: int) -> Rule:
        return self.rules[position]

    def __str__(self) -> str:
        if not self.rules:
            return f"No rules. Always: {self.default}"
        lines = [f"{number}. If {rule}: {rule.label}" for number, rule in enumerate(self, start=1)]
        return "\n".join([*lines, f"Otherwise: {self.default}"])

    def matches(self, X: ArrayLike) -> np.ndarray:
        """Which rows each rule covers, with shape (rules, rows)."""
        table = self._table(X)
        return np.array([rule.covers(table) for rule in self], dtype=bool).reshape(len(self), len(table))

    def covers(self, X: ArrayLike) -> np.ndarray:
        """Whether any rule covers each row."""
        return np.any(self.matches(X), axis=0)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Each row's class."""
        matches = self.matches(X)
        always = np.ones(matches.shape[1], dtype=bool)
        first_match = np.vstack([matches, always]).argmax(axis=0)
        labels = [rule.label for rule in self] + [self.default]
        return np.array(labels)[first_match]

    def breaches(self, X: ArrayLike) -> list[str]:
        """For each row, the rules that it meets and by how much it passes each threshold; "" if it meets none."""
        table = self._table(X)
        by_row: list[list[str]] = [[] for _ in range(len(table))]
        for number, rule in enumerate(self, start=1):
            rows = np.flatnonzero(rule.covers(table))
            by_condition = [condition.margins(table.iloc[rows]) for condition in rule.conditions]
            for row, *margins in zip(rows, *by_condition, strict=True):
                by_row[row].append(f"rule {number}: {' and '.join(margins) or rule}")
        return ["; ".join(breaches) for breaches in by_row]

    def relabel(self, classes: Sequence[Label]) -> Self:
        """The same rules for a model that predicts positions in `classes`, under the classes' own names."""
        rules = tuple(replace(rule, label=classes[int(rule.label)]) for rule in self)
        return replace(self, rules=rules, default=classes[int(self.default)])

    def _table(self, X: ArrayLike) -> pd.DataFrame:
        table = as_frame(X)
        if isinstance(X, pd.DataFrame):
            return table
        if table.shape[1] != len(self.columns):
            raise UserError(f"The rules need an array of {len(self.columns)} columns, and this has {table.shape[1]}.")
        return table.set_axis(list(self.columns), axis=1)
