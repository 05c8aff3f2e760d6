"""The one reader behind training, checking, prediction and `millsight.read_table`."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from pathlib import Path

import pandas as pd
from numpy.typing import ArrayLike

from millsight.errors import UserError
from millsight.names import fitting, match_column
from millsight.preparation.encoder import as_frame
from millsight.tables.cells import CALCULATE_IT, UNCALCULATED
from millsight.tables.columns import ColumnReader
from millsight.tables.delimited import Delimited, read_delimited
from millsight.tables.formats import Format, Formats
from millsight.tables.layout import Table, find_table
from millsight.tables.matching import check_distinct, locate, optional_columns
from millsight.tables.parquet import read_parquet
from millsight.tables.plain import known_levels, stored_numbers
from millsight.tables.sheets.hidden import settle_hidden
from millsight.tables.sheets.workbooks import Sheet, read_sheet
from millsight.tables.source import ReadOptions, Source, check_size, split_sheet
from millsight.tables.totals import labelled_totals, unlabelled_total, without_totals

AUTOMATIC = ReadOptions()
PARQUET_SIGNATURE = b"PAR1"
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # A zip archive, and an xls file.
ROWS_SEARCHED_FOR_A_MARK = 50


@dataclass(frozen=True, kw_only=True)
class _Request:
    """What the caller says about the table, as `read_source` describes it."""

    options: ReadOptions
    ignore: Collection[str] = ()
    categories: Collection[str] = ()
    results: Collection[str] = ()
    formats: Formats | None = None


def read_table(
    path: str | os.PathLike[str], *, ignore: Collection[str] = (), results: Collection[str] = (), **options: object
) -> pd.DataFrame:
    r"""Read a file as `train` does, whatever its dialect, titles, units and blanks.

    Parameters
    ----------
    path : str or path-like
        A CSV, TSV, text, xlsx, xls, ods or Parquet file, or `FILE#SHEET`.
    ignore : collection of str, optional
        Columns whose damage is no reason to refuse the file.
    results : collection of str, optional
        Columns, such as the target, in which a rare zero is what happened and not a sensor's dropout.
    **options : dict
        Overrides for the reader's decisions, named as under `data.read`: `sheet`, `header`, `units`, `separator`,
        `decimal`, `day_first`, `encoding`, `missing`, `not_missing`, `sentinels`, `text`, `numbers`, `skip_rows`,
        `totals` and `hidden`.

    Returns
    -------
    DataFrame
        Float, text and datetime columns, with NaN or NaT for blanks.

    Raises
    ------
    UserError
        If the file cannot be read, or could be read in two ways.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import millsight
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "lots.csv")
    ...     _ = path.write_text("speed;twist\n120;1,5\n130;n/a\n")
    ...     millsight.read_table(path).to_dict("list")
    {'speed': [120.0, 130.0], 'twist': [1.5, nan]}
    """
    known = [field.name for field in fields(ReadOptions)]
    for name in options:
        if name not in known:
            raise UserError(f"There is no reading option {name!r}. The options are {', '.join(known)}.")
    checked = ReadOptions(**options)  # type: ignore[arg-type]
    return read_source(path, checked, ignore=ignore, results=results).table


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
    file, sheet = split_sheet(path)
    request = _Request(options=options, ignore=ignore, categories=categories, results=results, formats=formats)
    content = _load(file, sheet or options.sheet, options)
    if isinstance(content, Sheet):
        source = _from_sheet(content, request)
    elif isinstance(content, Delimited):
        source = _from_text(content, request)
    else:
        source = _from_frame(content, request)
    return replace(source, path=file)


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
    return _from_text(read_delimited(data, name, options), _Request(options=options, formats=formats))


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
    request = _Request(options=options, ignore=ignore, categories=categories, results=results, formats=formats)
    return _from_frame(frame, request)


def conform(frame: pd.DataFrame | ArrayLike, formats: Formats) -> pd.DataFrame:
    """The columns in `formats`, read as in training. Numbers, and categories spelt as then, take a short cut."""
    cells = as_frame(frame)
    positions = locate(cells.columns.tolist(), formats)
    numbers = stored_numbers(cells, positions, formats)
    if numbers.shape[1] == len(positions):
        return numbers
    others = {}
    raw = {}
    for name, j in positions.items():
        if name in numbers:
            continue
        column = cells.iloc[:, j]
        levels = known_levels(column, formats[name])
        if levels is None:
            raw[name] = column.set_axis(pd.RangeIndex(1, len(cells) + 1))
        else:
            others[name] = levels
    values, _ = ColumnReader(raw, AUTOMATIC, trained=formats, lenient=optional_columns(formats)).read()
    return pd.concat([numbers, pd.DataFrame(others | values)], axis=1)[list(positions)]


def _load(path: Path, sheet: str | int | None, options: ReadOptions) -> pd.DataFrame | Sheet | Delimited:
    """The file's cells. Its first bytes say what kind it is, since its name may not."""
    try:
        with path.open("rb") as file:
            signature = file.read(len(PARQUET_SIGNATURE))
        check_size(path.name, bytes=path.stat().st_size)
        if signature == PARQUET_SIGNATURE:
            return read_parquet(path)
        if signature in WORKBOOK_SIGNATURES:
            return read_sheet(path, sheet)
        return read_delimited(path.read_bytes(), path.name, options)
    except FileNotFoundError:
        raise UserError(f"There is no file {path}. Check its name and folder.") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error


def _from_frame(frame: pd.DataFrame, request: _Request) -> Source:
    cells = as_frame(frame)
    if cells.empty and request.formats is None:
        raise UserError("The table is empty. It needs named columns and rows of data.")
    return _from_cells(cells.set_axis(pd.RangeIndex(1, len(cells) + 1)), request, separator=None)


def _from_sheet(sheet: Sheet, request: _Request) -> Source:
    table = find_table(sheet.grid, request.options, expected=request.formats or ())
    table = settle_hidden(table, sheet.markup, request.options)
    source = _from_table(table, request, separator=None)
    return replace(source, findings=(*sheet.findings, *source.findings))


def _from_text(text: Delimited, request: _Request) -> Source:
    table = find_table(text.grid, request.options, expected=request.formats or (), aligned=text.separator == " ")
    source = _from_table(table, request, separator=text.separator)
    return replace(source, findings=(*text.findings, *source.findings))


def _from_table(table: Table, request: _Request, *, separator: str | None) -> Source:
    if UNCALCULATED in table.cells.columns:
        raise UserError(f"Some columns are named by formulas that were never calculated. {CALCULATE_IT}")
    cells, totals = without_totals(table.cells, labelled_totals(table.cells), request.options)
    source = _from_cells(cells, request, separator=separator)
    cells, last_total = without_totals(cells, unlabelled_total(source), request.options)
    if last_total:  # Its numbers were part of every decision about the columns.
        source = _from_cells(cells, request, separator=separator)
    findings = (*table.findings, *totals, *last_total, *source.findings)
    formats = source.formats if request.formats else _with_units(source.formats, table.units)
    return replace(source, headings=tuple(table.headings), formats=formats, findings=findings)


def _with_units(formats: Formats, units: dict[str, str]) -> dict[str, Format]:
    return {
        name: found | {"stated_unit": units[name]} if name in units and found["kind"] == "number" else found
        for name, found in formats.items()
    }


def _from_cells(cells: pd.DataFrame, request: _Request, *, separator: str | None) -> Source:
    names = cells.columns.tolist()
    text = (*request.options.text, *_among(request.categories, names))
    numbers = request.options.numbers
    if request.formats is None:
        text = tuple(match_column(name, names) for name in text)
        numbers = tuple(match_column(name, names) for name in numbers)
        lenient = set(_among(request.ignore, names))
        check_distinct(names, needed=set(names) - lenient)
        positions = {name: j for j, name in enumerate(names)}
    else:
        lenient = optional_columns(request.formats)
        positions = locate(names, request.formats)
    reader = ColumnReader(
        {name: cells.iloc[:, j] for name, j in positions.items()},
        replace(request.options, text=text, numbers=numbers),
        separator=separator,
        trained=request.formats,
        lenient=lenient,
        results=_among(request.results, names),
    )
    values, formats = reader.read()
    return Source(
        table=pd.DataFrame(values, index=pd.RangeIndex(len(cells))),
        formats=formats,
        cells=cells,
        lines=cells.index.to_numpy(),
        findings=tuple(reader.findings()),
        positions=positions,
        headings=tuple(names),
        separator=separator,
        decimal=_decimal_to_write(reader, cells),
    )


def _among(typed: Collection[str], names: Collection[str]) -> list[str]:
    """The columns that these typed names could mean."""
    wanted = [typed] if isinstance(typed, str) else typed
    return [fit for name in wanted for fit in fitting(str(name), names)]


def _decimal_to_write(reader: ColumnReader, cells: pd.DataFrame) -> str:
    """The mark for numbers added to the file. Where the columns that were read show none, any cell may."""
    if reader.marks or reader.separator in (None, ","):
        return "," if reader.marks == {","} else "."
    text = " ".join(map(str, cells.head(ROWS_SEARCHED_FOR_A_MARK).to_numpy().ravel()))
    fraction = re.search(r"(?<!\S)-?\d+(?P<mark>[.,])\d+(?!\S)", text)
    if fraction is not None:
        return fraction["mark"]
    had_comma = any(column_format.get("decimal") == "," for column_format in reader.trained.values())
    return "," if had_comma else "."
