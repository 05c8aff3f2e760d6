"""Find runs."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress

from mlflow.entities import Run

from millsight.tracking.failures import NotFound
from millsight.tracking.store import Store
from millsight.tracking.tags import BACKED_UP_TAGS, GUEST_TAG, KIND_TAG, PARENT_TAG, TAGS_FILE

IDS_PER_SEARCH = 50  # A server limits the length of a request's address.
RUNS_PER_GLANCE = 10  # The page size where the first run found is nearly always the one.
SCORED = "metrics.inputs_selected >= 0 AND attributes.status = 'FINISHED'"  # Unlike tags, metrics cannot be deleted.


def find_run(store: Store, run_id: str | None) -> Run | None:
    """The run, even a deleted one, with any tags that were deleted. None once `mlflow gc` has removed it."""
    if not run_id:
        return None
    try:
        return with_lost_tags(store, store.client.get_run(run_id))
    except NotFound:
        return None


def with_lost_tags(store: Store, run: Run) -> Run:
    """Tags that were deleted from the run are filled in from its artifacts, in memory only."""
    if BACKED_UP_TAGS - run.data.tags.keys():
        with suppress(NotFound, ValueError):
            saved = json.loads(store.fetch(run.info.artifact_uri, TAGS_FILE).read_bytes())
            run.data.tags.update(saved | run.data.tags)
    return run


def is_deleted(run: Run) -> bool:
    """Whether the run is deleted, and can still be restored."""
    return run.info.lifecycle_stage == "deleted"


def oldest_first(runs: Iterable[Run]) -> list[Run]:
    """The runs, by when they started."""
    return sorted(runs, key=lambda run: run.info.start_time)


def runs_by_id(store: Store, run_ids: Iterable[str | None], where: str = "") -> dict[str, Run]:
    """Those of these runs that are not deleted."""
    experiments = [experiment.experiment_id for experiment in store.experiments()]
    found: dict[str, Run] = {}
    for listed in id_lists(run_ids):
        conditions = " AND ".join(filter(None, [f"attributes.run_id IN ({listed})", where]))
        found |= {run.info.run_id: run for run in store.runs(conditions, experiments)}
    return found


def id_lists(run_ids: Iterable[str | None]) -> Iterator[str]:
    """The identifiers, quoted for a search's IN, a few dozen at a time."""
    quoted = [f"'{run_id}'" for run_id in dict.fromkeys(run_ids) if run_id and run_id.isalnum()]
    for start in range(0, len(quoted), IDS_PER_SEARCH):
        yield ",".join(quoted[start : start + IDS_PER_SEARCH])


def sweep_of(run: Run) -> str | None:
    """The identifier of the sweep's own run, which may have been deleted."""
    return None if GUEST_TAG in run.data.tags else run.data.tags.get(PARENT_TAG)


def shared_sweep(runs: Iterable[Run]) -> str | None:
    """The sweep that all these runs are from, if they are."""
    sweeps = {sweep_of(run) for run in runs}
    return sweeps.pop() if len(sweeps) == 1 else None


def sweep_runs(store: Store, sweep: str) -> list[Run]:
    """The finished ones, oldest first."""
    return store.runs(f"{SCORED} AND tags.`{PARENT_TAG}` = '{sweep}'")[::-1]


def newest_sweep(store: Store) -> str | None:
    """It is known by its runs, since its own may have been deleted. One whose runs were all deleted is passed over."""
    children = store.search(f"{SCORED} AND tags.`{PARENT_TAG}` != ''", page_size=RUNS_PER_GLANCE)
    child = next(filter(sweep_of, children), None)
    for unfinished in store.runs(f"tags.`{KIND_TAG}` = 'sweep' AND attributes.status != 'FINISHED'", most=1):
        if child is None or unfinished.info.start_time > child.info.start_time:
            return unfinished.info.run_id
    return sweep_of(child) if child else None
