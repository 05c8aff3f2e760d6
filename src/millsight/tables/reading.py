"""The one reader behind training, checking, prediction and `millsight.read_table`."""

import os
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.names import fitting, match_column, nearest
from millsight.preparation.encoder import as_frame
from millsight.tables.cells import CALCULATE_IT, UNCALCULATED
from millsight.tables.columns import ColumnReader
from millsight.tables.delimited import read_delimited
from millsight.tables.layout import find_table
from millsight.tables.sheets.hidden import settle_hidden
from millsight.tables.sheets.markup import Markup
from millsight.tables.sheets.workbooks import read_parquet, read_sheet
from millsight.tables.source import Format, ReadOptions, Source, check_size, split_sheet
from millsight.tables.totals import labelled_totals, unlabelled_total, without_totals
from millsight.wording import listing

__all__ = ["ReadOptions", "Source", "conform", "read_csv_bytes", "read_source", "read_table", "source_from_frame"]

AUTOMATIC = ReadOptions()
Formats = Mapping[str, Format]


@dataclass(frozen=True, kw_only=True)
class _Wanted:
    """What the caller says about the columns, as `read_source` describes it."""

    ignore: Collection[str] = ()
    categories: Collection[str] = ()
    results: Collection[str] = ()
    formats: Formats | None = None


def read_table(
    path: str | os.PathLike[str], *, ignore: Collection[str] = (), results: Collection[str] = (), **options: Any
) -> pd.DataFrame:
    """A CSV, TSV, text, xlsx, xls, ods or Parquet file as float, text and datetime columns.

    The options are the fields of `ReadOptions`. Damage in the columns named in `ignore` is no reason to refuse. In
    those named in `results`, such as the target, a rare zero is what happened and not a sensor's dropout.
    """
    known = [field.name for field in fields(ReadOptions)]
    if unknown := [name for name in options if name not in known]:
        raise UserError(f"There is no reading option {unknown[0]!r}. The options are {', '.join(known)}.")
    return read_source(path, ReadOptions(**options), ignore=ignore, results=results).table


def read_source(
    path: str | os.PathLike[str],
    options: ReadOptions = AUTOMATIC,
    *,
    ignore: Collection[str] = (),
    categories: Collection[str] = (),
    results: Collection[str] = (),
    formats: Formats | None = None,
) -> Source:
    """Read a file.

    Names that the file lacks are passed over, since they may belong to another table.

    Parameters
    ----------
    path : str or path
        The file, or `FILE#SHEET`.
    options : ReadOptions
        Overrides for the reader's decisions.
    ignore : collection of str
        Columns whose damage is no reason to refuse.
    categories : collection of str
        Columns to read as text.
    results : collection of str
        Columns in which a rare zero may be what happened and not a dropout, such as the target.
    formats : mapping of str to Format, optional
        An earlier file's `formats`. Only those columns are read, as they were then.
    """
    path, sheet_name = split_sheet(path)
    wanted = _Wanted(ignore=ignore, categories=categories, results=results, formats=formats)
    separator = None
    markup = None
    try:
        with path.open("rb") as file:
            signature = file.read(4)
        check_size(path.name, bytes=path.stat().st_size)
        if signature == b"PAR1":
            return replace(_from_frame(read_parquet(path), options, wanted), path=path)
        if signature in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            sheet = read_sheet(path, sheet_name or options.sheet)
            grid = sheet.grid
            markup = sheet.markup
            findings = sheet.findings
        else:
            grid, separator, findings = read_delimited(path.read_bytes(), path.name, options)
    except FileNotFoundError:
        raise UserError(f"There is no file {path}. Check its name and folder.") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
    source = _from_grid(grid, options, wanted, separator=separator, markup=markup)
    return replace(source, path=path, findings=(*findings, *source.findings))


def read_csv_bytes(
    data: bytes, options: ReadOptions = AUTOMATIC, *, formats: Formats | None = None, name: str = "The request"
) -> Source:
    """Read delimited text that is held in memory, exactly as a file with these bytes would be read.

    Parameters
    ----------
    data : bytes
        CSV, TSV or space-separated text, in any encoding that a file may have.
    options : ReadOptions
        Overrides for the reader's decisions.
    formats : mapping of str to Format, optional
        A model's `formats`. Only these columns are read, as they were in training.
    name : str, default="The request"
        What messages call the text.

    Returns
    -------
    Source
        Its `table` can be given to `Bundle.predict`.

    Examples
    --------
    >>> read_csv_bytes(b"speed;twist\\n120;1,5\\n").table.to_dict("list")
    {'speed': [120.0], 'twist': [1.5]}
    """
    grid, separator, findings = read_delimited(data, name, options)
    source = _from_grid(grid, options, _Wanted(formats=formats), separator=separator)
    return replace(source, findings=(*findings, *source.findings))


def source_from_frame(
    frame: pd.DataFrame,
    options: ReadOptions = AUTOMATIC,
    *,
    ignore: Collection[str] = (),
    categories: Collection[str] = (),
    results: Collection[str] = (),
    formats: Formats | None = None,
) -> Source:
    """Clean a DataFrame as `read_source` cleans a file's cells. Its rows are numbered from 1."""
    return _from_frame(frame, options, _Wanted(ignore=ignore, categories=categories, results=results, formats=formats))


def conform(frame: pd.DataFrame, formats: Formats) -> pd.DataFrame:
    """The columns in `formats`, read as in training. Numbers, and categories spelt as then, take a short cut."""
    frame = as_frame(frame)
    positions = _locate(headings := frame.columns.tolist(), formats)
    dtypes = frame.dtypes.tolist()
    ready = [name for name, j in positions.items() if formats[name]["kind"] == "number" and dtypes[j].kind in "fiu"]
    wanted = [positions[name] for name in ready]
    block = frame if wanted == list(range(frame.shape[1])) else frame.take(wanted, axis=1)
    values = block.to_numpy(dtype=float, na_value=np.nan)
    if (infinite := np.isinf(values)).any():
        values = np.where(infinite, np.nan, values)
    least = np.fmin.reduce(values, axis=None, initial=np.inf)
    for code in {code for name in ready for code in formats[name].get("sentinels", ())}:
        if code >= least and (coded := values == code).any():
            values = np.where(coded & [code in formats[name].get("sentinels", ()) for name in ready], np.nan, values)
    names = block.columns if [headings[j] for j in wanted] == ready else ready  # Building an index is slow.
    table = pd.DataFrame(values, columns=names, copy=False)
    if len(ready) == len(positions):
        return table
    others, raw = {}, {}
    for name in [name for name in positions if name not in table]:
        column = frame.iloc[:, positions[name]]
        if column.dtype.kind == "O" and set(map(repr, column.tolist())) <= set(
            map(repr, formats[name].get("levels", ()))
        ):
            others[name] = pd.array(column.tolist(), dtype="str")
        else:
            raw[name] = column.set_axis(pd.RangeIndex(1, len(frame) + 1))
    others |= ColumnReader(raw, AUTOMATIC, trained=dict(formats), lenient=_optional(formats)).read()[0]
    return pd.concat([table, pd.DataFrame(others)], axis=1)[list(positions)]


def _from_frame(frame: pd.DataFrame, options: ReadOptions, wanted: _Wanted) -> Source:
    cells = as_frame(frame)
    if cells.empty and wanted.formats is None:
        raise UserError("The table is empty. It needs named columns and rows of data.")
    return _clean(cells.set_axis(pd.RangeIndex(1, len(cells) + 1)), options, wanted, separator=None)


def _from_grid(
    grid: pd.DataFrame, options: ReadOptions, wanted: _Wanted, *, separator: str | None, markup: Markup | None = None
) -> Source:
    table = find_table(grid, options, wanted.formats or (), aligned=separator == " ")
    if markup is not None:
        table = settle_hidden(table, markup, options)
    if UNCALCULATED in table.cells.columns:
        raise UserError(f"Some columns are named by formulas that were never calculated. {CALCULATE_IT}")
    cells, totals = without_totals(table.cells, labelled_totals(table.cells), options)
    source = _clean(cells, options, wanted, separator=separator)
    if len(last := unlabelled_total(source)) and options.totals != "keep":
        cells, more = without_totals(cells, last, options)
        totals += more
        source = _clean(cells, options, wanted, separator=separator)
    return replace(source, headings=tuple(table.headings), findings=(*table.findings, *totals, *source.findings))


def _among(typed: Collection[str], names: Collection[str]) -> list[str]:
    """The columns that these typed names could mean."""
    return [fit for name in ([typed] if isinstance(typed, str) else typed) for fit in fitting(name, names)]


def _clean(cells: pd.DataFrame, options: ReadOptions, wanted: _Wanted, *, separator: str | None) -> Source:
    names = cells.columns.tolist()
    options = replace(options, text=(*options.text, *_among(wanted.categories, names)))
    if wanted.formats is None:
        lenient = set(_among(wanted.ignore, names))
        text, numbers = (tuple(match_column(name, names) for name in some) for some in (options.text, options.numbers))
        options = replace(options, text=text, numbers=numbers)
        _check_distinct(names, set(names) - lenient)
        positions = {name: j for j, name in enumerate(names)}
    else:
        lenient = _optional(wanted.formats)
        positions = _locate(names, wanted.formats)
    reader = ColumnReader(
        {name: cells.iloc[:, j] for name, j in positions.items()},
        options,
        separator=separator,
        trained=dict(wanted.formats or {}),
        lenient=lenient,
        results=_among(wanted.results, names),
    )
    values, found = reader.read()
    return Source(
        table=pd.DataFrame(values, index=pd.RangeIndex(len(cells))),
        formats=found,
        cells=cells,
        lines=cells.index.to_numpy(),
        findings=tuple(reader.findings()),
        positions=positions,
        headings=tuple(names),
        separator=separator,
        decimal=_decimal(reader, cells),
    )


def _decimal(reader: ColumnReader, cells: pd.DataFrame) -> str:
    """The mark for numbers added to the file. Where the columns that were read show none, any cell may."""
    if reader.marks or reader.separator in (None, ","):
        return "," if reader.marks == {","} else "."
    text = " ".join(map(str, cells.head(50).to_numpy().ravel()))
    if found := re.search(r"(?<!\S)-?\d+([.,])\d+(?!\S)", text):
        return found[1]
    return "," if any(form.get("decimal") == "," for form in reader.trained.values()) else "."


def _optional(formats: Formats) -> set[str]:
    return {name for name, form in formats.items() if form.get("optional")}


def _locate(names: list[str], formats: Formats) -> dict[str, int]:
    """The position of each of training's columns. A column with the exact name of one cannot stand in for another."""
    where = {name: j for j, name in enumerate(names)}
    spare = [name for name in where if name not in formats]
    found = {name: [name] if name in where else fitting(name, spare) for name in formats}
    claims = Counter(fit for fits in found.values() for fit in fits)
    found = {name: fits for name, fits in found.items() if len(fits) == 1 and claims[fits[0]] == 1}
    if missing := [name for name in formats if name not in found and not formats[name].get("optional")]:
        hint = f" {nearest(missing[0], spare)}" if spare else ""
        raise UserError(f"The table lacks columns that the model needs: {listing(missing, 12)}.{hint}")
    if len(where) < len(names):
        _check_distinct(names, {fits[0] for name, fits in found.items() if not formats[name].get("optional")})
    return {name: where[fits[0]] for name, fits in found.items()}


def _check_distinct(names: list[str], needed: set[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1 and name in needed:
            places = [j + 1 for j, other in enumerate(names) if other == name]
            raise UserError(
                f"Columns {listing(places)} have the same name, {name!r}. Give each its own, or --ignore that name."
            )
