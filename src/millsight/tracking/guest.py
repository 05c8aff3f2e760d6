"""Record beside the calling program's own runs, and leave those as they are."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from millsight.borrowing import environment_without, shared_by_threads
from millsight.tracking.caller import Caller
from millsight.tracking.entries import Host
from millsight.tracking.failures import NotFound, Rejected
from millsight.tracking.store import Store

ACTIVE_MODEL_VARIABLES = ("MLFLOW_ACTIVE_MODEL_ID", "_MLFLOW_ACTIVE_MODEL_ID")

_without_model_variables = shared_by_threads(lambda: environment_without(ACTIVE_MODEL_VARIABLES))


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
