"""Write a run down: its settings first, then its results, and its model last."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import yaml

from millsight.analysis.analysis import Analysis
from millsight.analysis.plan import Plan
from millsight.evaluation.splits import EACH_RUN
from millsight.recipe.cache import code_version, versions
from millsight.recipe.recipe import Recipe
from millsight.tracking import entries, tags
from millsight.tracking.commit import commit_of
from millsight.tracking.owner import this_process
from millsight.tracking.saved import write_model_files
from millsight.tracking.scores import Scores
from millsight.workflows.drawing import draw
from millsight.workflows.intake import Intake
from millsight.workflows.run_keys import comparable_key, config_key
from millsight.workflows.run_params import PARTS, is_setting
from millsight.workflows.settings.compose import Job
from millsight.workflows.settings.overrides import key_of
from millsight.workflows.workspace import Workspace

if TYPE_CHECKING:
    from millsight.tracking.desk import Desk

DESCRIPTION_SENTENCES = 2
MODEL_SCORE_PREFIXES = ("cv_", "baseline_", "beats_")  # Other metrics describe the work of making the model.

SweepRun = Callable[["Desk", str], str]  # Gives the identifier of the sweep's own run, in an experiment.


@dataclass(frozen=True, kw_only=True)
class Parent:
    """The run that holds those of several targets."""

    run_id: str
    experiment: str


@dataclass(frozen=True, kw_only=True)
class RunContext:
    """All that is settled before a run's fits begin."""

    job: Job
    intake: Intake
    recipe: Recipe
    plan: Plan
    model_name: str
    command: str
    varying: tuple[str, ...]  # In a sweep, the job's own overrides.
    parent: Parent | None = None

    @cached_property
    def params(self) -> dict[str, object]:
        """What the user set, and the main choices. The whole configuration is an artifact."""
        given = [word for word in self.job.overrides if word in self.varying or is_setting(key_of(word))]
        tuner = self.recipe.search
        is_designed = self.intake.data.experiment is not None
        return {
            **({"spec": str(self.plan.spec)} if self.plan.spec else {}),
            **{key_of(override): override.partition("=")[2] for override in given},
            "data": self.intake.origin,
            "target": self.intake.data.target,
            "model": "least_squares" if is_designed else self.job.choices.model,
            "selector": self.job.choices.selector,
            "optimizer": self.job.choices.optimizer if tuner else "none",
            "n_trials": tuner.n_trials if tuner else 0,
            "validation": self.validation_kind,
            "seed": self.job.settings.seed,
        }

    @property
    def validation_kind(self) -> str:
        """How rows are held out."""
        return self.plan.folds.kind if self.intake.data.experiment is None else EACH_RUN

    def label(self, *, without: Collection[str] = ()) -> str:
        """What varies within the sweep; outside one, the model and what goes with it."""
        words = [override for override in self.varying if key_of(override) not in without]
        if not words:
            words = [f"{part}={self.params[part]}" for part in PARTS if self.params[part] != "none"]
        return " ".join(word.rpartition("/")[2] if key_of(word) == "variant" else word for word in words)


def open_run(desk: "Desk", context: RunContext, workspace: Workspace, *, sweep_run: SweepRun | None) -> "Recorder":
    """Start the run, under its sweep's run or else under the caller's own."""
    host = desk.host()
    experiment = context.job.settings.experiment_name or host.experiment or context.model_name
    name = context.label()
    run_tags = {
        tags.DATA_HASH_TAG: context.intake.data_hash,
        tags.SIMULATED_TAG: str(context.intake.simulated).lower(),
        tags.COMMAND_TAG: context.command[: tags.MAX_TAG_CHARACTERS],
        tags.LABEL_TAG: context.label(without=("seed", "data.target")),
        tags.CONFIG_KEY_TAG: config_key(context.job.config),
        tags.COMPARABLE_KEY_TAG: comparable_key(context.intake, context.validation_kind),
        tags.CODE_TAG: code_version(),
        tags.PROCESS_TAG: this_process(),
    }
    if commit := commit_of(workspace.resolve(".")):
        run_tags[tags.COMMIT_TAG] = commit
    if sweep_run:
        run_tags[tags.PARENT_TAG] = sweep_run(desk, experiment)
    elif context.parent:
        experiment = context.parent.experiment
        name = f"{context.intake.data.target}: {name}"
        run_tags |= {tags.PARENT_TAG: context.parent.run_id, tags.GUEST_TAG: "true"}
    elif host.run_id:
        run_tags |= {tags.PARENT_TAG: host.run_id, tags.GUEST_TAG: "true"}
    run_id = desk.start_run(experiment, name=name, kind="run", tags=run_tags)
    return Recorder(desk=desk, run_id=run_id, run_tags=run_tags, context=context)


@dataclass(frozen=True, kw_only=True)
class Recorder:
    """Writes to one open run."""

    desk: "Desk"
    run_id: str
    run_tags: dict[str, str]  # Those that it began with.
    context: RunContext

    def record_inputs(self) -> None:
        """The settings and the table."""
        self.desk.log_values(self.run_id, params=self.context.params, metrics={})
        intake = self.context.intake
        self.desk.log_dataset(self.run_id, intake.source.table, name=intake.origin, file=intake.source.path)

    def record_results(self, analysis: Analysis) -> int:
        """Gives the registered version. The report's modules load matplotlib, so they are imported only now."""
        from millsight.report.figures.for_run import run_figures
        from millsight.report.verdict import verdict

        drawing = draw(run_figures(analysis), workers=self.context.plan.workers)
        tables = analysis.tables
        sentences = verdict(analysis)
        headline = sentences[0].partition(":")[0]
        result_tags = {tags.TABLES_TAG: " ".join(tables), tags.VERDICT_TAG: headline}
        description = {tags.DESCRIPTION_TAG: " ".join(sentences[:DESCRIPTION_SENTENCES])}
        self._log_model_and_values(analysis, run_tags=result_tags | description)
        table_files = {f"tables/{name}.csv": table for name, table in tables.items()}
        self.desk.log_files(self.run_id, {**table_files, **self._provenance(result_tags)})
        images = dict(drawing)
        self.desk.log_files(self.run_id, {entries.REPORT_FILE: self._page(analysis, images), **images})
        return self._register(analysis, headline)

    def _log_model_and_values(self, analysis: Analysis, *, run_tags: dict[str, str]) -> None:
        tuned = analysis.validation.tuned
        tuned_params = {f"tuned.{name}": value for name, value in tuned.params_.items()}
        scores = {key: value for key, value in analysis.metrics.items() if key.startswith(MODEL_SCORE_PREFIXES)}
        others = {key: value for key, value in analysis.metrics.items() if key not in scores}
        params = self.context.params | tuned_params
        with TemporaryDirectory() as scratch:
            folder = Path(scratch, "model")
            description = write_model_files(analysis.bundle, folder)
            self.desk.log_model(self.run_id, folder, description, params=params, scores=scores)
        curve = tuned.trials_.get("best")
        self.desk.log_values(self.run_id, params=tuned_params, metrics=others, curve=curve, tags=run_tags)

    def _provenance(self, result_tags: dict[str, str]) -> entries.Files:
        """What it takes to repeat the run, and to rank it after its tags are deleted."""
        backed_up = {key: value for key, value in self.run_tags.items() if key in tags.BACKED_UP_TAGS}
        return {
            entries.CONFIG_FILE: yaml.safe_dump(self.context.job.config, allow_unicode=True, sort_keys=False),
            "versions.json": json.dumps(versions(), indent=2),
            tags.TAGS_FILE: json.dumps(backed_up | result_tags),
            entries.DATA_FILE: self.context.intake.source.table,
        }

    def _page(self, analysis: Analysis, images: dict[str, bytes]) -> str:
        from millsight.report.pages.page import About, run_page

        context = self.context
        shown = {key: str(value) for key, value in context.params.items() if key not in ("data", "target")}
        shown["versions"] = ", ".join(f"{name} {number}" for name, number in versions().items())
        about = About(
            model_name=context.model_name,
            source=context.intake.origin,
            simulated=context.intake.simulated,
            command=context.command,
            settings=shown,
        )
        return run_page(analysis, images, about)

    def _register(self, analysis: Analysis, headline: str) -> int:
        """The version's tags keep its scores and lineage after its run is deleted."""
        version_tags = {
            **Scores(analysis.metrics).headlines,
            **{key: value for key, value in self.context.params.items() if key.isidentifier()},
            tags.DATA_HASH_TAG: self.context.intake.data_hash,
            tags.VERDICT_TAG: headline,
        }
        name = self.context.model_name
        return self.desk.register(self.run_id, name=name, target=analysis.bundle.target, tags=version_tags)
