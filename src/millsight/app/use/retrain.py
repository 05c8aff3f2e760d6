"""Train a model again, with new rows."""

import shutil
from functools import partial
from pathlib import Path

from pydantic import JsonValue
from starlette.responses import Response

from millsight.app.forms import Form
from millsight.app.jobs.record import JobResult
from millsight.app.site import Site
from millsight.app.use import terms
from millsight.app.use.choosing import Model, model_form, with_model
from millsight.app.use.results import PAGE, TO_MAIL, start
from millsight.report.verdict import verdict
from millsight.workflows.new_rows import LOSSY_DECISIONS
from millsight.workflows.retrain import RetrainRequest, run_retrain
from millsight.workflows.workspace import Workspace

OF_THE_NEW_ROWS = (*LOSSY_DECISIONS, "lacking_columns", "monitored_rows")  # The report has the other findings.


show = model_form("retrain")


@with_model(show)
def submit(site: Site, form: Form, model: Model) -> Response:
    """Start the job."""
    rows, file_words = terms.read_rows(site, form, model)
    if not form.is_valid:
        return show(site, form)
    force = form.is_on("--force")
    work = partial(_work, RetrainRequest(name=model.reference, rows=rows, force=force))
    words = ["retrain", model.reference, *file_words, *(["--force"] if force else [])]
    return start(site, form, "retrain", work, title=f"Retraining {model.reference} with {rows.name}", words=words)


def _work(request: RetrainRequest, workspace: Workspace, folder: Path) -> JobResult:
    result = run_retrain(request, workspace)
    trained = result.trained
    has_page = Path(trained.report).is_file()  # On a server it has only an address.
    if has_page:
        shutil.copyfile(trained.report, folder / PAGE)
    outcome = "It passes the tests for promotion." if result.would_pass else "It fails the tests for promotion."
    lists: JsonValue = {
        "The tests for promotion": list(result.reasons),
        "What is different": [result.recent_rows, *result.drivers],
    }
    return JobResult(
        lines=[
            f"Version {trained.model_version} of {trained.model_name} is ready. Rows added: {result.rows:,}.",
            verdict(trained.analysis)[0],
            f"{outcome} The champion is unchanged until you promote it.",
        ],
        findings=[one for one in result.findings if not has_page or one.kind in OF_THE_NEW_ROWS],
        downloads=TO_MAIL if has_page else {},
        page=PAGE if has_page else "",
        values={
            "is_bad": not result.would_pass,
            "lists": lists,
            "name": trained.model_name,
            "version": trained.model_version,
        },
    )
