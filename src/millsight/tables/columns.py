"""Decide what each column holds, or read it again as an earlier file's column was read."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from millsight.errors import UserError
from millsight.findings import Finding
from millsight.tables.blanks.blanking import Blanked, numbers_among, without
from millsight.tables.blanks.dropouts import find_dropouts
from millsight.tables.blanks.levels import find_codes
from millsight.tables.categories import read_category
from millsight.tables.cells import BLANKS, Cells
from millsight.tables.clock import read_clock
from millsight.tables.counted_dates import dates_from_numbers
from millsight.tables.dates import MOMENT, read_dates
from millsight.tables.flags import as_ones_and_zeros, mixes_booleans
from millsight.tables.formats import Format, Formats
from millsight.tables.notes import Note
from millsight.tables.numerals import Numerals, is_code
from millsight.tables.source import ReadOptions
from millsight.tables.units import typical
from millsight.tables.vocabulary import names_a_lot, names_a_row

Values: TypeAlias = np.ndarray | ExtensionArray

MIN_DISTINCT_SHARE = 0.95  # Of the rows, for a column that names them.


class ColumnReader:
    """Reads the columns of one table, which share a decimal mark, and notes what it did.

    Parameters
    ----------
    raw : mapping of str to Series
        Each column's cells, indexed by row number.
    options : ReadOptions
        Overrides for the reader's decisions.
    separator : str, optional
        The file's, if it is delimited text.
    trained : mapping of str to Format, optional
        How an earlier file's columns were read. Without it, the reader decides.
    lenient : collection of str
        Columns whose damage is no reason to refuse.
    results : collection of str
        Columns in which a rare zero may be what happened, such as the target.
    """

    def __init__(
        self,
        raw: Mapping[str, pd.Series],
        options: ReadOptions,
        *,
        separator: str | None = None,
        trained: Formats | None = None,
        lenient: Collection[str] = (),
        results: Collection[str] = (),
    ) -> None:
        self.options = options
        self.separator = separator
        self.trained = trained or {}
        self.lenient = lenient
        self.results = results
        self.missing_numbers = numbers_among(options.missing)
        self.notes: dict[Note, list[str]] = defaultdict(list)
        self.blanked = Blanked()
        self.columns = {name: Numerals(self._cells(name, cells)) for name, cells in raw.items()}
        self.marks = {options.decimal} if options.decimal else self._shown_marks()

    def read(self) -> tuple[dict[str, Values], dict[str, Format]]:
        """Each column's values and format."""
        values = {}
        formats = {}
        for name, column in self.columns.items():
            values[name], formats[name] = self._read_column(column)
            self._record_options(formats[name])
        numbers = {
            name: without(values[name], self.missing_numbers) for name in values if formats[name]["kind"] == "number"
        }
        sentinels = self._sentinels(numbers, values, formats)
        for name in numbers:
            values[name] = self.blanked.blank(name, numbers[name], sentinels[name])
            if not self.trained:
                _record_numbers(formats[name], values[name], [*sentinels[name], *self.missing_numbers])
        return values, formats

    def findings(self) -> list[Finding]:
        """What `read` decided that the user should know."""
        return [note.finding(names) for note, names in self.notes.items()] + self.blanked.findings()

    def _cells(self, name: str, raw: pd.Series) -> Cells:
        trained = self.trained.get(name)
        more = _markers(self.options.missing)
        fewer = _markers(self.options.not_missing)
        if trained is not None:
            more |= _markers(trained.get("missing", ()))
            fewer |= _markers(trained.get("not_missing", ()))
        cells = Cells(name, raw, blanks=((BLANKS | more) - fewer) | {""})
        if trained is not None and not trained.get("as_shown"):
            return cells.unformatted()
        return cells

    def _shown_marks(self) -> set[str]:
        """The decimal marks that the columns of numbers show."""
        marks: set[str] = set()
        for name, column in self.columns.items():
            was_text = name in self.trained and self.trained[name]["kind"] == "text"
            if was_text or name in self.lenient or name in self.options.text or not column.numeric:
                continue
            could_show_another = column.plain is None or column.written not in marks
            if could_show_another and column.mark:
                marks.add(column.mark)
        return marks

    def _read_column(self, column: Numerals) -> tuple[Values, Format]:
        name = column.cells.name
        trained = self.trained.get(name)
        try:
            column.cells.check_calculated()
            if trained is None:
                return self._decide(column)
            return self._as_trained(column, trained), trained.copy()
        except UserError:
            if name not in self.lenient:
                raise
        if trained is None:
            return self._text(column.cells)
        return _readable_part(column, trained), trained.copy()

    def _record_options(self, column_format: Format) -> None:
        if not self.trained:
            column_format["as_shown"] = True
        if self.options.missing:
            column_format["missing"] = list(self.options.missing)
        if self.options.not_missing:
            column_format["not_missing"] = list(self.options.not_missing)

    def _decide(self, column: Numerals) -> tuple[Values, Format]:
        cells = column.cells
        dtype = cells.raw.dtype
        if cells.name in self.options.numbers:
            return self._number(column)
        if cells.name in self.options.text or isinstance(dtype, pd.CategoricalDtype) or dtype.kind == "b":
            return self._text(cells)
        if dtype.kind == "M":
            return _without_zone(cells.raw), Format(kind="date")
        if column.plain is not None:
            return self._number_code_or_date(column)
        if mixes_booleans(cells.distinct):
            return self._text(cells)
        dates = None if names_a_lot(cells.name) else self._dates(cells)
        if dates is not None:
            return dates
        hours = read_clock(cells)
        if hours is not None:
            self.notes[Note.CLOCK].append(cells.name)
            return hours, Format(kind="number", clock=True)
        if _holds_labels(cells) or not column.numeric:
            return self._text(cells)
        return self._number_code_or_date(column)

    def _number_code_or_date(self, column: Numerals) -> tuple[Values, Format]:
        cells = column.cells
        values, column_format = self._number(column)
        values = without(values, self.missing_numbers)
        if is_code(cells, values):
            self.notes[Note.CODE].append(cells.name)
            return self._text(cells)
        moments = None if names_a_lot(cells.name) else dates_from_numbers(cells.name, values)
        if moments is not None:
            self.notes[Note.COUNTED_DATE].append(cells.name)
            return moments, Format(kind="date")
        return values, column_format

    def _as_trained(self, column: Numerals, trained: Format) -> Values:
        if trained["kind"] == "text":
            return self._text(column.cells, trained)[0]
        if trained["kind"] == "number":
            return self._as_trained_number(column, trained)
        return self._as_trained_date(column, trained)

    def _as_trained_number(self, column: Numerals, trained: Format) -> np.ndarray:
        if trained.get("flag") and column.plain is None:
            answers = as_ones_and_zeros(column.cells)
            if answers is not None:
                return answers
        if trained.get("clock"):
            hours = read_clock(column.cells)
            if hours is not None:
                return hours
        return column.read(self.marks, self.separator, trained)[0]

    def _as_trained_date(self, column: Numerals, trained: Format) -> np.ndarray:
        cells = column.cells
        if cells.raw.dtype.kind == "M":
            return _without_zone(cells.raw)
        if column.plain is not None:
            counts = without(column.plain, [*self.missing_numbers, *numbers_among(trained.get("missing", ()))])
            moments = dates_from_numbers("", counts, expected=True)
            if moments is not None:
                return moments
        dates = self._dates(cells, usual_day_first=trained.get("day_first"))
        if dates is not None:
            return dates[0]
        if cells.filled.any():
            raise cells.refusal(cells.filled, "held dates in training, but not here", "Write them as 2024-01-31.")
        return _no_dates(cells)

    def _dates(self, cells: Cells, *, usual_day_first: bool | None = None) -> tuple[np.ndarray, Format] | None:
        dates = read_dates(cells, day_first=self.options.day_first, usual_day_first=usual_day_first)
        if dates is None:
            return None
        _, column_format = dates
        if column_format.get("year_first"):
            self.notes[Note.YEAR_FIRST].append(cells.name)
        elif column_format["day_first"] is None and cells.values.str.match(r"\d\d?[-/]\d\d?[-/]").any():
            self.notes[Note.DAY_FIRST].append(cells.name)
        return dates

    def _number(self, column: Numerals) -> tuple[np.ndarray, Format]:
        values, column_format = column.read(self.marks, self.separator, trained=None)
        name = column.cells.name
        if column_format["decimal"] == "," and column.written == ",":
            self.notes[Note.DECIMAL_COMMA].append(name)
        elif self.separator == ";" and not self.marks and (np.floor(values) < values).any():
            self.notes[Note.DECIMAL_POINT].append(name)
        if "unit" in column_format:
            self.notes[Note.PERCENT if column_format["unit"] == "%" else Note.UNIT].append(name)
        return values, column_format

    def _text(self, cells: Cells, trained: Format | None = None) -> tuple[Values, Format]:
        category = read_category(cells, trained)
        if category.had_dittos:
            self.notes[Note.DITTO].append(cells.name)
        if category.had_other_spellings:
            self.notes[Note.SPELLING].append(cells.name)
        return category.values, category.column_format

    def _sentinels(
        self, numbers: dict[str, np.ndarray], values: dict[str, Values], formats: Formats
    ) -> Mapping[str, Sequence[float]]:
        """The numbers that are blanks in each column: as the user says, as in training, or as the table shows."""
        stated = self.options.sentinels
        if stated is not None:
            return {name: [*stated, *numbers_among(formats[name].get("missing", ()))] for name in numbers}
        if self.trained:
            return {name: formats[name].get("sentinels", []) for name in numbers}
        labels = {name: pd.factorize(values[name])[0] for name in values if formats[name]["kind"] == "text"}
        codes = find_codes(numbers, labels=labels, results=self.results)
        measured = {name: without(numbers[name], codes.blanks[name]) for name in numbers}
        zeros = find_dropouts(measured, labels=labels, results=self.results)
        self.blanked.kept_levels = codes.kept
        self.blanked.kept_zeros = zeros.kept
        return {name: [*codes.blanks[name], *zeros.dropouts.get(name, ())] for name in numbers}


def _markers(texts: Iterable[str]) -> set[str]:
    return {text.strip().lower() for text in texts}


def _holds_labels(cells: Cells) -> bool:
    """Whether the column is named as lots or as rows, and has no fraction to show that it is a measurement."""
    names_each_row = names_a_row(cells.name) and len(cells.values) > MIN_DISTINCT_SHARE * len(cells.raw)
    return (names_a_lot(cells.name) or names_each_row) and not cells.values.str.contains(r"\d[.,]\d").any()


def _readable_part(column: Numerals, trained: Format) -> np.ndarray:
    """What is left of a damaged column that a prediction does not depend on."""
    if trained["kind"] == "date":
        return _no_dates(column.cells)
    return column.readings[column.mark or trained.get("decimal", ".")]


def _record_numbers(column_format: Format, values: np.ndarray, sentinels: list[float]) -> None:
    """Add what prediction needs to know of a column of numbers."""
    column_format["sentinels"] = sorted(set(sentinels))
    column_format["typical"] = typical(values)
    if column_format["typical"] == 1 and np.isin(values[np.isfinite(values)], (0, 1)).all():
        column_format["flag"] = True


def _without_zone(moments: pd.Series) -> np.ndarray:
    in_utc = moments.dt.tz_convert(None) if moments.dt.tz else moments
    return in_utc.to_numpy(MOMENT)


def _no_dates(cells: Cells) -> np.ndarray:
    return np.full(len(cells.raw), "NaT", dtype=MOMENT)
