"""Train: read, assemble, check, validate the recipe, calibrate, explain, record."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from millsight import shell
from millsight.analysis.analysis import Analysis, analyse
from millsight.bundle.bundle import Bundle
from millsight.errors import UserError
from millsight.findings import Finding, Remedy, remedies_for_all
from millsight.recipe.cache import Cache, RescueCache
from millsight.recipe.fitting import Fitter, no_spare_cores
from millsight.recipe.pilot import check_can_be_saved, estimate_seconds
from millsight.tracking.caller import without_autologging
from millsight.tracking.entries import ending_with
from millsight.tracking.model_names import check_name
from millsight.wording import listing
from millsight.workflows.events import Estimate
from millsight.workflows.intake import Intake, read_and_check
from millsight.workflows.pool import pool
from millsight.workflows.record import RunContext, SweepRun, open_run
from millsight.workflows.settings.build import build_plan, build_recipe
from millsight.workflows.settings.compose import Job
from millsight.workflows.workspace import Workspace

MAX_DEFAULT_NAME_CHARACTERS = 60
SECONDS_PER_HOUR = 3600


@dataclass(frozen=True, kw_only=True)
class SweepMember:
    """A job's place in its sweep."""

    varying: tuple[str, ...]  # Its own overrides.
    sweep_run: SweepRun
    shares_cores: bool  # Whether other jobs run beside it.
    spare_cores: Callable[[], int] = no_spare_cores  # Those that they have left idle by now.


@dataclass(frozen=True, kw_only=True)
class TrainRequest:
    """One run."""

    job: Job
    frame: pd.DataFrame | None = None  # In place of the job's file.
    command: str | None = None  # What repeats the run, if there is a plainer way than the job's overrides.
    sweep: SweepMember | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class TrainResult:
    """A finished run, and the model that it registered.

    Parameters
    ----------
    run_id : str
        The MLflow run.
    model_name : str
        The registered model.
    model_version : int
        The version that this run added.
    report : str
        The HTML page's path or address.
    tracking_uri : str
        The store, as `mlflow.set_tracking_uri` takes it.
    analysis : Analysis
        All that the run computed. Its `tables` are the run's, by name.

    Attributes
    ----------
    metrics : dict of str to float
        The validated scores, such as `cv_rmse`, and what the run took.
    model : Bundle
        The trained model.
    inputs : list of str
        The inputs that were offered.
    selected : list of str
        Those that the model uses.
    findings : tuple of Finding
        What could mislead in the data, and what was done about it.

    Examples
    --------
    >>> import millsight
    >>> result = millsight.train(overrides=["data=nozzle", "model=linear", "optimizer=none", "compute.workers=1"])
    >>> result.model_name, len(result.inputs), result.findings[0].kind
    ('nozzle', 5, 'simulated')
    """

    run_id: str
    model_name: str
    model_version: int
    report: str
    tracking_uri: str
    analysis: Analysis

    @property
    def metrics(self) -> dict[str, float]:
        """The validated scores, and what the run took."""
        return self.analysis.metrics

    @property
    def model(self) -> Bundle:
        """The trained model."""
        return self.analysis.bundle

    @property
    def inputs(self) -> list[str]:
        """The inputs that were offered."""
        return self.analysis.data.X.columns.tolist()

    @property
    def selected(self) -> list[str]:
        """The inputs that the model uses."""
        return list(self.model.encoder_.columns)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What could mislead in the data."""
        return self.analysis.data.findings

    def __repr__(self) -> str:
        return f"<{self.model_name}/{self.model_version}, run {self.run_id}>"


def run_train(request: TrainRequest, workspace: Workspace) -> TrainResult:
    """Every mistake that can be known beforehand is refused before the store is touched."""
    context = prepare(request, read_and_check(request.job, workspace, request.frame), workspace)
    return train_prepared(context, workspace, sweep=request.sweep)


def train_prepared(context: RunContext, workspace: Workspace, *, sweep: SweepMember | None = None) -> TrainResult:
    """Fit and record the run that `prepare` settled."""
    with without_autologging(), _parameter_errors_as_mistakes(), _fitter(context, workspace, sweep) as fitter:
        context = replace(context, plan=replace(context.plan, fitter=fitter))
        check_can_be_saved(context.recipe, context.intake.data)
        _estimate_duration(context, workspace)
        return _fit_and_record(context, workspace, sweep_run=sweep.sweep_run if sweep else None)


def prepare(request: TrainRequest, intake: Intake, workspace: Workspace) -> RunContext:
    """Settle how the table that was read is to be trained on, or refuse it."""
    job = request.job
    if blocking := [finding for finding in intake.data.findings if finding.blocking]:
        message = " ".join(f"{finding.message} {finding.advice}".strip() for finding in blocking)
        raise UserError(message, remedies_for_all(blocking))
    return RunContext(
        job=job,
        intake=_with_blank_columns_noted(intake, job.settings.preparation.max_missing),
        recipe=build_recipe(job, intake.data, cache=Cache(workspace.own_folder / "cache")),
        plan=replace(build_plan(job, intake.data, in_sweep=request.sweep is not None), spec=intake.spec),
        model_name=_model_name(job, intake.data.target),
        command=request.command or shell.join(["millsight", "train", *job.overrides]),
        varying=request.sweep.varying if request.sweep else (),
    )


def default_name(target: str) -> str:
    """A model's name, from its target's.

    >>> default_name("Strength (cN/tex)")
    'strength-cn-tex'
    """
    return re.sub(r"\W+", "-", target.lower()).strip("-")[:MAX_DEFAULT_NAME_CHARACTERS] or "model"


def _fit_and_record(context: RunContext, workspace: Workspace, *, sweep_run: SweepRun | None) -> TrainResult:
    intake = context.intake
    desk = workspace.open_desk(create=True)
    desk.check_target(context.model_name, intake.data.target)
    recorder = open_run(desk, context, workspace, sweep_run=sweep_run)
    with ending_with(partial(desk.end_run, recorder.run_id)):
        recorder.record_inputs()
        desk.watch()
        try:
            analysis = analyse(intake.source, intake.assembly, intake.data, recipe=context.recipe, plan=context.plan)
        finally:
            desk.stop_watching()
        workspace.checkpoint()
        version = recorder.record_results(analysis)
    return TrainResult(
        run_id=recorder.run_id,
        model_name=context.model_name,
        model_version=version,
        report=desk.report_address(recorder.run_id),
        tracking_uri=desk.uri(),
        analysis=analysis,
    )


@contextmanager
def _fitter(context: RunContext, workspace: Workspace, sweep: SweepMember | None) -> Iterator[Fitter]:
    """Whole fits are large, so they are written only if the run breaks off, or if the workers can keep no trials."""
    compute = context.job.settings.compute
    folder = context.recipe.cache.folder
    with pool(compute, shares_cores=sweep is not None and sweep.shares_cores) as workers:
        fitter = Fitter(workers=workers, report=workspace.on_event, checkpoint=workspace.checkpoint)
        if compute.backend == "dask":
            yield replace(fitter, finished=Cache(folder, workers_are_remote=True))
            return
        with RescueCache(folder).guarding() as finished:
            yield replace(fitter, finished=finished, spare_cores=sweep.spare_cores if sweep else no_spare_cores)


@contextmanager
def _parameter_errors_as_mistakes() -> Iterator[None]:
    """The parts of a user's pipeline check their parameters only as they are fitted."""
    try:
        yield
    except ValueError as error:
        if type(error).__name__ == "InvalidParameterError":  # scikit-learn's, whose class is private.
            raise UserError(str(error)) from error
        raise


def _with_blank_columns_noted(intake: Intake, max_missing: float) -> Intake:
    data = intake.data
    dropped = data.X.columns[data.X.isna().mean() > max_missing].tolist()
    if not dropped:
        return intake
    finding = Finding(
        "mostly_blank",
        f"Left out for being over {max_missing:.0%} blank: {listing(dropped)}.",
        columns=tuple(dropped),
        remedies=(Remedy("To keep them", "preparation.max_missing", 1),),
    )
    return replace(intake, data=replace(data, findings=(*data.findings, finding)))


def _model_name(job: Job, target: str) -> str:
    name = job.settings.data.name
    if name is None:
        name = default_name(target)
    check_name(name)
    return name


def _estimate_duration(context: RunContext, workspace: Workspace) -> None:
    """Tell the workspace how long the fits will take, or refuse them if that is too long."""
    settings = context.job.settings
    data = context.intake.data
    plan = context.plan
    seconds = estimate_seconds(context.recipe, data, plan.folds, workers=plan.workers, growth=settings.model.growth)
    hours = seconds / SECONDS_PER_HOUR
    if hours > settings.compute.max_hours:
        raise UserError(
            f"The model {context.job.choices.model} would take about {hours:.0f} hours on these {len(data.y):,} rows.",
            [
                Remedy("For one that takes minutes", "model", "auto"),
                Remedy("To fit it without a search", "optimizer", "none"),
                Remedy("To wait", "compute.max_hours", placeholder="HOURS"),
            ],
        )
    if seconds > 0:
        workspace.on_event(Estimate(seconds))
