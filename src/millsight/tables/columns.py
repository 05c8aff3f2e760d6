"""Decide what each column holds, or read it again as an earlier file's column was read."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.findings import Finding
from millsight.tables.blanks.blanking import Blanked, numbers_among, without
from millsight.tables.blanks.dropouts import find_dropouts
from millsight.tables.blanks.levels import find_codes
from millsight.tables.cells import BLANKS, Cells, spelling
from millsight.tables.dates import dates_from_numbers, read_clock, read_dates
from millsight.tables.flags import is_flag, meaning_of, mixes_booleans
from millsight.tables.numerals import Numerals, typical
from millsight.tables.source import Format, ReadOptions
from millsight.tables.vocabulary import names_a_lot, names_a_row
from millsight.wording import listing

MAX_SAVED_LEVELS = 2000
DITTOS = ('"', "''", "〃", "”", '-"-', "ditto", "同上")
NOTES = {
    "comma": ("decimal", "Read with a decimal comma", "To change that: data.read.decimal=point."),
    "point": ("decimal", "Points before three digits were read as decimal", "For thousands: data.read.decimal=comma."),
    "percent": ("percent", "12% is 0.12, or 12 if the name has a % or other cells are like 12", ""),
    "unit": ("units", "A unit was taken off the numbers", "If they are names, use --category."),
    "clock": ("clock", "Times were read as hours, so 8:30 is 8.5", "If they are names, use --category."),
    "code": ("codes", "Read as names, for their leading zeros or length", "For numbers: data.read.numbers=[...]."),
    "counted": ("dates", "Numbers were read as dates", "To keep them as numbers: data.read.numbers=[...]."),
    "order": (
        "dates",
        "Read day first; month first gives the same order",
        "To change that: data.read.day_first=false.",
    ),
    "year": ("dates", "Read year first, so 24-01-31 is in 2024", "To change that: data.read.day_first=true."),
    "ditto": ("dittos", "Ditto marks were read as the cell above", ""),
    "spelling": ("spellings", "Spellings that differ only in case or spacing were merged", ""),
}


class ColumnReader:
    """Reads the columns of one table, which share a decimal mark, and notes what it did."""

    def __init__(
        self,
        raw: dict[str, pd.Series],
        options: ReadOptions,
        *,
        separator: str | None = None,
        trained: dict[str, Format] | None = None,
        lenient: Collection[str] = (),
        results: Collection[str] = (),
    ) -> None:
        self.options = options
        self.separator = separator
        self.trained = trained or {}
        self.lenient = lenient
        self.results = results
        self.missing_numbers = numbers_among(options.missing)
        self.notes: dict[str, list[str]] = defaultdict(list)
        self.blanked = Blanked()
        self.columns = {name: Numerals(self._cells(name, cells)) for name, cells in raw.items()}
        self.marks = {options.decimal} if options.decimal else self._marks()

    def read(self) -> tuple[dict[str, Any], dict[str, Format]]:
        """Each column's values and format. A lenient column is never refused."""
        values, formats = {}, {}
        for name, column in self.columns.items():
            try:
                column.cells.check_calculated()
                values[name], formats[name] = self._as_trained(column) if self.trained else self._decide(column)
            except UserError:
                if name not in self.lenient:
                    raise
                values[name], formats[name] = self._salvage(column)
            if not self.trained:
                formats[name]["as_shown"] = True
            formats[name] |= {key: list(v) for key in ("missing", "not_missing") if (v := getattr(self.options, key))}
        numbers = {
            name: without(values[name], self.missing_numbers) for name in values if formats[name]["kind"] == "number"
        }
        sentinels = self._sentinels(numbers, values, formats)
        for name in numbers:
            values[name] = self.blanked.blank(name, numbers[name], sentinels[name])
            if not self.trained:
                formats[name] |= _learned(values[name], [*sentinels[name], *self.missing_numbers])
        return values, formats

    def findings(self) -> list[Finding]:
        findings = [
            Finding(NOTES[key][0], f"{NOTES[key][1]}: {listing(names)}.", NOTES[key][2], tuple(names))
            for key, names in self.notes.items()
        ]
        return findings + self.blanked.findings()

    def _cells(self, name: str, raw: pd.Series) -> Cells:
        """A model whose format lacks `as_shown` learned from the numbers that a sheet stores, so is given those."""
        cells = Cells(name, raw, self._blanks(name))
        return cells.unformatted() if self.trained and not self.trained[name].get("as_shown") else cells

    def _blanks(self, name: str) -> frozenset[str]:
        more, fewer = (
            {text.strip().lower() for text in (*getattr(self.options, key), *self.trained.get(name, {}).get(key, ()))}
            for key in ("missing", "not_missing")
        )
        return (BLANKS | more) - fewer | {""}

    def _marks(self) -> set[str]:
        """The decimal marks that the columns of numbers show."""
        marks: set[str] = set()
        for name, column in self.columns.items():
            if name in self.lenient or name in self.options.text or self.trained.get(name, {}).get("kind") == "text":
                continue
            if column.numeric and (column.plain is None or column.written not in marks) and column.mark:
                marks.add(column.mark)
        return marks

    def _decide(self, column: Numerals) -> tuple[Any, Format]:
        cells, name = column.cells, column.cells.name
        if name in self.options.numbers:
            return self._number(column)
        if name in self.options.text or self._is_category(cells.raw):
            return self._text(cells)
        if cells.raw.dtype.kind == "M":
            return _naive(cells.raw), {"kind": "date"}
        if column.plain is None:
            if mixes_booleans(cells.factors[1]):
                return self._text(cells)
            if not names_a_lot(name) and (dates := self._dates(cells, None)):
                return dates
            if (hours := read_clock(cells)) is not None:
                self.notes["clock"].append(name)
                return hours, {"kind": "number", "clock": True}
            labels = names_a_lot(name) or (names_a_row(name) and len(cells.values) > 0.95 * len(cells.raw))
            if (labels and not cells.values.str.contains(r"\d[.,]\d").any()) or not column.numeric:
                return self._text(cells)
        values, form = self._number(column)
        values = without(values, self.missing_numbers)
        if _is_code(cells, values):
            self.notes["code"].append(name)
            return self._text(cells)
        if not names_a_lot(name) and (moments := dates_from_numbers(name, values)) is not None:
            self.notes["counted"].append(name)
            return moments, {"kind": "date"}
        return values, form

    @staticmethod
    def _is_category(raw: pd.Series) -> bool:
        return isinstance(raw.dtype, pd.CategoricalDtype) or raw.dtype.kind == "b"

    def _as_trained(self, column: Numerals) -> tuple[Any, Format]:
        cells, form = column.cells, self.trained[column.cells.name]
        if form["kind"] == "text":
            return self._text(cells, form.get("levels", ()), flag=form.get("flag", False))[0], dict(form)
        if form["kind"] == "number":
            if form.get("flag") and column.plain is None and (answers := _as_ones_and_zeros(cells)) is not None:
                return answers, dict(form)
            hours = read_clock(cells) if form.get("clock") else None
            return column.read(self.marks, self.separator, form)[0] if hours is None else hours, dict(form)
        if cells.raw.dtype.kind == "M":
            return _naive(cells.raw), dict(form)
        if column.plain is not None:
            counts = without(column.plain, [*self.missing_numbers, *numbers_among(form.get("missing", ()))])
            if (moments := dates_from_numbers("", counts, expected=True)) is not None:
                return moments, dict(form)
        if dates := self._dates(cells, form.get("day_first")):
            return dates[0], dict(form)
        if column.filled.any():
            raise cells.refusal(column.filled, "held dates in training, but not here", "Write them as 2024-01-31.")
        return np.full(len(cells.raw), "NaT", dtype="datetime64[us]"), dict(form)

    def _dates(self, cells: Cells, usual: bool | None) -> tuple[np.ndarray, Format] | None:
        if not (dates := read_dates(cells, self.options.day_first, usual)):
            return None
        if "year_first" in dates[1]:
            self.notes["year"].append(cells.name)
        elif dates[1]["day_first"] is None and cells.values.str.match(r"\d\d?[-/]\d\d?[-/]").any():
            self.notes["order"].append(cells.name)
        return dates

    def _salvage(self, column: Numerals) -> tuple[Any, Format]:
        """A damaged column that nothing depends on: text in training, and its readable cells in prediction."""
        if (form := self.trained.get(column.cells.name)) is None:
            return self._text(column.cells)
        if form["kind"] == "date":
            return np.full(len(column.filled), "NaT", dtype="datetime64[us]"), dict(form)
        return column.readings[column.mark or form.get("decimal", ".")], dict(form)

    def _number(self, column: Numerals) -> tuple[np.ndarray, Format]:
        values, form = column.read(self.marks, self.separator, None)
        name = column.cells.name
        if form["decimal"] == "," and column.written == ",":
            self.notes["comma"].append(name)
        elif self.separator == ";" and not self.marks and (np.floor(values) < values).any():
            self.notes["point"].append(name)
        if "unit" in form:
            self.notes["percent" if form["unit"] == "%" else "unit"].append(name)
        return values, {"kind": "number"} | form

    def _text(self, cells: Cells, known: Collection[str] = (), *, flag: bool = False) -> tuple[Any, Format]:
        """Each category under the spelling that training knew, or else its commonest.

        The known levels of a `flag` stand for every way to write yes and no.
        """
        codes, distinct = cells.factors
        if (dittos := distinct.isin(DITTOS).to_numpy())[codes[1:]].any() and not dittos[codes[0]]:
            self.notes["ditto"].append(cells.name)
            codes = pd.Series(codes).mask(dittos[codes]).ffill().to_numpy(dtype=int)
            distinct = distinct.mask(dittos, "")
        texts = distinct.tolist()
        if flag:
            texts = _as_answers(texts, known)
        elif not self.trained and mixes_booleans(texts):
            texts = _as_answers(texts, sorted(texts, key=len))  # The longest is a word.
        chosen = {spelling(level): level for level in known}
        # A spreadsheet that opens the file turns the name 007 into 7, and a program may write 7.0.
        numbered = {_as_number(level): level for level in known}
        result: list[str | None] = [None] * len(texts)
        for k in np.argsort(-np.bincount(codes, minlength=len(texts)), kind="stable").tolist():
            if (text := texts[k]) and text.lower() not in cells.blanks - {"-"}:
                first = numbered.get(_as_number(text), text) if known else text
                result[k] = chosen.setdefault(spelling(text), first)
        if not self.trained and len(chosen) < len(set(texts) - {""}):
            self.notes["spelling"].append(cells.name)
        levels = list(chosen.values()) if len(chosen) <= MAX_SAVED_LEVELS else []
        form: Format = {"kind": "text", "levels": levels}
        if is_flag(levels):
            form["flag"] = True
        return pd.array(result, dtype="str").take(codes), form

    def _sentinels(
        self, numbers: dict[str, np.ndarray], values: dict[str, Any], formats: dict[str, Format]
    ) -> dict[str, list[float]]:
        """The numbers that are blanks in each column: as the user says, as in training, or as the table shows."""
        if self.options.sentinels is not None:
            said = self.options.sentinels
            return {name: [*said, *numbers_among(formats[name].get("missing", ()))] for name in numbers}
        if self.trained:
            return {name: formats[name].get("sentinels", []) for name in numbers}
        labels = {name: pd.factorize(values[name])[0] for name in values if formats[name]["kind"] == "text"}
        codes = find_codes(numbers, labels=labels, results=self.results)
        measured = {name: without(numbers[name], codes.blanks[name]) for name in numbers}
        zeros = find_dropouts(measured, labels=labels, results=self.results)
        self.blanked.kept_levels = codes.kept
        self.blanked.kept_zeros = zeros.kept
        return {name: [*codes.blanks[name], *zeros.dropouts.get(name, ())] for name in numbers}


def _learned(values: np.ndarray, sentinels: list[float]) -> Format:
    """What prediction needs to know of a column of numbers."""
    form: Format = {"sentinels": sorted(set(sentinels)), "typical": typical(values)}
    if form["typical"] == 1 and np.isin(values[np.isfinite(values)], (0, 1)).all():
        form["flag"] = True
    return form


def _as_answers(texts: list[str], levels: Collection[str]) -> list[str]:
    """The texts, with each yes or no as the last of the levels that means the same."""
    by_meaning = {meaning_of(level): level for level in levels if meaning_of(level) is not None}
    return [by_meaning.get(meaning_of(text), text) for text in texts]


def _as_ones_and_zeros(cells: Cells) -> np.ndarray | None:
    """The cells' numbers, or None unless each is a yes, a no or a blank."""
    meanings = [meaning_of(text) if text else np.nan for text in cells.values]
    return None if None in meanings else cells.spread(np.array(meanings, dtype=float))


def _naive(moments: pd.Series) -> np.ndarray:
    return (moments.dt.tz_convert(None) if moments.dt.tz else moments).to_numpy("datetime64[us]")


def _as_number(text: str) -> str | float:
    try:
        return float(text.replace(",", ".")) if len(text) < 16 else text
    except ValueError:
        return text


def _is_code(cells: Cells, values: np.ndarray) -> bool:
    """Whole numbers with leading zeros, or with more digits than a float keeps."""
    if cells.raw.dtype.kind in "fiu" or (np.floor(values) < values).any():
        return False
    text = cells.raw if isinstance(cells.raw.dtype, pd.StringDtype) else cells.values
    return bool(text.str.fullmatch(r'[\s="]*(?:0\d+|\d{16,})[\s"]*').any() and cells.values.str.fullmatch(r"\d*").all())
