"""Write a run down: its settings first, then its results, and its model last."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import call
from pathlib import Path
from typing import Any

import yaml
from joblib import Parallel, delayed

from millsight.analysis.analysis import Analysis
from millsight.analysis.plan import Plan
from millsight.recipe.cache import code_version, versions
from millsight.recipe.recipe import Recipe
from millsight.tracking import tags as tag
from millsight.tracking.caller import Caller
from millsight.tracking.registering import log_model, register
from millsight.tracking.registry import headline_scores
from millsight.tracking.runs import NEEDED_TAGS, TAGS_FILE, log_dataset, log_files, log_values, start_run
from millsight.tracking.store import Store
from millsight.workflows.intake import Intake
from millsight.workflows.run_names import is_setting
from millsight.workflows.settings.compose import Job, key_of

INCIDENTAL = ("seed", "compute", "experiment_name", "data.name", "data.file")
# The settings that came after the first release. At these values, a run is a repeat of one that lacked them.
LATER_DEFAULTS = {"data.bounds": None, "data.read.hidden": None}
DESCRIPTION_SENTENCES = 2
MODEL_SCORES = ("cv_", "baseline_", "beats_")  # The metrics that describe the model, and not the work of making it.


@dataclass(frozen=True, kw_only=True)
class Setting:
    job: Job
    intake: Intake
    recipe: Recipe
    plan: Plan
    name: str
    command: str
    varying: tuple[str, ...]
    caller: Caller

    @property
    def params(self) -> dict[str, Any]:
        """What the user set, and the main choices. The whole configuration is an artifact."""
        search, choices = self.recipe.search, self.job.choices
        given = [one for one in self.job.overrides if one in self.varying or is_setting(key_of(one))]
        return {key_of(override): override.partition("=")[2] for override in given} | {
            "data": self.intake.origin,
            "target": self.intake.data.target,
            "model": choices["model"],
            "selector": choices["selector"],
            "optimizer": choices["optimizer"] if search else "none",
            "n_trials": search.n_trials if search else 0,
            "validation": self.plan.folds.kind,
            "seed": self.job.config["seed"],
        }

    def label(self, *unsaid: str) -> str:
        """What varies within the sweep; outside one, the model and what goes with it."""
        params = self.params
        own = [f"{key}={params[key]}" for key in ("model", "selector", "optimizer") if params[key] != "none"]
        said = [override for override in self.varying if key_of(override) not in unsaid]
        return " ".join(part.rpartition("/")[2] if key_of(part) == "variant" else part for part in said or own)


def open_run(store: Store, setting: Setting, parent: Callable[[Store, str], str] | None) -> Any:
    """`parent` gives the sweep's run in an experiment."""
    config = setting.job.config
    data = setting.intake.data
    data_hash = setting.intake.data_hash
    caller = setting.caller
    experiment = str(config["experiment_name"] or caller.experiment or setting.name)
    rows = [array.tolist() for array in (data.rows, data.y)]
    tags = {
        tag.DATA_HASH_TAG: data_hash,
        tag.SIMULATED_TAG: str(setting.intake.simulated).lower(),
        tag.COMMAND_TAG: setting.command[:5000],
        tag.LABEL_TAG: setting.label("seed", "data.target"),
        tag.CONTENDER_TAG: config_key(config),
        tag.ARENA_TAG: _digest(
            [data_hash, data.target, data.task.labels, rows, setting.plan.folds.kind, data.group_column]
        ),
        tag.OUTCOME_TAG: _digest([sorted(map(str, data.task.labels)), getattr(setting.intake.assembly, "key", None)]),
        tag.CODE_TAG: code_version(),
    }
    if caller.commit:
        tags[tag.COMMIT_TAG] = caller.commit
    if parent:
        tags[tag.PARENT_TAG] = parent(store, experiment)
    elif caller.run_id:
        tags |= {tag.PARENT_TAG: caller.run_id, tag.GUEST_TAG: "true"}
    return start_run(store, experiment, setting.label(), "run", tags)


def record_inputs(store: Store, run: Any, setting: Setting) -> Any:
    """The settings and the table. Gives MLflow's description of the table."""
    log_values(store, run, setting.params, {})
    source = setting.intake.source
    file = Path(source.path) if source.path else None
    return log_dataset(store, run, source.table, name=setting.intake.origin, file=file)


def record(store: Store, run: Any, setting: Setting, analysis: Analysis, dataset: Any) -> int:
    """Gives the registered version."""
    from millsight.report.figures.for_run import run_figures
    from millsight.report.pages.page import About, run_page
    from millsight.report.verdict import verdict

    images = draw(run_figures(analysis), setting.plan.workers)
    tables = analysis.tables
    tuned = analysis.validation.tuned
    tuned_params = {f"tuned.{key}": value for key, value in tuned.params_.items()}
    scores = {key: value for key, value in analysis.metrics.items() if key.startswith(MODEL_SCORES)}
    others = {key: value for key, value in analysis.metrics.items() if key not in scores}
    params = setting.params | tuned_params
    logged = log_model(store, run, analysis.bundle, params=params, scores=scores, dataset=dataset)
    sentences = verdict(analysis)
    headline = sentences[0].partition(":")[0]
    tags = {tag.TABLES_TAG: " ".join(tables), tag.VERDICT_TAG: headline}
    description = {tag.DESCRIPTION_TAG: " ".join(sentences[:DESCRIPTION_SENTENCES])}
    log_values(store, run, tuned_params, others, curve=tuned.trials_.get("best"), tags=tags | description)

    shown = {key: str(value) for key, value in setting.params.items() if key not in ("data", "target")}
    shown["versions"] = ", ".join(f"{name} {number}" for name, number in versions().items())
    about = About(setting.name, setting.intake.origin, setting.intake.simulated, setting.command, shown)
    pictures = dict(images)
    files = {f"tables/{name}.csv": table for name, table in tables.items()} | {
        "config.yaml": yaml.safe_dump(setting.job.config, allow_unicode=True, sort_keys=False),
        "versions.json": json.dumps(versions(), indent=2),
        TAGS_FILE: json.dumps({key: value for key, value in run.data.tags.items() if key in NEEDED_TAGS} | tags),
        "data.parquet": setting.intake.source.table,
        "report.html": run_page(analysis, pictures, about),
    }
    log_files(store, run, files | pictures)

    lineage = {key: value for key, value in setting.params.items() if key.isidentifier()}
    lineage |= {tag.DATA_HASH_TAG: run.data.tags[tag.DATA_HASH_TAG], "run_name": run.info.run_name}
    version_tags = headline_scores(analysis.metrics) | lineage | {tag.VERDICT_TAG: headline}
    return register(store, run, logged, name=setting.name, target=analysis.bundle.target, tags=version_tags)


def draw(drawings: dict[str, Any], workers: int) -> Iterator[tuple[str, bytes]]:
    """The pool starts drawing at once, while the caller gets on with something else."""
    images = Parallel(workers, return_as="generator", pre_dispatch="all")(
        delayed(call)(one) for one in drawings.values()
    )
    return zip(drawings, images, strict=True)


def config_key(config: dict[str, Any]) -> str:
    """What runs share that differ only in their seed, or in where and under which name they ran."""
    return _digest(_deciding(config))


def _deciding(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    kept = {}
    for name, value in settings.items():
        key = f"{prefix}{name}"
        if key in INCIDENTAL or (key in LATER_DEFAULTS and value == LATER_DEFAULTS[key]):
            continue
        kept[name] = _deciding(value, f"{key}.") if isinstance(value, dict) else value
    return kept


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:24]
