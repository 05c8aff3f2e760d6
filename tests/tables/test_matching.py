import pickle

import pytest

from millsight.tables.matching import MissingColumns, locate

NUMBER = {"kind": "number"}


def test_missing_columns_are_data_on_the_error_and_reach_another_process():
    with pytest.raises(MissingColumns, match=r"lacks .*'twist'\. Did you mean 'twst'") as raised:
        locate(["Speed", "twst"], {"speed": NUMBER, "twist": NUMBER, "y": NUMBER | {"optional": True}})
    assert pickle.loads(pickle.dumps(raised.value)).columns == ("twist",)


def test_another_encoding_is_offered_for_garbled_names():
    with pytest.raises(MissingColumns) as raised:
        locate(["Ç¿¶È"], {"强度": NUMBER})
    assert [remedy.setting for remedy in raised.value.remedies] == ["data.read.encoding"]
