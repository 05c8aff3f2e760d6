"""Each row's time, from a column of dates or of rising numbers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.dataset.grouping import FOLDS
from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.names import column_remedies
from millsight.tables.vocabulary import names_a_deadline
from millsight.wording import listing

MAX_EXAMPLES = 3
CHANGE_TIME = (
    Remedy("To change that", "data.time", placeholder="COLUMN"),
    Remedy("To change that", "data.time", "none"),
)


@dataclass(frozen=True, kw_only=True)
class Timing:
    """Numbers that put the rows in time order, and the column that they came from."""

    times: np.ndarray | None = None
    column: str | None = None
    findings: list[Finding]


def stated_timing(column: pd.Series) -> Timing:
    """The times in the column that the user named."""
    if column.dtype.kind not in "Mf":
        examples = listing(column.dropna().head(MAX_EXAMPLES))
        raise UserError(
            f"The time must be dates or numbers, but {column.name!r} holds text such as {examples}. Write dates as "
            "2024-01-31.",
            CHANGE_TIME,
        )
    if column.nunique() < 2:
        message = f"The time {column.name!r} has fewer than two distinct values, so it cannot order the rows."
        raise UserError(message, CHANGE_TIME)
    return _timing(column)


def found_timing(dates: pd.DataFrame, groups: np.ndarray) -> Timing:
    """The times in the first column of dates that can fill the folds with whole groups. Deadlines are tried last."""
    for name in sorted(dates, key=names_a_deadline):
        timing = _timing(dates[name])
        distinct_starts = pd.Series(timing.times).groupby(groups).min().nunique()
        if distinct_starts > FOLDS and dates[name].isna().sum() <= len(dates) / 2:
            return timing
    names = tuple(dates)
    if not names:
        return Timing(findings=[])
    message = f"Too few distinct dates in {listing(names)}, with lots and repeats whole, to validate forward."
    remedies = column_remedies("To do so anyway", "data.time", names)
    return Timing(findings=[Finding("time", message, columns=names, remedies=remedies)])


def _timing(column: pd.Series) -> Timing:
    name = str(column.name)
    numbers = column if column.dtype == float else (column - pd.Timestamp(0)).dt.total_seconds()
    message = f"{name!r} orders the rows in time."
    if column.hasnans:
        message += f" The {column.isna().sum():,} rows without one take the time of the row above."
    finding = Finding("time", message, columns=(name,), remedies=CHANGE_TIME)
    return Timing(times=numbers.ffill().bfill().to_numpy(), column=name, findings=[finding])
