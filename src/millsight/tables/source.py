"""What the user may say about a file, the limits on its size, and the file once it is read."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.findings import Finding
from millsight.tables.formats import Format
from millsight.tables.settings import as_name, as_tuple, wrong_value

PREFIX = "data.read."
LIMITS = {"rows": 1_000_000, "columns": 10_000, "cells": 100_000_000, "bytes": 1_500_000_000}
NAMED_MARKS = {"point": ".", "comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
NO_SEPARATORS = '"\r\n\0'


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """An override for each of the reader's decisions. None lets the reader decide."""

    sheet: str | int | None = None  # A name, or a position from 1.
    header: int | bool | None = None  # The row of names, from 1. False or 0: there is none.
    units: bool | None = None  # Whether the row under the names holds units.
    separator: str | None = None  # One character, "tab" or "space".
    decimal: str | None = None  # "point" or "comma", or the mark itself.
    day_first: bool | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()  # More ways to write a blank.
    not_missing: tuple[str, ...] = ()  # Text that only looks like a blank, such as NA for North America.
    sentinels: tuple[float, ...] | None = None  # Numbers that mean a blank. Empty: none do.
    text: tuple[str, ...] = ()  # Columns to read as categories.
    numbers: tuple[str, ...] = ()  # Columns to read as numbers.
    skip_rows: tuple[int, ...] = ()  # Rows of the file to leave out, from 1.
    totals: str | None = None  # "drop" or "keep" the rows that look like totals.
    hidden: str | None = None  # "drop" or "keep" a sheet's hidden rows and columns.

    def __post_init__(self) -> None:
        for name in ("missing", "not_missing", "text", "numbers"):
            self._set(name, as_tuple(PREFIX + name, getattr(self, name), as_name, items="texts"))
        self._set("skip_rows", as_tuple(PREFIX + "skip_rows", self.skip_rows, int, items="numbers"))
        if self.sentinels is not None:
            self._set("sentinels", as_tuple(PREFIX + "sentinels", self.sentinels, float, items="numbers"))
        for name in ("separator", "decimal"):
            mark = getattr(self, name)
            if isinstance(mark, str) and mark in NAMED_MARKS:
                self._set(name, NAMED_MARKS[mark])
        self._check()

    def for_joined(self) -> "ReadOptions":
        """Those that are about how cells are written, and not about one file's layout or columns."""
        return ReadOptions(
            decimal=self.decimal,
            day_first=self.day_first,
            missing=self.missing,
            not_missing=self.not_missing,
            sentinels=self.sentinels,
            totals=self.totals,
            hidden=self.hidden,
        )

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _check(self) -> None:
        for name, is_valid, allowed, placeholder in (
            ("separator", _is_separator(self.separator), "comma, semicolon, tab, space or one character", "MARK"),
            ("decimal", _is_among(self.decimal, ".", ","), "point or comma", "point|comma"),
            ("totals", _is_among(self.totals, "drop", "keep"), "drop or keep", "drop|keep"),
            ("hidden", _is_among(self.hidden, "drop", "keep"), "drop or keep", "drop|keep"),
            ("header", isinstance(self.header, int) and self.header >= 0, "a row number, or false", "ROW"),
            ("units", isinstance(self.units, bool), "true or false", "true|false"),
            ("day_first", isinstance(self.day_first, bool), "true or false", "true|false"),
            ("sheet", np.isscalar(self.sheet), "a sheet's name or position", "NAME"),
            ("encoding", np.isscalar(self.encoding), "an encoding's name", "NAME"),
        ):
            value = getattr(self, name)
            if value is not None and not is_valid:
                raise wrong_value(PREFIX + name, value, allowed=allowed, placeholder=placeholder)


@dataclass(frozen=True, eq=False, kw_only=True)
class Source:
    """A table as Millsight understands it, beside the cells as they were typed."""

    table: pd.DataFrame  # Float, text and datetime columns.
    formats: dict[str, Format]  # How each column was read, so that prediction can do the same.
    cells: pd.DataFrame  # Every column, under the file's own names.
    lines: np.ndarray  # Each row's number in the file, as a spreadsheet shows it.
    findings: tuple[Finding, ...] = ()
    positions: dict[str, int] = field(default_factory=dict)  # Where each column of `table` is in `cells`.
    headings: tuple[str, ...] = ()  # The names of `cells` as they were typed.
    separator: str | None = None  # None unless the file is delimited text.
    decimal: str = "."
    path: Path | None = None


def check_size(file_name: str, **sizes: int) -> None:
    """Refuse a file beyond any of the `LIMITS`."""
    for name, size in sizes.items():
        if size > LIMITS[name]:
            raise UserError(
                f"{file_name} is over the limit of {LIMITS[name]:,} {name}. Save the part that you need as a new file."
            )


def split_sheet(path: str | os.PathLike[str]) -> tuple[Path, str | None]:
    """The file and the sheet in `FILE#SHEET`, unless a file has that whole name."""
    whole = Path(path).expanduser()
    found = re.fullmatch(r"(?P<file>.+\.(?:xls[xmb]?|ods))#(?P<sheet>.+)", str(whole), re.IGNORECASE)
    if found is None or whole.exists():
        return whole, None
    return Path(found["file"]), found["sheet"]


def _is_separator(value: object) -> bool:
    return isinstance(value, str) and len(value) == 1 and value.isascii() and value not in NO_SEPARATORS


def _is_among(value: object, *choices: str) -> bool:
    return isinstance(value, str) and value in choices
