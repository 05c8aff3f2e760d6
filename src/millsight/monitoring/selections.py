"""The rows that a user names, as COLUMN=VALUE or COLUMN=FIRST:LAST."""

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.preparation.encoder import as_category
from millsight.tables.cells import spelling
from millsight.wording import cell, listing

MIN_ROWS = 3
ROWS = "rows"  # In place of a column, it counts the rows from 1.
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


def select(cells: pd.Series, wanted: str) -> np.ndarray:
    """The positions of the cells, which are in time order, that have this value or lie in this range."""
    first, colon, last = (part.strip() for part in wanted.partition(":"))
    ends = (first, last) if colon else (wanted, wanted)
    try:
        if cells.dtype.kind == "M":
            start = pd.Period(ends[0]).start_time if ends[0] else cells.min()
            is_chosen = cells.between(start, pd.Period(ends[1]).end_time if ends[1] else cells.max()).to_numpy()
        elif cells.dtype.kind in "fiu":
            is_chosen = cells.between(float(ends[0] or "-inf"), float(ends[1] or "inf")).to_numpy()
        else:
            is_chosen = _among_texts(cells, wanted, ends)
    except ValueError as error:
        raise UserError(f"{wanted!r} is not a value or a range of {cells.name!r}. {FORMS}") from error
    if is_chosen.sum() < MIN_ROWS:
        raise UserError(
            f"{is_chosen.sum()} rows with a result have {cells.name!r} at {wanted}, and it takes {MIN_ROWS} to "
            f"compare. {_offer(cells)}"
        )
    return np.flatnonzero(is_chosen)


def _among_texts(cells: pd.Series, wanted: str, ends: tuple[str, str]) -> np.ndarray:
    """A range of names runs from the first row of one to the last row of the other."""
    texts = as_category(cells).fillna("").map(spelling).to_numpy()
    is_chosen = texts == spelling(wanted)
    starts, stops = (np.flatnonzero(texts == spelling(end)) if end else np.arange(len(texts)) for end in ends)
    if not is_chosen.any() and len(starts) and len(stops):
        is_chosen[starts[0] : stops[-1] + 1] = True
    return is_chosen


def _offer(cells: pd.Series) -> str:
    if cells.dtype.kind in "Mfiu":
        return f"It runs from {cell(cells.min())} to {cell(cells.max())}."
    return f"It has {listing(cells.dropna().unique())}."
