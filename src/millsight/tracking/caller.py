"""The program that calls Millsight, which may be recording runs of its own."""

import os
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import mlflow
from mlflow.utils.autologging_utils import disable_autologging

from millsight.borrowing import environment_without, shared_by_threads
from millsight.tracking.address import EXPERIMENT_ID_VARIABLE
from millsight.tracking.connection import NotFound, Rejected
from millsight.tracking.store import Store

GIT_TIMEOUT_SECONDS = 5
ACTIVE_MODEL_VARIABLES = ("MLFLOW_ACTIVE_MODEL_ID", "_MLFLOW_ACTIVE_MODEL_ID")

without_autologging = shared_by_threads(disable_autologging)  # Or each of a run's inner fits would be a run.
_without_model_variables = shared_by_threads(lambda: environment_without(ACTIVE_MODEL_VARIABLES))


@dataclass(frozen=True)
class Caller:
    run_id: str | None  # Its active run.
    experiment: str | None  # That run's, or the one that it has set.
    commit: str | None


def current_caller(store: Store) -> Caller:
    """A run or experiment that is not in this store is no concern of ours."""
    run_id = None
    experiment_id = os.environ.get(EXPERIMENT_ID_VARIABLE)
    experiment = os.environ.get("MLFLOW_EXPERIMENT_NAME")
    if active := mlflow.active_run():
        with suppress(NotFound):
            experiment_id = store.client.get_run(active.info.run_id).info.experiment_id
            run_id = active.info.run_id
    if experiment_id:
        with suppress(NotFound, Rejected):
            experiment = store.client.get_experiment(experiment_id).name
    return Caller(run_id=run_id, experiment=experiment, commit=_commit())


def without_active_model(log: Callable[[], object]) -> None:
    """MLflow gives each metric to the thread's active model, which a new thread takes only from the environment."""
    with _without_model_variables(), ThreadPoolExecutor(1) as thread:
        thread.submit(log).result()


def _commit() -> str | None:
    """That of the working folder's repository, or else of Millsight's own checkout."""
    if commit := _git(Path(), "rev-parse", "HEAD"):
        return commit
    source = Path(__file__)
    is_checkout = _git(source.parent, "ls-files", source.name)  # And no environment inside another repository.
    return _git(source.parent, "rev-parse", "HEAD") if is_checkout else None


def _git(folder: Path, *words: str) -> str | None:
    try:
        done = subprocess.run(["git", *words], cwd=folder, capture_output=True, check=True, timeout=GIT_TIMEOUT_SECONDS)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace").strip() or None
