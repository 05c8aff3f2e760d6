"""Train a model for each of several targets, on the same folds, under one run with one page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import overload

import pandas as pd

from millsight.analysis.outcomes import error_correlations, outcome_table, share_within_all
from millsight.errors import UserError
from millsight.evaluation.shared_folds import shared_splits
from millsight.findings import Finding
from millsight.recipe.validation import MIN_TRAINING_ROWS
from millsight.tracking import runs, tags
from millsight.tracking.entities import Run
from millsight.tracking.guest import find_host
from millsight.tracking.model_names import check_name
from millsight.tracking.registry import check_target
from millsight.tracking.store import Store
from millsight.workflows.drawing import draw
from millsight.workflows.events import NextTarget
from millsight.workflows.record import Parent, RunContext
from millsight.workflows.targets import ReadTarget, Targets, read_targets
from millsight.workflows.train import TrainRequest, TrainResult, default_name, prepare, train_prepared
from millsight.workflows.workspace import Workspace

MAX_EXPERIMENT_CHARACTERS = 200


@dataclass(frozen=True, kw_only=True)
class TrainSeveralRequest:
    """One run for each target, and one over them."""

    targets: Targets
    command: str  # What repeats them all.


@dataclass(frozen=True, kw_only=True)
class TrainResults(Sequence[TrainResult]):
    """A sequence of results, one for each target in the order given, with the run that holds them.

    Parameters
    ----------
    results : tuple of TrainResult
        The same sequence.
    run_id : str
        The parent run.
    report : str
        The path or address of the page that covers every target.

    Attributes
    ----------
    correlations : DataFrame
        How the targets' held-out errors move together, from −1 to 1.

    Examples
    --------
    >>> import millsight
    >>> from millsight.data import yarn
    >>> quick = ["model=linear", "optimizer=none", "compute.workers=1"]
    >>> results = millsight.train(yarn.simulate(60), ["strength", "hairiness"], quick, name="mix")
    >>> [result.model_name for result in results]
    ['mix-strength', 'mix-hairiness']
    """

    results: tuple[TrainResult, ...]
    run_id: str
    report: str

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """How the targets' held-out errors move together."""
        return error_correlations([result.analysis for result in self.results])

    @overload
    def __getitem__(self, index: int) -> TrainResult: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[TrainResult]: ...
    def __getitem__(self, index: int | slice) -> TrainResult | Sequence[TrainResult]:
        return self.results[index]

    def __len__(self) -> int:
        return len(self.results)


def run_train_several(request: TrainSeveralRequest, workspace: Workspace) -> TrainResults:
    """Every target's table, settings and name are checked before any is trained."""
    found = read_targets(request.targets, workspace)
    names = _model_names(found)
    contexts = [
        _prepare(one, workspace, name=name, command=request.command) for one, name in zip(found, names, strict=True)
    ]
    contexts = list(_on_shared_folds(contexts))
    store = workspace.open_store(create=True)
    for context in contexts:
        check_target(store, context.model_name, context.intake.data.target)

    run, parent = _open_parent(store, contexts, workspace)
    with runs.finishing(store, run):
        results = tuple(train_prepared(replace(one, parent=parent), workspace) for one in _told(contexts, workspace))
        _record_parent(store, run, results=results, context=contexts[0])
    return TrainResults(results=results, run_id=run.info.run_id, report=runs.report_address(store, run))


def _told(contexts: list[RunContext], workspace: Workspace) -> Iterator[RunContext]:
    """Each in turn, once the workspace has heard that it is next."""
    for position, context in enumerate(contexts, 1):
        workspace.on_event(NextTarget(name=context.intake.data.target, position=position, total=len(contexts)))
        yield context


def _prepare(one: ReadTarget, workspace: Workspace, *, name: str, command: str) -> RunContext:
    try:
        context = prepare(TrainRequest(job=one.job, command=command), one.intake, workspace)
    except UserError as error:
        raise UserError(f"For {one.intake.data.target!r}: {error.message}", error.remedies) from error
    return replace(context, model_name=name)


def _model_names(found: list[ReadTarget]) -> list[str]:
    """A name that all share gains each target's. Targets that differ only in signs, as b+ and b-, are numbered."""
    shared = _shared_name([one.job.settings.data.name for one in found])
    names: list[str] = []
    for one in found:
        own = default_name(one.intake.data.target)
        name = f"{shared}-{own}" if shared else one.job.settings.data.name or own
        numbered = (f"{name}-{count}" for count in range(2, len(found) + 2))
        names.append(next(free for free in (name, *numbered) if free not in names))
        check_name(names[-1])
    return names


def _shared_name(stated: list[str | None]) -> str | None:
    """None where a study names each model after its own target."""
    return stated[0] if len(set(stated)) == 1 else None


def _on_shared_folds(contexts: list[RunContext]) -> Iterator[RunContext]:
    datasets = [context.intake.data for context in contexts]
    every_splits = shared_splits(datasets, contexts[0].plan.folds, min_rows=MIN_TRAINING_ROWS)
    for context, data, splits in zip(contexts, datasets, every_splits, strict=True):
        if splits is not None:
            yield replace(context, plan=replace(context.plan, splits=splits))
            continue
        message = f"{data.target!r} has results in too few of the other targets' folds, so it has folds of its own."
        noted = replace(data, findings=(*data.findings, Finding("own_folds", message, columns=(data.target,))))
        yield replace(context, intake=replace(context.intake, data=noted))


def _open_parent(store: Store, contexts: list[RunContext], workspace: Workspace) -> tuple[Run, Parent]:
    first = contexts[0]
    host = find_host(store, workspace.caller)
    shared = _shared_name([context.job.settings.data.name for context in contexts])
    together = shared or " + ".join(context.model_name for context in contexts)[:MAX_EXPERIMENT_CHARACTERS]
    experiment = first.job.settings.experiment_name or host.experiment or together
    run_tags = {
        tags.SIMULATED_TAG: str(first.intake.simulated).lower(),
        tags.COMMAND_TAG: first.command[: tags.MAX_TAG_CHARACTERS],
    }
    if host.run_id:
        run_tags |= {tags.PARENT_TAG: host.run_id, tags.GUEST_TAG: "true"}
    run = runs.start_run(store, experiment, name=f"outcomes: {together}", kind="outcomes", tags=run_tags)
    return run, Parent(run_id=run.info.run_id, experiment=experiment)


def _record_parent(store: Store, run: Run, *, results: Sequence[TrainResult], context: RunContext) -> None:
    """The report's modules load matplotlib, so they are imported only now."""
    from millsight.report.pages.outcomes import outcome_figures, outcomes_page

    analyses = {f"{result.model_name}/{result.model_version}": result.analysis for result in results}
    each = list(analyses.values())
    images = dict(draw(outcome_figures(each)))
    intake = context.intake
    page = outcomes_page(analyses, images, source=intake.origin, simulated=intake.simulated, command=context.command)
    share = share_within_all(each)
    params = {"data": intake.origin, "models": ", ".join(analyses)}
    runs.log_values(store, run, params=params, metrics={} if share is None else {"share_within_all_specs": share})
    files: runs.Files = {
        runs.REPORT_FILE: page,
        "tables/outcomes.csv": outcome_table(analyses),
        "tables/error_correlations.csv": error_correlations(each).reset_index(allow_duplicates=True),
    }
    runs.log_files(store, run, files)
