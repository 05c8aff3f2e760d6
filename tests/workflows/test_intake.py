import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import millsight
from tests.advise import mills
from tests.samples import mill


@pytest.fixture
def check(cli):
    def run(*words):
        code, out, messages = cli("check", *words, "--json")
        assert code == 0, messages
        return json.loads(out)

    return run


@pytest.fixture
def tables():
    rng = np.random.default_rng(0)
    lab = pd.DataFrame(rng.normal(size=(40, 2)).round(2), columns=["y", "hairs"]).assign(batch=range(40))
    return lab, pd.DataFrame({"batch": range(40), "speed": rng.normal(size=40).round(2)})


def test_a_second_files_own_figure_for_a_result_is_no_input(check, tables):
    lab, process = tables
    lab.to_csv("lab.csv", index=False)
    process.assign(y=lab.y + process.speed, hairs=lab.hairs.round(1)).to_csv("process.csv", index=False)
    words = "lab.csv", "--join", "process.csv", "--on", "batch", "--outcome", "hairs"
    assert check(*words, "--target", "y")["inputs"] == ["speed"]
    assert check(*words, "--target", "y (joined)", "--outcome", "y")["inputs"] == ["speed"]


def test_a_second_sheet_is_joined_and_read_with_the_same_options(check, cli, tables):
    lab, process = tables
    process = process.assign(
        speed=process.speed.astype(object).mask(process.batch == 3, "off"), loom=[1, 2, "2A", 3] * 10
    )
    with pd.ExcelWriter("mill.xlsx", engine="xlsxwriter") as book:
        lab.to_excel(book, sheet_name="Lab", index=False)
        process.to_excel(book, sheet_name="Process", index=False)
    words = "mill.xlsx#Lab", "--target", "y", "--join", "mill.xlsx#Process", "--on", "batch", "--category", "loom"
    assert "joined file mill.xlsx#Process: Column 'speed'" in cli("check", *words)[2]
    columns = check(*words, "data.read.missing=[off]")["columns"]
    assert (columns["speed"]["missing"], columns["loom"]["kind"]) == (1, "category")


def test_components_lots_and_row_numbers_are_not_summarised_into_inputs(check):
    table = mills.dye_house(60).drop(columns=["bath", "dye"])
    mix = pd.factorize(table.mix)[0]
    table = table.assign(**{"line no": table.index + 1, "wool lot": table.index % 17, "job": mix // 3, "farm": mix % 4})
    table.to_csv("mixes.csv", index=False)
    words = "mixes.csv", "--target", "shade", "data.assembly.key=mix", "data.assembly.weight=kg"
    found = check(*words, "--category", "farm")
    assert found["inputs"] == ["kg (total)", "farm (main)"]
    assert any("one 'job' share a fold" in one["message"] for one in found["findings"])
    assert "wool lot (max)" in check(*words, "--input", "wool lot")["inputs"]


def test_an_option_of_one_value_is_not_silently_replaced(cli):
    Path("mill.csv").write_text("a,b\n1,2\n")
    code, _, messages = cli("check", "mill.csv", "--group", "a", "--group", "b")
    assert code == 2 and "given twice" in messages


def test_a_failed_batch_keeps_its_zero_where_a_sensors_is_a_blank():
    table = mill(100).rename(columns={"y": "z"})
    table.loc[[3, 40], "z"] = 0
    table.loc[[7, 60], "speed"] = 0
    data = millsight.check(table, "z").data
    assert (data.y == 0).sum() == 2 and data.X.speed.isna().sum() == 2
