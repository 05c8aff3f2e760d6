import numpy as np
import pandas as pd
import pytest

from millsight.dataset.dataset import Roles
from millsight.dataset.roles import describe_columns, examine
from millsight.errors import UserError
from millsight.tables.reading import read_table, source_from_frame

N = 100
ROW = np.arange(N)


def mill(**columns):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(N, 3)), columns=["a", "b", "c"])
    return source_from_frame(table.assign(y=table["a"] + rng.normal(size=N)).assign(**columns)).table


def found(data, kind):
    return [name for finding in data.findings if finding.kind == kind for name in finding.columns]


def blocked(data):
    return [name for finding in data.findings if finding.blocking for name in finding.columns]


def test_identifiers_lots_and_dates_are_not_inputs():
    speed = np.random.default_rng(1).permutation(N) + 900
    extra = {"Lot no.": ROW // 5, "yarn number": ROW % 4 * 10, "kg per batch": ROW % 7, "machine_id": ROW % 3}
    table = mill(n=ROW, tag=[f"T{i}" for i in ROW], speed=speed, made=pd.date_range("2024-01-01", periods=N), **extra)
    data = examine(table, Roles("Y"))
    assert data.X.columns.tolist() == ["a", "b", "c", "speed", "yarn number", "kg per batch", "machine_id"]
    assert (data.group_column, data.time_column, data.identifiers[3]) == ("Lot no.", "made", "3")
    assert data.groups.tolist() == (ROW // 5).tolist()
    assert (np.diff(data.times) == 86400).all()
    assert data.X["machine_id"].dtype == float and any("machine_id" in one.columns for one in data.findings)
    assert found(data, "strongest")[0] == "a"
    plain = examine(table, Roles("y", inputs=("n",), categories=("yarn number",), group="none", time="none"))
    assert (plain.group_column, plain.times, plain.X["n"].dtype, plain.X["yarn number"][1]) == (None, None, float, "10")


def test_too_few_lots_or_dates_are_not_imposed():
    table = mill(lot=ROW % 3, date=pd.Timestamp("2024-01-01") + pd.to_timedelta(ROW // 40, "D"))
    data = examine(table, Roles("y"))
    assert (data.group_column, data.time_column, data.groups.max()) == (None, None, N - 1)
    assert examine(table, Roles("y", group="lot")).groups.max() == 2


def test_repeats_link_lots():
    table = mill(lot=ROW // 10)
    table.loc[15, ["a", "b", "c"]] = table.loc[5, ["a", "b", "c"]]
    assert np.bincount(examine(table, Roles("y")).groups).tolist() == [20, *[10] * 8]


def test_rows_without_a_target_are_dropped_and_counted():
    data = examine(mill(y=lambda t: t["y"].mask(ROW < 7)), Roles("y"))
    assert data.rows.tolist() == list(range(7, N))
    assert len(data.X) == len(data.y) == len(data.groups) == 93
    assert "7 of 100" in data.findings[0].message


@pytest.mark.parametrize("classes", [("OK", "NOK"), (-1, 1), (1, 0), (True, False), ("02", "01"), (0.5, 1.5)])
def test_labels_stay_as_typed_and_the_rarer_is_the_defect(classes):
    table = mill(y=[classes[int(i % 5 == 0)] for i in ROW])
    data = examine(table, Roles("y"))
    assert repr(data.task.labels) == repr(classes)
    assert (data.task.defect, data.y.sum()) == (1, 20)
    assert examine(table, Roles("y", defect=str(classes[0]).lower())).task.labels == classes[::-1]


def test_task_and_kept_classes():
    table = mill(y=ROW % 7 % 3)
    assert examine(table, Roles("y")).task.name == "regression"
    assert examine(table, Roles("y", task="classification")).task.labels == (0, 1, 2)
    kept = examine(table, Roles("y", keep_classes=("0", "2")))
    assert (kept.task.labels, len(kept.y)) == ((0, 2), (ROW % 7 % 3 != 1).sum())


@pytest.mark.parametrize(
    ("columns", "roles", "message"),
    [
        ({}, {"ignore": ("yy",)}, "Did you mean 'y'"),
        ({"y": 3}, {}, "constant"),
        ({"y": np.where(ROW < 6, ROW, np.nan)}, {}, "Too few rows: 6"),
        ({}, {"outcomes": ("a", "b", "c")}, "no inputs"),
        ({"y": np.where(ROW < 2, "bad", "good")}, {}, "fewer: 'bad'"),
        ({"y": np.where(ROW < 20, "bad", "good")}, {"task": "regression"}, "holds text"),
        ({"y": np.where(ROW < 20, "bad", "good")}, {"defect": "poor"}, "no class 'poor'"),
        ({"k": "x"}, {"time": "k"}, "dates or numbers"),
        ({"k": "x"}, {"group": "k"}, "one group"),
        ({}, {"group": "y"}, "is the target"),
    ],
)
def test_what_cannot_train(columns, roles, message):
    with pytest.raises(UserError, match=message):
        examine(mill(**columns), Roles("y", **roles))


def test_a_copy_blocks_until_it_is_marked():
    table = mill(copy=lambda t: (3 - 2 * t["y"]).mask(ROW < 30))
    assert blocked(examine(table, Roles("y"))) == ["copy"]
    assert not blocked(examine(table, Roles("y", inputs=("copy",))))
    assert not blocked(examine(table, Roles("y", outcomes=("copy",))))


def test_flags_reasons_and_blanks_that_give_the_label_away():
    bad = ROW % 4 == 0
    reason = np.where(bad, np.where(ROW % 8, "stain", "hole"), "")
    table = mill(y=bad, rework=(ROW % 8 == 0) * 1, reason=reason, cost=lambda t: t["a"].where(bad), shift=ROW % 3 > 0)
    assert blocked(examine(table, Roles("y"))) == ["rework", "reason", "cost"]


def test_product_mix_sets_the_baseline():
    level = ROW % 4 * 3
    table = mill(kind=[f"K{k}" for k in level], d=np.sin(ROW))
    table[list("abcdy")] += level[:, None]
    data = examine(table, Roles("y"))
    assert data.baseline.name == data.products.name == found(data, "product_mix")[0] == "kind"
    assert examine(table, Roles("y", baseline="none")).baseline is None


def test_drift_and_informative_blanks_are_reported_only_when_planted():
    dates = pd.date_range("2024-01-01", periods=N)
    kinds = {
        finding.kind
        for finding in examine(mill(date=dates, b=lambda t: t["b"].mask(ROW % 5 == 0)), Roles("y")).findings
    }
    assert kinds == {"timestamp", "time", "strongest"}
    table = mill(date=dates, y=lambda t: t["y"] + ROW / 20, b=lambda t: t["b"].mask(t["y"] > 3.5))
    assert {"drift", "informative_blanks"} <= {finding.kind for finding in examine(table, Roles("y")).findings}


def test_describe_columns():
    assert describe_columns(pd.DataFrame({"a": [1.0, np.nan, 2.0], "b": ["x", "y", "x"], "c": np.nan})) == {
        "a": {"kind": "numeric", "missing": 1, "mean": 1.5},
        "b": {"kind": "category", "missing": 0},
        "c": {"kind": "numeric", "missing": 3, "mean": None},
    }


@pytest.mark.parametrize(
    ("file", "target", "outcomes", "group", "time", "leaks"),
    [
        ("slump_test.data", -1, (), None, None, 0),
        ("Concrete_Data.xls", -1, (), None, None, 0),
        ("yacht_hydrodynamics.data", -1, (), None, None, 0),
        ("crossed_barrel.csv", -1, (), None, None, 0),
        ("winequality-red.csv", -1, (), None, None, 0),
        ("tecator.csv", "fat", ("water", "protein"), None, None, 0),
        ("tecator.csv", "fat", (), None, None, 1),
        ("SteelPlatesFaults_Clean.csv", -1, (), None, None, 6),
        ("tablets_laboratory.csv", "dissolution_av", (), "api_batch", "start", 0),
        ("garments_worker_productivity.csv", -1, (), None, "date", 0),
        ("secom.csv", "label", (), None, "timestamp", 0),
        ("bands.data", -1, (), None, "column_1", 0),
    ],
)
def test_public_tables(shared, file, target, outcomes, group, time, leaks):
    table = read_table(shared / "data" / file)
    data = examine(table, Roles(table.columns[-1] if target == -1 else target, outcomes))
    assert (data.group_column, data.time_column, len(blocked(data))) == (group, time, leaks)


@pytest.mark.parametrize(
    "name", ["LOTNO", "Batch Ref", "Heat No", "Work order", "Chargennummer", "生产批号", "job/lot"]
)
def test_lots_under_other_names_stay_whole(name):
    data = examine(mill(**{name: 1001 + ROW // 4}), Roles("y"))
    assert name not in data.X and data.groups.tolist() == (ROW // 4).tolist()


@pytest.mark.parametrize("name", ["kg/batch", "bobbins in lot", "batch size", "charge", "heat", "days since date"])
def test_quantities_named_like_lots_or_dates_are_inputs(name):
    assert name in examine(mill(**{name: ROW % 9}), Roles("y")).X


def test_a_lot_typed_on_its_first_row_only_stays_whole():
    for size in (2, 4):
        table = mill(lot=[f"L{k}" if k % size == 0 else "" for k in ROW])
        assert examine(table, Roles("y")).groups.tolist() == (ROW // size).tolist()


def test_lots_under_any_name_are_suggested():
    assert found(examine(mill(WO=ROW // 4 * 3, setting=ROW % 25), Roles("y")), "runs") == ["WO"]


def test_dates_in_unknown_forms_and_serials_are_not_inputs():
    days = pd.date_range("2024-01-01", periods=N)
    extra = {"test date": days[ROW // 4].strftime("%d-%b"), "date": days.strftime("%y%m%d"), "S/N": ROW**2 + 500}
    assert examine(mill(**extra), Roles("y")).X.columns.tolist() == ["a", "b", "c"]


def test_a_deadline_orders_the_rows_only_if_no_other_date_does():
    days = pd.date_range("2024-01-01", periods=N)
    table = mill(**{"calibration due": days[::-1], "date of batch": days.strftime("%Y-%m-%d")})
    assert examine(table, Roles("y")).time_column == "date of batch"


def test_a_templates_unused_rows_are_left_out():
    table = mill(y=lambda t: t["y"].mask(ROW == 0))
    table.loc[ROW % 10 == 5] = [np.nan, np.nan, np.nan, 0.0]
    data = examine(table, Roles("y"))
    assert data.rows.tolist() == [k for k in range(1, N) if k % 10 != 5]
    assert data.y.tolist() == table["y"][data.rows].tolist() and "10 rows" in data.findings[0].message


def test_a_verdict_made_from_the_target_stops_training_but_a_product_does_not():
    table = mill(verdict=lambda t: np.where(t["y"] > -1, "pass", "fail"), grade=lambda t: pd.qcut(t["y"], 3, [*"CBA"]))
    assert blocked(examine(table, Roles("y"))) == ["verdict", "grade"]
    assert not blocked(examine(table, Roles("y", inputs=("verdict",), outcomes=("grade",))))
    for apart in range(4, 12):
        products = mill(kind=np.where(ROW % 2, "fine", "coarse"), y=mill()["y"] + apart * (ROW % 2))
        assert not blocked(examine(products, Roles("y")))


def test_what_only_defects_have_stops_training():
    bad = ROW % 4 == 0
    reason = np.where(bad & (ROW > 20), np.array(["hole", "stain", "tear"])[ROW % 3], "")
    table = mill(y=np.where(bad, "NOK", "OK"), scrap=bad * (ROW + 1.5), reason=reason, additive=ROW % 3 * (ROW % 7))
    assert blocked(examine(table, Roles("y"))) == ["scrap", "reason"]


def test_readings_behind_a_mean_and_a_slipped_target_are_reported():
    data = examine(mill(y=lambda t: ((t["a"] + t["c"]) / 2).round(2)), Roles("y"))
    assert sorted(found(data, "formula")) == ["a", "c"] and not blocked(data)
    assert found(examine(mill(y=lambda t: (t["y"] + 20) * np.where(ROW == 7, 10, 1)), Roles("y")), "wild_target")
    assert not {"formula", "wild_target"} & {one.kind for one in examine(mill(), Roles("y")).findings}
