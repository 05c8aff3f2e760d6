"""How a workbook differs from a file for programs: results stand beside the row's name, and are rounded."""

import math
import re
from collections.abc import Sequence

import pandas as pd

from millsight.tables.vocabulary import (
    names_a_kind,
    names_a_lot,
    names_a_measurement,
    names_a_row,
    names_a_serial,
    names_only_a_date,
)

SCREEN_COLUMNS = 8  # After this many, results would be out of sight.
MAX_NAME_COLUMNS = 3
SAMPLE_ROWS = 1000
MIN_ROWS_TO_SHOW_NAMES = 3
PROBABILITY_DECIMALS = 3
WIDTH_DIGITS = 3  # Of an interval's width, which its ends and its prediction keep.
LONE_DIGITS = 5  # Of a prediction that has no interval.
MAX_DECIMALS = 15
QUANTITY_COLUMN = re.compile(r"(|.*_)(prediction|lower|upper)(.*)", re.DOTALL)  # The prefix names a limit's model.
PROBABILITY_COLUMN = re.compile(r"(.*_)probability_.*", re.DOTALL)  # Of a limit's model.


def columns_before_results(headings: Sequence[str], columns: Sequence[pd.Series]) -> list[int]:
    """The positions of those that name the rows. Where none does, a narrow table stays whole, in front."""
    if naming := columns_that_name_rows(headings, columns):
        return naming
    return list(range(len(columns))) if len(columns) <= SCREEN_COLUMNS else []


def columns_that_name_rows(headings: Sequence[str], columns: Sequence[pd.Series]) -> list[int]:
    """Their positions, with those of any that stand before them at the table's start."""
    by_heading = [j for j, heading in enumerate(headings) if _names_rows(heading)]
    leading = [j for j in by_heading if j < MAX_NAME_COLUMNS]
    if leading:  # The user's own order is then kept.
        return list(range(leading[-1] + 1))
    if by_heading:
        return by_heading[:MAX_NAME_COLUMNS]
    by_cells = next((j for j, column in enumerate(columns) if _holds_names(column, is_first=j == 0)), None)
    return [] if by_cells is None else [by_cells]


def result_decimals(added: pd.DataFrame) -> dict[str, int]:
    """For the probabilities, predictions and intervals. Settings are left exact, as rounding could break a total."""
    decimals = {}
    for name, column in added.select_dtypes(float).items():
        quantity = QUANTITY_COLUMN.fullmatch(str(name))
        of_limit = PROBABILITY_COLUMN.fullmatch(str(name))
        if str(name).startswith("probability") or (of_limit and f"{of_limit[1]}prediction" in added):
            decimals[name] = PROBABILITY_DECIMALS
        elif quantity and _has_interval(added, prefix=quantity[1], suffix=quantity[3]):
            prefix, _, suffix = quantity.groups()
            widths = added[f"{prefix}upper{suffix}"] - added[f"{prefix}lower{suffix}"]
            decimals[name] = _decimals_for(widths, digits=WIDTH_DIGITS)
        elif str(name).startswith("prediction") and (column.dropna() % 1).any():
            decimals[name] = _decimals_for(column.abs(), digits=LONE_DIGITS)
    return {name: places for name, places in decimals.items() if places <= MAX_DECIMALS}


def _names_rows(heading: str) -> bool:
    if names_a_kind(heading) or names_a_measurement(heading):
        return False
    is_label = names_a_lot(heading) or names_a_serial(heading) or names_only_a_date(heading)
    return is_label or (names_a_row(heading) and not _counts_something(heading))


def _counts_something(heading: str) -> bool:
    """A `yarn number` is a measurement, where a bare `no.` or a `sample no.` is a name."""
    *others, last = heading.split() or [""]
    return bool(others) and last.lower() == "number" and not names_a_row(" ".join(others))


def _holds_names(column: pd.Series, *, is_first: bool) -> bool:
    """Texts that all differ. A few rows show that only for the first column, where names usually are."""
    cells = column.head(SAMPLE_ROWS).tolist()
    if not is_first and len(cells) < MIN_ROWS_TO_SHOW_NAMES:
        return False
    are_texts = all(isinstance(cell, str) and any(map(str.isalpha, cell)) for cell in cells)
    return are_texts and len(set(cells)) == len(cells)


def _has_interval(added: pd.DataFrame, *, prefix: str, suffix: str) -> bool:
    names = [f"{prefix}{part}{suffix}" for part in ("prediction", "lower", "upper")]
    return all(name in added and added[name].dtype == float for name in names)


def _decimals_for(sizes: pd.Series, *, digits: int) -> int:
    """As many as give the usual size this many digits. More than `MAX_DECIMALS` if it has none."""
    usual = sizes.median()
    if not 0 < usual < math.inf:
        return MAX_DECIMALS + 1
    return max(0, digits - 1 - math.floor(math.log10(usual)))
