"""Runs the `sh` and `python` blocks of the manual's walks in order, at small budgets."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.samples import graded, mill
from tests.system.processes import ROOT, environment, millsight

pytestmark = pytest.mark.system
FEW_ROWS = "data.simulator.rows=50"
SMALL = {
    "experiment=yarn": ["seed=0", FEW_ROWS, "validation.outer_folds=2", "model.regression.widths=[4,8]"],
    "experiment=carpet": ["data.simulator.rows=80", "validation.outer_folds=2", "optimizer.n_trials=2"],
    "experiment=nozzle": [FEW_ROWS, "optimizer.n_trials=11"],
    "-m": ["optimizer.n_trials=5"],
}


@pytest.fixture
def here(store, cli, monkeypatch):
    """Runs a command in this process and on one core, which saves loading the libraries again for each."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")

    def run(*words):
        code, output, messages = cli(*words)
        assert code == 0, messages[-4000:]
        return output

    return run


def run_page(name, run=millsight, only=""):
    """With `only`, just the blocks that hold that text."""
    blocks = re.findall(r"```(sh|python|yaml)\n(.*?)```", (ROOT / name).read_text(encoding="utf-8"), re.DOTALL)
    blocks = [(language, text) for language, text in blocks if only in text]
    assert blocks
    for language, text in blocks:
        if language == "yaml":
            path = Path(text.splitlines()[0].removeprefix("# "))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
            continue
        for program, *words in (
            [["python", "-c", text]] if language == "python" else map(shlex.split, text.splitlines())
        ):
            if program == "python":
                subprocess.run([sys.executable, *words], check=True, env=environment(MLFLOW_DISABLE_TELEMETRY="true"))
            else:
                run(*words, *next((budget for word, budget in SMALL.items() if word in words), []))


@pytest.mark.parametrize("page", ["engineer", "researcher", "python", "specifications"])
def test_a_walk_runs(page, here):
    run_page(f"docs/{page}.md", here)


@pytest.mark.parametrize("study", ["yarn", "carpet", "nozzle"])
def test_a_papers_study_runs(study, here, monkeypatch):
    """Its comparison is drawn. The figures of its single runs are left to the test of its headline run."""
    monkeypatch.setattr("millsight.report.figures.for_run.run_figures", lambda analysis: {})
    run_page("docs/papers.md", here, only=f"experiment={study}")


@pytest.mark.parametrize("study", ["yarn", "carpet", "nozzle"])
def test_a_papers_headline_run_is_reported(study, here):
    assert "Registered" in here("train", f"experiment={study}", *SMALL[f"experiment={study}"])


def test_the_readmes_commands_run():
    for name in ("mill", "new"):
        mill().rename(columns={"y": "strength (cN/tex)"}).to_excel(f"{name}.xlsx", index=False)
    run_page("README.md")
    assert Path("predictions.xlsx").is_file()


def test_a_users_own_parts_train_and_load():
    run_page("docs/configuration.md")
    loading = "import millsight.data.yarn; table = millsight.data.yarn.simulate(); "
    loading += "print(millsight.load('yarn-strength/1').predict(table).shape)"
    assert subprocess.check_output([sys.executable, "-c", loading], text=True).strip() == "(105, 4)"
    Path("my_conf/model/neighbours.yaml").rename("my_conf/model/svr.yaml")
    assert "built-in" in millsight("train", "--config-dir", "my_conf", code=2).stderr


@pytest.mark.parametrize(
    ("study", "table", "few"),
    [
        ("yarn", mill, "selector=lasso"),
        ("carpet", graded, "variant=carpet/forest_boruta"),
        ("nozzle", mill, "variant=nozzle/aoa_cnn_cbam_svr"),
    ],
)
def test_a_study_runs_on_a_users_file(study, table, few, here, no_figures):
    table().to_csv("mine.csv", index=False)
    output = here(
        "train",
        "-m",
        f"experiment={study}",
        "mine.csv",
        "--target",
        "y",
        few,
        "seed=0",
        "optimizer.n_trials=2",
        "validation.outer_folds=3",
    )
    assert "y, on mine.csv" in output


def test_every_link_in_the_manual_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
