import numpy as np
import pandas as pd
import pytest

from millsight.assembly.joins import join_tables, joined_file
from millsight.errors import UserError
from millsight.findings import Remedy

LEFT = pd.DataFrame({"lot": [2.0, 1, 2, np.nan], "code": [7.0, np.nan, 7, 9], "speed": [1.0, 2, 3, 4]})


def test_rows_keep_their_order_and_shared_columns_are_kept_once_or_apart():
    right = pd.DataFrame({"lot": ["1", "2", None, "x", "x"], "code": [5.0, 7, 0, 0, 0], "speed": [8.0, 9, 0, 0, 0]})
    expected = LEFT.assign(**{"code": [7.0, 5, 7, 9], "speed (joined)": [9, 8, 9, np.nan]})
    joined = join_tables(LEFT, right, "lot")
    pd.testing.assert_frame_equal(joined.table, expected)
    alone, disagreement = joined.findings
    assert "1 rows have no partner" in alone.message and "disagree on 'speed'" in disagreement.message


@pytest.mark.parametrize(
    ("right", "message"),
    [
        ({"lot": [1.0, 1.0]}, "multiply rows: the joined table repeats 1"),
        ({"lot": ["L1"]}, "No row finds a partner"),
        ({"Lot": [1.0]}, "joined table has no column 'lot'"),
    ],
)
def test_bad_joins_are_named(right, message):
    with pytest.raises(UserError, match=message):
        join_tables(LEFT, pd.DataFrame(right), "lot")


def test_the_two_tablet_files_join_on_batch(shared):
    laboratory = pd.read_csv(shared / "data/tablets_laboratory.csv")
    process = pd.read_csv(shared / "data/tablets_process.csv", sep=";").sample(frac=1, random_state=0)
    joined = join_tables(laboratory, process, "batch").table
    pd.testing.assert_frame_equal(joined, laboratory.merge(process, on=["batch", "code"]))


def test_keys_match_without_case_spacing_or_leading_zeros_unless_those_tell_keys_apart():
    right = pd.DataFrame({"lot": ["b 12", "007", "100"], "x": [1.0, 2, 3]})
    assert join_tables(pd.DataFrame({"lot": ["100", "7", "B12"]}), right, "lot").table.x.tolist() == [3, 2, 1]
    right = pd.DataFrame({"lot": ["07", "7"], "x": [1.0, 2]})
    assert join_tables(pd.DataFrame({"lot": ["7", "07"]}), right, "lot").table.x.tolist() == [2, 1]


def test_a_date_finds_its_partner_as_text():
    left = pd.DataFrame({"day": pd.to_datetime(["2024-01-31", "2024-02-01"])})
    right = pd.DataFrame({"day": ["2024-02-01", "2024-01-31"], "x": [1.0, 2]})
    assert join_tables(left, right, "day").table.x.tolist() == [2, 1]


def test_a_refusal_of_the_joined_file_keeps_its_remedies():
    remedy = Remedy("If they are batches", "data.read.totals", "keep")
    with pytest.raises(UserError) as raised, joined_file("lab.csv"):
        raise UserError("Row 9 looks like a total.", [remedy])
    assert raised.value.message == "In the joined file lab.csv: Row 9 looks like a total."
    assert raised.value.remedies == (remedy,)
