"""Compare the runs of a sweep or an experiment, and record the comparison."""

from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from millsight.errors import UserError
from millsight.evaluation import comparison
from millsight.tracking.runs import (
    KIND_TAG,
    PARENT_TAG,
    entry,
    finished_children,
    log_files,
    log_values,
    report_address,
    start_run,
)
from millsight.tracking.store import Store, open_store
from millsight.workflows.record import draw

SWEEPS = f"tags.`{KIND_TAG}` = 'sweep'"
FINISHED = f"tags.`{KIND_TAG}` = 'run' AND attributes.status = 'FINISHED'"


@dataclass(frozen=True)
class Compared:
    run_id: str  # The run that holds the tables, figures and page.
    report: str
    comparisons: list[comparison.Comparison]  # One for each table, target and kind of validation.


def compare(experiment: str | None = None, *, sweep: str | None = None) -> Compared:
    """All finished runs of an experiment; else those of a sweep, by default the newest."""
    from millsight.report.comparison import comparison_figures, comparison_tables
    from millsight.report.page import comparison_page

    store = open_store()
    title, runs, home = _gather(store, experiment, sweep)
    comparisons = comparison.compare([entry(store, run) for run in runs])
    tables, images = comparison_tables(comparisons), dict(draw(comparison_figures(comparisons), 1))
    simulated = any(run.data.tags["simulated"] == "true" for run in runs)
    command = home.data.tags.get("millsight.command", f"millsight compare {title}")
    log_files(
        store,
        home,
        tables | images | {"report.html": comparison_page(title, simulated, comparisons, tables, images, command)},
    )
    log_values(store, home, {}, {"runs_compared": len(runs)})
    return Compared(home.info.run_id, report_address(store, home), comparisons)


def _gather(store: Store, name: str | None, sweep: str | None) -> tuple[str, list[Any], Any]:
    """A title, the runs from the oldest on, and the run to record on: their one parent, or else a run of its own."""
    names = {one.experiment_id: one.name for one in store.client.search_experiments(max_results=50_000)}
    if name is None:
        if parents := [store.client.get_run(sweep)] if sweep else store.runs(SWEEPS, most=1):
            if not (runs := finished_children(store, parents[0])):
                raise UserError("The newest sweep has no finished run. Name an experiment to compare its runs.")
            return names[parents[0].info.experiment_id], runs, parents[0]
        if not (newest := store.runs(FINISHED, most=1)):
            raise UserError(
                "There is nothing to compare yet. Run a sweep, such as: millsight train -m model=svr,linear"
            )
        name = names[newest[0].info.experiment_id]
    if not (found := [key for key, known in names.items() if known == name]):
        known = get_close_matches(name, names.values(), 1) or sorted(set(names.values()) - {"Default"})
        raise UserError(f"There is no experiment {name!r}. Did you mean {' or '.join(map(repr, known[:8]))}?")
    if not (runs := store.runs(FINISHED, found)[::-1]):
        raise UserError(f"The experiment {name!r} has no finished run.")
    parent, *others = {run.data.tags.get(PARENT_TAG) for run in runs}
    if parent and not others:
        return name, runs, store.client.get_run(parent)
    if not (homes := store.runs(f"tags.`{KIND_TAG}` = 'comparison'", found, 1)):
        homes = [start_run(store, name, "comparison", "comparison", {})]
        store.client.set_terminated(homes[0].info.run_id)
    return name, runs, homes[0]
