import os
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from millsight.errors import UserError
from millsight.tables.file_writers import write_text
from millsight.tables.reading import read_source, read_table, source_from_frame
from millsight.tables.writing import check_destination, write_table

ADDED = pd.DataFrame({"prediction": [1.5, -2.0]}, index=[7, 3])


def source(text):
    Path("in.csv").write_text(text, encoding="utf-8")
    return read_source("in.csv")


def lines():
    return Path("out.csv").read_text(encoding="utf-8-sig").splitlines()


def test_cells_separator_and_decimal_mark_are_kept():
    write_table("out.csv", ADDED, source('lot;größe ;note\n007;-1,50;"a;b"\n012;n/a;-\n'))
    assert lines() == ["lot;größe ;note;prediction", '007;-1,50;"a;b";1,5', "012;n/a;-;-2"]


def test_the_users_own_prediction_column_is_kept():
    write_table("out.csv", ADDED, source("prediction,prediction_input\n1,2\n3,4\n"))
    assert lines()[:2] == ["prediction_input_input,prediction_input,prediction", "1,2,1.5"]


def test_replacements_leave_other_cells_and_keep_percentages():
    new = {"A": pd.Series([np.nan, 2.25]), "b": pd.Series([0.075, np.nan])}
    write_table("out.csv", ADDED, source("a;b\n1,50;5%\n2,00;6%\n"), new)
    assert lines()[1:] == ["1,50;7,5%;1,5", "2,25;6%;-2"]


def test_no_text_becomes_a_formula():
    risky = source("=name,lot,x\n=1+1,007,1.5\n-A1+2,@SUM(1),2\n")
    write_table("out.csv", ADDED, risky)
    assert lines() == ["'=name,lot,x,prediction", "'=1+1,007,1.5,1.5", "'-A1+2,'@SUM(1),2,-2"]
    write_table("out.xlsx", ADDED, risky)
    row = openpyxl.load_workbook("out.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in row] == [("=1+1", "s"), ("007", "s"), (1.5, "n"), (1.5, "n")]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.xlsx", "out.parquet"])
def test_round_trip(name):
    frame = pd.DataFrame({"a": [0.1, np.nan], "b": [None, "x"], "c": pd.date_range("2024-01-05", periods=2, unit="us")})
    write_table(name, ADDED, source_from_frame(frame))
    pd.testing.assert_frame_equal(read_table(name), frame.assign(prediction=[1.5, -2.0]))


def test_added_columns_alone():
    write_table("out.csv", ADDED)
    assert lines() == ["prediction", "1.5", "-2"]


def test_the_input_is_never_overwritten():
    original = source("a,b\n1,2\n3,4\n")
    Path("link.csv").hardlink_to("in.csv")
    for name in ("in.csv", "link.csv"):
        with pytest.raises(UserError, match="input file"):
            write_table(name, ADDED, original)


@pytest.mark.parametrize(("name", "message"), [(".", "folder"), ("no/out.csv", "no folder"), ("out.xls", "xlsx")])
def test_impossible_destinations(name, message):
    with pytest.raises(UserError, match=message):
        check_destination(name)


def test_a_read_only_file_is_not_replaced():
    Path("out.csv").write_text("signed off")
    Path("out.csv").chmod(0o444)
    with pytest.raises(UserError, match="read-only"):
        write_table("out.csv", ADDED)
    assert Path("out.csv").read_text() == "signed off"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
@pytest.mark.parametrize(("name", "mode"), [("out.csv", 0o600), ("out.xlsx", 0o664), ("out.parquet", 0o640)])
def test_a_replaced_file_keeps_its_mode(name, mode):
    Path(name).touch()
    Path(name).chmod(mode)
    write_table(name, ADDED)
    assert Path(name).stat().st_mode & 0o777 == mode
    assert len(read_table(name)) == len(ADDED)


def test_a_failed_write_leaves_the_old_file(monkeypatch):
    def disk_full(path, *args, **options):
        path.write_bytes(b"half")
        raise OSError(28, "No space left")

    Path("out.csv").write_bytes(b"old")
    monkeypatch.setattr(Path, "write_text", disk_full)
    with pytest.raises(UserError, match="No space left"):
        write_table("out.csv", ADDED)
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"out.csv": b"old"}


def test_a_new_time_is_written_as_a_time():
    Path("in.csv").write_text("start,n\n8:30,1\n9:15,2\n10:00,3\n")
    write_table("out.csv", pd.DataFrame(), read_source("in.csv"), {"start": pd.Series([19.25, None, 7.0])})
    assert Path("out.csv").read_text() == "start,n\n19:15,1\n9:15,2\n7:00,3\n"


def test_a_column_of_numbers_is_guarded_and_quoted_where_it_must_be():
    columns = [pd.Series([-1.5, np.nan]), pd.Series([-np.inf, 2.0])]
    write_text(Path("commas.csv"), ["a", "b"], columns, separator=",", decimal=",")
    write_text(Path("plain.csv"), ["a", "b"], columns, separator=",", decimal=".")
    assert Path("commas.csv").read_text() == 'a,b\n"-1,5",\'-inf\n,2\n'
    assert Path("plain.csv").read_text() == "a,b\n-1.5,'-inf\n,2\n"
