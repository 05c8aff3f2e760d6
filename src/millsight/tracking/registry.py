"""Find registered models and their versions."""

from collections.abc import Iterable

from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion, RegisteredModel

from millsight.errors import UserError
from millsight.findings import Remedy
from millsight.tracking.failures import NotFound, Rejected
from millsight.tracking.history import CHAMPION, catch_up, history
from millsight.tracking.model_names import ANOTHER_NAME
from millsight.tracking.run_search import SCORED, id_lists, runs_by_id
from millsight.tracking.store import Store, pages
from millsight.tracking.tags import TARGET_TAG
from millsight.wording import did_you_mean

MAX_LISTED_VERSIONS = 12


def check_target(store: Store, name: str, target: str) -> None:
    """One name serves one target."""
    model = find_model(store, name)
    if model is None:
        return
    served = target_of(store, model)
    if served is None and versions(store, name):
        raise UserError(f"The model {name!r} was not made by Millsight.", [ANOTHER_NAME])
    if served not in (None, target):
        raise UserError(f"The model {name!r} predicts {served!r}, not {target!r}.", [ANOTHER_NAME])


def target_of(store: Store, model: RegisteredModel) -> str | None:
    """What the model's tag says, or else its first version that Millsight trained."""
    from millsight.tracking.scores import Scores  # It loads pandas, which fetching a model does not need.

    if TARGET_TAG in model.tags:
        return model.tags[TARGET_TAG]
    known = versions(store, model.name)
    runs = runs_by_id(store, (version.run_id for version in known))
    for version in known:
        run = runs.get(version.run_id)
        lineage = run.data.params if run and Scores(run.data.metrics).exist else version.tags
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
    """As `find_model`, but a name that is unknown is the user's mistake."""
    if model := find_model(store, name):
        return model
    if question := did_you_mean(name, (model.name for model in all_models(store))):
        raise UserError(f"There is no model named {name!r}. {question}")
    raise UserError(f"There is no model named {name!r}.", [Remedy("To list them", "millsight models")])


def versions(store: Store, name: str) -> list[ModelVersion]:
    """Oldest first."""
    where = "" if "'" in name else f"name = '{name}'"  # A filter cannot escape a quote.
    found = pages(store.client.search_model_versions, filter_string=where)
    return sorted((version for version in found if version.name == name), key=lambda version: int(version.version))


def scored_versions(store: Store, name: str) -> dict[int, Run]:
    """The run of each version, by its number, where that run is finished and not deleted."""
    known = versions(store, name)
    runs = runs_by_id(store, (version.run_id for version in known), SCORED)
    return {int(version.version): runs[version.run_id] for version in known if version.run_id in runs}


def versions_of_runs(store: Store, run_ids: Iterable[str]) -> list[ModelVersion]:
    """Under any name, oldest first."""
    found: list[ModelVersion] = []
    for listed in id_lists(run_ids):
        found += pages(store.client.search_model_versions, filter_string=f"run_id IN ({listed})")
    return sorted(found, key=lambda version: version.creation_timestamp)


def find_version(store: Store, name: str, which: str | int = CHAMPION) -> ModelVersion:
    """By number, by alias, or "latest"."""
    model = registered(store, name)
    known = {str(version.version): version for version in versions(store, name)}
    if not known:
        raise UserError(f"{name!r} has no versions left.", [Remedy("To train one", "data.name", name)])
    latest = list(known)[-1]
    number = latest if which == "latest" else str(model.aliases.get(which, which))
    if number in known:
        return known[number]
    if which == CHAMPION:
        raise _no_champion(model, latest)
    listed = ", ".join([*model.aliases, *list(known)[-MAX_LISTED_VERSIONS:]])
    raise UserError(f"{name!r} has no version or alias {which!r}. It has {listed}.")


def _no_champion(model: RegisteredModel, latest: str) -> UserError:
    name = model.name
    promote = Remedy("To choose one", "millsight promote", name)
    if history(model):
        rollback = Remedy(promote.purpose, "millsight rollback", name)
        return UserError(f"{name!r} has no champion, since the alias or its version was deleted.", [rollback, promote])
    return UserError(f"{name!r} has no champion yet, so name a version, such as {name}/{latest}.", [promote])
