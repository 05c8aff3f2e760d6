"""Rank runs of the store. `compare` and `promote` both do it here, so that they name the same leader."""

from collections import defaultdict
from functools import partial
from typing import Any

import yaml

from millsight.evaluation.comparison import Comparison, Entry, Version, compare
from millsight.tracking.connection import NotFound
from millsight.tracking.registry import versions_of_runs
from millsight.tracking.runs import read_table, with_lost_tags
from millsight.tracking.store import Store
from millsight.tracking.tags import ARENA_TAG, CONTENDER_TAG, VERDICT_TAG
from millsight.workflows.run_names import run_names

SMALL_GAIN = 0.1  # Of the baseline's RMSE or Brier score.


def rank(store: Store, runs: list[Any], model_name: str | None = None) -> list[Comparison]:
    """`runs` are scored, and oldest first. A run that is registered under several names is given under `model_name`."""
    runs = [with_lost_tags(store, run) for run in runs]
    versions = _versions(store, runs, model_name)
    entries = []
    for arena, rivals in _by_arena(runs).items():
        names = run_names({_contender(run): run for run in rivals}, partial(_config, store))
        entries += [
            Entry(
                run_id=run.info.run_id,
                label=names[_contender(run)],
                contender=_contender(run),
                arena=arena,
                params=run.data.params,
                metrics=run.data.metrics,
                table=partial(read_table, store, run),
                version=versions.get(run.info.run_id),
                verdict=_verdict(run.data.tags, run.data.metrics),
            )
            for run in rivals
        ]
    return compare(entries)


def _verdict(tags: dict[str, str], metrics: dict[str, float]) -> str:
    """The headline that training gave, or else a plain one from the scores."""
    if VERDICT_TAG in tags:
        return tags[VERDICT_TAG]
    if not metrics["beats_baseline"]:
        return "Does not beat the baseline"
    primary = "rmse" if "cv_rmse" in metrics else "brier"
    is_slight = metrics[f"cv_{primary}"] > (1 - SMALL_GAIN) * metrics[f"baseline_{primary}"]
    return "Beats the baseline, but as a rough guide only" if is_slight else "Beats the baseline"


def _versions(store: Store, runs: list[Any], model_name: str | None) -> dict[str, Version]:
    found = versions_of_runs(store, (run.info.run_id for run in runs))
    versions: dict[str, Version] = {}
    for one in sorted(found, key=lambda one: one.name != model_name):
        versions.setdefault(one.run_id, Version(one.name, int(one.version)))
    return versions


def _contender(run: Any) -> str:
    return run.data.tags.get(CONTENDER_TAG, run.info.run_id)


def _by_arena(runs: list[Any]) -> dict[str, list[Any]]:
    """A run that has lost its arena's tag joins those with the same table name, target, validation and size."""

    def outline(run: Any) -> str:
        params = run.data.params
        return repr([params["data"], params["target"], params["validation"], run.data.metrics["rows"]])

    known = {outline(run): run.data.tags[ARENA_TAG] for run in runs if ARENA_TAG in run.data.tags}
    arenas = defaultdict(list)
    for run in runs:
        arenas[run.data.tags.get(ARENA_TAG) or known.get(outline(run), outline(run))].append(run)
    return arenas


def _config(store: Store, run: Any) -> dict[str, Any]:
    try:
        return yaml.safe_load(store.fetch(run.info.artifact_uri, "config.yaml").read_bytes()) or {}
    except (NotFound, yaml.YAMLError):
        return {}
