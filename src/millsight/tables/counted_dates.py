"""Dates that are written as numbers: 20240131, or a spreadsheet's or Unix's count."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from millsight.names import words
from millsight.tables.dates import MOMENT, calendar_dates
from millsight.tables.vocabulary import names_a_date


class _Span(NamedTuple):
    first: float
    last: float

    def covers(self, low: float, high: float) -> bool:
        return self.first <= low and high <= self.last


DIGITS_TO_THE_DAY = _Span(1950_01_01, 2100_12_31)
DIGITS_TO_THE_MINUTE = _Span(1950_01_01_0000, 2100_12_32_0000)
DIGITS_TO_THE_SECOND = _Span(1950_01_01_000000, 2100_12_32_000000)
SPREADSHEET_DAYS = _Span(2e4, 8e4)
COUNTS = (  # Each with its unit and its origin.
    (SPREADSHEET_DAYS, "D", "1899-12-30"),
    (_Span(3e8, 5e9), "s", "unix"),
    (_Span(3e11, 5e12), "ms", "unix"),
)
LAST_SPREADSHEET_DAY_OF_1999 = 36_525
TIME_WORDS = {"time", "day", "at", "on", "start", "end", "logged"}


def dates_from_numbers(name: str, values: np.ndarray, *, expected: bool = False) -> np.ndarray | None:
    """The dates, or None. Any but 20240131 need a name that suggests dates, unless dates are `expected`."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if DIGITS_TO_THE_DAY.covers(low, high) and not (values % 1 > 0).any():
        moments = calendar_dates(year=values // 10_000, month=values // 100 % 100, day=values % 100)
        return _if_complete(moments, values)
    if np.isnan(low) or low < SPREADSHEET_DAYS.first:
        return None
    if DIGITS_TO_THE_MINUTE.covers(low, high) and names_a_date(name):
        return dates_from_numbers(name, values * 100)

    is_date = expected or names_a_date(name)
    is_time = not TIME_WORDS.isdisjoint(words(name))
    if DIGITS_TO_THE_SECOND.covers(low, high) and (is_date or is_time):
        digits = pd.Series(values).map("{:.0f}".format)
        moments = pd.to_datetime(digits, format="%Y%m%d%H%M%S", errors="coerce").to_numpy(MOMENT)
        return _if_complete(moments, values)
    is_log = is_time and low > LAST_SPREADSHEET_DAY_OF_1999 and not (np.diff(values) < 0).any()
    if not is_date and not is_log:
        return None
    for span, unit, origin in COUNTS:
        if span.covers(low, high):
            return pd.to_datetime(values, unit=unit, origin=origin).round("ms").to_numpy(MOMENT)
    return None


def _if_complete(moments: np.ndarray, values: np.ndarray) -> np.ndarray | None:
    """The dates, if every number made one."""
    return moments if (np.isnat(moments) == np.isnan(values)).all() else None
