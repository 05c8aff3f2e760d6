"""The best settings, or the cheapest."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from starlette.responses import Response

from millsight.advise.designs.best import MAX_DESIGNS
from millsight.app.commands import option
from millsight.app.forms import Form
from millsight.app.jobs.record import JobResult
from millsight.app.site import Site
from millsight.app.use import terms
from millsight.app.use.choosing import Model, model_form, with_model
from millsight.app.use.results import PAGE, TO_MAIL, on_its_side, start, workbook_table
from millsight.workflows.design import DesignBestRequest, run_design_best
from millsight.workflows.workspace import Workspace

OUTPUT = "settings.xlsx"


show = model_form("best")


@with_model(show)
def submit(site: Site, form: Form, model: Model) -> Response:
    """Start the job."""
    aim, aim_words = terms.read_aim(form, model.target)
    is_cheapest = aim == "cheapest"
    limits = terms.read_limits(form, model, required=is_cheapest and not form.texts("other"))
    controls, fixed = terms.read_controls(form, model.inputs)
    rules = terms.read_rules(form, terms.numeric(model.inputs))
    prices = terms.read_prices(form, model.inputs)
    if is_cheapest and not prices:
        first = next(iter(terms.numeric(model.inputs)), None)
        form.errors.setdefault(f"{first}-price" if first else "aim", "Give the price of at least one input.")
    count = terms.read_count(form, usual=DesignBestRequest.count, most=MAX_DESIGNS)
    if not form.is_valid:
        return show(site, form)
    request = DesignBestRequest(
        model=model.reference,
        aim=aim,
        low=limits.low,
        high=limits.high,
        fixed=fixed,
        controls=controls,
        limits=limits.others,
        constraints=rules,
        costs=prices,
        count=count,
        level=limits.level,
        wanted=limits.wanted,
    )
    settings = [*option("--control", controls), *option("--fix", fixed), *option("--constraint", rules)]
    options = [*aim_words, *limits.words, *settings, *option("--cost", prices), "--count", count]
    title = f"The {'cheapest' if is_cheapest else 'best'} settings for {model.bundle.target}"
    words = ["design", "best", model.reference, *options, "-o", OUTPUT]
    return start(site, form, "best", partial(_work, request), title=title, words=words)


def _work(request: DesignBestRequest, workspace: Workspace, folder: Path) -> JobResult:
    result = run_design_best(replace(request, output=folder / OUTPUT, page=folder / PAGE), workspace)
    table = workbook_table(folder / OUTPUT, title="Settings, best first", n_rows=len(result.table))
    best = result.table.iloc[0]
    return JobResult(
        lines=[result.answer],
        findings=list(result.findings),
        tables=[on_its_side(table, row_name="Design")],
        downloads=TO_MAIL,
        page=PAGE,
        values={"is_bad": bool(best["out_of_range"] or not best["meets_limits"])},
    )
