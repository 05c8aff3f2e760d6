"""The operating window."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from starlette.responses import Response

from millsight.advise.demands import CHANCE
from millsight.app.commands import option
from millsight.app.forms import Form
from millsight.app.jobs.record import JobResult
from millsight.app.site import Site
from millsight.app.use import terms
from millsight.app.use.choosing import Model, model_form, with_model
from millsight.app.use.results import PAGE, TO_MAIL, shown_table, start
from millsight.workflows.window import DesignWindowRequest, run_design_window
from millsight.workflows.workspace import Workspace

OUTPUT = "window.xlsx"


show = model_form("window")


@with_model(show)
def submit(site: Site, form: Form, model: Model) -> Response:
    """Start the job."""
    limits = terms.read_limits(form, model, required=True)
    controls = terms.read_movers(form, model.inputs)
    rules = terms.read_rules(form, terms.numeric(model.inputs))
    if not form.is_valid:
        return show(site, form)
    request = DesignWindowRequest(
        model=model.reference,
        controls=controls,
        low=limits.low,
        high=limits.high,
        limits=limits.others,
        constraints=rules,
        level=limits.level or DesignWindowRequest.level,
        wanted=limits.wanted,
    )
    options = [*option("--control", controls), *limits.words, *option("--constraint", rules)]
    words = ["design", "window", model.reference, *options, "-o", OUTPUT]
    title = f"Operating window for {model.bundle.target}"
    return start(site, form, "window", partial(_work, request), title=title, words=words)


def _work(request: DesignWindowRequest, workspace: Workspace, folder: Path) -> JobResult:
    result = run_design_window(replace(request, output=folder / OUTPUT, page=folder / PAGE), workspace)
    answer, *findings = result.findings
    settings = result.table.drop(columns=CHANCE).rename(columns=str.capitalize)
    return JobResult(
        lines=[answer.message],
        findings=findings,
        tables=[shown_table(settings, title="Settings", download=OUTPUT)],
        downloads=TO_MAIL,
        page=PAGE,
        values={"is_bad": not result.exists},
    )
