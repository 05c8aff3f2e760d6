"""The rows that a user names, as COLUMN=VALUE or COLUMN=FIRST:LAST."""

import re

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.preparation.encoder import as_category
from millsight.tables.cells import spelling
from millsight.tables.dates import MONTHS_A_YEAR, YEAR_DIGITS
from millsight.wording import cell, listing

MIN_ROWS = 3
ROWS = "rows"  # In place of a column, it counts the rows from 1.
YEAR_LAST = r"(?P<first>\d\d?)(?P<mark>[-/. ])(?P<second>\d\d?)[-/. ](?P<year>\d{2,4})"
FORMS = "Write COLUMN=VALUE or COLUMN=FIRST:LAST, such as machine=B, date=2024-03, batch=101:130 or rows=1:50."


def split_selection(text: str) -> tuple[str, str]:
    """The column as it was typed, and what is wanted of it.

    >>> split_selection("date = 2024-01:2024-03")
    ('date', '2024-01:2024-03')
    """
    column, _, wanted = text.rpartition("=")
    if not column.strip() or not wanted.strip(" :"):
        raise UserError(f"{text!r} names no rows. {FORMS}")
    return column.strip(), wanted.strip()


def select(cells: pd.Series, wanted: str, *, day_first: bool | None = None) -> np.ndarray:
    """The positions of the cells, which are in time order, that have this value or lie in this range.

    `day_first` is how the column's own dates were written, where that is known.
    """
    first, colon, last = (part.strip() for part in wanted.partition(":"))
    ends = (first, last) if colon else (wanted, wanted)
    try:
        if cells.dtype.kind == "M":
            start = _period(ends[0], day_first=day_first).start_time if ends[0] else cells.min()
            stop = _period(ends[1], day_first=day_first).end_time if ends[1] else cells.max()
            is_chosen = cells.between(start, stop).to_numpy()
        elif cells.dtype.kind in "fiu":
            is_chosen = cells.between(float(ends[0] or "-inf"), float(ends[1] or "inf")).to_numpy()
        else:
            is_chosen = _among_texts(cells, wanted, ends)
    except UserError:
        raise
    except ValueError as error:
        raise UserError(f"{wanted!r} is not a value or a range of {cells.name!r}. {FORMS}") from error
    if is_chosen.sum() < MIN_ROWS:
        raise UserError(
            f"It takes {MIN_ROWS} rows with a result to compare, and {cells.name}={wanted} names {is_chosen.sum()}. "
            f"{_offer(cells)}"
        )
    return np.flatnonzero(is_chosen)


def _period(text: str, *, day_first: bool | None) -> pd.Period:
    """A year, a month or a day. Left to itself, pandas takes 01/02/2024 for the second of January."""
    match = re.fullmatch(YEAR_LAST, text)
    if match is None:
        return pd.Period(text)
    first, second = int(match["first"]), int(match["second"])
    if max(first, second) > MONTHS_A_YEAR or first == second:
        day_first = first > second
    elif match["mark"] == ".":
        day_first = True
    if day_first is None or len(match["year"]) < YEAR_DIGITS:
        raise UserError(f"{text!r} could be more than one date. Write the year first, as in 2024-01-31.")
    day, month = (first, second) if day_first else (second, first)
    return pd.Timestamp(year=int(match["year"]), month=month, day=day).to_period("D")


def _among_texts(cells: pd.Series, wanted: str, ends: tuple[str, str]) -> np.ndarray:
    """A range of names runs from the first row of one to the last row of the other."""
    texts = as_category(cells).fillna("").map(spelling).to_numpy()
    is_chosen = texts == spelling(wanted)
    starts, stops = (np.flatnonzero(texts == spelling(end)) if end else np.arange(len(texts)) for end in ends)
    if not is_chosen.any() and len(starts) and len(stops):
        is_chosen[starts[0] : stops[-1] + 1] = True
    return is_chosen


def _offer(cells: pd.Series) -> str:
    if cells.dtype.kind == "M" and cells.notna().any():
        return f"It runs from {cells.min():%Y-%m-%d} to {cells.max():%Y-%m-%d}."
    if cells.dtype.kind in "fiu":
        return f"It runs from {cell(cells.min())} to {cell(cells.max())}."
    return f"It has {listing(cells.dropna().unique())}."
