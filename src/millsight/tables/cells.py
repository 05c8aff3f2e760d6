"""One column's cells as text, with the ways that people write a blank."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import TypeGuard

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from millsight.errors import UserError
from millsight.findings import Remedy
from millsight.preparation.encoder import text_of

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
NOT_WORDS = BLANKS | NO_VALUE
VALUE = re.compile(
    r"[-+−(<>€$£¥ ]*[.,]?\d([\d.,:/'’+-]|\s(?=\d{3}|\d\d?[:.]\d\d))*"  # Digits, as in a number or a date.
    r"([eET][+-]?\d[\d:.+Z-]*)?(\s?[%€)]|\s[^\W\d_]{1,3}|\s?°.?)?"  # An exponent or a time, and a unit.
)
NOT_SHOWN_AS_DIGITS = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*\]')  # Literal text, spacing and colours in a number format.
INVISIBLE = "[\\x00\u200b\ufeff]"
MAX_EXAMPLES = 3
MAX_EXAMPLE_CHARACTERS = 40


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
        """A float that carries its format."""
        cell = super().__new__(cls, value)
        cell.number_format = number_format
        return cell

    @property
    def is_percent(self) -> bool:
        """Whether the sheet shows a hundred times what it stores."""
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


def is_number(cell: object) -> TypeGuard[float]:
    """Whether a cell is stored as a number, as True and False are not."""
    return isinstance(cell, float | int | np.integer | np.floating | Decimal) and not isinstance(cell, bool)


def is_value(cell: object) -> bool:
    """Whether a cell looks like a number or a date."""
    if isinstance(cell, str):
        return bool(VALUE.fullmatch(unicodedata.normalize("NFKC", cell).strip()))
    if is_number(cell):
        return cell == cell  # Only NaN differs from itself.
    return isinstance(cell, datetime.date | datetime.time | datetime.timedelta)


def as_text(column: pd.Series) -> pd.Series:
    """The `text_of` each cell, with "" for a blank."""
    if isinstance(column.dtype, pd.StringDtype):
        return column.fillna("")
    return pd.Series(map(text_of, column.tolist()), index=column.index, dtype="str")


def distinct_texts(column: pd.Series) -> list[str]:
    """Each of a column's values once, as a message names it."""
    return [text or "blank" for text in as_text(column).unique()]


def spelling(text: str) -> str:
    """What two spellings of one category have in common."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


@dataclass(frozen=True, eq=False)
class Cells:
    """A column as it was typed. Text is parsed once for each distinct value, and `spread` back over the rows."""

    name: str
    raw: pd.Series  # Indexed by row number.
    blanks: frozenset[str] = BLANKS

    @property
    def is_text(self) -> bool:
        """Whether the column can hold only text, as that of a text file does."""
        return isinstance(self.raw.dtype, pd.StringDtype)

    @cached_property
    def types(self) -> set[type]:
        """The types of the cells, in a column that can hold several."""
        return set(map(type, self.raw.tolist())) if self.raw.dtype == object else set()

    @cached_property
    def has_percent_format(self) -> bool:
        """Whether the sheet shows any of the numbers as a percentage."""
        return Formatted in self.types and any(isinstance(cell, Formatted) and cell.is_percent for cell in self.raw)

    def unformatted(self) -> "Cells":
        """With each number as the sheet stores it, whatever it shows."""
        if Formatted not in self.types:
            return self
        bare = [float(cell) if isinstance(cell, Formatted) else cell for cell in self.raw]
        return Cells(self.name, pd.Series(bare, index=self.raw.index, dtype=object), self.blanks)

    def check_calculated(self) -> None:
        """Refuse a column with formulas that have no result."""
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
        if self.is_text:
            return np.full(len(self.raw), np.nan)
        cells = self.raw.tolist()
        if self.types == {float}:
            return np.array(cells)
        if self.has_percent_format:
            cells = [cell.shown if isinstance(cell, Formatted) else cell for cell in cells]
        return np.array([cell if is_number(cell) else np.nan for cell in cells], dtype=float)

    @property
    def codes(self) -> np.ndarray:
        """Each row's position among the distinct texts."""
        return self._factorized[0]

    @cached_property
    def distinct(self) -> pd.Series:
        """The distinct texts, trimmed, and with "" for a blank."""
        text = pd.Series(self._factorized[1], dtype="str").str.replace(INVISIBLE, "", regex=True).str.strip()
        if text.str.startswith('="').any():  # How exports guard leading zeros.
            text = text.str.replace(r'^="([^"]*)"$', r"\1", regex=True)
        if not text.str.isascii().all():
            text = text.str.normalize("NFC")
        lower = text.str.lower()
        is_blank = lower.isin(self.blanks)
        if (lower == "+").any():  # The levels of a designed experiment.
            is_blank &= lower != "-"
        return text.mask(is_blank, "")

    @cached_property
    def values(self) -> pd.Series:
        """The distinct texts, to be read as numbers or dates: plain digits and signs, and "" for any blank."""
        text = self.distinct.mask(self.distinct.str.lower().isin(NO_VALUE), "")
        if not text.str.isascii().all():
            text = text.str.normalize("NFKC").str.replace("[−–]", "-", regex=True).str.replace("’", "'")
        return text

    @cached_property
    def filled(self) -> np.ndarray:
        """The rows that are not blank, if the column is one of numbers or dates."""
        return self.spread(self.values != "")

    def spread(self, distinct: ArrayLike) -> np.ndarray:
        """One item for each row, from one for each distinct text."""
        return np.asarray(distinct)[self.codes]

    @property
    def ignore_remedy(self) -> Remedy:
        """To leave this column out."""
        return Remedy("To leave the column out", "data.ignore", (self.name,))

    @property
    def category_remedy(self) -> Remedy:
        """To read this column as names."""
        return Remedy("If it holds names", "data.categories", (self.name,))

    def refusal(
        self, rows: np.ndarray, problem: str, advice: str = "", *, remedies: Iterable[Remedy] = ()
    ) -> UserError:
        """An error that names this column and the first of the marked rows, with their values."""
        marked = self.raw[rows]
        examples = [
            f"row {line}: {text_of(cell)[:MAX_EXAMPLE_CHARACTERS]!r}"
            for line, cell in marked.head(MAX_EXAMPLES).items()
        ]
        if len(marked) > MAX_EXAMPLES:
            examples.append(f"and {len(marked) - MAX_EXAMPLES:,} more")
        return UserError(f"Column {self.name!r} {problem} ({', '.join(examples)}). {advice}".strip(), remedies)

    @cached_property
    def _factorized(self) -> tuple[np.ndarray, pd.Index]:
        return pd.factorize(as_text(self.raw))
