"""Millsight inside a program that uses MLflow itself, and what its runs carry for MLflow's users."""

import json
import logging
import os
import shutil
import subprocess
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mlflow
import pandas as pd
import pytest

import millsight
from millsight.tracking.tags import PARENT_TAG
from tests.samples import QUICK, mill
from tests.stores import current_address, model_folder

TUNED = ["model=svr", "optimizer.n_trials=2", "validation.outer_folds=2", "compute.workers=1"]


@pytest.fixture(autouse=True)
def fresh_mlflow(no_figures, monkeypatch):
    monkeypatch.setattr("mlflow.tracking.fluent._active_experiment_id", None)
    yield
    mlflow.set_tracking_uri(None)
    os.environ.pop("MLFLOW_EXPERIMENT_ID", None)


@pytest.mark.system  # For its time: autologging imports all of scikit-learn.
def test_a_run_nests_under_the_callers_and_leaves_all_else_as_it_was(blank_database, caplog):
    shutil.copy(blank_database, "theirs.db")
    mlflow.set_tracking_uri(f"sqlite:///{Path('theirs.db').resolve().as_posix()}")
    experiment = mlflow.set_experiment("their study").experiment_id
    loggers = [logging.getLogger(name) for name in ("mlflow", "optuna")]
    for logger in loggers:
        caplog.set_level(logging.INFO, logger.name)
    environment = dict(os.environ)
    mlflow.sklearn.autolog(log_models=False, log_datasets=False)
    try:
        with mlflow.start_run() as theirs:
            filters = list(warnings.filters)
            inside = millsight.train(mill(), "y", TUNED)
            assert mlflow.active_run() is theirs and warnings.filters == filters
        outside = millsight.train(mill(), "y", ["model=decision_tree", *QUICK[1:]])
    finally:
        mlflow.sklearn.autolog(disable=True)
    assert [logger.level for logger in loggers] == [logging.INFO] * 2 and dict(os.environ) == environment
    runs = mlflow.search_runs([experiment], output_format="list")
    assert [run.info.run_id for run in runs] == [outside.run_id, inside.run_id, theirs.info.run_id]
    assert [run.data.tags.get(PARENT_TAG) for run in runs] == [None, theirs.info.run_id, None]
    assert not runs[-1].data.params and not runs[-1].data.metrics
    mlflow.delete_run(outside.run_id)
    assert millsight.compare("y").run_id != theirs.info.run_id


def test_with_no_address_set_it_joins_mlflows_default_store_and_finds_it_again(store, blank_database):
    shutil.copy(blank_database, "mlflow.db")
    with mlflow.start_run() as theirs:
        result = millsight.train(mill(), "y", QUICK)
    assert mlflow.get_run(result.run_id).data.tags[PARENT_TAG] == theirs.info.run_id
    assert millsight.promote("y").version == 1 and not store.runs()
    with ThreadPoolExecutor() as stranger:  # As a command, which knows of no run.
        assert stranger.submit(current_address).result().tracking == store.uri
        Path("mlruns/mlflow.db").unlink()
        assert stranger.submit(current_address).result().tracking == result.tracking_uri


def test_an_experiment_that_was_set_with_no_address_is_followed(store, blank_database):
    shutil.copy(blank_database, "mlflow.db")
    mlflow.set_tracking_uri(f"sqlite:///{Path('mlflow.db').resolve().as_posix()}")  # MLflow caches the relative one.
    experiment = mlflow.set_experiment("spring").experiment_id
    mlflow.set_tracking_uri(None)
    result = millsight.train(mill(), "y", QUICK)
    assert mlflow.MlflowClient(result.tracking_uri).get_run(result.run_id).info.experiment_id == experiment
    assert result.tracking_uri != store.uri and millsight.promote("y").version == 1


def test_the_callers_active_model_gets_no_metric_of_ours(store, monkeypatch):
    mlflow.set_tracking_uri(store.uri)
    with mlflow.set_active_model(name="theirs") as theirs:
        monkeypatch.setenv("MLFLOW_ACTIVE_MODEL_ID", theirs.model_id)
        millsight.train(mill(), "y", QUICK)
        millsight.compare()
        assert mlflow.get_active_model_id() == os.environ["MLFLOW_ACTIVE_MODEL_ID"] == theirs.model_id
    assert not mlflow.get_logged_model(theirs.model_id).metrics


@pytest.mark.system  # For its time: it trains, and opens two stores.
def test_a_nested_run_moves_with_its_store(store, monkeypatch):
    mlflow.set_tracking_uri(store.uri)
    experiment = mlflow.create_experiment("theirs", str(Path("mlruns/1").resolve()))  # As MLflow places them.
    with mlflow.start_run(experiment_id=experiment):
        millsight.train(mill(), "y", QUICK)
    mlflow.set_tracking_uri(None)
    shutil.move("mlruns", "moved/mlruns")
    monkeypatch.chdir("moved")
    assert model_folder("y/1").is_relative_to(Path.cwd())


def test_a_run_carries_its_dataset_its_commit_and_a_described_model(store):
    if not shutil.which("git"):
        pytest.skip("needs git")
    git = ["git", "-c", "user.name=Ann", "-c", "user.email=ann@mill.example", "-c", "commit.gpgsign=false"]
    subprocess.run([*git, "init", "--quiet"], check=True)
    subprocess.run([*git, "commit", "--quiet", "--allow-empty", "--message", "Start"], check=True)
    for name in ("uv.lock", "pyproject.toml"):
        Path(name).touch()
    mill().to_csv("mill.csv", index=False)
    result = millsight.train("mill.csv", "y", [*QUICK, "preparation.scale=minmax"])
    mlflow.set_tracking_uri(result.tracking_uri)
    run = mlflow.get_run(result.run_id)
    assert run.data.tags["mlflow.source.git.commit"] == subprocess.getoutput("git rev-parse HEAD")
    [given] = run.inputs.dataset_inputs
    assert Path(mlflow.data.get_source(given.dataset).load()).samefile("mill.csv")
    assert json.loads(given.dataset.profile)["num_rows"] == 80
    model = mlflow.get_logged_model(run.outputs.model_outputs[0].model_id)
    assert model.name == f"linear {result.run_id[:6]}" and model.params["preparation.scale"] == "minmax"
    assert {metric.key: metric.value for metric in model.metrics}["cv_rmse"] == result.metrics["cv_rmse"]
    assert not (model_folder("y/1") / "uv.lock").exists()
    for uri in (f"runs:/{result.run_id}/model", model.model_uri):
        pd.testing.assert_frame_equal(mlflow.pyfunc.load_model(uri).predict(mill()), result.model.predict(mill()))
