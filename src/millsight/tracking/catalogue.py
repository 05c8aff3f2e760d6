"""Every registered model, with its versions' aliases, scores and lineage, as plain data."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion, RegisteredModel

from millsight.tracking.history import Change, history
from millsight.tracking.registry import all_models, target_of, versions
from millsight.tracking.run_search import runs_by_id
from millsight.tracking.scores import Scores
from millsight.tracking.store import Store


@dataclass(frozen=True, kw_only=True)
class VersionSummary:
    """One version of a registered model.

    Parameters
    ----------
    version : int
        Its number.
    aliases : list of str
        Such as "champion".
    run_id : str or None
        The run that trained it.
    run_name : str or None
        That run's name, or None if the run is deleted.
    metrics : dict of str to float
        Its main validated scores.
    tags : dict of str to str
        Its other tags, which include its data, settings and verdict.

    Examples
    --------
    >>> import millsight
    >>> first = millsight.list_models()[0].versions[0]
    >>> first.version, first.tags["model"]
    (1, 'linear')
    """

    version: int
    aliases: list[str]
    run_id: str | None
    run_name: str | None
    metrics: dict[str, float]
    tags: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class ModelSummary:
    """A registered model.

    Parameters
    ----------
    name : str
        Its name in the registry.
    target : str or None
        The column that it predicts, or None if Millsight did not make it.
    aliases : dict of str to int
        The version that each alias names.
    versions : list of VersionSummary
        Oldest first.
    history : list of Change
        Each change of champion, oldest first.

    Examples
    --------
    >>> import millsight
    >>> model = millsight.list_models()[0]
    >>> model.name, model.aliases
    ('strength', {'champion': 1})
    """

    name: str
    target: str | None
    aliases: dict[str, int]
    versions: list[VersionSummary]
    history: list[Change]


def catalogue(store: Store) -> list[ModelSummary]:
    """Every model in the store."""
    return [_summarise_model(store, model) for model in all_models(store)]


def _summarise_model(store: Store, model: RegisteredModel) -> ModelSummary:
    known = versions(store, model.name)
    runs = runs_by_id(store, (version.run_id for version in known))
    aliases = {alias: int(number) for alias, number in model.aliases.items()}
    return ModelSummary(
        name=model.name,
        target=target_of(store, model),
        aliases=aliases,
        versions=[_summarise_version(version, runs.get(version.run_id), aliases) for version in known],
        history=history(model),
    )


def _summarise_version(version: ModelVersion, run: Run | None, aliases: Mapping[str, int]) -> VersionSummary:
    """Scores come from the run, where nobody can edit them, and from the version's tags once the run is deleted."""
    tagged_scores = Scores(_numbers(version.tags)).headlines
    return VersionSummary(
        version=int(version.version),
        aliases=[alias for alias, number in aliases.items() if number == int(version.version)],
        run_id=version.run_id,
        run_name=run.info.run_name if run else None,
        metrics=Scores(run.data.metrics).headlines if run else tagged_scores,
        tags={key: value for key, value in version.tags.items() if key not in tagged_scores},
    )


def _numbers(tags: Mapping[str, str]) -> dict[str, float]:
    numbers = {}
    for key, value in tags.items():
        with suppress(ValueError):
            numbers[key] = float(value)
    return {key: number for key, number in numbers.items() if not math.isinf(number)}
