"""What a sheet says besides its values: which cells are hidden, formatted, uncalculated or astray."""

from dataclasses import dataclass, field

import numpy as np

from millsight.errors import UserError

Place = tuple[int, int]  # A row and a column, each from 0.
STRAY_GAP_ROWS = 100
STRAY_GAP_COLUMNS = 20
MAX_STRAY_CELLS = 10  # In one place. More are a second table.
MAX_EMPTY_CELLS = 5_000_000  # A sheet is loaded as one rectangle, so its empty cells cost memory too.
MIN_FILLED_SHARE = 0.01


@dataclass(kw_only=True)
class Markup:
    """Rows and columns are counted from 0."""

    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)
    number_formats: dict[Place, str] = field(default_factory=dict)  # Only those that change what a number says.
    uncalculated: list[Place] = field(default_factory=list)
    merged: list[tuple[Place, Place]] = field(default_factory=list)  # Top left and bottom right.


def cell_name(row: int, column: int) -> str:
    """A cell as a spreadsheet calls it.

    >>> cell_name(900_000, 77)
    'BZ900001'
    """
    from xlsxwriter.utility import xl_rowcol_to_cell

    return xl_rowcol_to_cell(int(row), int(column))


def find_strays(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Which of the filled cells lie far from the others, and are too few to be a row or a column of the table."""
    strays = _apart(rows, across=columns, gap=STRAY_GAP_ROWS)
    near = ~strays
    strays[near] = _apart(columns[near], across=rows[near], gap=STRAY_GAP_COLUMNS)
    return strays


def _apart(along: np.ndarray, *, across: np.ndarray, gap: int) -> np.ndarray:
    """Which cells are in a small patch that a gap parts from the largest one, along rows or along columns."""
    lines, line_of_cell = np.unique(along, return_inverse=True)
    patch_of_line = np.cumsum(np.diff(lines, prepend=lines[0]) > gap)
    patch = patch_of_line[line_of_cell]
    sizes = np.bincount(patch)
    in_table = patch == sizes.argmax()
    breadth = len(np.unique(across[in_table]))
    return ~in_table & (sizes[patch] <= np.clip(breadth / 2, 1, MAX_STRAY_CELLS))


def check_spread(sheet: str, *, area: int, filled: int, farthest: Place) -> None:
    """Refuse a sheet whose few cells span too great an area to load."""
    if area - filled > MAX_EMPTY_CELLS and filled < MIN_FILLED_SHARE * area:
        raise UserError(
            f"The sheet {sheet!r} has cells far from its others, as far as {cell_name(*farthest)}. Delete them, or "
            "copy the table to a new workbook."
        )
