import numpy as np
import pandas as pd
import pytest

from millsight.dataset.dataset import Roles
from millsight.dataset.roles import examine
from millsight.evaluation.splits import Folds
from tests import plants


def kinds(data):
    return {finding.kind for finding in data.findings}


@pytest.mark.parametrize("seed", [0, 1, 3, 4, 5, 6])
def test_a_drifting_log_is_taken_as_ordered_and_the_same_rows_shuffled_are_not(seed):
    table = plants.drifting(150, seed)
    data = examine(table, Roles("y"))
    assert data.times.tolist() == list(range(150)) and "row_order" in kinds(data)
    assert examine(table.sample(frac=1, random_state=seed), Roles("y")).times is None


@pytest.mark.parametrize("seed", range(0, 70, 5))
def test_a_table_that_is_only_sorted_is_not(seed):
    assert examine(plants.merely_sorted(120, seed), Roles("y")).times is None


def test_a_sort_by_another_result_is_no_time_either():
    table = plants.drifting(150, 0).sample(frac=1, random_state=0)
    table["twin"] = table.y + np.random.default_rng(0).normal(0, 0.5, 150)
    assert examine(table.sort_values("twin"), Roles("y", outcomes=("twin",))).times is None


def test_one_change_of_setting_or_a_week_column_does_not_hide_the_order():
    table = plants.drifting(150, 1).assign(week=np.arange(150) // 5, gap=np.repeat([2.0, 3.0], 75))
    assert examine(table, Roles("y")).times is not None
    assert examine(table.rename(columns={"week": "Age (day)"}), Roles("y")).times is None
    assert examine(plants.drifting(150, 0).assign(week=table.week), Roles("y")).times is not None


def test_the_user_decides_and_is_shown_both_scores():
    data = examine(plants.drifting(150, 0), Roles("y", time="none"))
    assert data.times is None and "stretches" in kinds(data)
    assert examine(plants.uneven(40, 0), Roles("y", time="rows")).times.tolist() == list(range(40))


def test_a_log_with_the_newest_batch_on_top_runs_upwards():
    table = plants.drifting(150, 0).assign(batch=np.arange(500, 650))[::-1]
    assert examine(table, Roles("y")).times.tolist() == list(range(149, -1, -1))


def test_a_log_sorted_by_product_is_ordered_within_each():
    table = plants.drifting(240, 1).assign(product=np.random.default_rng(0).choice(list("ABC"), 240))
    table = table.sort_values("product", kind="stable")
    assert np.corrcoef(examine(table, Roles("y")).times, table.index)[0, 1] > 0.98


def test_settings_that_recur_all_year_are_tested_in_every_span():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(3, size=(300, 3)), columns=list("abc"))
    data = examine(table.assign(day=pd.date_range("2024-01-01", periods=300), y=rng.normal(size=300)), Roles("y"))
    splits = Folds("forward").split(data.y, is_classification=False, groups=data.groups, times=data.times)
    assert [len(train) for train, _ in splits] == pytest.approx([50, 100, 150, 200, 250], abs=3)


@pytest.mark.parametrize("name", ["operating hours", "catalyst age h", "throughput"])
def test_a_rising_meter_is_no_sort(name):
    steps = np.random.default_rng(0).uniform(4, 12, 150) if name == "throughput" else np.full(150, 7.5)
    data = examine(plants.drifting(150, 1).assign(**{name: steps.cumsum().round(1)}), Roles("y"))
    assert data.times is not None and name in data.X


def test_a_table_sorted_by_a_cause_in_whole_numbers_keeps_it():
    weights = np.sort(np.random.default_rng(0).choice(np.arange(30_000, 200_000), 60, replace=False))
    table = plants.uneven(60, 0).assign(Mw=weights)
    data = examine(table.assign(y=table.y + weights / 5000), Roles("y"))
    assert "Mw" in data.X and data.times is None
