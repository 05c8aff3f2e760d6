"""Settle what each column is for, and check what could mislead."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Literal, NotRequired, TypedDict

import numpy as np
import pandas as pd

from millsight.dataset.association import category_r2
from millsight.dataset.bounds import Bounds, BoundsRule
from millsight.dataset.checks import run_checks
from millsight.dataset.column_roles import (
    TURNED_OFF,
    ColumnsByKind,
    check_inputs_vary,
    left_out_findings,
    match_roles,
    sort_columns,
)
from millsight.dataset.dataset import ROW_ORDER, Dataset, Roles
from millsight.dataset.designed import is_run_number
from millsight.dataset.kinds import Kind, could_be_names, is_numeric_code, kind_of
from millsight.dataset.order.arrangement import Clues, arrange
from millsight.dataset.target import Target, settle_target
from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.names import column_remedies, words
from millsight.preparation.encoder import as_category, levels_told_apart
from millsight.tables.vocabulary import PRODUCT_WORDS, names_a_kind, names_equipment
from millsight.wording import listing

MIN_INPUTS_FOR_EMPTY_ROWS = 3  # With fewer, every input may be blank by chance.
MIN_ROWS_PER_LEVEL = 5
MIN_BASELINE_R2 = 0.2  # From here on, a category's mean is the baseline to beat.
MIN_BASELINE_R2_TIMES_ROWS = 8
RANGES_PER_MARGIN = 10  # A bound is told of if it is within a tenth of the target's range.
CHANGE_BASELINE = (
    Remedy("To change that", "data.baseline", placeholder="COLUMN"),
    Remedy("To change that", "data.baseline", "none"),
)
CHANGE_BOUNDS = (
    Remedy("To change that", "data.bounds", placeholder="LOW:HIGH"),
    Remedy("To change that", "data.bounds", "none"),
)


class ColumnSummary(TypedDict):
    """What `check` shows of a column."""

    kind: Literal["numeric", "date", "category"]
    missing: int
    mean: NotRequired[float | None]


def examine(
    table: pd.DataFrame, roles: Roles, findings: Iterable[Finding] = (), percent_columns: Collection[str] = ()
) -> Dataset:
    """The rows that have a target, with their inputs, groups, times and findings. Leaks are returned, not raised.

    `percent_columns` are those whose cells were written with a percent sign.
    """
    matched = match_roles(roles, table.columns.tolist())
    target = settle_target(_plain(table[matched.target]), matched)
    cells = _plain_rows(table, target.rows)
    by_kind = sort_columns(cells, matched, _as_numbers(target))
    X = cells[by_kind[Kind.INPUT]]
    check_inputs_vary(X, by_kind, matched.target)

    is_empty = X.isna().all(axis=1).to_numpy()  # Often a template's unused rows.
    if X.shape[1] >= MIN_INPUTS_FOR_EMPTY_ROWS and is_empty.any():
        finding = Finding("no_inputs", f"{is_empty.sum():,} rows have a target but no input.", "They were left out.")
        kept = np.delete(np.arange(len(table)), target.rows[is_empty])
        data = examine(table.iloc[kept], roles, findings=(*findings, finding), percent_columns=percent_columns)
        return replace(data, rows=kept[data.rows])

    bounds_rule = BoundsRule(
        stated=roles.bounds, name=matched.target, has_percent_sign=matched.target in percent_columns
    )
    data = _dataset(cells, target, by_kind=by_kind, roles=matched, bounds_rule=bounds_rule)
    return replace(data, findings=(*findings, *data.findings))


def describe_columns(table: pd.DataFrame) -> dict[str, ColumnSummary]:
    """Each column's kind, its count of blanks, and its mean if it is numeric."""
    return {name: _summary(column) for name, column in table.items()}


def _summary(column: pd.Series) -> ColumnSummary:
    missing = int(column.isna().sum())
    if column.dtype.kind in "fiu":
        mean = float(column.mean()) if missing < len(column) else None
        return ColumnSummary(kind="numeric", missing=missing, mean=mean)
    return ColumnSummary(kind="date" if column.dtype.kind == "M" else "category", missing=missing)


def _dataset(
    cells: pd.DataFrame, target: Target, *, by_kind: ColumnsByKind, roles: Roles, bounds_rule: BoundsRule
) -> Dataset:
    """Arrange and check the rows, once each column's kind is settled."""
    X = cells[by_kind[Kind.INPUT]]
    for name in X.columns.intersection(roles.categories):
        X[name] = as_category(X[name])
    arrangement = arrange(X, _as_numbers(target), _clues(cells, by_kind, roles))
    group_column = arrangement.grouping.column
    time_column = arrangement.timing.column

    other_lots = [name for name in by_kind[Kind.LOT] if name != group_column]
    codes = [name for name, column in X.items() if is_numeric_code(column)]
    categories = _categories(X, cells[other_lots + codes])
    y = target.task.signal(target.y)
    baseline = cells[roles.baseline] if roles.baseline else _best_category(categories, y, roles)
    product = roles.product or _product_column(categories, baseline)
    identifiers = by_kind[Kind.IDENTIFIER]
    labels = {*identifiers, *by_kind[Kind.LOT], *by_kind[Kind.TIMESTAMP], group_column, time_column}
    data = Dataset(
        X=X,
        y=target.y,
        target=roles.target,
        groups=arrangement.grouping.groups,
        rows=target.rows,
        task=target.task,
        times=arrangement.timing.times,
        group_column=group_column,
        time_column=time_column,
        baseline=None if baseline is None else as_category(baseline),
        products=None if product is None else as_category(cells[product]),
        identifiers=as_category(cells[identifiers[0]]) if identifiers else None,
        labels=cells[[name for name in cells if name in labels]],
        bounds_rule=bounds_rule,
    )
    findings = (
        *target.findings,
        *_bounds_findings(data),
        *left_out_findings(by_kind),
        *_numbered_findings(X, roles),
        *arrangement.grouping.findings,
        *arrangement.timing.findings,
        *_baseline_findings(baseline, y),
        *_rare_level_findings(X),
        *run_checks(data, trusted=set(roles.inputs), categories=categories),
    )
    return replace(data, findings=findings)


def _plain_rows(table: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    kept = table.iloc[rows] if len(rows) < len(table) else table
    return pd.DataFrame({name: _plain(column) for name, column in kept.reset_index(drop=True).items()}, copy=False)


def _plain(column: pd.Series) -> pd.Series:
    """Floats, dates or text, whatever built the table."""
    if column.dtype == float or column.dtype.kind == "M" or isinstance(column.dtype, pd.StringDtype):
        return column
    return column.astype(float) if column.dtype.kind in "fiu" else as_category(column)


def _as_numbers(target: Target) -> np.ndarray:
    """The target as one number a row. Of several classes the commonest counts, as it tells most about the order."""
    if target.task.n_classes <= 2:
        return target.y.astype(float)
    return (target.y == np.bincount(target.y).argmax()).astype(float)


def _clues(cells: pd.DataFrame, by_kind: ColumnsByKind, roles: Roles) -> Clues:
    """Where the user has named a group or a time, or turned it off, no other column may stand in."""
    is_row_order = None
    if roles.time is not None:
        is_row_order = roles.time == ROW_ORDER and ROW_ORDER not in cells
    runs = [name for name in by_kind[Kind.BOOKKEEPING] if is_run_number(name, cells[name])]
    lots = by_kind[Kind.LOT] + runs if roles.group is None else []
    dates = by_kind[Kind.TIMESTAMP] if roles.time is None else []
    others = [name for name in dict.fromkeys(roles.outcomes + roles.ignore) if name != roles.target]
    return Clues(
        identifiers=cells[by_kind[Kind.IDENTIFIER]],
        lots=cells[lots],
        dates=cells[dates],
        others=cells[[name for name in others if kind_of(cells[name]) is Kind.INPUT]],
        group=cells.get(roles.group),
        time=cells.get(roles.time),
        is_row_order=is_row_order,
    )


def _categories(X: pd.DataFrame, codes: pd.DataFrame) -> pd.DataFrame:
    """The text inputs and the codes that have enough rows a level to have means."""
    both = pd.concat([X.select_dtypes(exclude="number"), codes], axis=1)
    most_levels = len(both) / MIN_ROWS_PER_LEVEL
    return both[[name for name, column in both.items() if 2 <= column.nunique() <= most_levels]]


def _best_category(categories: pd.DataFrame, y: np.ndarray, roles: Roles) -> pd.Series | None:
    """The category whose means predict the target best, if they do so well enough to be the baseline."""
    if roles.baseline == TURNED_OFF:
        return None
    scores = {name: category_r2(column, y) for name, column in categories.items() if name not in roles.inputs}
    if max(scores.values(), default=0) < max(MIN_BASELINE_R2, MIN_BASELINE_R2_TIMES_ROWS / len(y)):
        return None
    return categories[max(scores, key=scores.__getitem__)]


def _product_column(categories: pd.DataFrame, baseline: pd.Series | None) -> str | None:
    for name in categories:
        if not PRODUCT_WORDS.isdisjoint(words(name)):
            return name
    return None if baseline is None else str(baseline.name)


def _baseline_findings(baseline: pd.Series | None, y: np.ndarray) -> list[Finding]:
    if baseline is None:
        return []
    name = str(baseline.name)
    message = f"The mean for each {name!r} predicts the target with R² {category_r2(baseline, y):.2f}, with no model."
    advice = "It is the baseline that a model must beat."
    return [Finding("baseline", message, advice, columns=(name,), remedies=CHANGE_BASELINE)]


def _bounds_findings(data: Dataset) -> list[Finding]:
    """Refuse stated bounds that the table contradicts, and tell of any that a prediction could reach."""
    stated = data.bounds_rule.stated
    if data.task.is_classification:
        if stated != Bounds():
            remedy = Remedy("If it is a measurement", "data.task", "regression")
            raise UserError(f"Bounds are for a quantity, and {data.target!r} is read as classes.", [remedy])
        return []
    outside = data.y[stated.clip(data.y) != data.y]
    if len(outside):
        raise UserError(
            f"The bounds say that {data.target!r} is {stated}, but the table has {listing(outside.tolist())}. "
            "Bounds are what the quantity can be, not its specification. Correct those cells.",
            [Remedy("Or widen the bounds", "data.bounds", placeholder="LOW:HIGH")],
        )
    bounds = data.bounds_rule.learn(data.y)
    margin = np.ptp(data.y) / RANGES_PER_MARGIN
    near = np.array([data.y.min() - margin, data.y.max() + margin])
    if (bounds.clip(near) == near).all():
        return []
    message = f"{data.target!r} is taken to be {bounds}, so predictions and intervals stay within that."
    return [Finding("bounds", message, columns=(data.target,), remedies=CHANGE_BOUNDS)]


def _numbered_findings(X: pd.DataFrame, roles: Roles) -> list[Finding]:
    """Whole numbers that may name a machine or a product. Only the user can make them categories."""
    named = [name for name in X if name not in roles.inputs and (names_equipment(name) or names_a_kind(name))]
    names = tuple(
        name for name in named if X[name].dtype == float and could_be_names(X[name]) and X[name].nunique() > 2
    )
    if not names:
        return []
    message = f"Used as numbers, though they may be names: {listing(names)}."
    return [Finding("numbered", message, columns=names, remedies=column_remedies("If so", "data.categories", names))]


def _rare_level_findings(X: pd.DataFrame) -> list[Finding]:
    names = []
    for name, column in X.select_dtypes(exclude="number").items():
        rows = column.value_counts(dropna=False).to_numpy()
        if levels_told_apart(rows) < len(rows):
            names.append(name)
    if not names:
        return []
    message = f"Some values of {listing(names)} are too rare to learn. Their rows get wide intervals and a flag."
    remedies = column_remedies("If one names lots", "data.group", names)
    return [Finding("many_levels", message, columns=tuple(names), remedies=remedies)]
