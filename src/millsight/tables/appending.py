"""Write the user's sheet with new rows under it."""

import os
from dataclasses import replace

import pandas as pd

from millsight.tables.source import Source
from millsight.tables.writing import write_table


def write_with_rows(path: str | os.PathLike[str], source: Source, rows: pd.DataFrame) -> None:
    """The source's cells stay as they were typed. Columns that only the new rows have come last."""
    index = pd.RangeIndex(len(source.cells) + len(rows))
    blank = "" if source.separator is not None else None
    new_names = [name for name in rows if name not in source.positions]
    own = source.cells.reset_index(drop=True)
    if blank is None:
        own = own.astype(object)  # So that whole numbers and truth values keep their type beside blanks.
    cells = own.reindex(index, fill_value=blank)
    for name in new_names:
        cells[name] = pd.Series(blank, index=index)
    table = source.table.reset_index(drop=True).reindex(index=index, columns=[*source.table, *new_names])
    longer = replace(
        source,
        table=table,
        cells=cells,
        headings=(*source.headings, *new_names),
        positions=source.positions | {name: own.shape[1] + k for k, name in enumerate(new_names)},
        formats=source.formats | {name: {"kind": "text"} for name in new_names},
    )
    values = rows.set_axis(index[len(own) :]).reindex(index)
    write_table(path, pd.DataFrame(index=index), longer, dict(values.items()))
