import numpy as np
import pandas as pd
import pytest

from millsight.assembly.assembly import Assembly
from millsight.errors import UserError


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("formulas", "abc"),
        ("formulas", 3),
        ("batch_formulas", ["a + b"]),
        ("key", ["lot"]),
        ("weight", {"kg": 1}),
        ("amounts", {"dye": 1}),
        ("per_batch", [["product"]]),
        ("blocks", [[1, 2]]),
        ("extremes", "abc"),
        ("derived", np.ones(2)),
    ],
)
def test_a_wrong_type_is_refused_by_name(name, value):
    with pytest.raises(UserError, match=f"{name!r} must be") as raised:
        Assembly(**{"key": "lot", name: value})
    assert [remedy.setting for remedy in raised.value.remedies] == [f"data.assembly.{name}"]


def test_names_may_be_numbers_and_lists_any_collection():
    assembly = Assembly(key=2024, weight="kg", amounts=pd.Index(["a", "b"]), per_batch=7, block="vat", blocks=1)
    assert (assembly.key, assembly.amounts, assembly.per_batch, assembly.blocks) == ("2024", ("a", "b"), ("7",), (1,))
