"""Read back what a run recorded, whichever interface made it."""

from dataclasses import dataclass

from millsight.errors import UserError
from millsight.tracking import tags
from millsight.tracking.connection import NotFound
from millsight.tracking.run_search import find_run
from millsight.tracking.runs import REPORT_FILE
from millsight.workflows.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class RecordedRequest:
    """One run, which may have been deleted."""

    run_id: str


@dataclass(frozen=True, kw_only=True)
class RecordedResult:
    """What the run says of itself."""

    experiment_id: str
    command: str  # Empty if Millsight did not make it.
    report: bytes | None  # The HTML page.


def run_recorded(request: RecordedRequest, workspace: Workspace) -> RecordedResult:
    """Raises `UserError` if the run is gone for good."""
    store = workspace.open_store()
    run = find_run(store, request.run_id)
    if run is None:
        raise UserError("The run that trained it has been deleted for good, with its report.")
    try:
        report = store.fetch(run.info.artifact_uri, REPORT_FILE).read_bytes()
    except NotFound:
        report = None
    return RecordedResult(
        experiment_id=run.info.experiment_id, command=run.data.tags.get(tags.COMMAND_TAG, ""), report=report
    )
