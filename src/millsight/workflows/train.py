"""Train: read, assemble, check, validate the recipe, calibrate, explain, record."""

import logging
import os
import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from millsight.analysis.analysis import Analysis, analyse
from millsight.analysis.plan import Plan
from millsight.bundle.bundle import Bundle
from millsight.dataset.dataset import Dataset
from millsight.errors import UserError
from millsight.findings import Finding
from millsight.recipe.cache import Cache, RescueCache
from millsight.recipe.duration import estimate_seconds
from millsight.recipe.recipe import Recipe
from millsight.tracking.caller import current_caller, without_autologging
from millsight.tracking.registry import check_name, check_target
from millsight.tracking.runs import finishing, report_address
from millsight.tracking.store import Store, open_store
from millsight.wording import listing
from millsight.workflows.intake import Intake, take_in
from millsight.workflows.record import Setting, open_run, record, record_inputs
from millsight.workflows.running.pool import pool
from millsight.workflows.settings.build import build_plan, build_recipe
from millsight.workflows.settings.compose import Job, as_overrides, compose

log = logging.getLogger("millsight")


@dataclass(frozen=True)
class Result:
    run_id: str
    model_name: str
    model_version: int
    report: str  # The HTML page's path or address.
    tracking_uri: str
    analysis: Analysis

    @property
    def metrics(self) -> dict[str, float]:
        return self.analysis.metrics

    @property
    def model(self) -> Bundle:
        return self.analysis.bundle

    @property
    def inputs(self) -> list[str]:
        return self.analysis.data.X.columns.tolist()

    @property
    def selected(self) -> list[str]:
        return list(self.model.encoder_.columns)

    def __repr__(self) -> str:
        return f"<{self.model_name}/{self.model_version}, run {self.run_id}>"


def train(
    table: pd.DataFrame | str | os.PathLike[str] | None = None,
    target: str | None = None,
    overrides: Sequence[str] = (),
    *,
    config_dir: str | Path | None = None,
    **arguments: Any,
) -> Result:
    """As `millsight train`. `arguments` are its flags, such as `ignore=["No"]`, `group="lot"` or `name="strength"`."""
    frame = table if isinstance(table, pd.DataFrame) else None
    flags = {"file": table if frame is None else None, "target": target, **arguments}
    job = compose(
        [*as_overrides(flags, frame is not None), *([overrides] if isinstance(overrides, str) else overrides)],
        config_dir,
    )
    call = "millsight.train(table, overrides=" + repr(list(job.overrides)) + ")"
    return run_job(job, call if frame is not None else shlex.join(["millsight", "train", *job.overrides]), frame)


def run_job(
    job: Job,
    command: str,
    table: pd.DataFrame | None = None,
    varying: Sequence[str] = (),
    parent: Callable[[Store, str], str] | None = None,
    spare: Callable[[], int] = int,
) -> Result:
    """In a sweep, `varying` holds the job's own overrides, and `parent` gives the sweep's run in an experiment."""
    intake = take_in(job.config["data"], job.choices["data"], table)
    _stop_at_leaks(intake.data.findings)
    recipe, plan = build_recipe(job, intake.data), build_plan(job, intake.data, parent is not None)
    intake = _note_dropped(intake, recipe)
    name = _model_name(job, intake.data)
    with without_autologging(), pool(job) as workers, _kept_fits(job, recipe) as finished:
        plan = replace(plan, workers=workers, spare=spare, finished=finished)
        _announce_duration(job, recipe, intake.data, plan)
        store = open_store(create=True)
        check_target(store, name, intake.data.target)
        setting = Setting(
            job=job,
            intake=intake,
            recipe=recipe,
            plan=plan,
            name=name,
            command=command,
            varying=tuple(varying),
            caller=current_caller(store),
        )
        run = open_run(store, setting, parent)
        with finishing(store, run):
            dataset = record_inputs(store, run, setting)
            with store.client.watched():
                analysis = analyse(intake.source, intake.assembly, intake.data, recipe, plan)
            version = record(store, run, setting, analysis, dataset)
    return Result(run.info.run_id, name, version, report_address(store, run), store.uri, analysis)


def _kept_fits(job: Job, recipe: Recipe) -> AbstractContextManager[Cache]:
    """Whole fits are large, so they are written only if the run breaks off, or if the workers can keep no trials."""
    if job.config["compute"]["backend"] == "dask":
        return nullcontext(Cache(recipe.cache.folder, workers_are_remote=True))
    return RescueCache(recipe.cache.folder).guarding()


def _stop_at_leaks(findings: Sequence[Finding]) -> None:
    if leaks := [f"{finding.message} {finding.action}" for finding in findings if finding.blocking]:
        raise UserError(" ".join(leaks))


def _note_dropped(intake: Intake, recipe: Recipe) -> Intake:
    data, most = intake.data, recipe.preparation.max_missing
    if blank := data.X.columns[data.X.isna().mean() > most].tolist():
        action = "To keep them: preparation.max_missing=1."
        note = Finding(
            "mostly_blank", f"Left out for being over {most:.0%} blank: {listing(blank)}.", action, tuple(blank)
        )
        return replace(intake, data=replace(data, findings=(*data.findings, note)))
    return intake


def _model_name(job: Job, data: Dataset) -> str:
    name = job.config["data"]["name"]
    name = (re.sub(r"\W+", "-", data.target.lower()).strip("-")[:60] or "model") if name is None else str(name)
    check_name(name)
    return name


def _announce_duration(job: Job, recipe: Recipe, data: Dataset, plan: Plan) -> None:
    seconds = estimate_seconds(recipe, data, plan.folds, plan.workers, job.config["model"].get("growth", 1))
    if seconds > 3600 * job.config["compute"]["max_hours"]:
        raise UserError(
            f"model={job.choices['model']} would take about {seconds / 3600:.0f} hours on these {len(data.y):,} rows. "
            "Use model=auto, or model=xgboost optimizer=none, which take minutes; or raise compute.max_hours."
        )
    if seconds > 45:
        log.info("This will take about %d minute%s.", minutes := max(1, round(seconds / 60)), "s" * (minutes > 1))
