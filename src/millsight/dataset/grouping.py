"""What ties a table's rows together: identifiers, lots, repeats and time."""

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.findings import Finding
from millsight.names import words
from millsight.tables.vocabulary import (
    NUMBER_WORDS,
    PIECE_WORDS,
    last_word,
    names_a_batch,
    names_a_deadline,
    names_a_kind,
    names_a_lot,
    names_a_measurement,
    names_a_period,
    names_a_row,
    names_a_serial,
    names_only_a_date,
)
from millsight.wording import listing

FOLDS = 5
SERIAL_START_GAPS = 3
SERIAL_OFFSET_SPANS = 5
SORTED_INPUT_R2 = 0.3
RECURRING_SHARE = 0.2


def could_be_names(column: pd.Series) -> bool:
    """Text or whole numbers."""
    return column.dtype != float or not (np.floor(values := column.to_numpy()) < values).any()


def is_identifier(column: pd.Series) -> bool:
    """Nearly all values differ, and they are text, or whole numbers that count the rows or are named like it.

    A serial number may skip, as when the rows are a sample. It is told from a sorted measurement by its name.
    """
    if not could_be_names(column):
        return False
    known, name = column.dropna(), str(column.name)
    if len(known) < len(column) * (0.9 if names_a_batch(name) else 0.5) or known.nunique() <= 0.95 * len(known):
        return False
    if column.dtype != float or names_a_lot(name) or names_a_serial(name):
        return True
    steps = np.diff(known.to_numpy())
    ordered = max((steps > 0).mean(), (steps < 0).mean()) > 0.95
    numbered = names_a_row(name) or bool(NUMBER_WORDS & set(words(name)))
    dense = np.ptp(known.to_numpy()) <= 2 * len(column)
    is_serial = ordered and (names_a_row(name) or not (names_a_measurement(name) or names_a_period(name)))
    return bool(is_serial or (dense and (ordered or numbered)))


def is_sorted_input(column: pd.Series, y: np.ndarray) -> bool:
    """Whether a column that rises like a serial number is rather a cause of the result, by which the table is sorted.

    A serial number is named like one, starts near zero, or spans a small part of its size.
    """
    name = str(column.name)
    if column.dtype != float or names_a_lot(name) or names_a_row(name) or names_a_serial(name):
        return False
    span = column.max() - column.min()
    if NUMBER_WORDS & set(words(name)) or span <= 2 * len(column):
        return False
    if not SERIAL_START_GAPS * span / len(column) < column.min() < SERIAL_OFFSET_SPANS * span:
        return False
    bins = pd.qcut(column, max(3, min(10, len(column) // 8)), labels=False, duplicates="drop")
    return bool(pd.Series(y).groupby(bins).transform("mean").var() > SORTED_INPUT_R2 * y.var())


def numbers_pieces(column: pd.Series) -> bool:
    """Whether the column names many pieces, each of which was measured a few times."""
    return last_word(str(column.name)) in PIECE_WORDS and column.nunique() >= max(10, len(column) / 10)


def is_kind(column: pd.Series) -> bool:
    return names_a_kind(str(column.name)) and could_be_names(column)


def kind_of(column: pd.Series) -> str:
    """`input`, or why the column is none unless the user says so."""
    name = str(column.name)
    if column.isna().all():
        return "empty"
    if column.dtype.kind == "M":
        return "timestamp"
    if names_only_a_date(name) and column.nunique() > FOLDS:
        return "unread_date"
    if is_identifier(column):
        return "identifier"
    return (
        "lot"
        if (names_a_lot(name) or numbers_pieces(column)) and could_be_names(column) and not is_kind(column)
        else "input"
    )


def lot_codes(column: pd.Series) -> np.ndarray:
    """A code for each row's lot, or −1. Where no lot is typed twice, a blank is the lot above, as in a logbook."""
    return pd.factorize(column.ffill() if column.dropna().is_unique else column)[0]


def cell_hashes(column: pd.Series) -> np.ndarray:
    return pd.util.hash_pandas_object(column + 0.0 if column.dtype == float else column, index=False).to_numpy()


def row_hashes(X: pd.DataFrame) -> np.ndarray:
    """A sum over the columns, so that one column's share can be taken out again."""
    total = np.zeros(len(X), dtype=np.uint64)
    for j, (_, column) in enumerate(X.items()):
        total += pd.util.hash_array(cell_hashes(column) + np.uint64(j))
    return total


def join(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Codes for the connected components of rows that share either code. A negative second code joins nothing."""
    parent = list(range(first.max() + 1))

    def root(code: int) -> int:
        while parent[code] != code:
            parent[code] = parent[parent[code]]
            code = parent[code]
        return code

    anchors: dict[int, int] = {}
    for a, b in zip(first.tolist(), second.tolist(), strict=True):
        if b >= 0:
            parent[root(a)] = root(anchors.setdefault(b, a))
    return pd.factorize(np.array([root(code) for code in range(len(parent))])[first])[0]


def fills_folds(groups: np.ndarray) -> bool:
    sizes = np.bincount(groups)
    return len(sizes) >= FOLDS and sizes.max() <= 0.6 * len(groups)


def group_rows(
    settings: np.ndarray, lots: pd.DataFrame, chosen: pd.Series | None, times: np.ndarray | None
) -> tuple[np.ndarray, str | None, list[Finding]]:
    """Codes of rows that must share a fold, and the lot column behind them: the user's, or the finest that serves.

    `settings` numbers the distinct rows of inputs. Given `times`, a setting that production keeps coming back to is a
    new row each time that it does.
    """
    groups = settings
    findings = []
    if repeats := len(groups) - groups.max() - 1:
        action = "Rows with identical inputs share a fold."
        if times is not None and _recur(groups, times):
            groups = _unbroken_runs(groups, times)
            action = "Those that follow one another share a fold."
        if not fills_folds(groups):
            groups = np.arange(len(groups))
            action = "There are too few distinct settings to hold any out, so the scores apply to these settings only."
        findings.append(Finding("repeats", f"{repeats:,} rows repeat the inputs of another row.", action))
    if chosen is not None:
        codes, name = lot_codes(chosen), str(chosen.name)
        if (joined := join(groups, codes)).max() < 1:
            raise UserError(
                f"--group {name!r} leaves one group, once rows with identical inputs are kept together too, so no "
                "rows can be held out. Choose another column, or --group none."
            )
        return joined, name, [*findings, Finding("group", f"Rows with one {name!r} share a fold.", "", (name,))]
    for name in sorted(lots, key=lambda name: (not names_a_batch(name), -lots[name].nunique())):
        if fills_folds(joined := join(groups, lot_codes(lots[name]))):
            message = f"Rows with one {name!r} share a fold: {joined.max() + 1:,} groups."
            action = "To change that: --group COLUMN or --group none."
            return joined, name, [*findings, Finding("group", message, action, (name,))]
    if lots.shape[1]:
        message = (
            f"Too few separate lots in {listing(lots)} for {FOLDS} folds, so the scores may not hold for new lots."
        )
        findings.append(Finding("group", message, "To keep them whole anyway: --group COLUMN.", tuple(lots)))
    return groups, None, findings


def _recur(groups: np.ndarray, times: np.ndarray) -> bool:
    """Whether many rows repeat a row from an earlier span of time, which would leave them out of the later spans."""
    place = pd.Series(times).rank(pct=True)
    return bool(np.mean(place - place.groupby(groups).transform("min") > 1 / (FOLDS + 1)) > RECURRING_SHARE)


def _unbroken_runs(groups: np.ndarray, times: np.ndarray) -> np.ndarray:
    order = np.argsort(times, kind="stable")
    runs = np.empty_like(groups)
    runs[order] = np.r_[0, np.cumsum(np.diff(groups[order]) != 0)]
    return runs


def order_rows(
    dates: pd.DataFrame, chosen: pd.Series | None, groups: np.ndarray
) -> tuple[np.ndarray | None, str | None, list[Finding]]:
    """Each row's time, from the user's column or the first date column that can fill the folds."""
    if chosen is not None and chosen.dtype.kind not in "Mf":
        raise UserError(
            f"--time needs dates or numbers, but {chosen.name!r} holds text such as {listing(chosen.dropna()[:3])}. "
            "Write dates as 2024-01-31."
        )
    for column in [chosen] if chosen is not None else [dates[name] for name in sorted(dates, key=names_a_deadline)]:
        name, blank = str(column.name), int(column.isna().sum())
        seconds = column if column.dtype == float else (column - pd.Timestamp(0)).dt.total_seconds()
        times = seconds.ffill().bfill().to_numpy()
        starts = pd.Series(times).groupby(groups).min().nunique()
        if chosen is not None and column.nunique() < 2:
            raise UserError(f"--time {name!r} has fewer than two distinct values, so it cannot order the rows.")
        if chosen is not None or (starts > FOLDS and blank <= len(column) / 2):
            note = f" The {blank:,} rows without one take the time of the row above." if blank else ""
            action = "To change that: --time COLUMN or --time none."
            return times, name, [Finding("time", f"{name!r} orders the rows in time.{note}", action, (name,))]
    if dates.shape[1]:
        message = f"Too few distinct dates in {listing(dates)}, with lots and repeats whole, to validate forward."
        return None, None, [Finding("time", message, "To do so anyway: --time COLUMN.", tuple(dates))]
    return None, None, []
