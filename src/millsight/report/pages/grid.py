"""A table as the texts that a page shows."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from millsight.evaluation.metrics import METRIC_TITLES
from millsight.report.figures.input_cells import is_numeric
from millsight.wording import number, percent

MAX_ROWS = 40  # The artifacts hold the rest.
MAX_PHONE_COLUMNS = 4
HEADINGS = METRIC_TITLES | {
    "rmse_se": "±",
    "brier_se": "±",
    "p_plain_t_test": "p, plain t-test",
    "p_corrected": "p, corrected",
    "p_holm": "p, Holm",
}
SHARE_ENDINGS = ("precision", "coverage", "share of folds", "rate")  # Of the rule tables' columns of shares.
TARGET_COLUMNS = ("actual", "prediction")  # Their cells are the user's own values.


@dataclass(frozen=True, kw_only=True)
class Grid:
    """What the templates' `table` takes."""

    headings: list[str]
    is_numeric: list[bool]
    rows: list[tuple[str, ...]]
    n_more_rows: int

    LONG_LETTERS: ClassVar[int] = 24  # A cell of more is given room to wrap.

    @property
    def is_wide(self) -> bool:
        """Whether its columns would not fit side by side on a phone."""
        has_long_text = any(len(text) > self.LONG_LETTERS for row in self.rows for text in row)
        return len(self.headings) > (2 if has_long_text else MAX_PHONE_COLUMNS)


def grid(table: pd.DataFrame, *, most: int = MAX_ROWS, verbatim: bool = False) -> Grid:
    """The first rows. With `verbatim`, the headings are the user's names, and the cells the user's values."""
    columns = [column for _, column in table.head(most).items()]
    texts = [_texts(column, verbatim=verbatim) for column in columns]
    return Grid(
        headings=list(table) if verbatim else [_heading(name) for name in table],
        is_numeric=[is_numeric(column) for column in columns],
        rows=list(zip(*texts, strict=True)),
        n_more_rows=max(0, len(table) - most),
    )


def _heading(name: str) -> str:
    return HEADINGS.get(name, name.replace("_", " ").capitalize())


def _texts(column: pd.Series, *, verbatim: bool) -> list[str]:
    name = str(column.name)
    holds_user_values = verbatim or name in TARGET_COLUMNS
    holds_shares = not verbatim and name.endswith(SHARE_ENDINGS) and " " in name
    is_whole = column.dtype.kind == "f" and (column.dropna() % 1 == 0).all()

    def text(value: object) -> str:
        if pd.isna(value):
            return "–"
        if isinstance(value, bool | np.bool_) and not holds_user_values:
            return "yes" if value else "no"
        if not isinstance(value, float):
            return str(value)
        if holds_shares:
            return percent(value)
        if is_whole:
            return f"{value:.0f}"
        return number(value, digits=4 if holds_user_values else 3)

    return [text(value) for value in column.tolist()]
