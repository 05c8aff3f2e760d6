"""Sort a table's columns into inputs and the rest, by what the user says and what the columns show."""

from dataclasses import replace

import numpy as np
import pandas as pd

from millsight.dataset.dataset import ROW_ORDER, Roles
from millsight.dataset.designed import bookkeeping_columns
from millsight.dataset.kinds import Kind, is_sorted_input, kind_of
from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.names import column_remedies, match_column
from millsight.wording import listing

TURNED_OFF = ""  # Stands for "none" once the roles are matched, since a column may have that name.
USE_IT = "To use one as an input"
# For each kind of column that is left out: the start of the message, and the purpose and setting of each remedy.
LEFT_OUT: dict[Kind, tuple[str, list[tuple[str, str]]]] = {
    Kind.TIMESTAMP: ("Dates are not inputs", [("If they are names", "data.categories")]),
    Kind.UNREAD_DATE: (
        "Named as dates, so not inputs, but in no form that can order the rows",
        [("If they are rising numbers", "data.time"), ("If they are not dates", "data.inputs")],
    ),
    Kind.IDENTIFIER: ("Row identifiers are not inputs", [(USE_IT, "data.inputs")]),
    Kind.LOT: ("Lot numbers are not inputs", [(USE_IT, "data.categories"), (USE_IT, "data.inputs")]),
    Kind.BOOKKEEPING: ("An experiment's bookkeeping is not an input", [(USE_IT, "data.inputs")]),
    Kind.EMPTY: ("Empty columns are not inputs", []),
}

ColumnsByKind = dict[Kind, list[str]]


def match_roles(roles: Roles, columns: list[str]) -> Roles:
    """The roles under the table's own names."""

    def each(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(match_column(name, columns) for name in names)

    def one(name: str | None) -> str | None:
        if name is None:
            return None
        if str(name).lower() == "none" and name not in columns:
            return TURNED_OFF
        return match_column(name, columns)

    matched = replace(
        roles,
        target=match_column(roles.target, columns),
        outcomes=each(roles.outcomes),
        ignore=each(roles.ignore),
        inputs=each(roles.inputs),
        categories=each(roles.categories),
        group=one(roles.group),
        time=ROW_ORDER if roles.time == ROW_ORDER else one(roles.time),
        baseline=one(roles.baseline),
        product=one(roles.product),
    )
    _check_one_role_each(matched)
    return matched


def sort_columns(table: pd.DataFrame, roles: Roles, y: np.ndarray) -> ColumnsByKind:
    """Every column, but for the results, those that are ignored, and the group and the time that the user names."""
    stated = (*roles.inputs, *roles.categories)
    by_kind: ColumnsByKind = {kind: [] for kind in Kind}
    for name, column in table.items():
        if name == roles.target or name in roles.outcomes or name in roles.ignore:
            continue
        if name in roles.inputs and column.dtype.kind == "M":
            raise UserError(f"{name!r} holds dates, which cannot be an input. Add a column of numbers, such as an age.")
        if name in (roles.group, roles.time) and name not in roles.inputs:
            continue
        kind = Kind.INPUT if name in stated else kind_of(column)
        if kind is Kind.IDENTIFIER and is_sorted_input(column, y):
            kind = Kind.INPUT
        by_kind[kind].append(name)
    bookkeeping = [name for name in bookkeeping_columns(table[by_kind[Kind.INPUT]]) if name not in stated]
    by_kind[Kind.BOOKKEEPING] = bookkeeping
    by_kind[Kind.INPUT] = [name for name in by_kind[Kind.INPUT] if name not in bookkeeping]
    return by_kind


def check_inputs_vary(X: pd.DataFrame, by_kind: ColumnsByKind, target: str) -> None:
    """Refuse a table with nothing to predict from, and say which columns were left out."""
    if any(column.nunique(dropna=False) > 1 for _, column in X.items()):
        return
    message = f"There are no inputs that vary to predict {target!r} from."
    unused = [name for kind in LEFT_OUT for name in by_kind[kind]]
    if unused:
        message += f" Left out as identifiers, lots, dates or empty: {listing(unused)}."
    raise UserError(message, column_remedies("To keep one", "data.inputs", unused))


def left_out_findings(by_kind: ColumnsByKind) -> list[Finding]:
    """One finding for each kind of column that is not an input."""
    findings = []
    for kind, (start, changes) in LEFT_OUT.items():
        names = tuple(by_kind[kind])
        if not names:
            continue
        remedies: tuple[Remedy, ...] = ()
        for purpose, setting in changes:
            remedies += column_remedies(purpose, setting, names)
        advice = "Write them as 2024-01-31." if kind is Kind.UNREAD_DATE else ""
        findings.append(Finding(kind.value, f"{start}: {listing(names)}.", advice, columns=names, remedies=remedies))
    return findings


def _check_one_role_each(roles: Roles) -> None:
    if roles.target in (*roles.ignore, *roles.inputs, roles.group, roles.time, roles.baseline, roles.product):
        raise UserError(f"{roles.target!r} is the target, so it cannot have another role too.")
    both = [name for name in roles.inputs if name in roles.outcomes or name in roles.ignore]
    if both:
        raise UserError(f"{listing(both)} cannot be an input and also an outcome or ignored. Choose one.")
