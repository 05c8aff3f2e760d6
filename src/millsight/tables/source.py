"""What the user may say about a file, the limits on its size, and the file once it is read."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.findings import Finding

Format = dict[str, Any]
LIMITS = {"rows": 1_000_000, "columns": 10_000, "cells": 100_000_000, "bytes": 1_500_000_000}


@dataclass(frozen=True)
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
        for name in ("missing", "not_missing", "sentinels", "text", "numbers", "skip_rows"):
            if (value := getattr(self, name)) is not None or name != "sentinels":
                items = () if value is None else (value,) if isinstance(value, str | int | float) else tuple(value)
                kind = {"sentinels": float, "skip_rows": int}.get(name, str)
                try:
                    object.__setattr__(self, name, tuple(map(kind, items)))
                except (TypeError, ValueError):
                    raise UserError(f"data.read.{name} must be a list of numbers, not {value!r}.") from None
        spelt: dict[Any, str] = {"point": ".", "comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
        for name in ("separator", "decimal"):
            object.__setattr__(self, name, spelt.get(getattr(self, name), getattr(self, name)))
        for name, valid, allowed in (
            ("separator", len(str(self.separator).encode()) == 1, "comma, semicolon, tab, space or one character"),
            ("decimal", self.decimal in (".", ","), "point or comma"),
            ("totals", self.totals in ("drop", "keep"), "drop or keep"),
            ("hidden", self.hidden in ("drop", "keep"), "drop or keep"),
            ("header", isinstance(self.header, int) and self.header >= 0, "a row number, or false"),
            ("units", isinstance(self.units, bool), "true or false"),
            ("day_first", isinstance(self.day_first, bool), "true or false"),
        ):
            if getattr(self, name) is not None and not valid:
                raise UserError(f"data.read.{name} must be {allowed}, not {getattr(self, name)!r}.")

    def for_joined(self) -> "ReadOptions":
        """Those that are about how cells are written, and not about one file's layout or columns."""
        shared = ("decimal", "day_first", "missing", "not_missing", "sentinels", "totals", "hidden")
        return ReadOptions(**{name: getattr(self, name) for name in shared})


@dataclass(frozen=True, eq=False)
class Source:
    """A table as Millsight understands it, beside the cells as they were typed."""

    table: pd.DataFrame  # Float, text and datetime columns.
    formats: dict[str, Format]  # How each column was read, so that prediction can do the same.
    cells: pd.DataFrame  # Every column, under the file's own names.
    lines: np.ndarray  # Each row's number in the file, as a spreadsheet shows it.
    findings: tuple[Finding, ...] = ()
    positions: dict[str, int] = field(default_factory=dict)  # Where each column of `table` is in `cells`.
    headings: tuple[str, ...] = ()  # The names of `cells` as they were typed.
    separator: str | None = None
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
    found = re.fullmatch(r"(.+\.(?:xls[xmb]?|ods))#(.+)", str(whole), re.IGNORECASE)
    return (Path(found[1]), found[2]) if found and not whole.exists() else (whole, None)
