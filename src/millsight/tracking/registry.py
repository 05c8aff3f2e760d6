"""Registered models: finding them, their versions and their files."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion, RegisteredModel

from millsight.errors import StoreError, UserError
from millsight.tracking.connection import NotFound, Rejected, Unreachable
from millsight.tracking.history import CHAMPION, catch_up, history
from millsight.tracking.runs import SCORED, id_lists, runs_by_id
from millsight.tracking.store import Store, open_store, pages
from millsight.tracking.tags import TARGET_TAG

HEADLINES = ("rmse", "r2", "mae", "brier", "roc_auc", "f1")
LISTED_VERSIONS = 12
LOCATION = re.compile(r"models:/m-[0-9a-f]{32}$|(?!models:)[\w+.-]+:|/")  # Any reference but a registered model's.


def check_name(name: str) -> None:
    if not name.strip() or len(name) > 200 or re.search(r"[/\\:@#?%]", name) or name in (".", ".."):
        raise UserError(f"{name!r} cannot name a model. Use up to 200 characters, and none of / \\ : @ # ? %.")


def check_target(store: Store, name: str, target: str) -> None:
    """One name serves one target."""
    model = find_model(store, name)
    if model is None:
        return
    served = target_of(store, model)
    if served is None and versions(store, name):
        raise UserError(f"The model {name!r} was not made by Millsight. Choose another name with --name.")
    if served not in (None, target):
        raise UserError(f"The model {name!r} predicts {served!r}, not {target!r}. Choose another name with --name.")


def target_of(store: Store, model: RegisteredModel) -> str | None:
    """What the model's tag says, or else its first version that Millsight trained."""
    if TARGET_TAG in model.tags:
        return model.tags[TARGET_TAG]
    known = versions(store, model.name)
    runs = runs_by_id(store, (one.run_id for one in known))
    for one in known:
        run = runs.get(one.run_id)
        lineage = run.data.params if run and headline_scores(run.data.metrics) else one.tags
        if "target" in lineage:
            return lineage["target"]
    return None


def find_model(store: Store, name: str) -> RegisteredModel | None:
    """Any change of champion that was made outside Millsight is recorded on the way."""
    try:
        return catch_up(store, store.client.get_registered_model(name))
    except (NotFound, Rejected):
        return None


def all_models(store: Store) -> list[RegisteredModel]:
    """As `find_model`."""
    return [catch_up(store, model) for model in list(pages(store.client.search_registered_models))]


def registered(store: Store, name: str) -> RegisteredModel:
    if model := find_model(store, name):
        return model
    nearest = get_close_matches(name, [model.name for model in all_models(store)], 1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else "`millsight models` lists them."
    raise UserError(f"There is no model named {name!r}. {hint}")


def versions(store: Store, name: str) -> list[ModelVersion]:
    """Oldest first."""
    where = "" if "'" in name else f"name = '{name}'"
    found = [one for one in pages(store.client.search_model_versions, filter_string=where) if one.name == name]
    return sorted(found, key=lambda one: int(one.version))


def scored_versions(store: Store, name: str) -> dict[int, Run]:
    """The run of each version, by its number, where that run is finished and not deleted."""
    known = versions(store, name)
    runs = runs_by_id(store, (one.run_id for one in known), SCORED)
    return {int(one.version): runs[one.run_id] for one in known if one.run_id in runs}


def versions_of_runs(store: Store, run_ids: Iterable[str]) -> list[ModelVersion]:
    """Under any name, oldest first."""
    found: list[ModelVersion] = []
    for listed in id_lists(run_ids):
        found += pages(store.client.search_model_versions, filter_string=f"run_id IN ({listed})")
    return sorted(found, key=lambda one: one.creation_timestamp)


def find_version(store: Store, name: str, which: str | int = CHAMPION) -> ModelVersion:
    """By number, by alias, or "latest"."""
    model = registered(store, name)
    known = {str(one.version): one for one in versions(store, name)}
    number = max(known, key=int, default="") if which == "latest" else str(model.aliases.get(which, which))
    if number in known:
        return known[number]
    if not known:
        raise UserError(f"{name!r} has no versions left. Train one with --name.")
    if which == CHAMPION and history(model):
        raise UserError(
            f"{name!r} has no champion, since the alias or its version was deleted. "
            f"Run `millsight rollback {name}` or `millsight promote {name}`."
        )
    if which == CHAMPION:
        newest = f"{name}/{list(known)[-1]}"
        raise UserError(f"{name!r} has no champion yet. Run `millsight promote {name}`, or name a version: {newest}.")
    listed = ", ".join([*model.aliases, *list(known)[-LISTED_VERSIONS:]])
    raise UserError(f"{name!r} has no version or alias {which!r}. It has {listed}.")


def model_folder(reference: str, store: Store | None = None) -> Path:
    """NAME, NAME@alias, NAME/3, an MLflow URI, or a folder that holds an MLflow model."""
    if Path(reference, "MLmodel").is_file():
        return Path(reference)
    store = store or open_store()
    if not LOCATION.match(reference):
        return version_folder(store, _named_version(store, reference.removeprefix("models:/")))
    return _fetch_model(store, reference, shown=reference)


def version_folder(store: Store, version: ModelVersion) -> Path:
    """A local folder with the version's files."""
    location = store.client.get_model_version_download_uri(version.name, version.version)
    return _fetch_model(store, location, shown=f"{version.name}/{version.version}")


def _named_version(store: Store, reference: str) -> ModelVersion:
    """A model that was renamed outside Millsight may have an @ in its name."""
    name, slash, which = reference.rpartition("/")
    if slash:
        return find_version(store, name, which)
    name, at, alias = reference.rpartition("@")
    if at and find_model(store, reference) is None:
        return find_version(store, name, alias)
    return find_version(store, reference)


def _fetch_model(store: Store, location: str, *, shown: str) -> Path:
    try:
        if run := re.fullmatch(r"runs:/(\w+)(?:/model)?/?", location):
            return store.fetch(_files_of(store, _model_of_run(store, run[1])))
        return store.fetch(_files_of(store, location))
    except Unreachable:
        raise
    except StoreError as error:
        raise StoreError(f"The files of {shown} cannot be fetched. {error}") from error


def _files_of(store: Store, location: str) -> str:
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


def headline_scores(metrics: dict[str, float]) -> dict[str, float]:
    """Those of a run's metrics that its version carries as tags."""
    primary = "rmse" if "cv_rmse" in metrics else "brier"
    wanted = [*(f"cv_{name}" for name in HEADLINES), f"baseline_{primary}", "beats_baseline"]
    return {key: metrics[key] for key in wanted if key in metrics}


def catalogue(store: Store) -> list[dict[str, Any]]:
    """Every model, with its versions' aliases, scores and lineage."""
    listed = []
    for model in all_models(store):
        known = versions(store, model.name)
        runs = runs_by_id(store, (one.run_id for one in known))
        listed.append(
            {
                "name": model.name,
                "target": target_of(store, model),
                "aliases": {alias: int(number) for alias, number in model.aliases.items()},
                "versions": [_describe(model, one, runs.get(one.run_id)) for one in known],
                "history": [asdict(event) for event in history(model)],
            }
        )
    return listed


def _describe(model: RegisteredModel, version: ModelVersion, run: Run | None) -> dict[str, Any]:
    """Scores come from the run, where nobody can edit them, and from the version's tags once the run is deleted."""
    tagged = headline_scores(_numbers(version.tags))
    return {
        "version": int(version.version),
        "aliases": [alias for alias, number in model.aliases.items() if int(number) == int(version.version)],
        "run_id": version.run_id,
        "run_name": run.info.run_name if run else None,
        "metrics": headline_scores(run.data.metrics) if run else tagged,
        "tags": {key: value for key, value in version.tags.items() if key not in tagged},
    }


def _numbers(tags: dict[str, str]) -> dict[str, float]:
    numbers = {}
    for key, value in tags.items():
        with suppress(ValueError):
            numbers[key] = float(value)
    return {key: number for key, number in numbers.items() if not math.isinf(number)}
