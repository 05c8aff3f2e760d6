import numpy as np
import pytest

from millsight.advise.controls import make_control
from millsight.errors import UserError

REAL = {"low": 0.0, "high": 10.0, "whole": False}
WHOLE = {"low": 1.0, "high": 9.0, "whole": True}
KINDS = {"levels": ("", "a,b", "c", "d")}


@pytest.mark.parametrize(
    ("spec", "training_range", "allowed"),
    [
        ("0.25:1.5:0.5", REAL, [0.25, 0.75, 1.25]),
        ("-0.3:0.05:0.1", REAL, [-0.3, -0.2, -0.1, 0]),
        ("::4", REAL, [0, 4, 8]),
        ("2.5:5.5", WHOLE, [3, 4, 5]),
        ((1.5, None, 3), WHOLE, [2, 5, 8]),
        ("7, 2.5", REAL, [2.5, 7]),
        ({3, 1}, WHOLE, [1, 3]),
        ((3.14159, 3.14159), REAL, [3.14159]),
    ],
)
def test_only_allowed_settings_come_out(spec, training_range, allowed):
    assert np.unique(make_control("x", spec, training_range).snap(np.linspace(-20, 20, 4001))).tolist() == allowed


def test_categories_are_listed_by_name_and_never_set_blank():
    assert make_control("x", None, KINDS).levels == ("a,b", "c", "d")
    assert make_control("x", "a,b", KINDS).levels == ("a,b",)
    assert make_control("x", "D, c", KINDS).levels == ("d", "c")


@pytest.mark.parametrize(
    ("spec", "training_range", "message"),
    [
        ("5:2", REAL, "empty"),
        ("11:", REAL, "empty"),
        ("2.2:2.8", WHOLE, "no whole number"),
        ("1:2:0", REAL, "above zero"),
        ("1:nan", REAL, "must be a number"),
        ("low:2", REAL, "must be a number"),
        ("1:2:3:4", REAL, "LOW:HIGH"),
        ("e", KINDS, "never saw 'e'"),
        ("1:2", KINDS, "is a category"),
    ],
)
def test_mistakes_are_named(spec, training_range, message):
    with pytest.raises(UserError, match=message):
        make_control("x", spec, training_range)
