"""Whether a column is an input, or names the rows, the lots or the time."""

from enum import StrEnum, auto

import numpy as np
import pandas as pd

from millsight.dataset.grouping import FOLDS
from millsight.names import words
from millsight.tables.vocabulary import (
    NUMBER_WORDS,
    PIECE_WORDS,
    last_word,
    names_a_batch,
    names_a_kind,
    names_a_lot,
    names_a_measurement,
    names_a_period,
    names_a_row,
    names_a_serial,
    names_only_a_date,
)

MIN_FILLED_SHARE = 0.5  # Of an identifier's cells.
MIN_FILLED_SHARE_OF_BATCHES = 0.9  # With more blanks, a batch's name may be typed once above its rows.
MIN_DISTINCT_SHARE = 0.95
MIN_ONE_WAY_SHARE = 0.95  # Of a serial number's steps.
SERIAL_START_GAPS = 3
SERIAL_OFFSET_SPANS = 5
SORTED_INPUT_R2 = 0.3
MIN_BINS = 3
MAX_BINS = 10
ROWS_PER_BIN = 8
MIN_PIECES = 10
MAX_ROWS_PER_PIECE = 10


class Kind(StrEnum):
    """An input, or why a column is none unless the user says so. The values are the kinds of their findings."""

    INPUT = auto()
    TIMESTAMP = auto()
    UNREAD_DATE = auto()
    IDENTIFIER = auto()
    LOT = auto()
    BOOKKEEPING = auto()
    EMPTY = auto()


def kind_of(column: pd.Series) -> Kind:
    """What the column's own name and values say. Bookkeeping shows only beside the other columns."""
    name = str(column.name)
    if column.isna().all():
        return Kind.EMPTY
    if column.dtype.kind == "M":
        return Kind.TIMESTAMP
    if names_only_a_date(name) and column.nunique() > FOLDS:
        return Kind.UNREAD_DATE
    if _is_identifier(column):
        return Kind.IDENTIFIER
    if (names_a_lot(name) or _numbers_pieces(column)) and could_be_names(column) and not names_a_kind(name):
        return Kind.LOT
    return Kind.INPUT


def could_be_names(column: pd.Series) -> bool:
    """Text or whole numbers."""
    if column.dtype != float:
        return True
    values = column.to_numpy()
    return not (np.floor(values) < values).any()


def is_numeric_code(column: pd.Series) -> bool:
    """Whole numbers under the name of a product's or a machine's code."""
    return column.dtype == float and names_a_kind(str(column.name)) and could_be_names(column)


def is_sorted_input(column: pd.Series, y: np.ndarray) -> bool:
    """Whether a column that rises like a serial number is rather a cause of the result, by which the table is sorted.

    A serial number is named like one, starts near zero, or spans a small part of its size.
    """
    name = str(column.name)
    if column.dtype != float or names_a_lot(name) or names_a_row(name) or names_a_serial(name):
        return False
    span = column.max() - column.min()
    if _says_number(name) or span <= 2 * len(column):
        return False
    if not SERIAL_START_GAPS * span / len(column) < column.min() < SERIAL_OFFSET_SPANS * span:
        return False
    n_bins = max(MIN_BINS, min(MAX_BINS, len(column) // ROWS_PER_BIN))
    bins = pd.qcut(column, n_bins, labels=False, duplicates="drop")
    bin_means = pd.Series(y).groupby(bins).transform("mean")
    return bool(bin_means.var() > SORTED_INPUT_R2 * y.var())


def _is_identifier(column: pd.Series) -> bool:
    """Nearly all values differ, and they are text, or whole numbers that count the rows or are named like it.

    A serial number may skip, as when the rows are a sample. It is told from a sorted measurement by its name.
    """
    if not could_be_names(column):
        return False
    name = str(column.name)
    known = column.dropna()
    needed_share = MIN_FILLED_SHARE_OF_BATCHES if names_a_batch(name) else MIN_FILLED_SHARE
    if len(known) < needed_share * len(column) or known.nunique() <= MIN_DISTINCT_SHARE * len(known):
        return False
    if column.dtype != float or names_a_lot(name) or names_a_serial(name):
        return True
    steps = np.diff(known.to_numpy())
    is_ordered = max((steps > 0).mean(), (steps < 0).mean()) > MIN_ONE_WAY_SHARE
    is_dense = np.ptp(known.to_numpy()) <= 2 * len(column)
    if names_a_row(name):
        return bool(is_ordered or is_dense)
    if is_dense:
        return bool(is_ordered or _says_number(name))
    return bool(is_ordered and not names_a_measurement(name) and not names_a_period(name))


def _says_number(name: str) -> bool:
    return not NUMBER_WORDS.isdisjoint(words(name))


def _numbers_pieces(column: pd.Series) -> bool:
    """Whether the column names many pieces, each of which was measured a few times."""
    if last_word(str(column.name)) not in PIECE_WORDS:
        return False
    return column.nunique() >= max(MIN_PIECES, len(column) / MAX_ROWS_PER_PIECE)
