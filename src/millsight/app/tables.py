"""A table as a page shows it, and as a workbook."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from pydantic import BaseModel
from starlette.responses import Response

from millsight.wording import compact

if TYPE_CHECKING:
    import pandas as pd

MAX_SHOWN_ROWS = 1_000
MAX_SHOWN_CELLS = 15_000  # A browser lays these out in about a quarter of a second.
WORKBOOK_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class Table(BaseModel):
    """What the `table` macro takes."""

    title: str
    headings: list[str]
    is_numeric: list[bool]
    rows: list[list[str]]
    n_rows: int  # Of the whole table.
    download: str = ""  # The workbook: a path in the app, or a file's name in its job's folder.

    @classmethod
    def of(cls, frame: pd.DataFrame, *, title: str, download: str = "", most: int = MAX_SHOWN_ROWS) -> Table:
        """The first rows. Numbers have six significant digits, and a column of text such as "95%" sorts as numbers."""
        most = max(1, min(most, MAX_SHOWN_CELLS // max(1, frame.shape[1])))
        columns = [column for _, column in frame.head(most).items()]
        return cls(
            title=title,
            headings=[str(name) for name in frame.columns],
            is_numeric=[column.dtype.kind in "iuf" for column in columns],
            rows=[list(row) for row in zip(*map(cell_texts, columns), strict=True)],
            n_rows=len(frame),
            download=download,
        )

    @classmethod
    def saved(cls, frame: pd.DataFrame, file: Path, *, title: str) -> Table:
        """The same, for a job, with the whole table written to an .xlsx file in its folder."""
        from millsight.tables.writing import write_table

        write_table(file, frame)
        return cls.of(frame, title=title, download=file.name)


def cell_texts(column: pd.Series) -> list[str]:
    """A blank is empty, and a date has a time only if some cell has one."""
    if column.dtype.kind == "M":
        has_times = (column.dropna() != column.dropna().dt.normalize()).any()
        return column.dt.strftime("%Y-%m-%d %H:%M" if has_times else "%Y-%m-%d").fillna("").tolist()
    return ["" if is_blank else _text(value) for value, is_blank in zip(column.tolist(), column.isna(), strict=True)]


def workbook_response(frame: pd.DataFrame, name: str) -> Response:
    """The table as a download, under a name that ends in .xlsx."""
    from millsight.tables.writing import write_table

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "table.xlsx")
        write_table(file, frame)
        return Response(file.read_bytes(), media_type=WORKBOOK_TYPE, headers=as_attachment(name))


def as_attachment(name: str) -> dict[str, str]:
    """The header that makes a browser save a response under this name."""
    return {"Content-Disposition": f"attachment; filename*=utf-8''{quote(name, safe='')}"}


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return compact(value) if isinstance(value, float) else str(value)
