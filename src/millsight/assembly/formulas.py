"""The user's arithmetic on columns. It is parsed, never executed, and its work is bounded by its length."""

import ast
import re
from collections.abc import Callable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np
import pandas as pd

from millsight.assembly import colour
from millsight.errors import UserError

Function = Callable[..., np.ndarray]

MAX_CHARACTERS = 1000
MAX_TERMS = 200
MAX_NUMBER = 1e308  # A float holds little more.
OPERATORS: dict[type, Function] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
FUNCTIONS: dict[str, tuple[Function, int]] = {  # Each with its number of arguments.
    "abs": (np.abs, 1),
    "sqrt": (np.sqrt, 1),
    "exp": (np.exp, 1),
    "log": (np.log, 1),
    "log10": (np.log10, 1),
    "min": (np.minimum, 2),
    "max": (np.maximum, 2),
    "hue": (colour.hue, 3),
    "chroma": (colour.chroma, 3),
    "depth": (colour.depth, 1),
    "delta_e": (colour.delta_e, 6),
}


class _Call(NamedTuple):
    function: Function
    arguments: list["_Term"]


_Term = str | float | _Call  # Text is a column's name.


class Formula:
    """Arithmetic on whole columns, in floats. A result that is not finite is blank.

    >>> Formula("ratio", "`dye (g)` / water ** 2")(pd.DataFrame({"dye (g)": [8.0, 1.0], "water": [2.0, 0.0]})).tolist()
    [2.0, nan]
    >>> Formula("ratio", "water.sum")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    millsight.errors.UserError: The formula for 'ratio' cannot use water.sum. ...
    """

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.columns: list[str] = []
        if len(text) > MAX_CHARACTERS:
            raise self._mistake(f"is longer than {MAX_CHARACTERS} characters. Split it into several")
        one_line = text.replace("\n", " ").strip()
        self._source = re.sub(r"`([^`]*)`", lambda quoted: repr(quoted[1]), one_line)
        try:
            tree = ast.parse(self._source, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise self._mistake(f"cannot be read: {text}. Put names with spaces or signs in `backticks`") from None
        terms = [node for node in ast.walk(tree) if isinstance(node, ast.expr)]
        if len(terms) > MAX_TERMS:
            raise self._mistake(f"has more than {MAX_TERMS} terms. Split it into several")
        self._term = self._read(tree)

    def __call__(self, table: pd.DataFrame | Mapping[str, pd.Series]) -> np.ndarray:
        """The result for each of the table's rows."""
        with np.errstate(all="ignore"):
            result = self._evaluate(self._term, table)
        return np.where(np.isfinite(result), result, np.nan)

    @property
    def is_angle(self) -> bool:
        """Whether the result is in degrees round a circle, where 359 lies next to 1."""
        return isinstance(self._term, _Call) and self._term.function is colour.hue

    def _evaluate(self, term: _Term, table: pd.DataFrame | Mapping[str, pd.Series]) -> np.ndarray:
        if isinstance(term, _Call):
            return term.function(*(self._evaluate(argument, table) for argument in term.arguments))
        if isinstance(term, float):
            return np.array(term)
        if not pd.api.types.is_numeric_dtype(table[term]):
            raise self._mistake(f"needs numbers, but {term!r} holds text or dates. Correct that column")
        return table[term].to_numpy(float)

    def _read(self, node: ast.expr) -> _Term:
        match node:
            case ast.Name():
                # Python normalises names (µ becomes μ), so a bare name is taken as it was typed.
                return self._use(str(ast.get_source_segment(self._source, node)))
            case ast.Constant(value=str() as column):
                return self._use(column)
            case ast.Constant(value=int() | float() as number) if number < MAX_NUMBER:
                return float(number)
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                return _Call(OPERATORS[type(op)], [self._read(left), self._read(right)])
            case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
                return _Call(OPERATORS[type(op)], [self._read(operand)])
            case ast.Call(ast.Name(called), arguments, []) if called in FUNCTIONS:
                function, wanted = FUNCTIONS[called]
                if len(arguments) != wanted:
                    raise self._mistake(f"gives {called} {len(arguments)} values. It takes {wanted}")
                return _Call(function, [self._read(argument) for argument in arguments])
        raise self._mistake(
            f"cannot use {ast.unparse(node)}. It may use columns, numbers, + - * / ** and {', '.join(FUNCTIONS)}"
        )

    def _use(self, column: str) -> str:
        self.columns.append(column)
        return column

    def _mistake(self, problem: str) -> UserError:
        return UserError(f"The formula for {self.name!r} {problem}.")


def parse_formulas(texts: Mapping[str, str]) -> list[Formula]:
    """The formulas, each after those that it uses."""
    formulas = {name: Formula(name, text) for name, text in texts.items()}
    for formula in formulas.values():
        if not formula.columns:
            raise UserError(f"The formula for {formula.name!r} uses no column. Name one, or remove the formula.")
    uses = {name: [used for used in formula.columns if used in formulas] for name, formula in formulas.items()}
    try:
        return [formulas[name] for name in TopologicalSorter(uses).static_order()]
    except CycleError as error:
        cycle = " > ".join(error.args[1])
        raise UserError(f"A formula depends on itself: {cycle}. Give it a new name.") from None


def derive(table: pd.DataFrame, formulas: list[Formula]) -> pd.DataFrame:
    """The table with a new column for each formula whose inputs it has."""
    columns = dict(table.items())
    for formula in formulas:
        if formula.name in columns:
            raise UserError(f"The formula for {formula.name!r} has the name of a column. Give it a new name.")
        if columns.keys() >= set(formula.columns):
            columns[formula.name] = pd.Series(formula(columns), table.index)
    return pd.DataFrame(columns, table.index) if len(columns) > table.shape[1] else table
