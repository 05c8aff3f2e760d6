"""Odd models, tables and entries, sent straight to the pages. Each job is done at once, in this process."""

import html
import re
import shlex
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import millsight
from millsight.app.forms import Form
from millsight.app.site import Site
from millsight.app.use.menu import PAGES
from millsight.app.use.sheet import RunSheet
from millsight.errors import UserError
from millsight.report.batch.fields import Field
from millsight.tracking.caller import Caller
from tests.app.use.tables import production_log
from tests.samples import QUICK, graded, mill


@pytest.fixture
def site(empty_folder, no_figures, monkeypatch):
    """Its `done` is the last job, with its `command` and `result`."""
    made = Site(Path.cwd(), caller=Caller(), secret="secret")
    made.uploads.folder.mkdir()
    monkeypatch.setattr("millsight.workflows.advice_record.advice_figures", lambda advice: {})

    def start(work, *, command, **_):
        made.done = SimpleNamespace(command=command, result=work(made.workspace(), Path.cwd()), path="/jobs/1")
        return made.done

    monkeypatch.setattr(made.jobs, "start", start)
    yield made
    made.close()


def send(site, name, fields, method="submit"):
    """The page's text, and its form."""
    pairs = [(key, one) for key, value in fields.items() for one in (value if isinstance(value, list) else [value])]
    form = Form(pairs)
    response = getattr(import_module(f"millsight.app.use.{name}"), method)(site, form)
    return html.unescape(response.body.decode()), form


def key(name):
    return Field(name=name, format={"kind": "number"}).key


def repeats(site, cli):
    """Whether the last job's command gives the workbook that the job did."""
    _, *words = shlex.split(site.done.command)
    made = pd.read_excel(words[-1], engine="calamine")
    Path(words[-1]).unlink()
    code, _, messages = cli(*words)
    assert code == 0, messages
    return made.equals(pd.read_excel(words[-1], engine="calamine"))


@pytest.mark.parametrize("name", PAGES)
def test_an_empty_folder_is_told_what_to_do(site, name):
    page, _ = send(site, name, {}, "show")
    assert {"plan": "Make the plan", "runs": "start with a plan"}.get(name, "This needs a model") in page
    assert not Path("mlruns").exists()


def test_a_plans_mistakes_are_beside_their_fields(site):
    factors = {"factor1-name": "a", "factor1-low": "5", "factor1-high": "2", "factor2-name": "a", "factor3-low": "x"}
    _, form = send(site, "plan", factors | {"result1": "a", "kind": "space", "rows": "2.5", "rule1-bound": "1"})
    faulty = ["factor1-high", "factor2-name", "factor2-low", "factor2-high", "factor3-name", "factor3-low"]
    assert set(form.errors) == {*faulty, "factor3-high", "result1", "rows", "rule1-first"}


def test_a_plan_of_lists_and_a_rule(site, cli):
    factors = {"factor1-name": "纤维", "factor1-values": "羊毛，cotton", "factor2-name": "-dye (g)"}
    factors |= {"factor2-values": "0,5; 1,5; 2,5", "rule1-first": "2", "rule1-operator": "/", "rule1-sign": "<="}
    send(site, "plan", factors | {"rule1-bound": "2", "result1": "y", "kind": "factorial", "replicates": "2"})
    assert {tuple(row[-3:-1]) for row in site.done.result.tables[0].rows} == {
        (fibre, dye) for fibre in ("羊毛", "cotton") for dye in ("0.5", "1.5")
    }
    assert repeats(site, cli)


def test_typed_results_change_only_their_cells_and_no_file_is_replaced(site):
    text = "code;time;waste;note\n007;1,5;12%;\n008;2,5;14%;\n009;3,5;;\n"
    Path("uploads/runs.csv").write_text(text, encoding="utf-8")
    cells = {f"cell-{key('waste')}-{row}": value for row, value in enumerate(["12", "", "9,5"])}
    cells[f"cell-{key('note')}-0"] = "=1+1"
    page, shown = send(site, "runs", {"file": "runs.csv"}, "show")
    assert shown.texts("result") == ["waste", "note"]
    assert re.search(r'waste of run 2</label>\s*<input[^>]*value="14"', page)
    _, form = send(site, "runs", shown.fields | cells | {"action": "save"})
    saved = RunSheet.read(site, form).source.table
    assert saved.code.tolist() == ["007", "008", "009"]
    assert saved.time.tolist() == [1.5, 2.5, 3.5]
    np.testing.assert_allclose(saved.waste, [0.12, np.nan, 0.095])
    assert saved.note[0] == "=1+1"
    assert (form.text("file"), Path("uploads/runs.csv").read_text(encoding="utf-8")) == ("runs.xlsx", text)


def test_a_bad_sheet_gets_the_readers_message(site):
    Path("uploads/runs.xlsx").write_bytes(b"PK\x03\x04 not a workbook")
    page, form = send(site, "runs", {"file": "runs.xlsx"}, "show")
    assert (form.errors.get("file") or form.problem.message) in page


@pytest.mark.system
def test_next_runs_keep_a_held_factor_and_another_results_limit(site, store, cli):
    table = mill(20).dropna().drop(columns="passes").assign(waste=lambda rows: rows.speed / 2)
    table.to_csv("uploads/runs.csv", index=False)
    _, shown = send(site, "runs", {"file": "runs.csv", "result": ["y", "waste"]}, "show")
    asked = {"action": "next", "target": "y", "aim": "max", "count": "2", f"{key('waste')}-limit-high": "5"}
    send(site, "runs", shown.fields | asked | {"--control": ["speed", "heat", "line"], f"{key('line')}-held": "C"})
    [runs] = site.done.result.tables
    proposed = pd.DataFrame(runs.rows, columns=runs.headings)
    assert (proposed.line.tolist(), "dust" in proposed) == (["C", "C"], False)
    assert proposed.speed.astype(float).max() <= 10.1
    assert repeats(site, cli)


@pytest.mark.system
def test_classes(site, store, cli):
    millsight.train(graded(labels=("good", "fair", "poor"), cuts=(0.4, 0.7)), "y", QUICK)
    mill(4, seed=2).drop(columns="y").to_csv("uploads/new.csv", index=False)
    assert "wanted" in send(site, "best", {"aim": "min"})[1].errors
    send(site, "suggest", {"file": "new.csv", "wanted": "good", "high": "20", "--control": "speed"})
    assert "--max 0.2 --class good" in site.done.command
    assert "Chance of good" in site.done.result.tables[0].headings
    assert repeats(site, cli)


@pytest.mark.system
def test_two_periods_are_compared_and_a_wrong_date_gets_plain_words(site, store):
    millsight.train(production_log(60), "yield", QUICK)
    page, _ = send(site, "why", {"column": "date"}, "show")
    assert "runs from 2024-01-01 to 2024-02-29" in page
    asked = {"column": "date", "kind": "date", "first-high": "2024-01", "second-low": "2024-02"}
    send(site, "why", asked)
    [movement] = millsight.why("yield/1", between=["date=2024-01", "date=2024-02"]).movements
    assert float(site.done.result.tables[0].rows[0][2]) == pytest.approx(movement.change, rel=1e-5)
    with pytest.raises(UserError, match=r"is not a value or a range of 'date'\.$"):
        send(site, "why", asked | {"second-low": "spring"})


@pytest.mark.system
def test_percentages_and_three_hundred_columns(site, store, cli):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 300)).round(2)).add_prefix("传感器 ")
    moisture = rng.uniform(5, 15, 60).round(1)
    table["moisture"] = [f"{value}%" for value in moisture]
    table["y"] = [f"{value:.1f}%" for value in 2 * moisture + 3 * table["传感器 7"]]
    millsight.train(table, "y", [*QUICK, "selector=none"])
    for name in ("batch", "suggest", "best", "why"):
        assert "传感器 299" in send(site, name, {}, "show")[0]
    send(site, "best", {"aim": "value", "value": "20", "--control": "moisture", f"{key('moisture')}-held": "10"})
    assert "--value 0.2 --fix moisture=0.1" in site.done.command
    assert ["moisture", *["0.1"] * 3] in site.done.result.tables[0].rows

    table.assign(moisture="wet").to_csv("uploads/bad.csv", index=False)
    with pytest.raises(UserError, match="moisture") as refused:
        send(site, "predict", {"file": "bad.csv"})
    assert all(remedy.setting.startswith("data.read.") for remedy in refused.value.remedies)
