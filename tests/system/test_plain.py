"""The install with no extras, away from the checkout. `.ci/plain FOLDER` makes it, and MILLSIGHT_PLAIN names it."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from millsight.cli.parsing import COMMANDS
from millsight.data import yarn
from tests.samples import QUICK
from tests.system.first_model import train_in_the_app
from tests.system.processes import ROOT, free_port, running

pytestmark = [pytest.mark.system, pytest.mark.plain]
FOLDER = Path(os.environ.get("MILLSIGHT_PLAIN", "absent")).absolute()
MAX_BYTES = 1.25e9
BYTES_PER_BLOCK = 512
EVERY_COMMAND = """
train
check new.csv --target strength --outcome hairiness
promote yarn-strength
models
predict yarn-strength new.csv --explain -o predictions.xlsx
suggest yarn-strength new.csv --control "drafting multiple" --min 170 -o advice.csv
design best yarn-strength --maximize
design window yarn-strength --control "drafting multiple" --min 120 -o window.csv
design sample time=50:70 heat=140:160 --kind surface -o plan.csv
design next new.csv --target strength --ignore hairiness --maximize --rows 2 -o next.csv
monitor yarn-strength new.csv
why yarn-strength --between rows=1:50 rows=51:100
retrain yarn-strength new.csv
promote yarn-strength 2 --force
rollback yarn-strength
train -m experiment=carpet variant=carpet/xgboost_boruta data.simulator.rows=80 validation.outer_folds=2 optimizer=cmaes
compare
"""


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    if not (FOLDER / "git").is_dir():
        pytest.skip("needs MILLSIGHT_PLAIN naming a folder that .ci/plain made")
    monkeypatch.delenv("PYTHONPATH", raising=False)


def run(environment, program, *words, code=0):
    done = subprocess.run([FOLDER / environment / "bin" / program, *words], capture_output=True, text=True, timeout=900)
    assert done.returncode == code, done.stderr[-4000:]
    return done


def test_it_is_small_and_has_no_gpu_library():
    paths = [path for path in (FOLDER / "git").rglob("*") if not path.is_symlink()]
    on_disk = sum(path.stat().st_blocks for path in paths) * BYTES_PER_BLOCK
    print(f"The plain install takes {on_disk / 1e9:.3f} GB on disk.")
    assert on_disk <= MAX_BYTES and sum(path.suffix == ".pyc" for path in paths) > 10_000
    assert not {"torch", "nvidia"} & {path.name for path in FOLDER.glob("git/lib/*/site-packages/*")}


def test_it_runs_every_command():
    yarn.simulate(30, seed=1).to_csv("new.csv", index=False)
    commands = [shlex.split(line) for line in EVERY_COMMAND.strip().splitlines()]
    servers = {"serve": (["yarn-strength"], "ping"), "ui": ([], "health")}
    assert {words[0] for words in commands} | {*servers, "app"} == set(COMMANDS)
    for words in commands:
        run("git", "millsight", *words)
    for name, (words, page) in servers.items():
        port = free_port()
        with running(
            FOLDER / "git/bin/millsight", name, *words, "--port", port, ready=f"http://127.0.0.1:{port}/{page}"
        ):
            pass
    assert len(pd.read_excel("predictions.xlsx", engine="calamine")) == 30


def test_it_runs_the_app(page):
    with running(FOLDER / "git/bin/millsight", "app", "--port", 0, "--no-browser"):
        train_in_the_app(page)


@pytest.mark.parametrize(
    "words",
    [
        ["train", "-m", "experiment=nozzle"],
        ["predict", ROOT / "tests/saved_models/format1/bp", "new.csv", "-o", "out.csv"],
    ],
    ids=["new", "saved"],
)
def test_a_network_gets_the_command_that_installs_torch(words):
    Path("new.csv").write_text("speed\n1\n")
    [message] = run("git", "millsight", *words, code=2).stderr.splitlines()
    assert "[networks]" in message and message.endswith("git/bin/python -m pip install torch")
    assert [path.name for path in Path().iterdir()] == ["new.csv"]


# The second step of the Dockerfile that MLflow writes for a model, and then a prediction.
IN_THE_IMAGE = """
import mlflow, pandas
from mlflow.models import container
container._install_pyfunc_deps("image/model_dir", env_manager="local")
mlflow.pyfunc.load_model("image/model_dir").predict(pandas.read_csv("new.csv")).to_csv("served.csv")
"""


def test_the_wheel_trains_a_model_that_runs_on_what_mlflow_installs_for_it(monkeypatch):
    yarn.simulate(20, seed=1).to_csv("new.csv", index=False)
    run("wheel", "millsight", "train", *QUICK, "rules=none")
    run("wheel", "millsight", "predict", "yarn-strength/1", "new.csv", "-o", "expected.csv")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///mlruns/mlflow.db")
    run("wheel", "mlflow", "models", "generate-dockerfile", "-m", "models:/yarn-strength/1", "-d", "image")

    uv = shutil.which("uv") or pytest.skip("needs uv")
    served = Path("served", "bin").absolute()
    subprocess.run([uv, "venv", "--quiet", "--seed", "--python", FOLDER / "git/bin/python", "served"], check=True)
    files = ["-r", "image/model_dir/requirements.txt", "-c", ROOT / "constraints.txt"]
    subprocess.run([uv, "pip", "install", "--quiet", "--python", "served", *files], check=True)  # It saves pip minutes.
    monkeypatch.setenv("PATH", f"{served}{os.pathsep}{os.environ['PATH']}")
    subprocess.run([served / "python", "-c", IN_THE_IMAGE], check=True, stdout=subprocess.DEVNULL)
    pd.testing.assert_series_equal(pd.read_csv("served.csv").prediction, pd.read_csv("expected.csv").prediction)
