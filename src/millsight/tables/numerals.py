"""Numbers as they are written: decimal marks, thousands and signs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from millsight.findings import Remedy
from millsight.tables.cells import Cells
from millsight.tables.formats import Format
from millsight.tables.patterns import extract, floats, matches
from millsight.tables.units import BARE_UNITS, as_shares, keeps_percent_whole, nearer, one_unit

OTHER_MARK = {".": ",", ",": "."}
UNIT = r'[%‰°€$£¥]\pL?|"|[\pL°][\pL/·.%°]*[23]?'
PARTS = (
    r"^'?(?P<open>\()?(?P<sign>[+-])? ?(?P<money>[€$£¥])? ?(?P<minus>-)?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?[.,]?(?:[eE][+-]?\d+)?)(?P<after>-)?"
    rf"(?P<gap> *)(?P<unit>{UNIT})?(?P<close>\))?$"
)
GROUPED = {  # Whole numbers with their thousands marked, for each decimal mark.
    ".": r"[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}",  # Also 12,34,567, as in India.
    ",": r"[1-9]\d{0,2}(?:[.' ]\d{3})+",
}
FRACTION_OR_THOUSANDS = r"[1-9]\d{0,2}[.,]\d{3}"
MEANT_AS_A_NUMBER = (  # Such as <0.5, 3 ± 1, 2 x 10^3 and 1.5D+02, which cannot be read as one.
    r"^(?:[<>≤≥~≈]=? ?-?[.,]?\d|-?\d[\d.,]* ?(±|\+/-|[×x*] ?10\^| 1/\pL)|-?\d[.,]\d+D[+-]\d)"
)
MAX_EXACT_DIGITS = 15  # That a float keeps.
ROWS_SEARCHED_FOR_A_COMMA = 200
ROWS_SEARCHED_FOR_A_FRACTION = 2000
TRIAL_CAST_ROWS = 20
SAMPLE_ROWS = 1000
MAX_NUMBERED_NAMES = 10
MIN_DISTINCT_NUMBERS = 5
MIN_SHARE_OF_DISTINCT_TEXTS = 0.7
LOST_MARK_RATIO = 1e4  # Of a number with several marks to the greatest fraction beside it.


@dataclass(frozen=True, eq=False)
class Numerals:
    """A column's readings as numbers, under either decimal mark."""

    cells: Cells

    @cached_property
    def written(self) -> str:
        """The mark that `plain` takes for decimal: a comma if the first cells have one."""
        first = self.cells.raw.array[:ROWS_SEARCHED_FOR_A_COMMA].tolist()
        has_comma = any("," in cell for cell in first if isinstance(cell, str))
        return "," if has_comma else "."

    @cached_property
    def plain(self) -> np.ndarray | None:
        """The short cut: the values, if all are stored as numbers or have only digits, a sign and one decimal mark."""
        if self.cells.has_percent_format:
            return None
        if not self.cells.is_text:
            others = self.cells.raw[np.isnan(self.cells.stored)].dropna()
            are_empty = all(isinstance(cell, str) and not cell for cell in others)
            return self.cells.stored if are_empty else None
        text = pa.array(self.cells.raw)
        try:
            self._cast(text[:TRIAL_CAST_ROWS])  # A cast that fails is slow, so fail on a few cells.
            return self._cast(text)
        except pa.ArrowInvalid:
            return None

    @cached_property
    def parts(self) -> pd.DataFrame:
        """The `PARTS` of each distinct text. One that is no number has no digits and no unit."""
        parts = extract(self.cells.values, PARTS)
        ends_in_letters = (parts["unit"] != "") & (parts["gap"] == "") & ~parts["unit"].isin(BARE_UNITS)
        is_name = ends_in_letters & ~parts["digits"].str.contains("[.,]")  # 20M and 3A, where 2.5V is a number.
        has_one_bracket = (parts["open"] == "") != (parts["close"] == "")
        parts["digits"] = parts["digits"].mask(is_name | has_one_bracket, "")
        parts["unit"] = (parts["money"] + parts["unit"]).mask(parts["digits"] == "", "")
        return parts

    @cached_property
    def readings(self) -> dict[str, np.ndarray]:
        """For each decimal mark, each row's value, or NaN."""
        parts = self.parts
        stored = self.cells.stored
        is_negative = (parts["sign"] == "-") | (parts["open"] + parts["minus"] + parts["after"] != "")
        readings = {}
        for mark in OTHER_MARK:
            sizes = _unsigned(parts["digits"], mark)
            values = self.cells.spread(np.where(is_negative, -sizes, sizes))
            readings[mark] = np.where(np.isnan(stored), values, stored)
        return readings

    @cached_property
    def numeric(self) -> bool:
        """Whether the column is meant as numbers, though some cells may be damaged."""
        if self.plain is not None:
            return True
        if self._has_sample_of_text():
            return False
        filled = self.cells.filled
        if not filled.any():
            return not (self.cells.distinct.str.lower() == "none").any()
        like_numbers = self._like_numbers()
        if self.cells.spread(like_numbers).sum() > filled.sum() / 2:
            return True
        distinct_texts = (self.cells.values != "").sum()
        return bool(like_numbers.sum() >= max(MIN_DISTINCT_NUMBERS, MIN_SHARE_OF_DISTINCT_TEXTS * distinct_texts))

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark that this column's own cells show, if they show one."""
        if self.plain is None:
            votes = {mark: self._rows_needing(mark) for mark in OTHER_MARK}
            return max(votes, key=votes.__getitem__) if any(votes.values()) else None
        if not self.cells.is_text:
            return None
        raw = self.cells.raw
        marked = raw[np.isfinite(self.plain) & raw.str.contains(self.written, regex=False)]
        is_doubtful = marked.head(ROWS_SEARCHED_FOR_A_FRACTION).str.fullmatch(rf"\s*[+-]?{FRACTION_OR_THOUSANDS}\s*")
        return None if is_doubtful.all() else self.written

    def read(self, marks: set[str], separator: str | None, trained: Format | None) -> tuple[np.ndarray, Format]:
        """The values and their format. `marks` are the decimal marks that the file's columns show."""
        if self.plain is not None and self._is_written_mark_sure(marks, separator, trained):
            return self.plain, Format(kind="number", decimal=self.written)
        mark = self.mark or self._undecided_mark(marks, separator, trained)
        values = self.readings[mark]
        self._check_readable(values)
        self._check_lost_marks(values, mark)
        column_format = Format(kind="number", decimal=mark)
        if (self.parts["unit"] == "").all():
            return values, column_format

        units = self.cells.spread(self.parts["unit"])
        column_format["unit"] = one_unit(self.cells, units, trained)
        if column_format["unit"] != "%":
            return values, column_format
        has_sign = units != ""
        is_whole = keeps_percent_whole(self.cells.name, values, has_sign=has_sign, trained=trained)
        column_format["whole_percent"] = is_whole
        return (values if is_whole else as_shares(values, has_sign=has_sign)), column_format

    def _cast(self, text: pa.Array) -> np.ndarray:
        digits = pc.utf8_trim_whitespace(text)
        is_blank = pc.is_in(pc.ascii_lower(digits), pa.array(list(self.cells.blanks), digits.type))
        digits = pc.if_else(is_blank, pa.scalar(None, digits.type), digits)
        if self.written == ",":
            digits = pc.replace_substring(digits, ".", "point")  # So that the cast fails on thousands.
            digits = pc.replace_substring(digits, ",", ".")
        return pc.cast(digits, pa.float64()).to_numpy(zero_copy_only=False)

    def _has_sample_of_text(self) -> bool:
        """Whether a sample shows a long column not to be numbers, which saves parsing all of it."""
        known = self.cells.raw.dropna()
        if len(known) <= 2 * SAMPLE_ROWS:
            return False
        sample = known[:: len(known) // SAMPLE_ROWS]
        return not Numerals(Cells("", sample, self.cells.blanks)).numeric

    def _like_numbers(self) -> pd.Series:
        """Which of the distinct texts are meant as numbers."""
        text = self.cells.values
        digits = self.parts["digits"]
        units = self.parts["unit"]
        like = (digits != "") & (digits.str.count(r"[.,]\d{1,2}[.,]") == 0)  # 1.2.3 is a version or a date.
        has_several_units = units[units != ""].nunique() > 1
        if has_several_units and like.sum() <= MAX_NUMBERED_NAMES and not text.str.contains(r"\d[.,]\d").any():
            like &= units == ""  # "1 red" and "2 blue".
        return like | matches(text, MEANT_AS_A_NUMBER)

    def _rows_needing(self, mark: str) -> int:
        """How many cells hold this mark, and are numbers only if it is the decimal one."""
        has_mark = self.cells.spread(self.parts["digits"].str.contains(mark, regex=False))
        return int((has_mark & np.isfinite(self.readings[mark]) & np.isnan(self.readings[OTHER_MARK[mark]])).sum())

    def _is_written_mark_sure(self, marks: set[str], separator: str | None, trained: Format | None) -> bool:
        if marks == {self.written}:
            return True
        expects_comma = trained is not None and (trained.get("decimal") == "," or separator == ";")
        if not marks and self.written == "." and not expects_comma:
            return True
        return not self.cells.is_text or self.mark is not None

    def _undecided_mark(self, marks: set[str], separator: str | None, trained: Format | None) -> str:
        """The mark of a column whose own cells show none."""
        if len(marks) == 1:
            return next(iter(marks))
        unread = {mark: int(np.isnan(values).sum()) for mark, values in self.readings.items()}
        if unread["."] != unread[","]:
            return min(unread, key=unread.__getitem__)
        point = self.readings["."]
        comma = self.readings[","]
        doubtful = np.isfinite(point) & np.isfinite(comma) & (point != comma)
        if not doubtful.any():
            return "."
        if trained and trained.get("typical"):
            return "." if nearer(point, comma, trained["typical"]) else ","
        if trained:
            return trained.get("decimal", ".")
        if not marks and separator == ";" and self.written == ",":
            return ","
        remedies = [Remedy("Name the decimal mark", "data.read.decimal", name) for name in ("comma", "point")]
        raise self.cells.refusal(doubtful, "could hold fractions or thousands", remedies=remedies)

    def _check_readable(self, values: np.ndarray) -> None:
        unread = self.cells.filled & np.isnan(values)
        if not unread.any():
            return
        raise self.cells.refusal(
            unread,
            "holds numbers, but some cells cannot be read as one",
            "Correct or empty those cells.",
            remedies=[
                Remedy("To read them as blanks", "data.read.missing", placeholder="[...]"),
                self.cells.ignore_remedy,
                self.cells.category_remedy,
                Remedy("To leave out rows", "data.read.skip_rows", placeholder="[...]"),
            ],
        )

    def _check_lost_marks(self, values: np.ndarray, mark: str) -> None:
        """A spreadsheet in the wrong locale turns 1.412698315 into 1.412.698.315, beside neighbours such as 1,41."""
        millions = rf"\d+(?:[{OTHER_MARK[mark]}]\d{{3}}){{2,}}"
        is_grouped = self.cells.spread(self.parts["digits"].str.fullmatch(millions))
        fractions = values[np.isfinite(values) & (values != np.round(values))]
        if not is_grouped.any() or not len(fractions):
            return
        if np.abs(values[is_grouped]).min() > LOST_MARK_RATIO * np.abs(fractions).max():
            raise self.cells.refusal(
                is_grouped,
                "has numbers that lost their decimal mark",
                "Export the file again from its source.",
                remedies=[self.cells.ignore_remedy],
            )


def is_code(cells: Cells, values: np.ndarray) -> bool:
    """Whether the values are whole numbers with leading zeros, or with more digits than a float keeps."""
    if cells.raw.dtype.kind in "fiu" or (np.floor(values) < values).any():
        return False
    text = cells.raw if cells.is_text else cells.values
    code = rf'[\s="]*(?:0\d+|\d{{{MAX_EXACT_DIGITS + 1},}})[\s"]*'
    return bool(text.str.fullmatch(code).any() and cells.values.str.fullmatch(r"\d*").all())


def _unsigned(digits: pd.Series, mark: str) -> np.ndarray:
    """The numbers that the digits make with this decimal mark, or NaN."""
    is_valid = digits.str.fullmatch(rf"(?:{GROUPED[mark]}|\d*)(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?")
    ungrouped = digits.where(is_valid, "").str.replace(f"[{OTHER_MARK[mark]}' ]", "", regex=True)
    return floats(ungrouped.str.replace(",", "."))
