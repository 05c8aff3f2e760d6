import numpy as np
import pandas as pd

from millsight.tables.plain import plain_rows
from millsight.tables.reading import conform, read_csv_bytes, source_from_frame
from tests.samples import mill

CELLS = ["1", "-999", "0", "1.234", "1e3", "007", "", "A", "b", "Total", "1,5", " 2", "12%"]


def test_the_short_cut_reads_as_the_reader_does_or_declines():
    formats = source_from_frame(mill().drop(columns="y")).formats
    rng = np.random.default_rng(0)
    taken = 0
    for seed in range(60):
        table = mill(6, seed)[1 : rng.integers(2, 7)].astype(str)
        table.iloc[0, rng.integers(6)] = rng.choice(CELLS)
        body = "\n".join(",".join(row) for row in [table.columns, *table.to_numpy()]).encode()
        if (quick := plain_rows(body, formats)) is not None:
            taken += 1
            pd.testing.assert_frame_equal(conform(quick, formats), read_csv_bytes(body, formats=formats).table)
    assert 15 < taken < 50
