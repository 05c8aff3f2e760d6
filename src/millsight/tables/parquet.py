"""A Parquet file as a frame of cells."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from millsight.errors import UserError
from millsight.tables.source import check_size


def read_parquet(path: Path) -> pd.DataFrame:
    """The file's columns, with a named index among them."""
    from pyarrow import parquet

    try:
        about = parquet.read_metadata(path)
        check_size(path.name, rows=about.num_rows, columns=about.num_columns, cells=about.num_rows * about.num_columns)
        frame = pd.read_parquet(path)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path.name} cannot be opened as Parquet ({error}). Export it again.") from error
    has_named_index = all(frame.index.names) and frame.index.name not in frame
    return frame.reset_index() if has_named_index else frame
