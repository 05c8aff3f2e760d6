import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import millsight
from millsight.errors import StoreError
from millsight.report.figures.advice import TradeOff
from millsight.report.pages.advice import Advice
from millsight.tracking.caller import Caller
from millsight.tracking.serving.ui import newest_runs_page
from millsight.tracking.store import Store, open_store
from millsight.workflows.advice_record import record_advice
from millsight.workflows.loading import folder_of
from tests.samples import mill

pytestmark = pytest.mark.system  # Each runs several whole commands on a store.

WINDOW = ["design", "window", "y/2", "--control", "speed", "--control", "heat", "--min", "69"]
ADVICE = Advice(command="suggest", title="Title", answer="Answer.", is_met=True, table=pd.DataFrame({"a": [1]}))


def advice_runs():
    return open_store().runs("tags.`millsight.kind` = 'advice'")[::-1]


def record(reference="y/2", advice=ADVICE, workspace=None, **options):
    models = [(reference, millsight.load("y/2"))]
    return record_advice(lambda: advice, models, workspace or millsight.Workspace(), **options)


def test_each_command_is_a_run_with_a_page_and_disturbs_nothing(trained, cli):
    def state():
        return cli("models", "--json")[1], cli("compare", "--json")[1], newest_runs_page(open_store())

    state()  # The first comparison saves a ranking.
    before = state()
    mill(3, seed=1).to_csv("new.csv", index=False)
    assert cli("suggest", "y/2", "new.csv", "--control", "speed", "--min", "71", "-o", "advice.csv")[0] == 0
    assert cli("design", "best", "y/2", "--maximize")[0] == 0
    code, printed, messages = cli(*WINDOW, "-o", "window.csv")
    assert code == 0 and "of batches are expected to pass" in printed and "report.html" in messages

    runs = advice_runs()
    assert [run.info.run_name for run in runs] == ["suggest y/2", "design best y/2", "design window y/2"]
    for run in runs:
        page = open_store().fetch(run.info.artifact_uri, "report.html").read_text(encoding="utf-8")
        assert run.info.status == "FINISHED" and "80 rows of mill.csv" in page and "data:image/png" in page
        assert not re.search(r'<script|(src|href)="(?!data:)', page)
    kept = pd.read_csv(open_store().fetch(runs[-1].info.artifact_uri, "tables/advice.csv"))
    pd.testing.assert_frame_equal(kept, pd.read_csv("window.csv"))
    assert runs[-1].data.metrics["probability_in_spec"] == pytest.approx(kept.probability_in_spec[0])
    assert state() == before
    assert "'y (advice)'" not in cli("compare", "zzz")[2]
    assert cli("promote", "y")[0] == 0 and int(trained.get_model_version_by_alias("y", "champion").version) == 2


def test_a_model_in_memory_or_in_a_folder_makes_no_store_and_can_still_give_a_page(trained, tmp_path):
    elsewhere = millsight.Workspace(tmp_path)
    shutil.copytree(folder_of("y/2", millsight.Workspace()), tmp_path / "mailed")
    for reference in (millsight.load("y/2"), "mailed"):
        assert record(reference, advice=None, workspace=elsewhere).report is None  # Nothing is even described.
        assert record(reference, workspace=elsewhere, page="page.html").run_id is None
    assert "Answer." in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert {path.name for path in tmp_path.iterdir()} == {"mailed", "page.html"} and not advice_runs()


def test_a_read_only_store_gives_advice_and_says_how_to_get_the_page(trained, cli, monkeypatch):
    monkeypatch.setattr("millsight.tracking.store.is_writable", lambda database: False)
    code, _, messages = cli(*WINDOW, "-o", "window.csv")
    assert code == 0 and "read-only" in messages and "--page FILE.html" in messages and Path("window.csv").is_file()
    assert "y/2" in Path(record(page="page.html").report).read_text(encoding="utf-8") and not advice_runs()


def test_a_store_that_fails_costs_only_the_run(trained, monkeypatch):
    def refuse(*_):
        raise StoreError("The disk is full.")

    monkeypatch.setattr(Store, "upload", refuse)
    assert "The disk is full." in record().findings[0].message
    assert [run.info.status for run in advice_runs()] == ["FAILED"]


def test_advice_nests_under_the_callers_run(trained):
    host = trained.create_run(trained.create_experiment("study"))
    run = trained.get_run(record(workspace=millsight.Workspace(caller=Caller(run_id=host.info.run_id))).run_id)
    assert (run.info.experiment_id, run.data.tags["mlflow.parentRunId"]) == (host.info.experiment_id, host.info.run_id)


def test_a_page_shows_the_trade_off_and_near_misses_and_keeps_text_as_text(trained):
    name = "<b>$x$</b>"
    curve = TradeOff(x_label=name, y_label="cost", x=np.arange(3.0), y=np.arange(3.0))
    table = pd.DataFrame({name: [name]})
    advice = Advice(
        command="design best", title=name, answer=name, is_met=False, table=table, trade_off=curve, near_misses=table
    )
    report = Path(record(advice=advice).report)
    page = report.read_text(encoding="utf-8")
    assert "<b>$" not in page and "Near misses" in page and page.count("<img") == 1
    assert pd.read_csv(report.parent / "tables/trade_off.csv").cost.tolist() == [0, 1, 2]
