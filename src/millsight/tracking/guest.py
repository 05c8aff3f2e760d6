"""Record beside the calling program's own runs, and leave those as they are."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from mlflow.utils.autologging_utils import disable_autologging

from millsight.borrowing import environment_without, shared_by_threads
from millsight.tracking.caller import Caller
from millsight.tracking.connection import NotFound, Rejected
from millsight.tracking.store import Store

ACTIVE_MODEL_VARIABLES = ("MLFLOW_ACTIVE_MODEL_ID", "_MLFLOW_ACTIVE_MODEL_ID")

without_autologging = shared_by_threads(disable_autologging)  # Or each of a run's inner fits would be a run.
_without_model_variables = shared_by_threads(lambda: environment_without(ACTIVE_MODEL_VARIABLES))


@dataclass(frozen=True, kw_only=True)
class Host:
    """Where the caller records in a store."""

    run_id: str | None  # Its active run.
    experiment: str | None  # That run's, or the one that it has set.


def find_host(store: Store, caller: Caller) -> Host:
    """A run or an experiment that is not in this store is passed over."""
    run_id = None
    experiment_id = caller.experiment_id
    experiment = caller.experiment_name
    if caller.run_id:
        with suppress(NotFound):
            experiment_id = store.client.get_run(caller.run_id).info.experiment_id
            run_id = caller.run_id
    if experiment_id:
        with suppress(NotFound, Rejected):
            experiment = store.client.get_experiment(experiment_id).name
    return Host(run_id=run_id, experiment=experiment)


def without_active_model(log: Callable[[], object]) -> None:
    """MLflow gives each metric to the thread's active model, which a new thread takes only from the environment."""
    with _without_model_variables(), ThreadPoolExecutor(1) as thread:
        thread.submit(log).result()
