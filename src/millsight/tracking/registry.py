"""Registered models: their versions, their champions, and who promoted what."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow.entities import LoggedModelOutput, Run
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException

from millsight.errors import UserError
from millsight.recipe.bundle import Bundle
from millsight.tracking.owner import this_user
from millsight.tracking.saved import save_model
from millsight.tracking.store import Store, open_store

CHAMPION = "champion"
TARGET_TAG = "millsight.target"
HISTORY_TAG = "millsight.history."


@dataclass(frozen=True)
class Event:
    action: str  # "promote" or "rollback"
    version: int  # The champion afterwards.
    by: str
    at: str
    why: str
    forced: bool = False


def check_name(name: str) -> None:
    if not name.strip() or len(name) > 200 or re.search(r"[/\\:@#?%]", name) or name in (".", ".."):
        raise UserError(f"{name!r} cannot name a model. Use up to 200 characters, and none of / \\ : @ # ? %.")


def check_target(store: Store, name: str, target: str) -> None:
    """One name serves one target."""
    if (model := _find(store, name)) and (served := model.tags.get(TARGET_TAG)) != target:
        held = f"predicts {served!r}, not {target!r}" if served else "was not made by Millsight"
        raise UserError(f"The model {name!r} {held}. Choose another name with --name.")


def register(store: Store, run: Run, name: str, bundle: Bundle, tags: dict[str, Any]) -> int:
    client, run_id = store.client, run.info.run_id
    logged = client.create_logged_model(run.info.experiment_id, "model", run_id)
    with TemporaryDirectory() as scratch:
        save_model(bundle, Path(scratch, "model"), run_id, logged.model_id)
        client.log_model_artifacts(logged.model_id, str(Path(scratch, "model")))
    client.finalize_logged_model(logged.model_id, "READY")
    client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, 0)])
    with store.locked():
        if _find(store, name) is None:
            with suppress(MlflowException):  # Another machine may have been quicker.
                client.create_registered_model(name, {TARGET_TAG: bundle.target})
        check_target(store, name, bundle.target)
        made = client.create_model_version(name, logged.artifact_location, run_id, tags, model_id=logged.model_id)
    return int(made.version)


def registered(store: Store, name: str) -> RegisteredModel:
    if model := _find(store, name):
        return model
    names = [model.name for model in _all_pages(store.client.search_registered_models)]
    nearest = get_close_matches(name, names, 1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else "`millsight models` lists them."
    raise UserError(f"There is no model named {name!r}. {hint}")


def versions(store: Store, name: str) -> list[ModelVersion]:
    """Oldest first."""
    where = "" if "'" in name else f"name = '{name}'"
    found = [one for one in _all_pages(store.client.search_model_versions, filter_string=where) if one.name == name]
    return sorted(found, key=lambda one: int(one.version))


def find_version(store: Store, name: str, which: str | int = CHAMPION) -> ModelVersion:
    """By number, by alias, or "latest"."""
    model, known = registered(store, name), {str(one.version): one for one in versions(store, name)}
    number = max(known, key=int, default="") if which == "latest" else str(model.aliases.get(which, which))
    if number in known:
        return known[number]
    if not known:
        raise UserError(f"{name!r} has no versions left. Train one with --name.")
    if which == CHAMPION:
        raise UserError(f"{name!r} has no champion yet. Run `millsight promote {name}`, or name a version: {name}/1.")
    raise UserError(
        f"{name!r} has no version or alias {which!r}. It has {', '.join([*model.aliases, *list(known)[-12:]])}."
    )


def model_folder(reference: str, store: Store | None = None) -> Path:
    """NAME, NAME@alias, NAME/3, an MLflow URI, or a folder that holds an MLflow model."""
    if Path(reference, "MLmodel").is_file():
        return Path(reference)
    store = store or open_store()
    named = re.fullmatch(r"(?:models:/)?([^:@/]+)(?:[@/]([^:@/]+))?", reference)
    if named and not re.fullmatch(r"models:/m-[0-9a-f]{32}", reference):
        found = find_version(store, named[1], named[2] or CHAMPION)
        reference = store.client.get_model_version_download_uri(found.name, found.version)
    try:
        if run := re.fullmatch(r"runs:/(\w+)(?:/model)?/?", reference):
            if not (outputs := store.client.get_run(run[1]).outputs.model_outputs):
                raise UserError(f"The run {run[1]} has no model.")
            reference = f"models:/{outputs[0].model_id}"
        if reference.startswith("models:/m-"):
            reference = store.client.get_logged_model(reference.removeprefix("models:/")).artifact_location
        return store.fetch(reference)
    except (MlflowException, OSError) as error:
        raise UserError(f"The model at {reference} cannot be fetched: {error}") from error


def history(model: RegisteredModel) -> list[Event]:
    return [Event(**json.loads(model.tags[key])) for key in sorted(model.tags) if key.startswith(HISTORY_TAG)]


def crown(store: Store, name: str, version: int, action: str, why: str, forced: bool = False) -> Event:
    model_folder(f"models:/{name}/{version}", store)  # A version whose files are lost must not reign.
    event = Event(action, version, this_user(), datetime.now(UTC).isoformat(timespec="seconds"), why[:2000], forced)
    number = len(history(registered(store, name))) + 1
    store.client.set_registered_model_tag(
        name, f"{HISTORY_TAG}{number:05}", json.dumps(asdict(event), ensure_ascii=False)
    )
    if action == "promote":
        for key, value in {
            "promoted_by": event.by,
            "promoted_at": event.at,
            "why": event.why,
            "forced": forced,
        }.items():
            store.client.set_model_version_tag(
                name, str(version), key, str(value).lower() if key == "forced" else value
            )
    store.client.set_registered_model_alias(name, CHAMPION, str(version))
    return event


def catalogue(store: Store) -> list[dict[str, Any]]:
    """Every model, with its versions' aliases, scores and lineage."""
    return [
        {
            "name": model.name,
            "target": model.tags.get(TARGET_TAG),
            "aliases": {alias: int(number) for alias, number in model.aliases.items()},
            "versions": [_describe(model, one) for one in versions(store, model.name)],
            "history": [asdict(event) for event in history(model)],
        }
        for model in _all_pages(store.client.search_registered_models)
    ]


def _describe(model: RegisteredModel, one: ModelVersion) -> dict[str, Any]:
    scores = {key: float(value) for key, value in one.tags.items() if key.startswith(("cv_", "baseline_", "beats_"))}
    return {
        "version": int(one.version),
        "aliases": [alias for alias, number in model.aliases.items() if int(number) == int(one.version)],
        "run_id": one.run_id,
        "metrics": scores,
        "tags": {key: value for key, value in one.tags.items() if key not in scores},
    }


def _find(store: Store, name: str) -> RegisteredModel | None:
    try:
        return store.client.get_registered_model(name)
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
            raise
        return None


def _all_pages(search: Any, **query: Any) -> list[Any]:
    found = list(page := search(max_results=1000, **query))
    while page.token:
        found += (page := search(max_results=1000, page_token=page.token, **query))
    return found
