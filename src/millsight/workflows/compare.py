"""Compare the runs of a sweep, an experiment or a model, and record the comparison."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from millsight import shell
from millsight.errors import StoreError, UserError
from millsight.evaluation.comparison import Comparison
from millsight.findings import Finding, Remedy
from millsight.tracking.advice_runs import EXPERIMENT_SUFFIX
from millsight.tracking.entities import Run
from millsight.tracking.failures import Unreachable
from millsight.tracking.ranking import keep_ranking
from millsight.tracking.registry import all_models, find_model, scored_versions
from millsight.tracking.run_search import (
    SCORED,
    find_run,
    is_deleted,
    newest_sweep,
    oldest_first,
    shared_sweep,
    sweep_runs,
)
from millsight.tracking.runs import REPORT_FILE, Files, log_files, log_values, report_address, start_run, write_files
from millsight.tracking.store import Store
from millsight.tracking.tags import COMMAND_TAG, KIND_TAG, SIMULATED_TAG
from millsight.wording import did_you_mean, listing
from millsight.workflows.drawing import draw
from millsight.workflows.ranking import on_newest_table, rank
from millsight.workflows.workspace import Workspace

RANKED_APART = Finding("ranked_apart", "These runs differ in data, target or validation, so each kind is ranked apart.")


@dataclass(frozen=True, kw_only=True)
class CompareRequest:
    """With neither field, the newest sweep is compared."""

    experiment: str | None = None  # An experiment's name, or else a registered model's.
    sweep: str | None = None  # The identifier of a sweep's run.


@dataclass(frozen=True, kw_only=True)
class CompareResult:
    """Runs in order of merit, and the page that sets them side by side.

    Parameters
    ----------
    run_id : str or None
        The run that holds the tables, figures and page. None if the store could not be written to.
    report : str
        The page's path or address.
    comparisons : list of Comparison
        One for each table, target and kind of validation. Each has a `leaderboard`, a `grid`, `tests`, a `statement`,
        and the registered `versions`, best first.
    findings : tuple of Finding
        What else the user should know.

    Examples
    --------
    >>> import millsight
    >>> [comparison] = millsight.compare("strength").comparisons
    >>> comparison.leaderboard.run.tolist()
    ['model=linear', 'model=decision_tree']
    """

    run_id: str | None
    report: str
    comparisons: list[Comparison]
    findings: tuple[Finding, ...]


def run_compare(request: CompareRequest, workspace: Workspace) -> CompareResult:
    """Until another version is trained, `promote` then takes the leader by default."""
    store = workspace.open_store()
    runs = _newest_runs(store, request.sweep) if request.experiment is None else _named_runs(store, request.experiment)
    experiment = store.client.get_experiment(runs[-1].info.experiment_id).name
    title = request.experiment or experiment
    comparisons = rank(store, runs, title)
    workspace.checkpoint()
    sweep = shared_sweep(runs)
    _keep_rankings(store, comparisons, sweep)
    sweep_run = _living_run(store, sweep)
    files = _report_files(comparisons, runs, title=title, sweep_run=sweep_run)
    findings = (RANKED_APART,) if len(comparisons) > 1 else ()
    try:
        home = sweep_run or _comparison_run(store, experiment)
        log_values(store, home, params={}, metrics={"runs_compared": len(runs)})
        log_files(store, home, files)
    except Unreachable:
        raise
    except StoreError:  # Reading needs no right to write.
        return CompareResult(run_id=None, report=_write_elsewhere(files), comparisons=comparisons, findings=findings)
    report = report_address(store, home)
    return CompareResult(run_id=home.info.run_id, report=report, comparisons=comparisons, findings=findings)


def _named_runs(store: Store, name: str) -> list[Run]:
    """Oldest first. A model's runs stand in for an experiment of its name, since either may have been renamed."""
    experiments = {experiment.name: experiment.experiment_id for experiment in store.experiments()}
    runs = store.runs(SCORED, [experiments[name]]) if name in experiments else []
    if runs:
        return runs[::-1]
    if find_model(store, name):
        by_id = {run.info.run_id: run for run in scored_versions(store, name).values()}
        if not by_id:
            raise UserError(f"The model {name!r} has no run left to compare.")
        return oldest_first(by_id.values())
    if name in experiments:
        raise UserError(f"The experiment {name!r} has no finished run.")
    training = [known for known in experiments if not known.endswith(EXPERIMENT_SUFFIX)]
    names = sorted({*training, *(model.name for model in all_models(store))} - {"Default"})
    offer = did_you_mean(name, names, otherwise=f"The names are {listing(names)}." if names else "")
    raise UserError(f"There is no experiment or model {name!r}. {offer}".strip())


def _newest_runs(store: Store, asked_sweep: str | None) -> list[Run]:
    """Those of this sweep, or of the newest; with no sweep at all, those of the newest run's experiment."""
    sweep = asked_sweep or newest_sweep(store)
    if sweep:
        runs = sweep_runs(store, sweep)
        if not runs:
            raise UserError("The newest sweep has no finished run. Name an experiment to compare its runs.")
        return runs
    newest = store.runs(SCORED, most=1)
    if not newest:
        example = Remedy("For a first sweep", "millsight train", ("-m", "model=svr,linear"))
        raise UserError("There is nothing to compare yet.", [example])
    return store.runs(SCORED, [newest[0].info.experiment_id])[::-1]


def _keep_rankings(store: Store, comparisons: list[Comparison], sweep: str | None) -> None:
    """A model that was ranked on several tables keeps the ranking on its newest. One sweep's tables have no newest."""
    by_model = defaultdict(list)
    for comparison in comparisons:
        for name in {version.name for version in comparison.versions}:
            by_model[name].append(comparison)
    for name, own in by_model.items():
        best_first = [version.number for version in on_newest_table(own, name).versions if version.name == name]
        has_leader = sweep is None or len(own) == 1
        keep_ranking(store, name, best_first if has_leader else [], sweep=sweep)


def _living_run(store: Store, run_id: str | None) -> Run | None:
    run = find_run(store, run_id)
    return None if run is None or is_deleted(run) else run


def _report_files(comparisons: list[Comparison], runs: list[Run], *, title: str, sweep_run: Run | None) -> Files:
    """The report's modules load matplotlib, so they are imported only now."""
    from millsight.report.figures.for_comparison import comparison_figures, comparison_tables
    from millsight.report.pages.page import comparison_page

    tables = comparison_tables(comparisons)
    images = dict(draw(comparison_figures(comparisons)))
    sweep_command = sweep_run.data.tags.get(COMMAND_TAG) if sweep_run else None
    page = comparison_page(
        title=title,
        simulated=any(run.data.tags.get(SIMULATED_TAG) == "true" for run in runs),
        comparisons=comparisons,
        tables=tables,
        images=images,
        command=sweep_command or shell.join(["millsight", "compare", title]),
    )
    return {**tables, **images, REPORT_FILE: page}


def _comparison_run(store: Store, experiment: str) -> Run:
    """An experiment has one run for the comparisons that belong to no sweep."""
    if found := store.runs(f"tags.`{KIND_TAG}` = 'comparison'", [store.experiment(experiment)], most=1):
        return found[0]
    run = start_run(store, experiment, name="comparison", kind="comparison", tags={})
    store.end_run(run.info.run_id, "FINISHED")
    return run


def _write_elsewhere(files: Files) -> str:
    folder = Path(mkdtemp(prefix="millsight-comparison-"))
    write_files(files, folder)
    return str(folder / REPORT_FILE)
