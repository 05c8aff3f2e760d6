"""Write a run down: its settings first, then its results, and its model last."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import call
from typing import Any

import yaml
from joblib import Parallel, delayed

from millsight.recipe.analysis import Analysis, Plan
from millsight.recipe.cache import code_version, versions
from millsight.recipe.recipe import Recipe
from millsight.tracking.registry import register
from millsight.tracking.runs import PARENT_TAG, log_files, log_values, start_run
from millsight.tracking.store import Store
from millsight.workflows.config import Job, key_of
from millsight.workflows.intake import Intake

HEADLINES = ("rmse", "r2", "mae", "brier", "roc_auc", "f1")


@dataclass(frozen=True)
class Setting:
    job: Job
    intake: Intake
    recipe: Recipe
    plan: Plan
    name: str
    command: str
    varying: tuple[str, ...]

    @property
    def params(self) -> dict[str, Any]:
        """Few and flat, for the UI's comparison view. The whole configuration is an artifact."""
        search, choices = self.recipe.search, self.job.choices
        return {key_of(override): override.partition("=")[2] for override in self.varying} | {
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
    config, data, data_hash = setting.job.config, setting.intake.data, setting.intake.data_hash
    experiment = str(config["experiment_name"] or setting.name)
    recipe = {key: value for key, value in config.items() if key not in ("seed", "compute", "experiment_name")}
    recipe["data"] = {key: value for key, value in recipe["data"].items() if key not in ("name", "file")}
    rows = [array.tolist() for array in (data.rows, data.y)]
    tags = {
        "data_hash": data_hash,
        "simulated": str(setting.intake.simulated).lower(),
        "millsight.command": setting.command[:5000],
        "millsight.label": setting.label("seed", "data.target"),
        "millsight.contender": _digest(recipe),
        "millsight.arena": _digest(
            [data_hash, data.target, data.classes, rows, setting.plan.folds.kind, data.group_column]
        ),
        "millsight.outcome": _digest([sorted(map(str, data.classes)), getattr(setting.intake.assembly, "key", None)]),
        "millsight.code": code_version(),
        **({PARENT_TAG: parent(store, experiment)} if parent else {}),
    }
    run = start_run(store, experiment, setting.label(), "run", tags)
    log_values(store, run, setting.params, {})
    return run


def record(store: Store, run: Any, setting: Setting, analysis: Analysis) -> int:
    """Gives the registered version."""
    from millsight.report.page import About, run_page
    from millsight.report.run import run_figures

    drawings = run_figures(analysis)
    images = draw(drawings, setting.plan.workers)
    tables, tuned, metrics = analysis.tables, analysis.validation.tuned, analysis.metrics
    log_values(
        store, run, {f"tuned.{key}": value for key, value in tuned.params_.items()}, metrics, tuned.trials_.get("best")
    )
    store.client.set_tag(run.info.run_id, "millsight.tables", " ".join(tables))
    shown = {key: str(value) for key, value in setting.params.items() if key not in ("data", "target")}
    shown["versions"] = ", ".join(f"{name} {number}" for name, number in versions().items())
    about = About(setting.name, setting.intake.origin, setting.intake.simulated, setting.command, shown)
    pictures = dict(images)
    files = {f"tables/{name}.csv": table for name, table in tables.items()} | {
        "config.yaml": yaml.safe_dump(setting.job.config, allow_unicode=True, sort_keys=False),
        "versions.json": json.dumps(versions(), indent=2),
        "data.parquet": setting.intake.source.table,
        "report.html": run_page(analysis, pictures, about),
    }
    log_files(store, run, files | pictures)
    wanted = [f"cv_{name}" for name in HEADLINES] + [f"baseline_{analysis.assessment.primary}", "beats_baseline"]
    lineage = setting.params | {"data_hash": run.data.tags["data_hash"], "run_name": run.info.run_name}
    tags = {key: metrics[key] for key in wanted if key in metrics} | {
        key: lineage[key] for key in lineage if key.isidentifier()
    }
    return register(store, run, setting.name, analysis.bundle, tags)


def draw(drawings: dict[str, Any], workers: int) -> Iterator[tuple[str, bytes]]:
    """The pool starts drawing at once, while the caller gets on with something else."""
    images = Parallel(workers, return_as="generator", pre_dispatch="all")(
        delayed(call)(one) for one in drawings.values()
    )
    return zip(drawings, images, strict=True)


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:24]
