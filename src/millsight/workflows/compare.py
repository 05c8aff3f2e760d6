"""Compare the runs of a sweep, an experiment or a model, and record the comparison."""

from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from millsight.errors import StoreError, UserError
from millsight.evaluation.comparison import Comparison
from millsight.tracking.connection import Unreachable
from millsight.tracking.ranking import keep_ranking
from millsight.tracking.registry import all_models, find_model, versions
from millsight.tracking.runs import (
    SCORED,
    SWEEPS,
    Files,
    find_run,
    is_deleted,
    log_files,
    log_values,
    report_address,
    runs_by_id,
    start_run,
    sweep_of,
    sweep_runs,
    write_files,
)
from millsight.tracking.store import Store, open_store
from millsight.tracking.tags import COMMAND_TAG, KIND_TAG, PARENT_TAG, SIMULATED_TAG
from millsight.workflows.contenders import rank
from millsight.workflows.record import draw

MAX_SUGGESTIONS = 8


@dataclass(frozen=True)
class Compared:
    run_id: str | None  # The run that holds the tables, figures and page. None if the store could not be written to.
    report: str
    comparisons: list[Comparison]  # One for each table, target and kind of validation.


def compare(experiment: str | None = None, *, sweep: str | None = None) -> Compared:
    """Rank finished runs, and write the page that sets them side by side.

    Until another version is trained, `promote` then takes the leader by default.

    Parameters
    ----------
    experiment : str, optional
        An experiment's name, or else a registered model's. By default the newest sweep is compared.
    sweep : str, optional
        The identifier of a sweep's run, in place of the newest.
    """
    from millsight.report.figures.for_comparison import comparison_figures, comparison_tables
    from millsight.report.pages.page import comparison_page

    store = open_store()
    runs = _named_runs(store, experiment) if experiment is not None else _newest_runs(store, sweep)
    own_experiment = store.client.get_experiment(runs[-1].info.experiment_id).name
    title = experiment or own_experiment
    comparisons = rank(store, runs, title)
    _keep_rankings(store, comparisons, runs)
    tables = comparison_tables(comparisons)
    images = dict(draw(comparison_figures(comparisons), 1))
    simulated = any(run.data.tags.get(SIMULATED_TAG) == "true" for run in runs)
    parent = _shared_parent(store, runs)
    command = (parent.data.tags.get(COMMAND_TAG) if parent else None) or f"millsight compare {title}"
    files = {**tables, **images, "report.html": comparison_page(title, simulated, comparisons, tables, images, command)}
    try:
        home = parent or _comparison_run(store, own_experiment)
        log_values(store, home, {}, {"runs_compared": len(runs)})
        log_files(store, home, files)
    except Unreachable:
        raise
    except StoreError:  # Reading needs no right to write.
        return Compared(None, _write_elsewhere(files), comparisons)
    return Compared(home.info.run_id, report_address(store, home), comparisons)


def _named_runs(store: Store, name: str) -> list[Any]:
    """Oldest first. A model's runs stand in for an experiment of its name, since either may have been renamed."""
    experiments = {one.name: one.experiment_id for one in store.experiments()}
    if name in experiments and (runs := store.runs(SCORED, [experiments[name]])):
        return runs[::-1]
    if find_model(store, name):
        found = runs_by_id(store, (one.run_id for one in versions(store, name)), SCORED)
        if not found:
            raise UserError(f"The model {name!r} has no run left to compare.")
        return sorted(found.values(), key=lambda run: run.info.start_time)
    if name in experiments:
        raise UserError(f"The experiment {name!r} has no finished run.")
    names = sorted({*experiments, *(model.name for model in all_models(store))} - {"Default"})
    nearest = get_close_matches(name, names, 1) or names[:MAX_SUGGESTIONS]
    hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    raise UserError(f"There is no experiment or model {name!r}.{hint}")


def _newest_runs(store: Store, sweep: str | None) -> list[Any]:
    """Those of this sweep, or of the newest; with no sweep at all, those of the newest run's experiment."""
    if sweep := sweep or _newest_sweep(store):
        if runs := sweep_runs(store, sweep):
            return runs
        raise UserError("The newest sweep has no finished run. Name an experiment to compare its runs.")
    if newest := store.runs(SCORED, most=1):
        return store.runs(SCORED, [newest[0].info.experiment_id])[::-1]
    raise UserError("There is nothing to compare yet. Run a sweep, such as: millsight train -m model=svr,linear")


def _newest_sweep(store: Store) -> str | None:
    """It is known by its runs, since its own may have been deleted. One whose runs were all deleted is passed over."""
    children = store.search(f"{SCORED} AND tags.`{PARENT_TAG}` != ''", page_size=10)
    child = next(filter(sweep_of, children), None)
    for unfinished in store.runs(f"{SWEEPS} AND attributes.status != 'FINISHED'", most=1):
        if child is None or unfinished.info.start_time > child.info.start_time:
            return unfinished.info.run_id
    return sweep_of(child) if child else None


def _shared_parent(store: Store, runs: list[Any]) -> Any | None:
    """The run of the sweep that all these are from, unless it is deleted."""
    sweep, *others = {sweep_of(run) for run in runs}
    parent = None if others else find_run(store, sweep)
    return None if parent is None or is_deleted(parent) else parent


def _comparison_run(store: Store, experiment: str) -> Any:
    if found := store.runs(f"tags.`{KIND_TAG}` = 'comparison'", [store.experiment(experiment)], most=1):
        return found[0]
    run = start_run(store, experiment, "comparison", "comparison", {})
    store.end_run(run.info.run_id, "FINISHED")
    return run


def _keep_rankings(store: Store, comparisons: list[Comparison], runs: list[Any]) -> None:
    """A model that was ranked on several tables keeps the ranking on its newest. One sweep's tables have no newest."""
    sweeps = {sweep_of(run) for run in runs}
    is_one_sweep = len(sweeps) == 1 and None not in sweeps
    sweep = next(iter(sweeps)) if is_one_sweep else None
    rankings: dict[str, list[Comparison]] = {}
    for comparison in comparisons:
        for name in {version.name for version in comparison.versions}:
            rankings.setdefault(name, []).append(comparison)
    for name, ranked in rankings.items():
        newest = max(ranked, key=lambda one: one.newest_versions[name])
        best_first = [version.number for version in newest.versions if version.name == name]
        keep_ranking(store, name, [] if is_one_sweep and len(ranked) > 1 else best_first, sweep=sweep)


def _write_elsewhere(files: Files) -> str:
    folder = Path(mkdtemp(prefix="millsight-comparison-"))
    write_files(files, folder)
    return str(folder / "report.html")
