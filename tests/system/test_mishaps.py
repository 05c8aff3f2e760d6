"""Interruptions, kills, full and read-only disks, and closed pipes."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

import millsight as api
from tests.samples import QUICK, mill
from tests.system.processes import ROOT, environment, millsight, running, wait_until

pytestmark = [pytest.mark.system, pytest.mark.skipif(os.name != "posix", reason="needs POSIX processes")]
MILLSIGHT = [sys.executable, "-m", "millsight"]


@pytest.mark.parametrize("half", [0, 1])
def test_a_first_train_can_be_interrupted_at_fifty_points_and_repeated(half):
    path = os.pathsep.join([*filter(None, [os.environ.get("PYTHONPATH")]), str(ROOT)])
    command = [sys.executable, "-m", "tests.system.first_train", "50", str(half), "2"]
    output = subprocess.check_output(command, env=environment(PYTHONPATH=path, OMP_NUM_THREADS="1"), text=True)
    points = [json.loads(line.removeprefix("point ")) for line in output.splitlines() if line.startswith("point ")]
    assert len(points) == 25 and {point["between"] is None for point in points} == {True, False}
    for point in points:
        between, after = point["between"], point["after"]
        assert point["stopped"] in (130, -signal.SIGKILL) and point["repeated"] == 0, point["log"]
        assert between is None or (between["integrity"], between["revision"]) == ("ok", after["revision"])
        assert "RUNNING" not in after["statuses"] and after["statuses"].count("FINISHED") == after["versions"]
        assert "Traceback" not in point["log"] and not point["drafts"]


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    "how",
    [["compute.workers=2"], ["-m", "seed=0,1", "hydra/launcher=joblib", "hydra.launcher.n_jobs=3"]],
    ids=["pool", "launcher"],
)
def test_workers_end_when_train_is_killed(store, how):
    with running(*MILLSIGHT, "train", "model=svr", "optimizer=random", "optimizer.n_trials=5000", *how) as process:
        wait_until(lambda: list(Path("mlruns/cache").glob("*/*")))
        family = psutil.Process(process.pid).children(recursive=True)
        try:
            process.kill()
            assert len(family) >= 3 and wait_until(lambda: not any(map(is_alive, family)), 30)
        finally:
            for member in filter(is_alive, family):
                member.kill()


def as_a_user(*words):
    """Root may write anywhere, unless it gives that up."""
    prefix = []
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("needs setpriv, or a user other than root")
        prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    return subprocess.run([*prefix, *MILLSIGHT, *words], capture_output=True, text=True, env=environment())


def test_a_read_only_store_predicts_and_compares_even_after_a_move(trained, monkeypatch):
    api.promote("y")
    expected = api.load("y").predict(mill())
    shutil.copytree("mlruns", "archive/mlruns")
    shutil.rmtree("mlruns/artifacts")
    monkeypatch.chdir("archive")
    mill().to_csv("mill.csv", index=False)
    paths = [Path("mlruns"), *Path("mlruns").rglob("*")]
    for path in paths:
        path.chmod(0o555)
    try:
        assert as_a_user("predict", "y", "mill.csv", "-o", "out.csv").returncode == 0
        compared = as_a_user("compare", "--json")
        refusals = [as_a_user("rollback", "y"), as_a_user("train", "mill.csv", "--target", "y", *QUICK)]
    finally:
        for path in paths:
            path.chmod(0o755)
    pd.testing.assert_series_equal(pd.read_csv("out.csv").prediction, expected.prediction)
    report = Path(json.loads(compared.stdout)["report"])
    assert "y/2" in report.read_text(encoding="utf-8")
    shutil.rmtree(report.parent)
    assert all(done.returncode == 2 and "is read-only" in done.stderr for done in refusals)


def test_a_disk_that_fills_gets_one_message_and_the_same_command_then_works():
    """A limit on the size of files stands in for the disk."""
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    command = [*MILLSIGHT, "train", *QUICK]
    done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True, env=environment())
    assert done.returncode == 2 and done.stderr.startswith("millsight: ") and done.stderr.count("\n") == 1
    assert not Path("mlruns/mlflow.db").exists()
    assert "yarn-strength/1" in millsight("train", *QUICK).stdout


def test_a_reader_that_closes_the_pipe_gets_no_traceback(trained):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*MILLSIGHT, "models"], stdout=writing, stderr=subprocess.PIPE, env=environment())
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_ctrl_c_reaches_every_process_and_the_run_is_still_marked_as_killed(store):
    command = [*MILLSIGHT, "train", "model=svr", "optimizer=random", "optimizer.n_trials=5000", "compute.workers=2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            wait_until(lambda: list(Path("mlruns/cache").glob("*/*")))
            family = psutil.Process(process.pid).children(recursive=True)
            os.killpg(process.pid, signal.SIGINT)
            _, messages = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 130 and "Traceback" not in messages
    assert [run.info.status for run in store.runs()] == ["KILLED"]
    assert wait_until(lambda: not any(map(is_alive, family)), 30)
