"""Predict a file."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from starlette.responses import Response

from millsight.app.commands import option
from millsight.app.forms import Form
from millsight.app.jobs.record import JobResult
from millsight.app.site import Site
from millsight.app.use import terms
from millsight.app.use.choosing import Model, model_form, with_model
from millsight.app.use.results import start, workbook_table
from millsight.report.predictions import chances_sentence, checkup_sentence
from millsight.workflows.predict import PredictRequest, run_predict
from millsight.workflows.workspace import Workspace

OUTPUT = "predictions.xlsx"


show = model_form("predict")


@with_model(show)
def submit(site: Site, form: Form, model: Model) -> Response:
    """Start the job."""
    rows, file_words = terms.read_rows(site, form, model)
    low, high = terms.read_ends(form, "", model.target)
    if not form.is_valid:
        return show(site, form)
    explain = form.is_on("explain")
    request = PredictRequest(model=model.reference, rows=rows, explain=explain, low=low or None, high=high or None)
    options = [*(["--explain"] if explain else []), *option("--min", [low]), *option("--max", [high])]
    words = ["predict", model.reference, *file_words, *options, "-o", OUTPUT]
    title = f"Predictions of {model.bundle.target} for {rows.name}"
    return start(site, form, "predict", partial(_work, request), title=title, words=words)


def _work(request: PredictRequest, workspace: Workspace, folder: Path) -> JobResult:
    result = run_predict(replace(request, output=folder / OUTPUT), workspace)
    predictions = result.predictions
    lines = [f"Predictions made: {len(predictions):,}."]
    if result.spec is not None:
        lines.append(chances_sentence(predictions.probability_in_spec, result.spec))
    if n_strange := int(predictions.out_of_range.sum()):
        lines.append(f"Unlike the training rows, and so less to be trusted: {n_strange:,}.")
    findings = list(result.findings)
    if result.checkup is not None:
        lines.append(f"New rows with a result: {result.checkup.rows:,}. {checkup_sentence(result.checkup)}")
        findings += result.checkup.alarms
    table = workbook_table(folder / OUTPUT, title="Predictions", n_rows=len(predictions))
    is_stale = bool(result.checkup and result.checkup.stale)
    return JobResult(lines=lines, findings=findings, tables=[table], values={"is_bad": is_stale})
