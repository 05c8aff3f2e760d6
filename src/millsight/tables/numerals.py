"""Numbers as they are written: decimal marks, thousands, signs, units and percentages."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from millsight.tables.cells import Cells
from millsight.tables.source import Format

OTHER = {".": ",", ",": "."}
UNIT = r'[%‰°€$£¥]\pL?|"|[\pL°][\pL/·.%°]*[23]?'
PARTS = (
    r"^'?(?P<open>\()?(?P<sign>[+-])? ?(?P<money>[€$£¥])? ?(?P<minus>-)?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?[.,]?(?:[eE][+-]?\d+)?)(?P<after>-)?"
    rf"(?P<gap> *)(?P<unit>{UNIT})?(?P<close>\))?$"
)
EITHER = r"[1-9]\d{0,2}[.,]\d{3}"  # A fraction or a whole number, by the decimal mark.
BARE_UNITS = '" % ‰ ° °C °F € $ £ ¥ mm cm μm nm kg mg g ml s ms min h rpm bar Pa kPa MPa cN tex Hz kW ppm'.split()  # noqa: SIM905


def extract(text: pd.Series, pattern: str) -> pd.DataFrame:
    """The pattern's named groups, with "" where they do not match."""
    found = pc.extract_regex(pa.array(text), pattern)
    parts = pa.table(found.flatten(), names=[field.name for field in found.type])
    return parts.to_pandas().fillna("")


def floats(text: pd.Series) -> np.ndarray:
    return pc.cast(pa.array(text.mask(text == "")), pa.float64()).to_numpy(zero_copy_only=False)


def typical(values: np.ndarray) -> float:
    """The usual size of the values that are not zero."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(np.median(sizes[:: len(sizes) // 1000 + 1])) if len(sizes) else 0.0


def nearer(first: np.ndarray, second: np.ndarray, size: float) -> bool:
    """Whether the first reading is nearer to this size than the second, by ratio."""
    return (size**2 > typical(first) * typical(second)) == (typical(first) > typical(second))


@dataclass(frozen=True, eq=False)
class Numerals:
    """A column's readings as numbers, under either decimal mark."""

    cells: Cells

    @cached_property
    def written(self) -> str:
        """The mark that `plain` takes for decimal: a comma if the first cells have one."""
        return "," if any("," in cell for cell in self.cells.raw.array[:200].tolist() if isinstance(cell, str)) else "."

    @cached_property
    def plain(self) -> np.ndarray | None:
        """The short cut: the values, if all are stored as numbers or have only digits, a sign and one decimal mark."""
        raw = self.cells.raw
        if self.cells.has_percent_format:
            return None
        if not isinstance(raw.dtype, pd.StringDtype):
            others = raw[np.isnan(self.cells.stored)].dropna()
            return self.cells.stored if all(isinstance(cell, str) and not cell for cell in others) else None
        text = pa.array(raw)
        try:
            self._cast(text[:20])  # A cast that fails is slow, so fail on a few cells.
            return self._cast(text)
        except pa.ArrowInvalid:
            return None

    def _cast(self, text: pa.Array) -> np.ndarray:
        text = pc.utf8_trim_whitespace(text)
        blank = pc.is_in(pc.ascii_lower(text), pa.array(list(self.cells.blanks), text.type))
        text = pc.if_else(blank, pa.scalar(None, text.type), text)
        if self.written == ",":
            text = pc.replace_substring(pc.replace_substring(text, ".", "point"), ",", ".")
        return pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False)

    @cached_property
    def parts(self) -> pd.DataFrame:
        parts = extract(self.cells.values, PARTS)
        code = (parts["unit"] != "") & (parts["gap"] == "") & ~parts["unit"].isin(BARE_UNITS)
        code &= ~parts["digits"].str.contains("[.,]")  # 20M and 3A are names, where 2.5V is a number.
        parts["digits"] = parts["digits"].mask(code | ((parts["open"] == "") != (parts["close"] == "")), "")
        parts["unit"] = (parts["money"] + parts["unit"]).mask(parts["digits"] == "", "")
        return parts

    @cached_property
    def readings(self) -> dict[str, np.ndarray]:
        """For each decimal mark, each row's value, or NaN."""
        parts, stored = self.parts, self.cells.stored
        negative = (parts["sign"] == "-") | (parts["open"] + parts["minus"] + parts["after"] != "")
        readings = {}
        for mark, other in OTHER.items():
            grouped = rf"[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}})+|[1-9]\d?(?:,\d\d)+{'[,]' if mark == '.' else 'x'}\d{{3}}"
            valid = parts["digits"].str.fullmatch(rf"(?:{grouped}|\d*)(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?")
            digits = parts["digits"].where(valid, "").str.replace(f"[{other}' ]", "", regex=True).str.replace(",", ".")
            values = self.cells.spread(floats(digits) * np.where(negative, -1, 1))
            readings[mark] = np.where(np.isnan(stored), values, stored)
        return readings

    @cached_property
    def filled(self) -> np.ndarray:
        return self.cells.spread(self.cells.values != "")

    @cached_property
    def numeric(self) -> bool:
        """Whether the column is meant as numbers, though some cells may be damaged."""
        if self.plain is not None:
            return True
        sample = self.cells.raw.dropna()
        if len(sample) > 2000 and not Numerals(Cells("", sample[:: len(sample) // 1000], self.cells.blanks)).numeric:
            return False
        text, units = self.cells.values, self.parts["unit"]
        like = (self.parts["digits"] != "") & (self.parts["digits"].str.count(r"[.,]\d{1,2}[.,]") == 0)
        if units[units != ""].nunique() > 1 and like.sum() <= 10 and not text.str.contains(r"\d[.,]\d").any():
            like &= units == ""  # "1 red" and "2 blue".
        like |= text.str.match(r"[<>≤≥~≈]=? ?-?[.,]?\d|-?\d[\d.,]* ?(±|\+/-|[×x*] ?10\^| 1/\pL)|-?\d[.,]\d+D[+-]\d")
        if not self.filled.any():
            return not (self.cells.factors[1].str.lower() == "none").any()
        by_row = self.cells.spread(like).sum() / self.filled.sum()
        return bool(by_row > 0.5 or (like.sum() >= 5 and like.sum() >= 0.7 * (text != "").sum()))

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark that this column's own cells show, if they show one."""
        if self.plain is not None:
            raw = self.cells.raw
            if not isinstance(raw.dtype, pd.StringDtype):
                return None
            pointed = raw[np.isfinite(self.plain) & raw.str.contains(self.written, regex=False)].head(2000)
            return None if pointed.str.fullmatch(rf"\s*[+-]?{EITHER}\s*").all() else self.written
        votes = {
            mark: (
                self.cells.spread(self.parts["digits"].str.contains(mark, regex=False))
                & np.isfinite(self.readings[mark])
                & np.isnan(self.readings[other])
            ).sum()
            for mark, other in OTHER.items()
        }
        return max(votes, key=votes.__getitem__) if any(votes.values()) else None

    def read(self, marks: set[str], separator: str | None, trained: Format | None) -> tuple[np.ndarray, Format]:
        """The values and their format. `marks` are the decimal marks that the file's columns show."""
        if self.plain is not None:
            usual = not trained or (trained.get("decimal") != "," and separator != ";")
            settled = marks == {self.written} or (not marks and self.written == "." and usual)
            if settled or not isinstance(self.cells.raw.dtype, pd.StringDtype) or self.mark:
                return self.plain, {"decimal": self.written}
        mark = self.mark or self._undecided_mark(marks, separator, trained)
        values = self.readings[mark]
        if (stray := self.filled & np.isnan(values)).any():
            raise self.cells.refusal(
                stray,
                "holds numbers, but some cells cannot be read as one",
                "Correct or empty those cells, or list them as blanks in data.read.missing=[...]. "
                "Use --ignore to leave the column out, or --category if it holds names. "
                "To leave out rows, list them in data.read.skip_rows=[...].",
            )
        self._check_lost_marks(values, mark)
        values, about_unit = self._without_unit(values, trained)
        return values, {"decimal": mark} | about_unit

    def _undecided_mark(self, marks: set[str], separator: str | None, trained: Format | None) -> str:
        if len(marks) == 1:
            return next(iter(marks))
        point, comma = self.readings["."], self.readings[","]
        if np.isnan(point).sum() != np.isnan(comma).sum():
            return "." if np.isnan(point).sum() < np.isnan(comma).sum() else ","
        doubtful = np.isfinite(point) & np.isfinite(comma) & (point != comma)
        if not doubtful.any():
            return "."
        if trained:
            size = trained.get("typical")
            return ("." if nearer(point, comma, size) else ",") if size else trained.get("decimal", ".")
        if not marks and separator == ";" and self.written == ",":
            return ","
        raise self.cells.refusal(
            doubtful,
            "could hold fractions or thousands",
            "Name the decimal mark: data.read.decimal=comma or data.read.decimal=point.",
        )

    def _check_lost_marks(self, values: np.ndarray, mark: str) -> None:
        """A spreadsheet in the wrong locale turns 1.412698315 into 1.412.698.315, beside neighbours such as 1,41."""
        grouped = self.cells.spread(self.parts["digits"].str.fullmatch(rf"\d+(?:[{OTHER[mark]}]\d{{3}}){{2,}}"))
        fractions = values[np.isfinite(values) & (values != np.round(values))]
        if grouped.any() and len(fractions) and np.abs(values[grouped]).min() > 1e4 * np.abs(fractions).max():
            fix = "Export the file again from its source, or leave the column out with --ignore."
            raise self.cells.refusal(grouped, "has numbers that lost their decimal mark", fix)

    def _without_unit(self, values: np.ndarray, trained: Format | None) -> tuple[np.ndarray, Format]:
        """Check that there is one unit, and give it as part of a format."""
        if (self.parts["unit"] == "").all():
            return values, {}
        units = self.cells.spread(self.parts["unit"])
        marked = units != ""
        unit = (trained or {}).get("unit") or pd.Series(units[marked]).mode()[0]
        rare = not trained and unit != "%" and marked.sum() < self.filled.sum() / 2 and unit not in BARE_UNITS
        if (odd := marked if rare else marked & (units != unit)).any():
            fix = "Give every cell in one unit, or use --ignore to leave the column out, or --category for names."
            raise self.cells.refusal(odd, "holds numbers, but some cells have another unit or text", fix)
        if unit != "%":
            return values, {"unit": unit}
        whole = self._keeps_percent_whole(values, marked, trained)
        if not whole:
            values = np.where(marked, np.round(values / 100, 14), values)
        return values, {"unit": unit, "whole_percent": whole}

    def _keeps_percent_whole(self, values: np.ndarray, marked: np.ndarray, trained: Format | None) -> bool:
        """12% is 0.12, as in a spreadsheet, unless training, the other values or the name say 12."""
        if trained and "whole_percent" in trained:
            return trained["whole_percent"]
        size = trained.get("typical") if trained else typical(values[~marked])
        return nearer(values[marked], values[marked] / 100, size) if size else "%" in self.cells.name
