import re

import numpy as np
import pandas as pd
import pytest

from millsight.errors import UserError
from millsight.models import LinearClassifier, LinearRegressor, TreeRegressor
from millsight.monitoring.movement import Cause, Movement
from millsight.monitoring.rows import describe_rows
from millsight.monitoring.selections import select
from millsight.monitoring.timelines import joined_timeline, run_timeline
from millsight.report.effects import driver_changes, effect_sentences
from millsight.report.movements import movement_sentence, run_movements
from tests.lines import Line

LINE = Line()
IS_LATE = np.arange(200) >= 130


def only_movement(analysis):
    timeline = run_timeline(analysis)
    (movement,) = timeline.explain_changes(timeline.changes())
    return movement


def test_an_input_that_moved_with_an_unrecorded_cause_gets_only_its_own_part():
    table = LINE.table(200, 0, moved={"water": -3.0 * IS_LATE}, shift=-3.0 * IS_LATE)
    analysis = LINE.trained(table, LinearRegressor())
    movement = only_movement(analysis)
    assert abs(movement.start - 130) <= 2 and movement.causes[0].input == "water"
    assert movement.causes[0].effect == pytest.approx(-3 * 0.7, abs=0.5)
    assert movement.remainder == pytest.approx(-3, abs=0.7)
    (said,) = run_movements(analysis)
    assert re.match(r"'y' fell [\d.]+ from batch 113\d .* 'water' fell from .* not explained by anything", said)


def test_a_model_that_remembers_rows_does_not_explain_an_unrecorded_cause():
    table = LINE.table(200, 1, shift=-3.0 * IS_LATE)
    movement = only_movement(LINE.trained(table, TreeRegressor()))
    assert movement.remainder / movement.change > 0.85


def test_more_defects_are_split_in_points():
    line = Line(defect_rate=0.1)
    movement = only_movement(line.trained(line.table(200, 2, moved={"heat": 2.0 * IS_LATE}), LinearClassifier()))
    assert movement.causes[0].input == "heat"
    assert movement.causes[0].effect == pytest.approx(movement.change, rel=0.35)


def test_main_inputs_get_their_planted_direction_and_size():
    table = LINE.table(200, 3).assign(line=["A", "B"] * 100)
    table["y"] += 2 * (table.line == "A")
    analysis = LINE.trained(table, LinearRegressor())
    said = "\n".join(effect_sentences(analysis))
    for name, verb, slope in (("heat", "rises", 1.5), ("speed", "falls", 1.0)):
        low, high, size = map(
            float, re.search(rf"'{name}' goes from (\S+) to (\S+), 'y' {verb} by (\S+)\.", said).groups()
        )
        assert size / (high - low) == pytest.approx(slope, rel=0.15)
    assert re.search(r"'line' changes from 'B' to 'A', 'y' rises by (1\.[789]|2\.[012])", said) and "dust" not in said
    assert "no step" in run_movements(analysis)[0]

    importance = analysis.insight.importance
    assert "are the same" in driver_changes(analysis.bundle, importance, analysis)[0]
    reversed_water = LINE.trained(table.assign(y=table.y - 1.4 * table.water), LinearRegressor())
    (changed,) = driver_changes(analysis.bundle, importance, reversed_water)
    assert re.match(r"As 'water' .* falls .* Before: .* rises", changed)


def test_rows_are_named_by_value_range_or_month():
    dates = pd.Series(pd.date_range("2024-01-28 08:00", periods=40))
    assert select(dates, "2024-02").tolist() == list(range(4, 33))
    assert select(dates, ":2024-01-30").tolist() == [0, 1, 2]
    assert select(pd.Series(list("abcdef")), "b:d").tolist() == [1, 2, 3]
    assert select(pd.Series(np.arange(9.0)), "6:").tolist() == [6, 7, 8]
    with pytest.raises(UserError, match="It has 'a', 'b'"):
        select(pd.Series(list("aaabbb")), "c")
    with pytest.raises(UserError, match="not a value or a range"):
        select(dates, "soon")


@pytest.mark.parametrize("column", ["y", "heat"])
def test_one_typing_error_does_not_outweigh_a_change(plain, column):
    later = LINE.table(60, 1, first=500, shift=-3.0)
    later.loc[30, column] *= 100
    timeline = joined_timeline(plain, describe_rows(plain, LINE.table(200, 0)), describe_rows(plain, later))
    (movement,) = timeline.explain_changes([200])
    assert movement.change == pytest.approx(-3, abs=0.8) and movement.remainder == pytest.approx(-3, abs=0.5)
    assert re.search(rf"likely slips: '{column}' is [\d.]+ in batch 1531", movement_sentence(movement, plain))


def test_the_parts_that_a_sentence_gives_add_up(plain):
    causes = (
        Cause(input="heat", effect=-2.2, before=160, after=154),
        Cause(input="dust", effect=-0.3, before=1, after=2),
    )
    movement = Movement(names=("a", "b"), rows=(9, 9), before=80, after=76, standard_error=0.2, causes=causes)
    assert "explains 2.20. The sum of the other inputs explains 0.300. 1.50 is" in movement_sentence(movement, plain)


def test_a_date_is_read_as_the_table_wrote_it_and_never_guessed():
    dates = pd.Series(pd.date_range("2024-01-01", periods=200))
    february = list(range(31, 61))
    assert select(dates, "01/02/2024:01/03/2024", day_first=True).tolist() == february
    assert select(dates, "02/01/2024:03/01/2024", day_first=False).tolist() == february
    assert select(dates, "1.2.2024:1.3.2024").tolist() == february
    with pytest.raises(UserError, match="more than one date"):
        select(dates, "01/02/2024:01/06/2024")
