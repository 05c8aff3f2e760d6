"""Whether a table's rows were sorted, by its target or its factors, so that their order says nothing about time."""

import numpy as np
import pandas as pd

from millsight.tables.vocabulary import names_a_period

ONE_WAY_SHARE = 0.85  # Of the steps between unequal neighbours, for a target that is sorted piece by piece.
STRICT_SHARE = 0.97  # The same for a factor, which allows a few rows added after the sort.
MAX_PIECES = 30  # More sorted pieces than this are days or lots, each sorted within.
MAX_CHANGES_A_LEVEL = 4
MIN_SORTED_VALUES = 8  # A setting with fewer values may just have been raised now and then.
MAX_METER_UNEVENNESS = 0.55  # The spread of its steps over their mean, which is 1 for a sorted sample.
GRID_SHARE = 0.45  # Of the steps between rows, those that change one factor alone. Standard order has a half.
MIN_ROWS_PER_SET_LEVEL = 4


def sorted_by_target(y: np.ndarray) -> bool:
    """Whether the target rises or falls all the way, or in a few long pieces, or keeps each of its levels together."""
    steps = np.diff(y)
    steps = steps[steps != 0]
    levels = len(np.unique(y))
    if levels < MIN_SORTED_VALUES:
        return len(steps) <= MAX_CHANGES_A_LEVEL * (levels - 1)
    turns = min(np.sum(steps > 0), np.sum(steps < 0))
    return bool(turns <= (1 - ONE_WAY_SHARE) * len(steps) and turns < MAX_PIECES)


def without_periods(table: pd.DataFrame) -> pd.DataFrame:
    """The table less columns such as a week's number, which rise in any log and so are no sign of a sort."""
    periods = [name for name, column in table.items() if names_a_period(name) or _runs_like_a_meter(column)]
    return table.drop(columns=[name for name in periods if table[name].nunique() >= MIN_SORTED_VALUES])


def _runs_like_a_meter(column: pd.Series) -> bool:
    """Whether each row adds about the same amount, as batches do to a running total.

    A sorted sample has very uneven gaps, and a planned sweep keeps to its line or curve.
    """
    if column.dtype != float or not column.is_monotonic_increasing or not column.is_unique:
        return False
    steps = np.diff(column)
    surplus = steps - steps.mean()
    is_even = steps.std() < MAX_METER_UNEVENNESS * steps.mean()
    leaves_its_line = np.abs(surplus.cumsum()).max() > steps.mean()
    is_smooth = surplus[1:] @ surplus[:-1] > (surplus @ surplus) / 2
    return bool(is_even and leaves_its_line and not is_smooth)


def sorted_blocks(table: pd.DataFrame) -> np.ndarray | None:
    """A code for each block of rows that a sort on coarse columns would leave, or None if the sort is a fine one.

    Inside a block, such as one product's rows, the order may still be that of time.
    """
    columns = [column for _, column in table.items()]
    ranks = [_ranks(column) for column in columns]
    starts = np.zeros(len(table) - 1, dtype=bool)
    for column, rank in zip(columns, ranks, strict=True):
        if column.dtype != float and _keeps_levels_together(rank):
            starts |= _steps(rank) != 0
    refined = True
    while refined:
        refined = False
        for rank in ranks:
            steps = np.where(starts, 0, _steps(rank))
            if not _is_sorted_within(steps, n_starts=int(starts.sum())):
                continue
            if np.count_nonzero(steps) >= MIN_SORTED_VALUES - 1:
                return None
            starts |= steps != 0
            refined = True
    return np.r_[0, starts.cumsum()]


def is_grid(X: pd.DataFrame) -> bool:
    """Whether the rows sweep through set levels, one factor at a time."""
    if X.shape[1] < 2:
        return False
    ranks = np.column_stack([_ranks(column) for _, column in X.items()])
    is_set = np.fmax.reduce(ranks) < len(X) / MIN_ROWS_PER_SET_LEVEL
    changed = np.nan_to_num(np.diff(ranks, axis=0)) != 0
    changed = changed[changed.any(axis=1)]
    alone = (changed.sum(axis=1) == 1) & changed[:, is_set].any(axis=1)
    return bool(alone.sum() >= GRID_SHARE * len(changed))


def in_alphabetical_blocks(table: pd.DataFrame) -> np.ndarray | None:
    """Each row's block, if a column of names is in alphabetical order, as after sorting a log by product."""
    for _, column in table.select_dtypes(exclude="number").items():
        rank = _ranks(column)
        if _keeps_levels_together(rank) and (_steps(rank) >= 0).all():
            return np.r_[0, (_steps(rank) != 0).cumsum()]
    return None


def _is_sorted_within(steps: np.ndarray, *, n_starts: int) -> bool:
    """Whether a column changes inside many of the blocks, and nearly always in one direction."""
    changes = np.count_nonzero(steps)
    one_way = max(np.sum(steps > 0), np.sum(steps < 0))
    return bool(changes > n_starts / 2 and one_way >= STRICT_SHARE * changes)


def _ranks(column: pd.Series) -> np.ndarray:
    """Each value's place among the distinct values, and NaN for a blank."""
    codes = pd.factorize(column, sort=True)[0]
    return np.where(codes < 0, np.nan, codes)


def _steps(rank: np.ndarray) -> np.ndarray:
    """The change from each row to the next. A blank continues the value above it."""
    return np.nan_to_num(np.diff(pd.Series(rank).ffill().to_numpy()))


def _keeps_levels_together(rank: np.ndarray) -> bool:
    levels = np.fmax.reduce(rank) + 1
    return bool(1 < levels <= len(rank) / 2 and np.count_nonzero(_steps(rank)) == levels - 1)
