"""Save a run's model as a logged model, and register it as a version."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from mlflow.entities import Dataset, LoggedModel, LoggedModelOutput, Metric, Run

from millsight.errors import StoreError
from millsight.tracking.failures import Rejected
from millsight.tracking.model_layout import Description
from millsight.tracking.registry import check_target, find_model
from millsight.tracking.runs import as_params, milliseconds_now
from millsight.tracking.store import Store
from millsight.tracking.tags import TARGET_TAG, VERSIONS_TAG

RUN_ID_CHARACTERS = 6
MAX_TITLE_CHARACTERS = 200


def log_model(
    store: Store,
    run: Run,
    folder: Path,
    *,
    description: Description,
    params: Mapping[str, object],
    scores: dict[str, float],
    dataset: Dataset,
) -> LoggedModel:
    """The scores are logged on the run and on the model. A model that cannot be written whole is deleted."""
    from millsight.tracking.flavour import write_flavour  # Only training needs MLflow's flavours.

    run_id = run.info.run_id
    logged = store.client.create_logged_model(
        run.info.experiment_id, name=_title(run), source_run_id=run_id, params=as_params(params)
    )
    try:
        write_flavour(description, folder, run_id=run_id, model_id=logged.model_id)
        store.upload_folder(logged.artifact_location, folder)
        # MLflow's `runs:/ID/model` finds only a copy in the run, or a logged model named "model".
        store.upload_folder(run.info.artifact_uri, folder, "model")
        point = partial(
            Metric,
            timestamp=milliseconds_now(),
            step=0,
            model_id=logged.model_id,
            dataset_name=dataset.name,
            dataset_digest=dataset.digest,
        )
        points = [point(key, float(value)) for key, value in scores.items()]
        store.client.log_batch(run_id, metrics=points, synchronous=True)
        store.client.finalize_logged_model(logged.model_id, "READY")
        store.client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, step=0)])
    except BaseException:
        with suppress(StoreError):
            store.client.delete_logged_model(logged.model_id)
        raise
    return logged


def register(store: Store, run: Run, logged: LoggedModel, *, name: str, target: str, tags: dict[str, object]) -> int:
    """Gives the new version's number, which also goes in front of the run's name to tell it from its repeats."""
    run_id = run.info.run_id
    with store.locked():
        if find_model(store, name) is None:
            with suppress(Rejected):  # Another machine was quicker.
                store.client.create_registered_model(name, {TARGET_TAG: target})
        check_target(store, name, target)
        made = store.client.create_model_version(
            name, source=logged.artifact_location, run_id=run_id, tags=tags, model_id=logged.model_id
        )
    with suppress(StoreError):  # The version is made, and these only help the UI.
        store.client.update_run(run_id, name=f"v{made.version} {run.info.run_name}")
        link = json.dumps([{"name": name, "version": int(made.version)}])
        store.client.set_logged_model_tags(logged.model_id, {VERSIONS_TAG: link})
    return int(made.version)


def _title(run: Run) -> str:
    """What the UI lists a model as: its settings' values, which come first to survive cutting, and its run."""
    values = [word.rpartition("=")[2] for word in run.info.run_name.split()]
    title = re.sub(r"[/:.%\"']", "_", " ".join(values))[:MAX_TITLE_CHARACTERS]
    return f"{title} {run.info.run_id[:RUN_ID_CHARACTERS]}"
