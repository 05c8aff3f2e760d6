"""One column's cells as text, with the ways that people write a blank."""

import datetime
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from millsight.data.names import listing
from millsight.errors import UserError

BLANKS = frozenset(
    {"", "?", "-", "--", "---", "–", "—", "n/a", "n.a.", "na", "nan", "nat", "<na>", "null", "\\n", "(blank)"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
    | {"#nv", "#wert!", "#zahl!", "#bezug!", "#n/d", "#valeur!", "#¡valor!", "#¡div/0!"}
)
# Among numbers or dates these are blanks too. Among categories, "none" is an answer.
NO_VALUE = frozenset(
    {"none", "missing", ".", "/", "k.a.", "inf", "+inf", "-inf", "infinity", "-infinity"}
    | {"1.#inf", "-1.#inf", "1.#qnan", "-1.#ind", "0000-00-00", "0000-00-00 00:00:00", "00.00.0000", "00/00/0000"}
)


def is_number(cell: Any) -> bool:
    return isinstance(cell, float | int | np.integer | np.floating | Decimal) and not isinstance(cell, bool)


def text_of(cell: Any) -> str:
    """A cell of any type as text.

    >>> [text_of(cell) for cell in (3.0, 0.5, None, True, datetime.timedelta(hours=25, minutes=5))]
    ['3', '0.5', '', 'True', '25:05:00']
    """
    if isinstance(cell, str):
        return cell
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell).removesuffix(".0")


def as_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype):
        return column.fillna("")
    return pd.Series(map(text_of, column.tolist()), index=column.index, dtype="str")


def spelling(text: str) -> str:
    """What two spellings of one category have in common."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


@dataclass(frozen=True, eq=False)
class Cells:
    """A column as it was typed. Text is parsed once for each distinct value, and `spread` back over the rows."""

    name: str
    raw: pd.Series  # Indexed by row number.
    blanks: frozenset[str] = BLANKS

    @cached_property
    def stored(self) -> np.ndarray:
        """The cells that hold a number and not text, so have no decimal mark to doubt. NaN elsewhere."""
        if self.raw.dtype.kind in "fiu":
            return self.raw.to_numpy(dtype=float, na_value=np.nan)
        if isinstance(self.raw.dtype, pd.StringDtype):
            return np.full(len(self.raw), np.nan)
        return np.array([cell if is_number(cell) else np.nan for cell in self.raw.tolist()], dtype=float)

    @cached_property
    def factors(self) -> tuple[np.ndarray, pd.Series]:
        codes, distinct = pd.factorize(as_text(self.raw))
        trimmed = pd.Series(distinct, dtype="str").str.replace("[\\x00\u200b\ufeff]", "", regex=True).str.strip()
        if trimmed.str.startswith('="').any():  # How exports guard leading zeros.
            trimmed = trimmed.str.replace(r'^="([^"]*)"$', r"\1", regex=True)
        if not trimmed.str.isascii().all():
            trimmed = trimmed.str.normalize("NFC")
        lower = trimmed.str.lower()
        signs = (lower == "-") & (lower == "+").any()  # The low level of a designed experiment.
        return codes, trimmed.mask(lower.isin(self.blanks) & ~signs, "")

    @cached_property
    def values(self) -> pd.Series:
        """The distinct texts, to be read as numbers or dates: plain digits and signs, and "" for any blank."""
        text = self.factors[1]
        text = text.mask(text.str.lower().isin(NO_VALUE), "")
        if not text.str.isascii().all():
            text = text.str.normalize("NFKC").str.replace("[−–]", "-", regex=True).str.replace("’", "'")
        return text

    def spread(self, distinct: Any) -> np.ndarray:
        return np.asarray(distinct)[self.factors[0]]

    def refusal(self, rows: np.ndarray, problem: str, fix: str) -> UserError:
        """An error that names this column and the first of the marked rows, with their values."""
        bad = self.raw[rows]
        examples = ", ".join(f"row {line}: {listing([text_of(cell)[:40]])}" for line, cell in bad.head(3).items())
        more = f", and {len(bad) - 3:,} more" if len(bad) > 3 else ""
        return UserError(f"Column {self.name!r} {problem} ({examples}{more}). {fix}")
