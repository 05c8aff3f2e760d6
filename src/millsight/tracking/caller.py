"""What the calling program has told MLflow, as plain data. This is the one place that asks the environment for it."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from millsight.borrowing import shared_by_threads

MLFLOWS_DATABASE = Path("mlflow.db")  # Where plain MLflow records when it is told nothing.


@dataclass(frozen=True, kw_only=True)
class Caller:
    """The program that calls Millsight, which may have chosen a store and be recording runs of its own."""

    tracking_uri: str | None = None
    registry_uri: str | None = None
    ui_url: str | None = None  # The tracking server as a browser reaches it, where that differs.
    experiment_id: str | None = None
    experiment_name: str | None = None
    run_id: str | None = None  # Its active run.
    has_used_default_store: bool = False  # Whether it has started a run in `MLFLOWS_DATABASE`.


def current_caller() -> Caller:
    """This process. MLflow takes seconds to load, so it is asked only if the program has loaded it already."""
    tracking_uri = _tracking_uri()
    return Caller(
        tracking_uri=tracking_uri,
        registry_uri=os.environ.get("MLFLOW_REGISTRY_URI") or _databricks_registry(tracking_uri),
        ui_url=os.environ.get("MILLSIGHT_UI_URL"),
        experiment_id=os.environ.get("MLFLOW_EXPERIMENT_ID"),  # `mlflow.set_experiment` sets this.
        experiment_name=os.environ.get("MLFLOW_EXPERIMENT_NAME"),
        run_id=_active_run_id(),
        has_used_default_store=tracking_uri is None and _has_used_default_store(),
    )


def without_autologging() -> AbstractContextManager[None]:
    """Or each of a run's inner fits would be a run. A program that has not loaded MLflow has no autologging."""
    return _autologging_off() if "mlflow" in sys.modules else nullcontext()


@shared_by_threads
def _autologging_off() -> AbstractContextManager[None]:
    from mlflow.utils.autologging_utils import disable_autologging

    return disable_autologging()


def _tracking_uri() -> str | None:
    if "mlflow" not in sys.modules:
        return os.environ.get("MLFLOW_TRACKING_URI") or None
    import mlflow

    return mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None


def _databricks_registry(tracking_uri: str | None) -> str | None:
    """Databricks has a registry of its own, Unity Catalog."""
    if tracking_uri is None or not tracking_uri.startswith("databricks"):
        return None
    import mlflow

    return mlflow.get_registry_uri()


def _active_run_id() -> str | None:
    if "mlflow" not in sys.modules:
        return None
    import mlflow

    run = mlflow.active_run()
    return run.info.run_id if run else None


def _has_used_default_store() -> bool:
    if "mlflow" not in sys.modules or not MLFLOWS_DATABASE.is_file():
        return False
    import mlflow

    try:
        return mlflow.last_active_run() is not None
    except mlflow.exceptions.MlflowException:  # It was in another store.
        return False
