"""From a form, through the worker's own steps in this process, to the page that the job's address leads to."""

import html
import re
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pandas as pd
import pytest

from millsight.app import use
from millsight.app.forms import Form
from millsight.app.jobs import worker
from millsight.app.jobs.record import Problem
from millsight.app.pages.jobs import one_job
from millsight.app.site import Site
from millsight.app.use.mistakes import forget_another_files_reading, mark_mistake
from millsight.findings import Remedy
from millsight.report.batch.fields import Field
from millsight.tracking.caller import Caller

PLAN = {"factor1-name": "a", "factor1-low": "1", "factor1-high": "9", "factor2-name": "b", "factor2-low": "1"}
PLAN |= {"factor2-high": "5", "result1": "y", "kind": "surface"}


@pytest.fixture
def site(empty_folder, monkeypatch):
    made = Site(Path.cwd(), caller=Caller(), secret="secret")
    made.uploads.folder.mkdir()

    def do_at_once():
        for active in list(made.jobs._active.values()):
            ending = worker._do(active.order, made.workspace())
            active.job.state, active.job.problem = ending.state, ending.problem
            made.jobs._finish(active)

    monkeypatch.setattr(made.jobs, "_dispatch", do_at_once)
    return made


def page_after(site, name, fields):
    job_id = use.submit(site, Form(fields.items()), name).headers["location"].rpartition("/")[2]
    response = one_job(site, job_id)
    if "location" in response.headers:
        response = use.show(site, Form.parse(urlsplit(response.headers["location"]).query), name)
    return html.unescape(response.body.decode())


def test_a_workflows_refusal_is_beside_its_field_with_the_choices_kept(site):
    page = page_after(site, "plan", PLAN | {"rows": "3"})
    assert re.search(r'name="rows" value="3"[^>]*aria-invalid="true"[^>]*>\s*<span[^>]*>\s*<[^>]*>Too few rows', page)
    assert 'name="factor1-high" value="9"' in page


def test_a_refusal_of_no_one_field_is_above_the_form(site):
    page = page_after(site, "plan", PLAN | {"kind": "mixture", "total": "500"})
    assert 'class="problem"' in page and 'name="total" value="500"' in page


def test_a_fault_of_millsights_own_can_be_started_again(site, monkeypatch):
    monkeypatch.setattr("millsight.app.use.plan.run_design_sample", lambda request, workspace: 1 / 0)
    assert "Start it again" in page_after(site, "plan", PLAN)


def test_a_range_and_a_sheet_are_marked():
    low = Field(name="heat", format={"kind": "number"}).key + "-low"
    form = Form([("file", "a.xlsx"), ("--control", "heat"), (low, "500")])
    sheets = Problem(message="Several sheets of a.xlsx hold data.", remedies=[Remedy("Choose", "data.read.sheet")])
    for problem in (Problem(message="The bounds of 'heat' are empty."), sheets):
        mark_mistake(form, SimpleNamespace(problem=problem, form_path="/use/suggest", form_query=form.query))
    assert set(form.errors) == {low, "data.read.sheet"}


@pytest.mark.parametrize(("file", "sheet"), [("a.xlsx", "Line 1"), ("b.csv", "")])
def test_a_sheet_is_kept_only_for_the_file_that_it_was_chosen_for(file, sheet):
    form = Form([("file", file), ("read-for", "a.xlsx"), ("data.read.sheet", "Line 1")])
    forget_another_files_reading(form)
    assert form.text("data.read.sheet") == sheet


def test_next_runs_come_from_the_candidates_even_with_an_equals_sign_in_a_name(site, monkeypatch):
    """The workflow's own reading of the request stands in for the search, which is slow."""
    from millsight.workflows.campaign_sheet import read_sheet

    read = []
    monkeypatch.setattr("millsight.app.use.runs.run_design_next", lambda *given: read.append(read_sheet(*given)))
    runs = pd.DataFrame({"a=b": [1.5, 4, 2, 8, 5, 3], "y": [3.1, 4.2, 5.5, 1.2, 2.8, 4.4]})
    runs.to_csv("uploads/runs.csv", index=False)
    pd.DataFrame({"a=b": [2.5, 6.5, 7]}).to_csv("uploads/list.csv", index=False)
    asked = {"file": "runs.csv", "result": "y", "factors-of": "y", "target": "y", "aim": "max", "action": "next"}
    page = page_after(site, "runs", asked | {"--control": "a=b", "candidates": "list.csv"})
    assert read[0].candidates["a=b"].tolist() == [2.5, 6.5, 7]
    assert "--candidates uploads/list.csv" in page
