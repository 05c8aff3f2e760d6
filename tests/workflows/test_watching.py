"""`monitor`, `why` and `retrain`, on a store."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import millsight
from millsight.data import carpet
from millsight.errors import UserError
from millsight.models import LinearRegressor
from millsight.tracking.watch_runs import KeptHistory
from tests.lines import Line
from tests.samples import QUICK

LINE = Line()
TRAINING = LINE.table(120, 0).assign(press=["<b>A</b>", "B"] * 60)


@pytest.fixture
def champion(store, no_figures):
    millsight.train(TRAINING, "y", [*QUICK, "validation.compare_shuffled=false"], ignore="press", name="line")
    millsight.promote("line")


@pytest.fixture
def no_charts(monkeypatch):
    monkeypatch.setattr("millsight.workflows.monitor.monitor_figures", lambda review: {})


def test_evidence_builds_up_until_an_alarm_and_retraining_follows_it(champion, no_charts, cli):
    new = LINE.table(40, 1, first=120, shift=-1.5)

    def send(table):
        table.to_csv("week.csv", index=False)
        code, out, _ = cli("monitor", "line", "week.csv", "--json")
        document = json.loads(out)
        assert code == (3 if document["alarm"] else 0)
        return document["rows"], [finding["kind"] for finding in document["findings"] if finding["alarm"]]

    assert send(new[:2]) == (2, [])
    assert send(new[2:9].assign(water=new.water / 100)) == (0, ["misread"])
    assert send(new[:12].drop(columns="y")) == (10, [])
    assert send(new[2:12][["batch", "y"]]) == (10, ["bias"])
    assert send(pd.concat([TRAINING, new])) == (28, ["bias"])
    assert send(new) == (0, ["bias"])
    pd.DataFrame({"air": [1, 2], "y": [3, 4]}).to_csv("other.csv", index=False)
    code, _, message = cli("monitor", "line", "other.csv")
    assert code == 2 and "lacks columns" in message

    assert cli("predict", "line", "week.csv", "-o", "out.xlsx")[0] == 0
    cells = " ".join(str(cell) for sheet in openpyxl.load_workbook("out.xlsx") for row in sheet.values for cell in row)
    assert "gone stale" in cells and "below its predictions" in cells

    with pytest.raises(UserError, match="no row with a result"):
        millsight.retrain("line", TRAINING)
    with pytest.raises(UserError, match="'water' looks misread"):
        millsight.retrain("line", new.assign(water=new.water / 100))
    result = millsight.retrain("line", pd.concat([TRAINING, new]))
    later = LINE.table(300, 2, shift=-1.5)
    assert (result.rows, result.trained.metrics["rows"], result.would_pass) == (40, 160, True)
    assert abs(np.mean(later.y - result.trained.model.predict(later).prediction)) < 0.5
    assert millsight.promote("line").version == 2
    assert millsight.monitor("line", new).history_rows == 0


def test_a_command_that_was_overtaken_loses_and_doubles_nothing(champion, no_charts, monkeypatch):
    new = LINE.table(30, 1, first=120)
    write = KeptHistory.replace

    def overtaken(*arguments):
        monkeypatch.setattr(KeptHistory, "replace", write)
        assert millsight.monitor("line", new[:20]).rows == 20
        return write(*arguments)

    monkeypatch.setattr(KeptHistory, "replace", overtaken)
    result = millsight.monitor("line", new[10:])
    assert (result.rows, result.history_rows) == (10, 30)


@pytest.mark.system
def test_two_commands_at_once_and_the_pages(champion):
    new = LINE.table(60, 1, first=120, moved={"heat": -2}).assign(press="C")
    commands = []
    for name, rows in (("a", new[:40]), ("b", new[20:])):
        rows.to_csv(f"{name}.csv", index=False)
        words = [sys.executable, "-m", "millsight", "monitor", "line", f"{name}.csv", "--json"]
        commands.append(subprocess.Popen(words, stdout=subprocess.PIPE))
    documents = [json.loads(command.communicate()[0]) for command in commands]
    assert sorted(document["rows"] for document in documents) == [20, 40]
    page = Path(documents[0]["report"]).read_text(encoding="utf-8")
    assert page.count("<img") == 4 and "Why y moved" in page

    assert millsight.why("line").movements[0].causes[0].input == "heat"
    (movement,) = millsight.why("line", new, between=("press=<b>A</b>", "press=C"), page="why.html").movements
    assert movement.rows == (60, 60) and movement.causes[0].effect == pytest.approx(-3, abs=0.6)
    assert "<b>A" not in Path("why.html").read_text(encoding="utf-8")


@pytest.mark.system
def test_a_model_of_batches_counts_and_learns_whole_batches(store, no_figures, no_charts):
    quick = [*QUICK, "validation.outer_folds=2", "validation.compare_shuffled=false", "rules=none"]
    millsight.train(overrides=["data=carpet", "data.simulator.rows=120", *quick])
    new = carpet.simulate(40, seed=3)
    result = millsight.monitor("carpet/1", new)
    assert result.rows == 40 and not result.alarm
    assert millsight.retrain("carpet/1", new.assign(batch="N" + new.batch)).trained.metrics["rows"] == 160


def test_typing_errors_are_named():
    model = LINE.trained(LINE.table(60, 0), LinearRegressor()).bundle
    week = LINE.table(20, 1, first=500)
    week.loc[3, "y"] = 8000
    notes = {finding.kind: finding.message for finding in millsight.monitor(model, week).findings}
    assert "'y' is 8000 in batch 1504" in notes["wild_cells"]


def test_retraining_one_of_several_targets_says_nothing_of_the_others_specification(store, no_figures):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"heat": rng.normal(size=60), "speed": rng.normal(size=60)})
    table = table.assign(A=table.heat + rng.normal(0, 0.6, 60), B=table.speed + rng.normal(0, 0.6, 60))
    millsight.train(table[:45], ["A", "B"], QUICK, spec=["A=0:", "B=:1"], name="mix")
    retrained = millsight.retrain("mix-a/1", table[45:])
    assert "unused_spec" not in [finding.kind for finding in retrained.findings]
    assert retrained.trained.model.spec.low == 0
