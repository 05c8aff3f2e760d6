import json
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from millsight.tracking.runs import read_table
from millsight.tracking.store import open_store
from tests.samples import QUICK, mill
from tests.system.processes import free_port, kill_family, millsight, running, wait_until

pytestmark = pytest.mark.system
STRENGTH = "Compressive Strength (28-day)(Mpa)"


def test_the_main_job_on_slump_gives_one_result_on_one_worker_or_two(shared, store, cli, no_figures):
    file = shared / "data" / "slump_test.data"
    command = [
        "train",
        file,
        "--target",
        STRENGTH,
        "--ignore",
        "%No",
        "--outcome",
        "SLUMP(cm)",
        "--outcome",
        "FLOW(cm)",
        "--name",
        "strength",
    ]
    command += ["model=svr", "selector=rfe_shap", "optimizer=iaoa", "optimizer.n_trials=100", "--json"]
    two = json.loads(millsight(*command, "compute.workers=2").stdout)
    Path("mlruns/cache").rename("old cache")
    one = json.loads(cli(*command, "compute.workers=1")[1])
    assert two["metrics"]["cv_r2"] >= 0.95 and one["selected"] == two["selected"]
    assert all(value == two["metrics"][key] for key, value in one["metrics"].items() if not key.startswith("seconds"))
    assert cli("promote", "strength")[0] == cli("predict", "strength", file, "-o", "predictions.csv")[0] == 0
    plain = (
        "import mlflow, pandas, sys; model = mlflow.pyfunc.load_model('models:/strength@champion'); "
        "model.predict(pandas.read_csv(sys.argv[1])).to_csv('plain.csv', index=False); "
        "assert 'torch' not in sys.modules"
    )
    with running(sys.executable, "-c", plain, file, MLFLOW_TRACKING_URI="sqlite:///mlruns/mlflow.db") as process:
        assert process.wait() == 0
    pd.testing.assert_frame_equal(pd.read_csv("plain.csv"), pd.read_csv("predictions.csv").iloc[:, -4:])


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_parallel_jobs_on_an_empty_store_all_land(launcher):
    mill().to_csv("mill.csv", index=False)
    sweep = [
        "-m",
        "mill.csv",
        "--target",
        "y",
        "model=linear,svr",
        "optimizer=none",
        "validation.outer_folds=2",
        f"hydra/launcher={launcher}",
        "--json",
    ]
    results = json.loads(millsight("train", *sweep).stdout)
    assert sorted(result["model_version"] for result in results) == [1, 2]
    assert [run.info.status for run in open_store().runs()] == ["FINISHED"] * 3
    assert {path.name for path in Path().iterdir()} == {"mill.csv", "mlruns"}


@pytest.mark.parametrize("how", ["interrupt", "kill"])
def test_a_stopped_sweep_resumes_and_its_runs_do_not_stay_running(how, store, cli, no_figures):
    mill().to_csv("mill.csv", index=False)
    sweep = [
        "train",
        "-m",
        "mill.csv",
        "--target",
        "y",
        "model=svr",
        "optimizer=iaoa",
        "optimizer.n_trials=50",
        "validation.outer_folds=2",
        "compute.workers=1",
        "--json",
    ]
    with running(sys.executable, "-m", "millsight", *sweep) as process:
        wait_until(lambda: len(list(Path("mlruns/cache").glob("*/*"))) >= 20)
        if how == "interrupt":
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        kill_family(process)
    finished = {path: path.stat().st_mtime_ns for path in Path("mlruns/cache").glob("*/*")}
    assert [run.info.status for run in open_store().runs()] == ["KILLED", "KILLED"]
    [resumed] = json.loads(cli(*sweep)[1])
    assert finished == {path: path.stat().st_mtime_ns for path in finished} and resumed["model_version"] == 1
    assert read_table(store, store.client.get_run(resumed["run_id"]), "trials").cached[:19].all()
    Path("mlruns/cache").rename("old cache")
    [unbroken] = json.loads(cli(*sweep)[1])
    assert all(resumed["metrics"][key] == unbroken["metrics"][key] for key in ("cv_rmse", "tuning_best"))


def test_an_unreachable_server_or_sqlite_under_slurm_is_refused_before_training():
    assert (
        "No MLflow server"
        in millsight("train", *QUICK, code=2, MLFLOW_TRACKING_URI=f"http://127.0.0.1:{free_port()}").stderr
    )
    assert (
        "cannot share a SQLite store"
        in millsight("train", "-m", "seed=0,1", "hydra/launcher=submitit_slurm", code=2).stderr
    )
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("from millsight.cli.main import main; main(['train', '--help'])", "numpy hydra mlflow"),
        ("from millsight.cli.main import main; main(['check'])", "sklearn mlflow numba"),
        (
            "from millsight.models import AutoRegressor; from millsight.selectors import RFESHAP, Boruta; "
            "from millsight.optimizers import IAOASampler; from millsight.explain import extract_rules, shap_values",
            "hydra mlflow",
        ),
        (
            "from millsight.workflows import clerk; clerk._move_in(print, 'fetching'); "
            "import millsight.tracking.model_files",
            "pandas scipy",
        ),
        ("import millsight; millsight.train(overrides=['compute.workers=1']).model", "torch shap"),
    ],
)
def test_nothing_heavy_is_imported_without_need(code, unwanted):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); "
    done = subprocess.run([sys.executable, "-c", report + code], capture_output=True, text=True, check=True)
    assert not set(unwanted.split()) & set(done.stdout.splitlines()[-1].split())


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a command loads MLflow itself")
def test_each_command_leaves_mlflow_to_its_clerk_and_loads_only_what_it_uses():
    def unneeded(*words, unwanted):
        program = "import sys; from millsight.cli.main import main; code = main(); print(code, *sys.modules)"
        done = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, text=True, check=True)
        code, *loaded = done.stdout.splitlines()[-1].split()
        assert code in ("0", "3"), done.stderr
        return {"mlflow", "sqlalchemy", "scipy.stats", "torch", "shap", *unwanted} & set(loaded)

    mill(40).to_csv("mill.csv", index=False)
    train = ["train", "mill.csv", "--target", "y", "compute.workers=2"]
    assert not unneeded(*train, unwanted=["sklearn.model_selection", "chardet"])
    for_training = ["sklearn", "optuna", "hydra"]
    assert not unneeded("predict", "y/1", "mill.csv", "-o", "out.csv", unwanted=[*for_training, "matplotlib", "joblib"])
    assert not unneeded("design", "best", "y/1", "--maximize", unwanted=[*for_training, "pydoe"])
    assert not unneeded("monitor", "y/1", "mill.csv", unwanted=for_training)
    assert not unneeded("why", "y/1", "--between", "rows=1:20", "rows=21:40", unwanted=for_training)


def test_a_command_whose_clerk_cannot_start_reaches_the_store_itself(trained):
    program = (
        "import sys; from millsight.cli.main import main; from millsight.workflows import clerk; "
        "clerk.UNUSED_MODULES = None; sys.exit(main())"
    )
    done = subprocess.run([sys.executable, "-c", program, "design", "best", "y/1", "--maximize"], capture_output=True)
    assert done.returncode == 0 and b"Traceback" not in done.stderr and b"report.html" in done.stderr
