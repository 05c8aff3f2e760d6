"""A store that Millsight 0.1.0 made opens whole."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.history import RELEASE_COMMIT, release_environment
from millsight.tracking.serving.ui import newest_runs_page
from millsight.tracking.store import open_store
from millsight.workflows.origins import Origin
from millsight.workflows.workspace import Workspace
from tests.lines import Line
from tests.samples import QUICK, graded, mill
from tests.system.processes import ROOT, environment

pytestmark = pytest.mark.system
QUESTIONS = {
    "models": ["models", "--json"],
    "sweep": ["compare", "--json"],
    "classes": ["compare", "grade", "--json"],
    "y.csv": ["predict", "y", "new.csv", "-o", "y.csv"],
    "grade.csv": ["predict", "grade/1", "new.csv", "-o", "grade.csv"],
}
# Runs commands in one process, and saves what each printed.
DRIVER = """
import contextlib, json, sys
import millsight
from millsight.cli.main import main
assert millsight.__file__.startswith(sys.argv[1])
for name, words in json.loads(sys.argv[2]).items():
    with open(f"{name}.printed", "w", encoding="utf-8") as file, contextlib.redirect_stdout(file):
        assert main(words) == 0
"""


@pytest.fixture
def released_source():
    if not shutil.which("git") or subprocess.run(["git", "cat-file", "-e", RELEASE_COMMIT], cwd=ROOT).returncode:
        pytest.skip(f"needs git, and the commit {RELEASE_COMMIT} in this checkout")
    with release_environment() as variables:
        yield variables["PYTHONPATH"]


def is_within(old, new):
    """Whether the new answer says all that the old one did."""
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == pytest.approx(new) if isinstance(old, float) else old == new


def test_the_history_comparison_and_predictions_are_the_same(released_source, cli, no_figures):
    mill().to_csv("mill.csv", index=False)
    graded().to_csv("graded.csv", index=False)
    mill(20, seed=5).drop(columns="y").to_csv("new.csv", index=False)
    work = {
        "train": ["train", "-m", "mill.csv", "--target", "y", "model=decision_tree,linear", "selector=none,pearson"],
        "classifier": ["train", "graded.csv", "--target", "y", "--name", "grade", "model=svr"],
    }
    work = {name: [*words, *QUICK[1:]] for name, words in work.items()}
    work |= {"first": ["promote", "y", "1", "--force", "--reason", "a start"], "second": ["promote", "y"]}
    driver = [sys.executable, "-c", DRIVER, released_source, json.dumps(work | QUESTIONS)]
    subprocess.run(driver, env=environment(PYTHONPATH=released_source), check=True)

    for name in ("y.csv", "grade.csv"):
        old = pd.read_csv(name)
        assert cli(*QUESTIONS[name])[0] == 0
        pd.testing.assert_frame_equal(pd.read_csv(name), old)
    old = {name: json.loads(Path(f"{name}.printed").read_text()) for name in ("models", "sweep", "classes")}
    new = {name: json.loads(cli(*QUESTIONS[name])[1]) for name in old}
    for name in ("sweep", "classes"):
        [ranking] = old[name]["comparisons"]
        del ranking["statement"]  # It now names the version and the verdict.
        assert "Beats the baseline" in new[name]["comparisons"][0]["statement"]
    for name in old:
        assert is_within(old[name], new[name]), (old[name], new[name])
    [history] = [model["history"] for model in new["models"] if model["name"] == "y"]
    assert [event["replaced"] for event in history] == [None, 1]
    assert cli("rollback", "y")[1].startswith("y/1 is the champion again")
    assert cli("promote", "y")[1].startswith(f"y/{history[1]['version']} is the champion")
    assert "viewStateShareKey" in newest_runs_page(open_store())


def test_its_models_are_monitored_and_retrained(released_source, cli, no_figures, monkeypatch):
    monkeypatch.setattr("millsight.workflows.monitor.monitor_figures", lambda review: {})
    line = Line(lot_share=0.8)
    line.table(150, 0).to_csv("old.csv", index=False)
    line.table(50, 1, first=150, shift=-3.0).to_csv("new.csv", index=False)
    graded().to_csv("graded.csv", index=False)
    graded(40, seed=1).to_csv("graded_new.csv", index=False)
    work = {
        "train": ["train", "old.csv", "--target", "y", "--group", "lot", *QUICK],
        "classifier": ["train", "graded.csv", "--target", "y", "--name", "grade", *QUICK],
        "promote": ["promote", "y"],
    }
    driver = [sys.executable, "-c", DRIVER, released_source, json.dumps(work)]
    subprocess.run(driver, env=environment(PYTHONPATH=released_source), check=True)

    assert Origin.of("y", Workspace()).bundle.routine.errors.lot_share > 0.5
    code, out, _ = cli("monitor", "y", "new.csv")
    assert code == 3 and "Since batch 115" in out
    assert json.loads(cli("monitor", "y", "old.csv", "--json")[1])["rows"] == 0
    assert cli("monitor", "grade/1", "graded_new.csv")[0] == 0
    for reference, file, rows in (("y", "new.csv", 200), ("grade/1", "graded_new.csv", 190)):
        retrained = json.loads(cli("retrain", reference, file, "--json")[1])
        assert (retrained["model_version"], retrained["metrics"]["rows"]) == (2, rows)
