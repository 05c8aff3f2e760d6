import pytest

from millsight.errors import UserError
from millsight.names import match_column


def test_exact_names_win_and_case_tells_columns_apart():
    assert [match_column(name, ["L", "l"]) for name in ("l", "L")] == ["l", "L"]


@pytest.mark.parametrize("typed", ["强度 (cn/tex) ", "强度（cN/tex）", "强度_[cN/tex]"])
def test_loose_names(typed):
    assert match_column(typed, ["毛羽", "强度 (cN/tex)"]) == "强度 (cN/tex)"


@pytest.mark.parametrize(
    ("typed", "message"),
    [("strenght", "Did you mean 'strength'"), ("TEMP", "'Temp', 'temp'"), ("b-", "no column"), ("d15", "no column")],
)
def test_refusals(typed, message):
    with pytest.raises(UserError, match=message):
        match_column(typed, ["strength", "Temp", "temp", "b+", "d1.5"])


@pytest.mark.parametrize("columns", [[], [""], [" "]])
def test_nothing_is_offered_where_there_is_no_name(columns):
    with pytest.raises(UserError, match=r"^There is no column 'y'\.$"):
        match_column("y", columns)
