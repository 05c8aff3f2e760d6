"""The form for one batch: what it shows, and how it is read once it is sent."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from millsight.bundle.bundle import Bundle
from millsight.dataset.spec import Spec
from millsight.errors import UserError
from millsight.report.batch.answer import Answer, answer_for
from millsight.report.batch.fields import Field, fields_of, target_field
from millsight.tables.plain import plain_cell
from millsight.tables.reading import conform
from millsight.wording import series

COMPONENTS = "components"  # These four are names in the form, beside the fields' keys.
ADD = "add"
LOW = "lowest"
HIGH = "highest"
FIRST_COMPONENTS = 2
MAX_COMPONENTS = 50
MAX_OPEN_FIELDS = 24  # Of more, only the model's main inputs are in sight at first.
MAX_CELL_CHARACTERS = 1000
BATCH_NAME = "1"  # Which reads as a number or as text.


class Entry(NamedTuple):
    """A field in its place in the form."""

    key: str
    field: Field


@dataclass(frozen=True, kw_only=True)
class BatchForm:
    """A model's form, with the texts that were sent and what came of them. Errors are by key, or "" for the whole."""

    bundle: Bundle
    typed: Mapping[str, str] = field(default_factory=dict)
    n_components: int = FIRST_COMPONENTS
    errors: Mapping[str, str] = field(default_factory=dict)
    answer: Answer | None = None
    rows: pd.DataFrame | None = None  # The answered batch, as a table that `predict` reads.
    spec: Spec | None = None
    focus: str = ""  # The key of the field that the cursor should go to.

    @cached_property
    def _fields(self) -> list[Field]:
        return fields_of(self.bundle)

    @cached_property
    def shared(self) -> list[Entry]:
        """The fields of the whole batch."""
        assembly = self.bundle.assembly if self.bundle.key else None
        return [Entry(one.key, one) for one in self._fields if assembly is None or one.name in assembly.per_batch]

    @cached_property
    def components(self) -> list[list[Entry]]:
        """The fields of each component, where several rows make a batch."""
        of_batch = {entry.key for entry in self.shared}
        own = [one for one in self._fields if one.key not in of_batch]
        numbers = range(1, self.n_components + 1) if own else ()
        return [[Entry(f"{one.key}-{number}", one) for one in own] for number in numbers]

    @cached_property
    def minor(self) -> list[Entry]:
        """Those of the `shared` fields that a long form folds away."""
        routine = self.bundle.routine
        if routine is None or len(self.shared) <= MAX_OPEN_FIELDS:
            return []
        main = {*routine.numbers, *routine.levels}
        minor = [entry for entry in self.shared if entry.field.name not in main]
        return minor if len(minor) < len(self.shared) else []

    @property
    def limits(self) -> dict[str, Entry]:
        """By label. They are asked for only if the model is of a quantity, and has no specification."""
        if self.bundle.classes or self.bundle.spec is not None:
            return {}
        target = target_field(self.bundle)
        return {"Lowest that passes": Entry(LOW, target), "Highest that passes": Entry(HIGH, target)}

    @property
    def can_add(self) -> bool:
        """Whether there is room for another component."""
        return bool(self.components) and self.n_components < MAX_COMPONENTS

    def cell(self, entry: Entry) -> str | None:
        """What was typed there, as a table would hold it."""
        return entry.field.as_cell(self.typed.get(entry.key, ""))


def sent_form(bundle: Bundle, typed: Mapping[str, str]) -> BatchForm:
    """The form as it should come back: with an answer, with errors, or with one more component."""
    count = typed.get(COMPONENTS, "")
    n_components = int(count) if count in map(str, range(1, MAX_COMPONENTS + 1)) else FIRST_COMPONENTS
    texts = {key: text[:MAX_CELL_CHARACTERS] for key, text in typed.items()}
    form = BatchForm(bundle=bundle, typed=texts, n_components=n_components)
    if ADD in typed and form.can_add:
        longer = replace(form, n_components=n_components + 1)
        return replace(longer, focus=longer.components[-1][0].key)
    try:
        with np.errstate(all="ignore"):  # An absurd cell overflows, and the batch is then out of range.
            return _answered(form)
    except UserError as error:
        errors = _faults(form) or {"": error.message}
        return replace(form, errors=errors, focus=next(iter(errors)))


def _answered(form: BatchForm) -> BatchForm:
    bundle = form.bundle
    used = _used_components(form) or [[]]
    cells = pd.DataFrame(
        {one.field.name: plain_cell(form.cell(one), one.field.format) for one in (*form.shared, *own)} for own in used
    )
    if cells.isna().all(axis=None):
        raise UserError("Nothing is filled in yet. Type this batch's values.")
    if form.components and not used[0]:
        raise UserError("Fill in at least one component.")
    if bundle.key:
        cells.insert(0, bundle.key, BATCH_NAME)
    rows = conform(cells, {name: found | {"optional": False} for name, found in bundle.formats.items()})
    spec = bundle.limits(*(target.number(form.typed.get(key, "")) for key, target in form.limits.values()))
    answer = answer_for(bundle, bundle.assemble(rows), spec=spec)
    if blank := rows.columns[rows.isna().any()].tolist():
        caution = f"Left blank: {series(blank)}. The answer is less sure without {'it' if len(blank) == 1 else 'them'}."
        answer = replace(answer, cautions=[*answer.cautions, caution])
    return replace(form, answer=answer, rows=rows, spec=spec)


def _used_components(form: BatchForm) -> list[list[Entry]]:
    return [entries for entries in form.components if any(map(form.cell, entries))]


def _faults(form: BatchForm) -> dict[str, str]:
    """Each field that is to blame, with what to type there."""
    weight = form.bundle.assembly.weight if form.bundle.assembly else None
    of_components = [entry for entries in _used_components(form) for entry in entries]
    faults = {}
    for entry in (*form.shared, *of_components, *form.limits.values()):
        cell = form.cell(entry)
        try:
            if cell is not None:
                entry.field.read(cell)
        except UserError as error:
            faults[entry.key] = error.message
        if entry.field.name == weight and (cell is None or cell.startswith("-")):
            faults[entry.key] = "Each component needs this, as zero or more."
    return faults
