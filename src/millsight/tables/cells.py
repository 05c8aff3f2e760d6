"""One column's cells as text, with the ways that people write a blank."""

import datetime
import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.wording import listing

BLANKS = frozenset(
    {"", "?", "-", "--", "---", "–", "—", "n/a", "n.a.", "na", "nan", "nat", "<na>", "null", "\\n", "(blank)"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
    | {"#nv", "#wert!", "#zahl!", "#bezug!", "#n/d", "#valeur!", "#¡valor!", "#¡div/0!", "#uncalculated"}
)
# Among numbers or dates these are blanks too. Among categories, "none" is an answer.
NO_VALUE = frozenset(
    {"none", "missing", ".", "/", "k.a.", "inf", "+inf", "-inf", "infinity", "-infinity"}
    | {"1.#inf", "-1.#inf", "1.#qnan", "-1.#ind", "0000-00-00", "0000-00-00 00:00:00", "00.00.0000", "00/00/0000"}
)
VALUE = re.compile(
    r"[-+−(<>€$£¥ ]*[.,]?\d([\d.,:/'’+-]|\s(?=\d{3}|\d\d?[:.]\d\d))*"  # Digits, as in a number or a date.
    r"([eET][+-]?\d[\d:.+Z-]*)?(\s?[%€)]|\s[^\W\d_]{1,3}|\s?°.?)?"  # An exponent or a time, and a unit.
)
NOT_SHOWN_AS_DIGITS = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*\]')  # Literal text, spacing and colours in a number format.


class _Uncalculated(str):
    """The type of a formula's cell that has no result, which no typed text has."""


UNCALCULATED = _Uncalculated("#UNCALCULATED")
CALCULATE_IT = "Open the workbook in Excel or LibreOffice, let it recalculate, and save it."


class Formatted(float):
    """A sheet's number with a format that changes what it says, as a percentage or with leading zeros.

    >>> [str(Formatted(0.092, "0.0%")), str(Formatted(42, "00000"))]
    ['9.2%', '00042']
    """

    __slots__ = ("number_format",)
    number_format: str

    def __new__(cls, value: float, number_format: str = "") -> "Formatted":
        cell = super().__new__(cls, value)
        cell.number_format = number_format
        return cell

    @property
    def is_percent(self) -> bool:
        return "%" in self.number_format

    @property
    def shown(self) -> float:
        """The number before any percent sign, with all its digits."""
        return float(f"{self * 100:.15g}") if self.is_percent else float(self)

    def __str__(self) -> str:
        digits = repr(self.shown).removesuffix(".0")
        if self.is_percent:
            return f"{digits}%"
        return digits.zfill(len(self.number_format)) if digits.isdecimal() else digits


def changes_meaning(number_format: str) -> bool:
    """Whether a cell with this format is to be `Formatted`.

    >>> [changes_meaning(code) for code in ("0.0%", "00000", "0.00", '0.0"%"')]
    [True, True, False, False]
    """
    return "%" in NOT_SHOWN_AS_DIGITS.sub("", number_format) or bool(re.fullmatch("00+", number_format))


def is_number(cell: Any) -> bool:
    return isinstance(cell, float | int | np.integer | np.floating | Decimal) and not isinstance(cell, bool)


def is_value(cell: Any) -> bool:
    """Whether a cell looks like a number or a date."""
    if isinstance(cell, str):
        return bool(VALUE.fullmatch(unicodedata.normalize("NFKC", cell).strip()))
    return (is_number(cell) and cell == cell) or isinstance(cell, datetime.date | datetime.time | datetime.timedelta)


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
    def types(self) -> set[type]:
        """The types of the cells, in a column that can hold several."""
        return set(map(type, self.raw.tolist())) if self.raw.dtype == object else set()

    @cached_property
    def has_percent_format(self) -> bool:
        return Formatted in self.types and any(isinstance(cell, Formatted) and cell.is_percent for cell in self.raw)

    def unformatted(self) -> "Cells":
        """With each number as the sheet stores it, whatever it shows."""
        if Formatted not in self.types:
            return self
        bare = [float(cell) if isinstance(cell, Formatted) else cell for cell in self.raw]
        return Cells(self.name, pd.Series(bare, index=self.raw.index, dtype=object), self.blanks)

    def check_calculated(self) -> None:
        if _Uncalculated in self.types:
            rows = np.array([cell is UNCALCULATED for cell in self.raw])
            raise self.refusal(rows, "has formulas that were never calculated", CALCULATE_IT)

    @cached_property
    def stored(self) -> np.ndarray:
        """The cells that hold a number and not text, so have no decimal mark to doubt. NaN elsewhere.

        A percentage is the number that is shown, as it is in text.
        """
        if self.raw.dtype.kind in "fiu":
            return self.raw.to_numpy(dtype=float, na_value=np.nan)
        if isinstance(self.raw.dtype, pd.StringDtype):
            return np.full(len(self.raw), np.nan)
        cells = self.raw.tolist()
        if self.types == {float}:
            return np.array(cells)
        if self.has_percent_format:
            cells = [cell.shown if isinstance(cell, Formatted) else cell for cell in cells]
        return np.array([cell if is_number(cell) else np.nan for cell in cells], dtype=float)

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
