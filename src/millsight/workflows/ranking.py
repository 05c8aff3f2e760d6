"""Rank runs of the store. `compare` and `promote` both do it here, so that they name the same leader."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from millsight.evaluation.comparison import Comparison, Entry, Version, compare
from millsight.tracking.entities import Run
from millsight.tracking.registry import versions_of_runs
from millsight.tracking.run_search import with_lost_tags
from millsight.tracking.runs import read_config, read_table
from millsight.tracking.scores import Scores
from millsight.tracking.store import Store
from millsight.tracking.tags import COMPARABLE_KEY_TAG, CONFIG_KEY_TAG, VERDICT_TAG
from millsight.workflows.run_names import run_names

MIN_USEFUL_GAIN_SHARE = 0.1  # Of the baseline's RMSE or Brier score.


def rank(store: Store, runs: Iterable[Run], model_name: str) -> list[Comparison]:
    """`runs` are scored, and oldest first. A run that is registered under several names is given under `model_name`."""
    tagged = [with_lost_tags(store, run) for run in runs]
    versions = _versions(store, tagged, model_name)
    entries = []
    for comparable_key, rivals in _comparable(tagged).items():
        names = run_names({_config_key(run): run for run in rivals}, partial(read_config, store))
        entries += [
            Entry(
                run_id=run.info.run_id,
                label=names[_config_key(run)],
                config_key=_config_key(run),
                comparable_key=comparable_key,
                params=run.data.params,
                metrics=run.data.metrics,
                table=partial(read_table, store, run),
                version=versions.get(run.info.run_id),
                verdict=_verdict(run),
            )
            for run in rivals
        ]
    return compare(entries)


def on_newest_table(comparisons: Iterable[Comparison], model_name: str) -> Comparison:
    """Of the comparisons that hold versions of this model, the one with the newest."""
    return max(comparisons, key=lambda comparison: comparison.newest_versions[model_name])


def _verdict(run: Run) -> str:
    """The headline that training gave, or else a plain one from the scores."""
    if VERDICT_TAG in run.data.tags:
        return run.data.tags[VERDICT_TAG]
    scores = Scores(run.data.metrics)
    if not scores.beats_baseline:
        return "Does not beat the baseline"
    if scores.primary > (1 - MIN_USEFUL_GAIN_SHARE) * scores.baseline:
        return "Beats the baseline, but as a rough guide only"
    return "Beats the baseline"


def _versions(store: Store, runs: list[Run], model_name: str) -> dict[str, Version]:
    """By run."""
    found = versions_of_runs(store, (run.info.run_id for run in runs))
    versions: dict[str, Version] = {}
    for version in sorted(found, key=lambda version: version.name != model_name):
        versions.setdefault(version.run_id, Version(version.name, int(version.version)))
    return versions


def _config_key(run: Run) -> str:
    return run.data.tags.get(CONFIG_KEY_TAG, run.info.run_id)


def _comparable(runs: list[Run]) -> dict[str, list[Run]]:
    """The runs that can be ranked together. One that has lost its key joins those with the same outline."""
    keys = {_outline(run): run.data.tags[COMPARABLE_KEY_TAG] for run in runs if COMPARABLE_KEY_TAG in run.data.tags}
    groups = defaultdict(list)
    for run in runs:
        outline = _outline(run)
        key = run.data.tags.get(COMPARABLE_KEY_TAG) or keys.get(outline, outline)
        groups[key].append(run)
    return groups


def _outline(run: Run) -> str:
    params = run.data.params
    return repr([params["data"], params["target"], params["validation"], run.data.metrics["rows"]])
