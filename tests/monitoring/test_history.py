import numpy as np
import pandas as pd
import pytest

from millsight.monitoring.history import extended, sort_out, with_late_results
from millsight.monitoring.rows import describe_rows
from tests.lines import Line

WEEKS = Line().table(60, 1, first=500)


def send(bundle, training, *tables):
    """How many rows of each table were news, and the history after all."""
    known = describe_rows(bundle, training)
    history = known.head(0)
    counts = []
    for table in tables:
        rows = describe_rows(bundle, table)
        arrivals = sort_out(history, rows, training=known)
        history = extended(history, rows[arrivals.is_news], arrivals.replaces[arrivals.is_news])
        counts.append(int(arrivals.is_news.sum()))
    return counts, history


@pytest.mark.parametrize("columns", [list(WEEKS), list(WEEKS)[1:]], ids=["named", "unnamed"])
def test_each_row_counts_once_and_keeps_its_place(plain, columns):
    training = Line().table(200, 0)[columns]
    weeks = WEEKS[columns]
    waiting = weeks.assign(y=weeks.y.where(weeks.index % 2 == 0))
    twice = pd.concat([weeks[:20], weeks[:3]])
    counts, history = send(plain, training, twice, weeks[:20], waiting, waiting, weeks, training.drop(columns="y"))
    assert counts == [20, 0, 40, 0, 20, 0]
    np.testing.assert_array_equal(history.result, weeks.y)


def test_a_named_batchs_result_can_be_corrected(plain):
    corrected = WEEKS.assign(y=WEEKS.y.mask(WEEKS.index == 4, 70.0))
    counts, history = send(plain, Line().table(200, 0), WEEKS, corrected, corrected.drop(columns="batch"))
    assert counts == [60, 1, 0]
    np.testing.assert_array_equal(history.result, corrected.y)


def test_equal_rows_of_a_few_settings_are_all_new(plain):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"heat": rng.choice([159.0, 161.0], 300), "speed": 40.0, "water": 12.0, "dust": 5.0})
    table["y"] = rng.choice([79.0, 80.0, 81.0], 300)
    counts, _ = send(plain, table[:200], table[200:225], table[225:250], table[225:250], table[200:])
    assert counts == [25, 25, 0, 50]


def test_results_alone_find_their_rows_by_name(plain):
    history = describe_rows(plain, WEEKS.drop(columns="y"))
    rows, (finding,) = with_late_results(history, pd.Series([1503.0, 9.0], name="batch"), np.array([77.0, 78.0]))
    assert (rows.result.tolist(), rows["input:heat"].tolist()) == ([77.0], [WEEKS.heat[2]])
    assert "'9'" in finding.message


def test_a_named_batch_counts_once_when_an_input_is_corrected_or_filled_in(plain):
    is_odd = WEEKS.index % 2 == 1
    first = WEEKS.assign(heat=WEEKS.heat.mask(WEEKS.index == 4, 16.0), water=WEEKS.water.mask(is_odd))
    same_names_next_year = Line().table(60, 2, first=500)
    counts, history = send(
        plain, Line().table(200, 0), first.assign(y=first.y.mask(is_odd)), WEEKS, same_names_next_year
    )
    assert counts == [60, 31, 60] and len(history) == 120
    np.testing.assert_array_equal(history["input:heat"][:60], WEEKS.heat)
