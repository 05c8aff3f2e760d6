"""The settings for reading files, which prediction takes as well as training."""

import codecs
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Literal

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, StrictInt

from millsight.errors import UserError
from millsight.wording import did_you_mean
from millsight.workflows.settings.arguments import as_words
from millsight.workflows.settings.fields import (
    Name,
    Names,
    OptionalSwitch,
    Section,
    Text,
    WholeNumber,
    as_list,
    expecting,
    unexpected,
    validated,
)

READ_PREFIX = "data.read."
JOIN_KEY = "data.join"


def _known_encoding(name: str | None) -> str | None:
    try:
        codecs.lookup(name or "ascii")
    except LookupError:
        raise unexpected("an encoding's name, such as cp1252") from None
    return name


Numbers = Annotated[tuple[float, ...], BeforeValidator(as_list)]
DropOrKeep = Annotated[Literal["drop", "keep"] | None, expecting("drop or keep")]


class ReadSettings(Section):
    """An override for each of the reader's decisions. Null lets the reader decide."""

    sheet: Annotated[StrictInt | Text | None, expecting("a sheet's name or position")] = Field(
        default=None, description="The workbook's sheet: its name, or its position from 1."
    )
    header: Annotated[WholeNumber | StrictBool | None, expecting("a row number, or false")] = Field(
        default=None, description="The row that holds the columns' names, from 1, or false if there is none."
    )
    units: OptionalSwitch = Field(default=None, description="Whether the row under the names holds units.")
    separator: Name = Field(default=None, description="Between cells: comma, semicolon, tab, space or one character.")
    decimal: Annotated[Literal["point", "comma", ".", ","] | None, expecting("point or comma")] = Field(
        default=None, description="The decimal mark."
    )
    day_first: OptionalSwitch = Field(default=None, description="Whether 03/04 is the third of April.")
    encoding: Annotated[Name, AfterValidator(_known_encoding)] = Field(
        default=None, description="A text file's encoding, such as cp1252 or gbk."
    )
    missing: Names = Field(default=(), description="More ways to write a blank.")
    not_missing: Names = Field(default=(), description="Text that only looks like a blank, such as NA.")
    sentinels: Annotated[Numbers | None, expecting("a list of numbers")] = Field(
        default=None, description="Numbers that mean a blank, such as -999. An empty list says that none does."
    )
    text: Names = Field(default=(), description="Columns to read as categories.")
    numbers: Names = Field(default=(), description="Columns to read as numbers.")
    skip_rows: Annotated[tuple[WholeNumber, ...], BeforeValidator(as_list), expecting("a list of row numbers")] = Field(
        default=(), description="Rows of the file to leave out, from 1."
    )
    totals: DropOrKeep = Field(default=None, description="What to do with rows that look like totals.")
    hidden: DropOrKeep = Field(default=None, description="What to do with a sheet's hidden rows and columns.")


class FileSettings(Section):
    """How to read a table, and which files to join to it."""

    read: ReadSettings = Field(default_factory=ReadSettings, description="How to read the files.")
    join: Names = Field(default=(), description="Other files to take columns from.")

    @classmethod
    def from_overrides(
        cls, overrides: Sequence[str] = (), *, sheet: str | int | None = None, join: Sequence[object] = ()
    ) -> "FileSettings":
        """From words such as `data.read.decimal=comma`. It needs no Hydra, which takes long to load."""
        words = as_words("overrides", overrides, example="data.read.decimal=comma")
        values = dict(map(_parse_override, words))
        files = [*map(str, as_list(join)), *as_list(values.pop(JOIN_KEY, None))]
        read = {"sheet": sheet} | {key.removeprefix(READ_PREFIX): value for key, value in values.items()}
        return validated(cls, {"read": read, "join": files}, prefix="data.")


def _parse_override(override: str) -> tuple[str, object]:
    known = [JOIN_KEY, *sorted(READ_PREFIX + name for name in ReadSettings.model_fields)]
    key, _, text = override.partition("=")
    if key not in known:
        offer = did_you_mean(key, known, otherwise=f"Those are: {', '.join(known)}.")
        raise UserError(f"{key!r} is not a setting for reading a file. {offer}")
    loader = yaml.BaseLoader if key.endswith("missing") else yaml.SafeLoader  # There `off` is a word, and 1.10 not 1.1.
    with suppress(yaml.YAMLError, ValueError):
        return key, yaml.load(text, loader)
    return key, text
