"""Add a file to a model's history, and test it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from starlette.responses import Response

from millsight.app.forms import Form
from millsight.app.jobs.record import JobResult
from millsight.app.site import Site
from millsight.app.use import terms
from millsight.app.use.choosing import Model, model_form, with_model
from millsight.app.use.results import PAGE, TO_MAIL, movement_tables, start
from millsight.workflows.monitor import MonitorRequest, run_monitor
from millsight.workflows.workspace import Workspace

show = model_form("monitor")


@with_model(show)
def submit(site: Site, form: Form, model: Model) -> Response:
    """Start the job."""
    rows, file_words = terms.read_rows(site, form, model)
    if not form.is_valid:
        return show(site, form)
    work = partial(_work, MonitorRequest(model=model.reference, rows=rows))
    words = ["monitor", model.reference, *file_words, "--page", "monitor.html"]
    return start(site, form, "monitor", work, title=f"Monitoring {model.bundle.target} with {rows.name}", words=words)


def _work(request: MonitorRequest, workspace: Workspace, folder: Path) -> JobResult:
    result = run_monitor(replace(request, page=folder / PAGE), workspace)
    counts = (
        f"Rows newly scored: {result.rows:,}. In the model's history: {result.history_rows:,}. "
        f"With no result yet: {result.waiting_rows:,}."
    )
    return JobResult(
        lines=[result.verdict, counts],
        findings=[replace(one, remedies=()) if one in result.alarms else one for one in result.findings],
        tables=movement_tables(result.movements, folder),
        downloads=TO_MAIL,
        page=PAGE,
        values={"is_bad": result.alarm, "is_stale": result.stale, "has_moved": bool(result.movements)},
    )
