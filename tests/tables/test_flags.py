import pandas as pd
import pytest

from millsight.errors import UserError
from millsight.tables.reading import conform, read_csv_bytes, source_from_frame


def formats_of(*cells):
    return source_from_frame(pd.DataFrame({"preheat": cells})).formats


@pytest.mark.parametrize("trained", [(True, False), ("TRUE", "FALSE"), ("yes", "no"), ("WAHR", "FALSCH"), (1, 0)])
@pytest.mark.parametrize("given", [(1, 0), (1.0, 0.0), (True, False), ("Y", "N"), ("VRAI", "FAUX")])
def test_yes_and_no_take_trainings_form(trained, given):
    source = source_from_frame(pd.DataFrame({"preheat": trained}))
    new = pd.DataFrame({"preheat": given})
    assert conform(new, source.formats).equals(source.table)
    assert read_csv_bytes(new.to_csv(index=False).encode(), formats=source.formats).table.equals(source.table)


def test_pasted_exports_make_one_flag():
    table = source_from_frame(pd.DataFrame({"preheat": [1, 0, 1, 0, None, True, "FALSE"]})).table
    assert table["preheat"].fillna("").tolist() == ["True", "FALSE", "True", "FALSE", "", "True", "FALSE"]


def test_other_columns_are_no_flags():
    assert conform(pd.DataFrame({"preheat": [1]}), formats_of("Y", "N", "M"))["preheat"].tolist() == ["1"]
    assert conform(pd.DataFrame({"preheat": [2]}), formats_of(True, False))["preheat"].tolist() == ["2"]
    with pytest.raises(UserError, match="cannot be read"):
        conform(pd.DataFrame({"preheat": ["on"]}), formats_of(0, 1, 120))


def test_a_format_without_the_key_is_read_as_it_was():
    formats = {"preheat": {"kind": "text", "levels": ["True", "False"]}}
    assert conform(pd.DataFrame({"preheat": [1]}), formats)["preheat"].tolist() == ["1"]
