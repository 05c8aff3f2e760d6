import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest
import requests
import yaml
from distributed import Client

import millsight as api
from millsight.data import carpet
from tests.samples import QUICK, mill
from tests.system.processes import ROOT, free_port, kill_family, listening, millsight, running, wait_until

pytestmark = pytest.mark.system
COMPOSE = yaml.safe_load((ROOT / "docker" / "compose.yaml").read_text(encoding="utf-8"))["services"]
NEW = mill(5, seed=3).drop(columns="y").assign(line=["A", "B", "unseen", None, "C"])


def ask(port, table, **params):
    body = {"dataframe_split": json.loads(table.to_json(orient="split", index=False))} | (
        {"params": params} if params else {}
    )
    return requests.post(f"http://127.0.0.1:{port}/invocations", json=body, timeout=60)


def same_answers(response, expected):
    assert response.ok, response.text
    pd.testing.assert_frame_equal(pd.DataFrame(response.json()["predictions"]), expected, check_dtype=False)


def as_local(service, places):
    """A Compose service's own command, with this machine's addresses for the containers'."""
    words = COMPOSE[service].get("entrypoint", []) + COMPOSE[service]["command"]
    for old, new in ({"0.0.0.0": "127.0.0.1"} | places).items():
        words = [word.replace(old, str(new)) for word in words]
    return words


def test_the_scoring_server_answers_as_predict_does_and_survives_bad_requests(store, no_figures):
    expected, port = api.train(mill(), "y", QUICK).model.predict(NEW), free_port()
    with running("millsight", "serve", "y/1", "--port", port, ready=f"http://127.0.0.1:{port}/ping") as server:
        assert listening(server) == {"127.0.0.1"}
        for bad in (NEW.drop(columns="speed"), NEW.assign(speed="fast")):
            response = ask(port, bad)
            assert response.status_code == 400 and "'speed'" in response.text
        same_answers(ask(port, NEW), expected)
        as_csv = {"data": NEW.to_csv(index=False), "headers": {"Content-Type": "text/csv"}, "timeout": 60}
        same_answers(requests.post(f"http://127.0.0.1:{port}/invocations", **as_csv), expected)
        explained = ask(port, NEW, explain=True).json()["predictions"]
        assert "speed" in explained[0]["reasons"] and "line" in explained[2]["out_of_range_reason"]
        invocations = f"http://127.0.0.1:{port}/invocations"
        assert requests.post(invocations, **as_csv | {"data": b"0" * 101_000_000}).status_code == 413
        assert requests.post(invocations, **as_csv | {"headers": {"Host": "other.example"}}).status_code == 403
        assert "--port" in millsight("serve", "y/1", "--port", port, code=2).stderr


def test_mlflows_own_command_serves_a_batch_model(store, no_figures):
    overrides = ["data=carpet", "data.simulator.rows=80", "model=xgboost", "selector=chi2", "rules=none", *QUICK[1:]]
    new, port = carpet.simulate(10, seed=2), free_port()
    expected = api.train(overrides=overrides).model.predict(new)
    command = ["mlflow", "models", "serve", "-m", "models:/carpet/1", "--env-manager", "local", "--port", port]
    with running(*command, ready=f"http://127.0.0.1:{port}/ping", MLFLOW_TRACKING_URI=store.uri):
        same_answers(ask(port, new), expected)


@pytest.fixture
def postgres():
    """A port and password, for a server that only this test uses."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if initdb is None:
        pytest.skip("needs PostgreSQL's initdb and postgres")
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    port, password, programs = free_port(), secrets.token_hex(8), Path(initdb).resolve().parent
    with TemporaryDirectory() as folder:
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
        create = [
            initdb,
            "--no-sync",
            "-D",
            "data",
            "-U",
            "mlflow",
            "-E",
            "UTF8",
            "--pwfile=password",
            "--auth=scram-sha-256",
        ]
        subprocess.run(create, cwd=folder, user=user, check=True, capture_output=True)
        with running(
            programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", cwd=folder, user=user
        ):
            createdb = [programs / "createdb", "-h", "127.0.0.1", "-p", str(port), "-U", "mlflow", "mlflow"]
            wait_until(
                lambda: (
                    subprocess.run(createdb, env=os.environ | {"PGPASSWORD": password}, capture_output=True).returncode
                    == 0
                )
            )
            yield port, password


def test_a_team_sweeps_on_dask_against_postgresql_loses_a_worker_promotes_and_serves(
    postgres, store, no_figures, tmp_path
):
    mill().to_csv("mill.csv", index=False)
    settings = ["selector=lasso", "optimizer=iaoa", "optimizer.n_trials=30", "validation.outer_folds=3"]
    local = api.train("mill.csv", "y", ["model=svr", *settings, "compute.workers=1"])
    shutil.rmtree("mlruns")
    tracking, scheduler, scoring = (free_port() for _ in range(3))
    places = {
        "postgres:5432": f"127.0.0.1:{postgres[0]}",
        "=/artifacts": f"={tmp_path / 'artifacts'}",
        "=5000": f"={tracking}",
    }
    places |= {"scheduler:8786": f"127.0.0.1:{scheduler}", "=8786": f"={scheduler}", "=5001": f"={scoring}"}
    team, address = {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{tracking}"}, f"tcp://127.0.0.1:{scheduler}"
    Path("elsewhere").mkdir()
    with ExitStack() as stack:
        secret = COMPOSE["mlflow"]["environment"] | {"PGPASSWORD": postgres[1]}
        stack.enter_context(
            running(*as_local("mlflow", places), ready=f"{team['MLFLOW_TRACKING_URI']}/health", **secret)
        )
        stack.enter_context(running(*as_local("scheduler", places)))
        wait_until(lambda: socket.create_connection(("127.0.0.1", scheduler)).close() or True)
        worker = [*as_local("worker", places), "--host=127.0.0.1", "--no-nanny"]
        workers = [stack.enter_context(running(*worker, f"--name={name}", cwd="elsewhere")) for name in "ab"]
        client = stack.enter_context(Client(address))
        client.wait_for_workers(2, timeout=120)
        sweep = [*as_local("trainer", {}), "-m", "mill.csv", "--target", "y", "model=svr,decision_tree", *settings]
        trainer = stack.enter_context(running(*sweep, "compute=dask", f"compute.address={address}", **team))
        wait_until(lambda: all(client.processing().values()))
        kill_family(workers[0])
        assert trainer.wait(400) == 0, next(Path().glob("millsight-*.log")).read_text()
        assert not list(Path("elsewhere").iterdir())
        compared = json.loads(millsight("compare", "--json", **COMPOSE["trainer"]["environment"] | team).stdout)
        assert compared["report"].startswith(f"http://{COMPOSE['mlflow']['ports'][0].rpartition(':')[0]}/#/")
        [board] = [one["leaderboard"] for one in compared["comparisons"]]
        assert len(board) == 2 and board[0]["rmse"] == local.metrics["cv_rmse"]
        millsight("promote", "y", **team)
        serve = as_local("model", places | {"${MILLSIGHT_MODEL:-yarn-strength}": "y"})
        stack.enter_context(running(*serve, ready=f"http://127.0.0.1:{scoring}/ping", **team))
        same_answers(ask(scoring, NEW), local.model.predict(NEW))


def test_trials_on_a_local_dask_cluster_equal_local_ones(store, cli, no_figures):
    command = [
        "train",
        "data=nozzle",
        "model=svr",
        "validation=holdout",
        "optimizer=iaoa",
        "optimizer.n_trials=25",
        "--json",
    ]
    on_dask = json.loads(millsight(*command, "compute=dask", "compute.workers=2").stdout)["metrics"]
    shutil.rmtree("mlruns/cache")
    here = json.loads(cli(*command, "compute.workers=1")[1])["metrics"]
    assert (on_dask["cv_rmse"], on_dask["tuning_best"]) == (here["cv_rmse"], here["tuning_best"])
    assert (
        "No Dask scheduler"
        in millsight(*command, "compute=dask", f"compute.address=tcp://127.0.0.1:{free_port()}", code=2).stderr
    )


def test_the_docker_files_are_valid_and_publish_on_loopback_alone():
    if not (shutil.which("docker-compose") and shutil.which("dockerfile-utils")):
        pytest.skip("needs docker-compose and dockerfile-utils")
    config = [
        "docker-compose",
        "-f",
        ROOT / "docker" / "compose.yaml",
        "--env-file",
        os.devnull,
        "--profile",
        "*",
        "config",
        "--format",
        "json",
    ]
    assert subprocess.run(config, env=os.environ | {"POSTGRES_PASSWORD": ""}, capture_output=True).returncode != 0
    services = json.loads(subprocess.check_output(config, env=os.environ | {"POSTGRES_PASSWORD": "test"}))["services"]
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}
    assert not subprocess.check_output(["dockerfile-utils", "lint", ROOT / "docker" / "Dockerfile"]).strip()


def test_the_wheel_runs_outside_the_checkout_from_a_read_only_folder():
    """Its dependencies are this environment's; `.ci/run` also installs it into an empty one."""
    shutil.copytree(
        ROOT, "source", ignore=shutil.ignore_patterns(".*", "mlruns", "build", "*.egg-info", "tests", "__pycache__")
    )
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", "site", "./source"], check=True
    )
    for package in Path("site/millsight").glob(
        "**/"
    ):  # A file in the cache folder's place stops even root from writing.
        if package.name != "__pycache__":
            shutil.rmtree(package / "__pycache__", ignore_errors=True)
            (package / "__pycache__").touch()
    elsewhere = {
        "PYTHONPATH": str(Path("site").resolve()),
        "XDG_CACHE_HOME": str(Path("cache").resolve()),
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
    }
    mill().rename(columns={"speed": "速度"}).to_csv("mill.csv", index=False)
    assert (
        "Registered"
        in millsight("train", "mill.csv", "--target", "y", "model=decision_tree", *QUICK[1:], **elsewhere).stdout
    )
    assert list(Path("cache").rglob("*.nbi"))
    assert "CNNSVRegressor" in millsight("train", "experiment=nozzle", "--cfg", "job", **elsewhere).stdout
