import json

import numpy as np
import pandas as pd
import pytest

from millsight.errors import UserError
from millsight.explain.rules.conditions import Condition, between
from millsight.explain.rules.rule_list import Rule, RuleList
from millsight.portable import pack, unpack

TABLE = pd.DataFrame({"温度 (°C)": [70, 81.5, np.nan, 90, np.inf], "dye": ["red", "red", "red", None, "blue"]})
HOT, RED = Condition("温度 (°C)", ">", 80.0, or_blank=True), Condition("dye", "==", "red")
RULES = RuleList((Rule((HOT, RED), "streak"), Rule((HOT,), "fade")), "good", tuple(TABLE.columns))


@pytest.mark.parametrize(
    ("condition", "text", "rows"),
    [
        (Condition("温度 (°C)", "<=", 81.5), "温度 (°C) <= 81.5", [0, 1]),
        (Condition("温度 (°C)", ">", 81.5), "温度 (°C) > 81.5", [3]),
        (HOT, "(温度 (°C) > 80 or blank)", [1, 2, 3, 4]),
        (Condition("温度 (°C)", "==", ""), "温度 (°C) is blank", [2, 4]),
        (RED, 'dye is "red"', [0, 1, 2]),
        (Condition("dye", "!=", "red"), 'dye is not "red"', [3, 4]),
        (Condition("dye", "!=", ""), "dye is not blank", [0, 1, 2, 4]),
    ],
)
def test_a_condition_does_what_it_says(condition, text, rows):
    assert str(condition) == text
    assert np.flatnonzero(condition.covers(TABLE)).tolist() == rows


@pytest.mark.parametrize("low", [0.0, -1234.5678, 1e-12, 0.1 + 0.2, 1e15])
@pytest.mark.parametrize("gap", [0, 1e-7, 1, 1e4])
def test_rounding_keeps_both_neighbours_on_their_sides(low, gap):
    high = np.nextafter(low + gap, np.inf)
    assert low <= between(low, high) < high


@pytest.mark.parametrize("X", [TABLE, TABLE.iloc[:, ::-1], TABLE.to_numpy()])
def test_the_first_rule_that_covers_a_row_labels_it(X):
    assert RULES.predict(X).tolist() == ["good", "streak", "streak", "fade", "fade"]


def test_breaches_say_how_far_each_threshold_is_passed():
    assert RULES.breaches(TABLE)[:4] == [
        "",
        'rule 1: 温度 (°C) > 80 by 1.5 and dye is "red"; rule 2: 温度 (°C) > 80 by 1.5',
        'rule 1: 温度 (°C) is blank and dye is "red"; rule 2: 温度 (°C) is blank',
        "rule 2: 温度 (°C) > 80 by 10",
    ]


def test_an_empty_list_works():
    empty = RuleList((), 0, RULES.columns).relabel(["good", "bad"])
    assert (len(empty), list(empty), str(empty)) == (0, [], "No rules. Always: good")
    assert empty.predict(TABLE).tolist() == ["good"] * 5
    assert empty.breaches(TABLE) == [""] * 5


def test_rules_survive_saving():
    assert unpack(json.loads(json.dumps(pack(RULES, {}))), {}) == RULES


@pytest.mark.parametrize(
    ("X", "message"),
    [(TABLE[["温度 (°C)"]], "dye"), (np.ones((2, 3)), "2 columns"), (TABLE.assign(**{"温度 (°C)": "hot"}), "numbers")],
)
def test_a_wrong_table_is_named(X, message):
    with pytest.raises(UserError, match=message):
        RULES.predict(X)
