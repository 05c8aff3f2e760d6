"""A workflow knows only its request and its workspace."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import millsight
from millsight import Workspace
from millsight.errors import Cancelled
from millsight.recipe.progress import Progress
from millsight.workflows.settings.compose import compose
from millsight.workflows.train import TrainRequest, run_train
from tests.samples import QUICK, mill

TUNED = ["model=svr", "optimizer.n_trials=3", "validation.outer_folds=2", "compute.workers=1"]


@pytest.fixture
def folders(tmp_path, blank_database):
    for name in "ab":
        (tmp_path / name / "mlruns").mkdir(parents=True)
        shutil.copy(blank_database, tmp_path / name / "mlruns/mlflow.db")
    return tmp_path / "a", tmp_path / "b"


def test_threads_train_at_once_and_get_what_each_would_alone(folders):
    def train(folder, seed):
        return millsight.train(mill(40, seed), "y", TUNED, workspace=Workspace(folder))

    with ThreadPoolExecutor(3) as threads:
        first, second, apart = threads.map(train, [folders[0], folders[0], folders[1]], [0, 1, 1])
    assert {first.model_version, second.model_version} == {1, 2} and apart.model_version == 1
    assert all(Path(result.report).is_file() for result in (first, second, apart))
    shutil.rmtree(folders[1] / "mlruns/cache")
    alone = train(folders[1], 1)
    assert second.metrics["cv_rmse"] == apart.metrics["cv_rmse"] == alone.metrics["cv_rmse"] != first.metrics["cv_rmse"]


def test_a_workflow_ignores_the_environment_and_prints_nothing(folders, no_figures, monkeypatch, capfd, caplog):
    mill().to_csv(folders[0] / "mill.csv", index=False)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folders[1]}/mlruns/mlflow.db")
    events = []
    job = compose(["data=file", "data.file=mill.csv", "data.target=y", *QUICK])
    result = run_train(TrainRequest(job=job), Workspace(folders[0], on_event=events.append))
    assert Path(result.report).is_relative_to(folders[0]) and not Path("mlruns").exists()
    assert millsight.list_models(workspace=Workspace(folders[1])) == []
    assert list(dict.fromkeys(event.done for event in events)) == list(range(7))
    assert capfd.readouterr() == ("", "") and caplog.text == ""


def test_a_cancelled_run_is_marked_registers_nothing_and_is_taken_up_again(store, no_figures):
    def cancel_after_two_fits(event):
        if isinstance(event, Progress) and event.done == 2:
            workspace.cancel()

    workspace = Workspace(on_event=cancel_after_two_fits)
    with pytest.raises(Cancelled):
        millsight.train(mill(), "y", QUICK, workspace=workspace)
    assert [run.info.status for run in store.runs()] == ["KILLED"] and millsight.list_models() == []
    events = []
    assert millsight.train(mill(), "y", QUICK, workspace=Workspace(on_event=events.append)).model_version == 1
    assert 1 not in [event.done for event in events]
