"""A sheet of runs, as the page for its results shows it, and as it is saved with what was typed."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd

from millsight.advise.next_runs.factors import find_factors
from millsight.app.forms import Form
from millsight.app.site import Site
from millsight.app.tables import cell_texts
from millsight.app.use.terms import as_text, value_of
from millsight.bundle.ranges import ranges_of
from millsight.dataset.proposals import proposal_columns
from millsight.errors import UserError
from millsight.findings import Finding
from millsight.report.batch.fields import PERCENT, Field
from millsight.tables.sheets.workbooks import visible_sheets
from millsight.tables.source import ReadOptions, Source
from millsight.tables.writing import write_table
from millsight.workflows.reading import Reader
from millsight.workflows.settings.reading import FileSettings

RESULT = "result"  # The form's field that lists the results' columns.
CELL = "cell-"  # Begins the name of each result's field.
MAX_ROWS = 300  # The last. A longer sheet is better filled in a spreadsheet.
MAX_OTHER_COLUMNS = 20
MAX_GUESSED_RESULTS = 6

Changes = dict[tuple[str, int], float | str | None]  # By column, and by the row's position.


class Row(NamedTuple):
    """One run on the page."""

    number: int  # From 1.
    settings: list[str]
    results: list[tuple[str, str]]  # Each field's name, and its text in the file.


@dataclass(frozen=True, kw_only=True)
class RunSheet:
    """An uploaded file, and the columns that the user has ticked as results."""

    name: str
    path: str
    settings: FileSettings
    source: Source
    ticked: list[str]

    @classmethod
    def read(cls, site: Site, form: Form) -> Self:
        """The form's `file`."""
        path = site.uploads.path(form.text("file"))
        settings = FileSettings.from_overrides(form.overrides())
        ticked = form.texts(RESULT)
        reader = Reader(workspace=site.workspace(), options=ReadOptions(**settings.read.model_dump()))
        return cls(name=form.text("file"), path=path, settings=settings, source=reader.read(path), ticked=ticked)

    @property
    def findings(self) -> list[Finding]:
        """The reader's. Which sheet was read matters only if there are several."""
        has_several = self.source.path is not None and len(visible_sheets(self.source.path)) > 1
        return [finding for finding in self.source.findings if has_several or finding.kind != "sheet"]

    @cached_property
    def columns(self) -> dict[str, Field]:
        """The user's own, without those that say what was expected of a run."""
        own = self.source.table.drop(columns=proposal_columns(self.source.table.columns))
        ranges = ranges_of(own)
        return {name: Field(name=name, format=self.source.formats[name], seen=ranges[name]) for name in own}

    @cached_property
    def results(self) -> list[Field]:
        """Unless some are ticked: the columns whose last run is blank, or else the last column of numbers."""
        table = self.source.table
        names = [name for name in self.columns if name in self.ticked]
        names = names or [name for name in self.columns if pd.isna(table[name].iloc[-1])][:MAX_GUESSED_RESULTS]
        names = names or [name for name in self.columns if table[name].dtype.kind == "f"][-1:]
        return [self.columns[name] for name in names or list(self.columns)[-1:]]

    @cached_property
    def others(self) -> list[Field]:
        """The columns that are no results."""
        return [field for field in self.columns.values() if field not in self.results]

    @cached_property
    def usual_factors(self) -> list[str]:
        """Those of the `others` that the next runs would vary if the user said nothing."""
        with suppress(UserError):
            return find_factors(self.source.table[[field.name for field in self.others]], named=())
        return []

    @property
    def shown(self) -> list[Field]:
        """The `others` that the page has room for."""
        return self.others[:MAX_OTHER_COLUMNS]

    @cached_property
    def rows(self) -> list[Row]:
        """The runs that the page has room for."""
        table = self.source.table.reset_index(drop=True).tail(MAX_ROWS)
        settings = [self._texts(field, table) for field in self.shown]
        results = [self._texts(field, table) for field in self.results]
        return [
            Row(
                number=position + 1,
                settings=[texts[k] for texts in settings],
                results=[(_cell(one, position), texts[k]) for one, texts in zip(self.results, results, strict=True)],
            )
            for k, position in enumerate(table.index)
        ]

    def typed(self, form: Form) -> Changes:
        """The results that differ from the file's. An emptied one is empty text."""
        changes: Changes = {}
        for k, field in enumerate(self.results):
            fields = {row.number - 1: row.results[k] for row in self.rows}
            is_numeric = _holds_numbers([form.text(name, old) for name, old in fields.values()])
            for position, (name, old) in fields.items():
                text = form.text(name, old)
                if text != old.strip():
                    changes[field.name, position] = value_of(form, name, field) if is_numeric and text else text
        return changes

    def save(self, site: Site, changes: Changes) -> str:
        """As a new workbook among the uploads, whose name it gives."""
        cells = self.source.cells.astype(object)
        numbers = pd.DataFrame(index=range(len(cells)), columns=[field.name for field in self.results], dtype=float)
        for (column, position), value in changes.items():
            if isinstance(value, str):
                cells.iloc[position, self.source.positions[column]] = value
            else:
                numbers.loc[position, column] = value
        source = replace(self.source, cells=cells)
        name = re.sub(r"-\d{1,2}$", "", Path(self.name).stem) + ".xlsx"
        with site.uploads.draft(name) as draft:
            write_table(draft, numbers[[]], source, dict(numbers.dropna(axis=1, how="all").items()))
            return site.uploads.keep(draft, name)

    @staticmethod
    def _texts(field: Field, table: pd.DataFrame) -> list[str]:
        cells = table[field.name]
        if cells.dtype.kind != "f":
            return cell_texts(cells)
        return ["" if pd.isna(value) else as_text(value * PERCENT if field.is_share else value) for value in cells]


def _cell(field: Field, position: int) -> str:
    return f"{CELL}{field.key}-{position}"


def _holds_numbers(texts: list[str]) -> bool:
    """A column with no number in it, such as one of passes and fails, takes any text."""
    return any(re.fullmatch(r"[-+−]?[\d.,]+", text) for text in texts)
