"""The pages of a table, called without a server."""

import html
import io
import re
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest

from millsight.app.examples import EXAMPLES
from millsight.app.forms import Form
from millsight.app.pages import data
from millsight.app.site import Site
from millsight.tracking.caller import Caller
from tests.samples import mill


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr("millsight.app.jobs.board.Jobs.warm_up", lambda jobs: None)
    Path("uploads").mkdir()
    return Site(Path.cwd(), caller=Caller(), secret="secret")


def text_of(page, site, **fields):
    return html.unescape(page(site, Form(fields.items())).body.decode())


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_is_ready_to_train_and_says_that_it_is_simulated(site, name):
    checked = text_of(data.check, site, example=name, **EXAMPLES[name].choices)
    assert "These data are simulated" in checked and "must be settled" not in checked
    assert "Click <strong>Target" in text_of(data.table_page, site, example=name)


def test_a_file_that_reads_in_two_ways_is_settled_by_a_button(site):
    days = [f"{day:02}/{month:02}/2026" for day, month in np.random.default_rng(0).integers(1, 13, (30, 2))]
    mill(30).assign(date=days).to_csv("uploads/a.csv", index=False)
    assert re.search("The (day|month) comes first", text_of(data.table_page, site, file="a.csv"))
    sent = {"remedy-state": "file=a.csv", "remedy-setting": "data.read.day_first", "remedy-value": "true"}
    table = pd.read_excel(io.BytesIO(data.table_as_read(site, Form.parse(urlencode(sent))).body), engine="calamine")
    assert table.date.tolist() == pd.to_datetime(days, format="%d/%m/%Y").tolist()


def test_a_heading_of_two_lines_can_be_the_target(site):
    mill(40).rename(columns={"y": "strength\n(cN)"}).to_excel("uploads/a.xlsx", index=False)
    field = re.findall(r'name="(role:strength[^"]*)"', text_of(data.table_page, site, file="a.xlsx"))[0]
    assert "\n" not in field  # A browser would send it back with a carriage return.
    assert "from 5 inputs on 40 rows" in text_of(data.check, site, file="a.xlsx", **{field: "data.target"})


def test_of_very_many_columns_the_rest_are_found_by_name(site):
    pd.DataFrame(np.random.default_rng(0).normal(size=(5, 450))).add_prefix("x").to_csv("uploads/a.csv", index=False)
    assert 'name="role:x225"' not in text_of(data.table_page, site, file="a.csv")
    assert 'name="role:x225"' in text_of(data.table_page, site, file="a.csv", find="X22")


@pytest.mark.parametrize("bounds", ["0 to 100", "9:1"])
def test_a_mistake_typed_beside_a_button_is_told_in_plain_words(site, bounds):
    mill(30).to_csv("uploads/a.csv", index=False)
    checked = text_of(data.check, site, file="a.csv", **{"data.target": "y", "data.bounds": bounds})
    assert f"'{bounds}' does not give bounds. Type the least" in checked
    assert "Nothing was found" not in checked


def test_routine_findings_are_folded_after_those_that_need_thought(site):
    mill(40).assign(day=pd.date_range("2026-01-01", periods=40)).to_csv("uploads/a.csv", index=False)
    checked = text_of(data.check, site, file="a.csv", **{"data.target": "y"})
    assert checked.index("The strongest single inputs") < checked.index("<summary>'day' orders the rows in time.")
    assert "The order does not matter" in checked
