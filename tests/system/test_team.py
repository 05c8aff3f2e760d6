"""Several users of one tracking server that asks for passwords, and which then fails."""

import json
import secrets
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
import requests
from mlflow import MlflowClient

import millsight as api
from millsight.errors import StoreError
from millsight.recipe.recipe import Recipe
from millsight.tracking.tags import PROCESS_TAG
from tests.samples import QUICK, mill
from tests.system.processes import environment, free_port, kill_family, running

pytestmark = pytest.mark.system

# Promotes a version each time that it reads a line, so that several processes start at the same instant.
PROMOTER = """
import sys
from millsight import promote
print(flush=True)
for line in sys.stdin:
    print(promote("y", int(line), force=True).action, flush=True)
"""


@contextmanager
def server_with_passwords(port, password):
    pytest.importorskip("flask_wtf", reason="needs Flask-WTF")
    Path("server").mkdir(exist_ok=True)
    settings = ["[mlflow]", "default_permission = READ", "database_uri = sqlite:///users.db", "admin_username = admin"]
    Path("server/auth.ini").write_text(
        "\n".join([*settings, f"admin_password = {password}", "auth_cache_ttl_seconds = 600"])
    )
    command = ["mlflow", "server", "--app-name=basic-auth", "--backend-store-uri=sqlite:///mlflow.db", "--workers=1"]
    with running(
        *command,
        "--host=127.0.0.1",
        f"--port={port}",
        ready=f"http://127.0.0.1:{port}/health",
        cwd="server",
        MLFLOW_AUTH_CONFIG_PATH="auth.ini",
        MLFLOW_FLASK_SERVER_SECRET_KEY=secrets.token_hex(),
        MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
    ) as process:
        yield process


def promote_at_once(rounds):
    """How many of the promotions changed the champion."""
    command = [sys.executable, "-c", PROMOTER]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": environment()}
    with subprocess.Popen(command, **pipes) as first, subprocess.Popen(command, **pipes) as second:
        actions = [writer.stdout.readline() for writer in (first, second)]
        for versions in rounds:
            for writer, version in zip((first, second), versions, strict=True):
                print(version, file=writer.stdin, flush=True)
            actions += [writer.stdout.readline() for writer in (first, second)]
    assert first.returncode == second.returncode == 0
    return actions.count("promote\n")


def test_a_team_shares_a_server_that_has_passwords_freezes_and_dies(no_figures, cli, monkeypatch):
    port = free_port()
    password = secrets.token_hex(8)
    place = f"127.0.0.1:{port}"

    def as_user(user, *words):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://{user}:{password}@{place}")
        code, output, message = cli(*words)
        assert password not in output + message
        return code, output + message

    mill().to_csv("mill.csv", index=False)
    train = ["train", "mill.csv", "--target", "y", *QUICK]
    with server_with_passwords(port, password) as server:
        user = {"username": "reader", "password": password}
        requests.post(f"http://{place}/api/2.0/mlflow/users/create", json=user, auth=("admin", password), timeout=30)
        for _ in range(4):
            code, text = as_user("admin", *train)
            assert code == 0 and f"Report: http://{place}/#/" in text

        assert promote_at_once([(1, 2), (3, 4)] * 3) == 12
        [model] = json.loads(as_user("admin", "models", "--json")[1])
        crowned = [event["version"] for event in model["history"]]
        assert len(crowned) == 12 and crowned[-1] == model["aliases"]["champion"]
        assert [event["replaced"] for event in model["history"]] == [None, *crowned[:-1]]

        admin = MlflowClient(f"http://admin:{password}@{place}")
        abandoned = admin.create_run("1", start_time=1, tags={PROCESS_TAG: "another-machine 1 1"})
        admin.set_registered_model_alias("y", "champion", "1")
        for words in (["models"], ["compare"], ["ui"], ["predict", "y", "mill.csv", "-o", "out.csv"]):
            assert as_user("reader", *words)[0] == 0
        for words in (["rollback", "y"], train):
            code, text = as_user("reader", *words)
            assert code == 2 and "does not allow you" in text.splitlines()[-1]
        code, text = as_user("stranger", "models")
        assert code == 2 and "MLFLOW_TRACKING_PASSWORD" in text
        assert as_user("admin", "models")[0] == 0 and admin.get_run(abandoned.info.run_id).info.status == "KILLED"

        monkeypatch.setattr("millsight.tracking.connection.PROBE_EVERY_SECONDS", 0.2)
        monkeypatch.setattr("millsight.tracking.connection.PROBE_TIMEOUT_SECONDS", 2)
        fit = Recipe.fit
        family = psutil.Process(server.pid).children(recursive=True)

        def freeze_the_server(*arguments, **keywords):
            for member in family:
                member.suspend()
            return fit(*arguments, **keywords)

        with (
            monkeypatch.context() as patch,
            pytest.raises(StoreError, match=f"No MLflow server answers at http://{place}"),
        ):
            patch.setattr(Recipe, "fit", freeze_the_server)
            api.train(mill(), "y", QUICK)
        for member in family:
            member.resume()

        def kill_the_server(*arguments, **keywords):
            kill_family(server)
            return fit(*arguments, **keywords)

        monkeypatch.setattr(Recipe, "fit", None)
        assert api.train(mill(), "y", QUICK).model_version == 5  # From the fits that were kept.
        monkeypatch.setattr(Recipe, "fit", kill_the_server)
        code, text = as_user("admin", *train)
        assert code == 2 and "No MLflow server answers" in text.splitlines()[-1]
