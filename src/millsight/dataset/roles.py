"""Settle what each column is for, and check what could mislead."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from millsight.dataset import grouping as structure
from millsight.dataset.bounds import Bounds, BoundsRule
from millsight.dataset.checks import explained, run_checks
from millsight.dataset.dataset import Dataset, Roles
from millsight.dataset.designed import bookkeeping_columns, is_run_number
from millsight.dataset.order.arrangement import ROW_ORDER, Clues, arrange
from millsight.dataset.target import Target, settle_target
from millsight.errors import UserError
from millsight.findings import Finding
from millsight.names import match_column, words
from millsight.preparation.encoder import level_of, levels_told_apart
from millsight.tables import vocabulary
from millsight.wording import listing

GOOD_BASELINE = 0.2  # The R² from which a category's mean is the baseline to beat.
LEFT_OUT = {
    "timestamp": ("Dates are not inputs", "If they are names, use --category."),
    "unread_date": (
        "Named as dates, so not inputs, but in no form that can order the rows",
        "Write them as 2024-01-31, or use --time if they are rising numbers, or --input if they are not dates.",
    ),
    "identifier": ("Row identifiers are not inputs", "To use one as an input: --input COLUMN."),
    "lot": ("Lot numbers are not inputs", "To use one as an input: --category COLUMN or --input COLUMN."),
    "bookkeeping": ("An experiment's bookkeeping is not an input", "To use one as an input: --input COLUMN."),
    "empty": ("Empty columns are not inputs", ""),
}


def examine(
    table: pd.DataFrame, roles: Roles, findings: Iterable[Finding] = (), percent_columns: Collection[str] = ()
) -> Dataset:
    """The rows that have a target, with their inputs, groups, times and findings. Leaks are returned, not raised.

    `percent_columns` are those whose cells were written with a percent sign.
    """
    given, typed, roles = table, roles, _matched(roles, table.columns.tolist())
    target = settle_target(_plain(table[roles.target]), roles, roles.target in roles.categories)
    table = table.iloc[target.rows] if len(target.rows) < len(table) else table
    table = pd.DataFrame({name: _plain(column) for name, column in table.reset_index(drop=True).items()}, copy=False)

    def named(name: str | None) -> pd.Series | None:
        return table.get(name)

    kinds = _sort_columns(table, roles, _as_numbers(target))
    X = table[kinds["input"]]
    if not (inputs := X.columns.tolist()) or not any(column.nunique(dropna=False) > 1 for _, column in X.items()):
        unused = [name for kind in LEFT_OUT for name in kinds[kind]]
        hint = (
            f" Left out as identifiers, lots, dates or empty: {listing(unused)}; --input keeps one." if unused else ""
        )
        raise UserError(f"There are no inputs that vary to predict {roles.target!r} from.{hint}")
    if len(inputs) > 2 and (bare := X.isna().all(axis=1).to_numpy()).any():  # Often a template's unused rows.
        note = Finding("no_inputs", f"{bare.sum():,} rows have a target but no input.", "They were left out.")
        kept = np.delete(np.arange(len(given)), target.rows[bare])
        data = examine(given.iloc[kept], typed, (*findings, note), percent_columns)
        return replace(data, rows=kept[data.rows])
    numbered = _numbered(X[[name for name in inputs if name not in roles.inputs + roles.categories]])
    for name in inputs:
        if name in roles.categories:
            X[name] = _as_names(X[name])

    arrangement = arrange(X, _as_numbers(target), _clues(table, kinds, roles))
    group = arrangement.group_column
    labels = [*kinds["identifier"], *kinds["lot"], *kinds["timestamp"], group, arrangement.time_column]
    bounds_rule = BoundsRule(stated=roles.bounds, name=roles.target, has_percent_sign=roles.target in percent_columns)
    codes = [name for name in inputs if X[name].dtype == float and structure.is_kind(X[name])]
    categories = _categories(X, table[[name for name in kinds["lot"] if name != group] + codes])
    baseline, baseline_findings = _baseline(categories, target.task.signal(target.y), roles, named(roles.baseline))
    product = roles.product or next(
        (name for name in categories if vocabulary.PRODUCT_WORDS & set(words(name))), getattr(baseline, "name", None)
    )
    data = Dataset(
        X=X,
        y=target.y,
        target=roles.target,
        groups=arrangement.groups,
        rows=target.rows,
        task=target.task,
        times=arrangement.times,
        group_column=group,
        time_column=arrangement.time_column,
        baseline=baseline,
        products=_as_names(table[product]) if product in table else None,
        identifiers=_as_names(table[kinds["identifier"][0]]) if kinds["identifier"] else None,
        labels=table[[name for name in table if name in labels]],
        bounds_rule=bounds_rule,
    )
    left_out = [
        Finding(kind, f"{message}: {listing(kinds[kind])}.", action, tuple(kinds[kind]))
        for kind, (message, action) in LEFT_OUT.items()
        if kinds[kind]
    ]
    checks = run_checks(data, set(roles.inputs), categories)
    made = (
        *target.findings,
        *_bounded(data),
        *left_out,
        *numbered,
        *arrangement.findings,
        *baseline_findings,
        *_crowded(X),
        *checks,
    )
    return replace(data, findings=(*findings, *made))


def describe_columns(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Each column's kind, its count of blanks, and its mean if it is numeric."""
    described: dict[str, dict[str, Any]] = {}
    for name, column in table.items():
        kind = "numeric" if column.dtype.kind in "fiu" else "date" if column.dtype.kind == "M" else "category"
        described[name] = {"kind": kind, "missing": int(column.isna().sum())}
        if kind == "numeric":
            described[name]["mean"] = float(column.mean()) if column.notna().any() else None
    return described


def _matched(roles: Roles, columns: list[str]) -> Roles:
    """The roles under the table's own names. "none" becomes "", which is no column's name."""
    changes: dict[str, Any] = {"target": match_column(roles.target, columns)}
    for role in ("outcomes", "ignore", "inputs", "categories"):
        changes[role] = tuple(match_column(name, columns) for name in getattr(roles, role))
    for role in ("group", "time", "baseline", "product"):
        name = getattr(roles, role)
        if role == "time" and name == ROW_ORDER and name not in columns:
            continue
        if name is not None:
            changes[role] = "" if str(name).lower() == "none" and name not in columns else match_column(name, columns)
    roles = replace(roles, **changes)
    if roles.target in (*roles.ignore, *roles.inputs, roles.group, roles.time, roles.baseline, roles.product):
        raise UserError(f"{roles.target!r} is the target, so it cannot have another role too.")
    if both := [name for name in roles.inputs if name in roles.outcomes + roles.ignore]:
        raise UserError(f"{listing(both)} cannot be an --input and also an --outcome or ignored. Choose one.")
    return roles


def _plain(column: pd.Series) -> pd.Series:
    """Floats, dates or text, whatever built the table."""
    if column.dtype == float or column.dtype.kind == "M" or isinstance(column.dtype, pd.StringDtype):
        return column
    return column.astype(float) if column.dtype.kind in "fiu" else _as_names(column)


def _as_names(column: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(column)
    names = pd.array([level_of(value) for value in distinct.tolist()], dtype="str")
    return pd.Series(names.take(codes, allow_fill=True), index=column.index, name=column.name)


def _sort_columns(table: pd.DataFrame, roles: Roles, y: np.ndarray) -> dict[str, list[str]]:
    kinds: dict[str, list[str]] = {kind: [] for kind in ("input", *LEFT_OUT)}
    for name, column in table.items():
        if name == roles.target or name in roles.outcomes or name in roles.ignore:
            continue
        if name in roles.inputs and column.dtype.kind == "M":
            raise UserError(f"{name!r} holds dates, which cannot be an input. Add a column of numbers, such as an age.")
        if name in (roles.group, roles.time) and name not in roles.inputs:
            continue
        kind = "input" if name in roles.inputs + roles.categories else structure.kind_of(column)
        if kind == "identifier" and structure.is_sorted_input(column, y):
            kind = "input"
        kinds[kind].append(name)
    stated = roles.inputs + roles.categories
    kinds["bookkeeping"] = [name for name in bookkeeping_columns(table[kinds["input"]]) if name not in stated]
    kinds["input"] = [name for name in kinds["input"] if name not in kinds["bookkeeping"]]
    return kinds


def _clues(table: pd.DataFrame, kinds: dict[str, list[str]], roles: Roles) -> Clues:
    is_row_order = None
    if roles.time is not None:
        is_row_order = roles.time == ROW_ORDER and ROW_ORDER not in table
    runs = [name for name in kinds["bookkeeping"] if is_run_number(name, table[name])]
    others = [name for name in dict.fromkeys(roles.outcomes + roles.ignore) if name != roles.target]
    return Clues(
        identifiers=table[kinds["identifier"]],
        lots=table[kinds["lot"] + runs if roles.group is None else []],
        dates=table[kinds["timestamp"] if roles.time is None else []],
        others=table[[name for name in others if structure.kind_of(table[name]) == "input"]],
        group=table.get(roles.group),
        time=table.get(roles.time),
        is_row_order=is_row_order,
    )


def _as_numbers(target: Target) -> np.ndarray:
    """The target as one number a row. Of several classes the commonest counts, as it tells most about the order."""
    if target.task.n_classes <= 2:
        return target.y.astype(float)
    return (target.y == np.bincount(target.y).argmax()).astype(float)


def _bounded(data: Dataset) -> list[Finding]:
    stated = data.bounds_rule.stated
    if data.task.labels:
        if stated != Bounds():
            raise UserError(f"--bounds is for a quantity, and {data.target!r} is read as classes.")
        return []
    outside = data.y[stated.clip(data.y) != data.y]
    if len(outside):
        raise UserError(
            f"--bounds says that {data.target!r} is {stated}, but the table has {listing(outside.tolist())}. "
            "Bounds are what the quantity can be, not its specification. Widen them, or correct those cells."
        )
    bounds = data.bounds_rule.learn(data.y)
    reach = np.ptp(data.y) / 10
    near = np.array([data.y.min() - reach, data.y.max() + reach])
    if (bounds.clip(near) == near).all():
        return []
    message = f"{data.target!r} is taken to be {bounds}, so predictions and intervals stay within that."
    return [Finding("bounds", message, "To change that: --bounds LOW:HIGH or --bounds none.", (data.target,))]


def _categories(X: pd.DataFrame, lots: pd.DataFrame) -> pd.DataFrame:
    """The text inputs and codes with enough rows a level to have means."""
    both = pd.concat([X.select_dtypes(exclude="number"), lots], axis=1)
    return both[[name for name, column in both.items() if 2 <= column.nunique() <= len(column) / 5]]


def _baseline(
    categories: pd.DataFrame, y: np.ndarray, roles: Roles, chosen: pd.Series | None
) -> tuple[pd.Series | None, list[Finding]]:
    if chosen is None:
        scores = {name: explained(column, y) for name, column in categories.items() if name not in roles.inputs}
        if roles.baseline is not None or max(scores.values(), default=0) < max(GOOD_BASELINE, 8 / len(y)):
            return None, []
        chosen = categories[max(scores, key=scores.__getitem__)]
    name = str(chosen.name)
    message = f"The mean for each {name!r} predicts the target with R² {explained(chosen, y):.2f}, with no model."
    action = "It is the baseline that a model must beat. To change that: data.baseline=COLUMN or data.baseline=none."
    return _as_names(chosen), [Finding("baseline", message, action, (name,))]


def _numbered(X: pd.DataFrame) -> list[Finding]:
    """Whole numbers that may name a machine or a product. Only the user can make them categories."""
    names = [name for name in X if vocabulary.names_equipment(name) or vocabulary.names_a_kind(name)]
    names = [name for name in names if X[name].dtype == float and structure.could_be_names(X[name])]
    names = [name for name in names if X[name].nunique() > 2]
    message = f"Used as numbers, though they may be names: {listing(names)}."
    return [Finding("numbered", message, "If so, use --category.", tuple(names))] if names else []


def _crowded(X: pd.DataFrame) -> list[Finding]:
    names = []
    for name, column in X.select_dtypes(exclude="number").items():
        rows = column.value_counts(dropna=False).to_numpy()
        if levels_told_apart(rows) < len(rows):
            names.append(name)
    if not names:
        return []
    message = f"Some values of {listing(names)} are too rare to learn. Their rows get wide intervals and a flag."
    return [Finding("many_levels", message, "If one names lots, use --group.", tuple(names))]
