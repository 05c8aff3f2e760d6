"""The user's own comparisons, such as `water / cement <= 0.5`. Each side is a formula, so none runs code."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.assembly.formulas import Formula
from millsight.errors import UserError
from millsight.names import fitting, match_column, nearest

QUOTED_OR_SIGN = re.compile(r"""`[^`]*`|'[^']*'|"[^"]*"|(<=|>=|==|!=|=<|=>|[<>=≤≥])""")
AT_MOST = ("<=", "=<", "≤", "<")
AT_LEAST = (">=", "=>", "≥", ">")
STRICT = ("<", ">")


@dataclass(frozen=True, kw_only=True)
class Constraint:
    """`smaller` is at most `larger`, or equals it."""

    text: str
    smaller: Formula
    larger: Formula
    is_equation: bool
    is_strict: bool

    @property
    def typed_columns(self) -> list[str]:
        """The columns, as the user wrote them."""
        return list(dict.fromkeys([*self.smaller.columns, *self.larger.columns]))

    def columns_among(self, known: Collection[str]) -> dict[str, str]:
        """The known column that each typed one means."""
        for typed in self.typed_columns:
            if not fitting(typed, known):
                raise UserError(
                    f"The constraint {self.text!r} names {typed!r}, which is no input. {nearest(typed, known)}"
                )
        return {typed: match_column(typed, known) for typed in self.typed_columns}

    def sides(self, columns: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The smaller and the larger side in each row, given the columns by their typed names."""
        table = {name: pd.Series(values, copy=False) for name, values in columns.items()}
        return self.smaller(table), self.larger(table)


def parse_constraints(texts: str | Iterable[str]) -> list[Constraint]:
    """A chain such as `1 <= a <= 2` gives one constraint for each sign.

    >>> [constraint.typed_columns for constraint in parse_constraints("1 <= `a <= b` / c < d")]
    [['a <= b', 'c'], ['a <= b', 'c', 'd']]
    """
    return [constraint for text in ([texts] if isinstance(texts, str) else texts) for constraint in _parse(str(text))]


def _parse(text: str) -> list[Constraint]:
    signs = [match for match in QUOTED_OR_SIGN.finditer(text) if match[1]]
    starts = [0, *(sign.end() for sign in signs)]
    ends = [*(sign.start() for sign in signs), len(text)]
    sides = [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]
    if not signs or "" in sides or any(sign[1] == "!=" for sign in signs):
        raise UserError(f"Write the constraint {text!r} as two sides with <=, >= or == between, such as a / b <= 0.5.")

    formulas = [Formula(text, side) for side in sides]
    constraints = []
    for sign, left, right in zip(signs, formulas[:-1], formulas[1:], strict=True):
        if not left.columns and not right.columns:
            raise UserError(f"The constraint {text!r} compares two numbers. Name a column in it.")
        smaller, larger = (right, left) if sign[1] in AT_LEAST else (left, right)
        is_equation = sign[1] not in (*AT_MOST, *AT_LEAST)
        constraints.append(
            Constraint(text=text, smaller=smaller, larger=larger, is_equation=is_equation, is_strict=sign[1] in STRICT)
        )
    return constraints
