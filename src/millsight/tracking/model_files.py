"""From a reference to a model in the store, to a local folder with its files."""

import re
from pathlib import Path

from mlflow.entities.model_registry import ModelVersion

from millsight.errors import StoreError, UserError
from millsight.tracking.failures import Unreachable
from millsight.tracking.registry import find_model, find_version, versions_of_runs
from millsight.tracking.store import Store

LOCATION = re.compile(r"models:/m-[0-9a-f]{32}$|(?!models:)[\w+.-]+:|/")  # Any reference but a registered model's.
RUNS_MODEL = re.compile(r"runs:/(?P<run_id>\w+)(?:/model)?/?")


def model_folder(store: Store, reference: str) -> Path:
    """NAME, NAME@alias, NAME/3 or an MLflow URI."""
    if LOCATION.match(reference):
        return _fetch(store, reference, shown=reference)
    return version_folder(store, _named_version(store, reference.removeprefix("models:/")))


def version_of(store: Store, reference: str) -> ModelVersion | None:
    """The registered version that a reference names. None if it names only where some files are."""
    if of_run := RUNS_MODEL.fullmatch(reference):
        return next(iter(versions_of_runs(store, [of_run["run_id"]])), None)
    if LOCATION.match(reference):
        return None
    return _named_version(store, reference.removeprefix("models:/"))


def version_folder(store: Store, version: ModelVersion) -> Path:
    """A local folder with the version's files."""
    location = store.client.get_model_version_download_uri(version.name, version.version)
    return _fetch(store, location, shown=f"{version.name}/{version.version}")


def _named_version(store: Store, reference: str) -> ModelVersion:
    """A model that was renamed outside Millsight may have an @ in its name."""
    if "/" in reference:
        name, _, which = reference.rpartition("/")
        return find_version(store, name, which)
    if "@" in reference and find_model(store, reference) is None:
        name, _, alias = reference.rpartition("@")
        return find_version(store, name, alias)
    return find_version(store, reference)


def _fetch(store: Store, location: str, *, shown: str) -> Path:
    try:
        return store.fetch(_artifact_location(store, location))
    except Unreachable:
        raise
    except StoreError as error:
        raise StoreError(f"The files of {shown} cannot be fetched. {error.message}") from error


def _artifact_location(store: Store, location: str) -> str:
    """Where the files are, if this only points to a run or a logged model."""
    if of_run := RUNS_MODEL.fullmatch(location):
        return _artifact_location(store, _model_of_run(store, of_run["run_id"]))
    if location.startswith("models:/m-"):
        return store.client.get_logged_model(location.removeprefix("models:/")).artifact_location
    return location


def _model_of_run(store: Store, run_id: str) -> str:
    """Where its version's files are, which outlive a deleted logged model; or else its logged model."""
    for version in versions_of_runs(store, [run_id]):
        if not version.source.startswith(("runs:", "models:")):
            return version.source
    outputs = store.client.get_run(run_id).outputs.model_outputs
    if not outputs:
        raise UserError(f"The run {run_id} has no model.")
    return f"models:/{outputs[0].model_id}"
