"""Runs that hold advice. They have no scores and an experiment of their own, so nothing takes them for training."""

from collections.abc import Mapping
from contextlib import suppress

from mlflow.entities import Run

from millsight.errors import UserError
from millsight.tracking import tags
from millsight.tracking.caller import Caller
from millsight.tracking.entries import Lineage
from millsight.tracking.guest import find_host
from millsight.tracking.model_files import version_of
from millsight.tracking.run_search import find_run
from millsight.tracking.runs import start_run
from millsight.tracking.store import Store

EXPERIMENT_SUFFIX = " (advice)"


def lineage_of(store: Store, reference: str) -> Lineage:
    """Of the version that a reference names, which may have been deleted since the model was loaded."""
    with suppress(UserError):
        if version := version_of(store, reference):
            run = find_run(store, version.run_id)
            return Lineage(
                name=version.name,
                version=str(version.version),
                data=version.tags.get("data", ""),
                verdict=version.tags.get(tags.VERDICT_TAG, ""),
                simulated=run is not None and run.data.tags.get(tags.SIMULATED_TAG) == "true",
            )
    return Lineage()


def start_advice_run(store: Store, caller: Caller, *, model_name: str, name: str, run_tags: Mapping[str, str]) -> Run:
    """Under the caller's own run, if it has one open."""
    host = find_host(store, caller)
    experiment = (host.experiment or model_name) + EXPERIMENT_SUFFIX
    if host.run_id and host.experiment:
        experiment = host.experiment
        run_tags = {**run_tags, tags.PARENT_TAG: host.run_id, tags.GUEST_TAG: "true"}
    return start_run(store, experiment, name=name, kind="advice", tags=run_tags)
