from contextlib import suppress
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest

from millsight.errors import UserError
from millsight.tables.reading import read_csv_bytes
from millsight.tables.source import ReadOptions

ODD_VALUES = ["abc", "", '"', "\0", 3, -1, 1.5, float("inf"), True, [[1]], [None], {"a": 1}, np.ones(2), object()]


@pytest.mark.parametrize("name", [field.name for field in fields(ReadOptions)])
def test_any_value_is_used_or_refused_by_name(name):
    for value in ODD_VALUES:
        try:
            options = ReadOptions(**{name: value})
        except UserError as error:
            assert [remedy.setting for remedy in error.remedies] == [f"data.read.{name}"]
            continue
        with suppress(UserError):
            read_csv_bytes(b"a\n1\n", options)


def test_a_list_may_be_any_collection_or_one_item():
    options = ReadOptions(text=pd.Index(["a", "b"]), missing=-1, skip_rows=np.arange(2), sentinels=[])
    assert (options.text, options.missing, options.skip_rows, options.sentinels) == (("a", "b"), ("-1",), (0, 1), ())


def test_a_refused_number_is_shown_plainly():
    with pytest.raises(UserError, match=r"point or comma, not 1\.5\."):
        ReadOptions(decimal=np.float64(1.5))
