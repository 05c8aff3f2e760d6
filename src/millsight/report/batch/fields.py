"""A field for each column that a model reads, with its unit and usual range, and how what is typed there is read."""

import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import pandas as pd

from millsight.advise.controls import training_ranges
from millsight.bundle.bundle import Bundle
from millsight.bundle.ranges import Range
from millsight.errors import UserError
from millsight.preparation.encoder import text_of
from millsight.tables.formats import Format
from millsight.tables.reading import conform
from millsight.wording import compact

MAX_CHOICES = 200  # A category with more levels is typed.
PERCENT = 100
BARE_NUMBER = re.compile(r"[-+−]?[\d.,]+")


@dataclass(frozen=True, kw_only=True)
class Field:
    """One column of the user's table."""

    name: str
    format: Format
    seen: Range | None = None  # In training.

    @property
    def key(self) -> str:
        """Its name in a form. A page that outlives its model cannot send a value to the wrong column by it."""
        return f"c{zlib.crc32(self.name.encode()):08x}"

    @property
    def is_share(self) -> bool:
        """Whether the table wrote 12% for what the model knows as 0.12."""
        return self.format.get("unit") == "%" and not self.format.get("whole_percent")

    @property
    def unit(self) -> str:
        """The one in its cells, or under its name. One in its name shows there."""
        if self.format.get("clock"):
            return "h"
        return self.format.get("unit") or self.format.get("stated_unit", "")

    @property
    def levels(self) -> tuple[str, ...]:
        """What to choose from, for a category."""
        if self.seen is None or "levels" not in self.seen or self.format.get("kind") == "date":
            return ()
        return tuple(map(text_of, self.seen["levels"])) if len(self.seen["levels"]) <= MAX_CHOICES else ()

    @property
    def usual(self) -> str:
        """The range that training saw, for a number."""
        if self.seen is None or "levels" in self.seen:
            return ""
        return f"{self.as_typed(self.seen['low'])} to {self.as_typed(self.seen['high'])} {self.unit}".strip()

    def as_typed(self, value: float) -> str:
        """A number, as the user's table would write it."""
        return compact(PERCENT * value if self.is_share else value).replace(".", self.format.get("decimal") or ".")

    def as_cell(self, text: str) -> str | None:
        """What the table would hold. A field that is marked with % takes 12 for 12%."""
        cell = text.strip()
        return f"{cell}%" if self.is_share and BARE_NUMBER.fullmatch(cell) else cell or None

    def read(self, text: str) -> object:
        """As the reader takes it. If that fails or gives a blank, the error says what to type."""
        cells = pd.DataFrame({self.name: [self.as_cell(text)]})
        with suppress(UserError):
            value = conform(cells, {self.name: self.format | {"optional": False}}).iloc[0, 0]
            if not pd.isna(value) or self.format["kind"] == "text":
                return value
        if self.format["kind"] == "date":
            raise UserError("Type a date, such as 2024-01-31.")
        example = self.seen["high"] if self.seen is not None and "high" in self.seen else 2.5
        raise UserError(f"Type a number{f' in {self.unit}' if self.unit else ''}, such as {self.as_typed(example)}.")

    def number(self, text: str) -> float | None:
        """As `read`, with None for an empty field."""
        return float(cast(float, self.read(text))) if text.strip() else None


def fields_of(bundle: Bundle) -> list[Field]:
    """In the table's order, without the column that only names a batch."""
    ranges = training_ranges(bundle)
    names = [name for name in bundle.formats if name != bundle.key]
    return [Field(name=name, format=bundle.formats[name], seen=ranges.get(name)) for name in names]


def target_field(bundle: Bundle) -> Field:
    """For results and their limits. A target that a formula makes has no format of its own."""
    return Field(name=bundle.target, format=bundle.target_format or Format(kind="number"))
