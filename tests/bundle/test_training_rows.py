import numpy as np
import pandas as pd
import pytest

from millsight import predict
from millsight.models import LinearClassifier, LinearRegressor
from tests import plants
from tests.samples import mill


def few_settings(rows, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"speed": rng.integers(1, 5, rows), "oil": rng.choice(["wax", "thin", "dry"], rows)})
    return table.assign(y=np.where(rng.random(rows) < table.speed**2 / 25, "fail", "pass"))


def new_rows(bundle, table):
    table.to_csv("new.csv", index=False)
    checkup = predict(bundle, "new.csv").checkup
    return checkup.rows if checkup else 0


def test_without_labels_old_rows_are_known_by_the_rows_around_them():
    old, new = few_settings(200, 0), few_settings(300, 1)
    bundle = plants.trained(old, LinearClassifier()).bundle
    assert [new_rows(bundle, new[:count]) for count in (12, 200, 300)] == [12, 200, 300]
    assert new_rows(bundle, old) == new_rows(bundle, old[40:90]) == new_rows(bundle, old.sort_values("oil")) == 0
    assert new_rows(bundle, pd.concat([old, new])) == new_rows(bundle, pd.concat([old, new])[::-1]) == 300
    assert new_rows(bundle, old[old.oil == "wax"]) == 0
    assert new_rows(bundle, pd.concat([new[:30], old.drop(index=[50, 120])])) == pytest.approx(30, abs=2)


@pytest.mark.parametrize(
    "labels",
    [[f"B{k:04}" for k in range(400)], pd.date_range("2024-01-13", periods=400, freq="7h")],
    ids=["lot", "date"],
)
def test_with_labels_equal_cells_are_a_new_row_only_under_a_new_label(labels):
    cells = few_settings(200, 0)
    old = cells.assign(made=labels[:200])
    bundle = plants.trained(old, LinearClassifier()).bundle
    assert new_rows(bundle, cells.assign(made=labels[200:])) == 200
    assert new_rows(bundle, old.sample(25, random_state=0)) == new_rows(bundle, cells) == 0


def test_distinctive_rows_are_known_even_when_renumbered():
    old = mill().assign(No=np.arange(1, 81))
    bundle = plants.trained(old, LinearRegressor()).bundle
    assert new_rows(bundle, pd.concat([mill(11, seed=1), old[::-3]]).assign(No=np.arange(1, 39))) == 11


def test_rows_are_known_after_their_lots_are_renamed_or_their_results_rounded():
    old = mill().assign(lot=[f"L{k:03}" for k in range(80)])
    bundle = plants.trained(old, LinearRegressor()).bundle
    assert new_rows(bundle, old.assign(lot="LOT-" + old.lot)) == new_rows(bundle, old.round({"y": 1})) == 0
    assert new_rows(bundle, old.assign(y=old.y + 0.5)) == 80
