import numpy as np
import pandas as pd
import pytest

from millsight.assembly.formulas import Formula, parse_formulas
from millsight.errors import UserError

TABLE = pd.DataFrame({"a": [4.0, 0.0], "µm": [2.0, 3.0], "强度 (cN/tex), 'x'": [1.0, np.nan], "farm": ["n", "s"]})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-a ** 2 / 8 + 1", [-1, 1]),
        ("max(sqrt(a), µm - 1) * log10(100)", [4, 4]),
        ("`强度 (cN/tex), 'x'` +\n µm", [3, np.nan]),
        ("1 / a", [0.25, np.nan]),
        ("a + 9 ** 9 ** 9 ** 9", [np.nan, np.nan]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_arithmetic(text, expected):
    assert Formula("x", text)(TABLE) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    "text",
    [
        "print(a)",
        "a.real",
        "a[0]",
        "[a] * 10",
        "lambda: a",
        "a ^ 2",
        "sqrt(a, a)",
        "sqrt(x=a)",
        "farm * 3",
        "dye (g",
        "",
        pytest.param("-" * 900 + "a", id="deep"),
        pytest.param("(" * 400 + "a" + ")" * 400, id="nested"),
        pytest.param("a+" * 5000 + "a", id="long"),
        pytest.param("a+" + "9" * 400, id="huge"),
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(UserError, match="The formula for 'x'"):
        Formula("x", text)(TABLE)


@pytest.mark.parametrize(("texts", "message"), [({"a": "b", "b": "a"}, "itself"), ({"a": "2"}, "no column")])
def test_circles_and_constants_are_refused(texts, message):
    with pytest.raises(UserError, match=message):
        parse_formulas(texts)
