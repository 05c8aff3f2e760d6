"""Corrections: the smallest changes that bring each row of a file within limits."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
from starlette.responses import Response

from millsight.advise.corrections import corrections
from millsight.advise.demands import CHANCE
from millsight.app.commands import option
from millsight.app.forms import Form
from millsight.app.jobs.record import JobResult
from millsight.app.site import Site
from millsight.app.use import terms
from millsight.app.use.choosing import Model, model_form, with_model
from millsight.app.use.results import PAGE, TO_MAIL, start, workbook_table
from millsight.findings import Finding
from millsight.workflows.suggest import SuggestRequest, run_suggest
from millsight.workflows.workspace import Workspace

OUTPUT = "corrections.xlsx"
STATUSES = {
    corrections.IN_SPEC: "needs no change",
    corrections.CHANGED: "can be corrected",
    corrections.IMPROVED: "can only be improved",
    corrections.UNREACHABLE: "cannot reach the limits",
    corrections.NO_SUPPORTED_CHANGE: "no change is sure enough",
}
LEADING = ("status", "change", f"{CHANCE}_before", CHANCE, corrections.ADDED_COST, "note")  # After the rows' names.


show = model_form("suggest")


@with_model(show)
def submit(site: Site, form: Form, model: Model) -> Response:
    """Start the job."""
    rows, file_words = terms.read_rows(site, form, model)
    limits = terms.read_limits(form, model, required=True)
    controls = terms.read_movers(form, model.inputs)
    rules = terms.read_rules(form, terms.numeric(model.inputs))
    prices = terms.read_prices(form, model.inputs)
    if not form.is_valid:
        return show(site, form)
    request = SuggestRequest(
        model=model.reference,
        rows=rows,
        controls=controls,
        low=limits.low,
        high=limits.high,
        limits=limits.others,
        constraints=rules,
        costs=prices,
        level=limits.level,
        wanted=limits.wanted,
    )
    options = [*option("--control", controls), *limits.words, *option("--constraint", rules), *option("--cost", prices)]
    words = ["suggest", model.reference, *file_words, *options, "-o", OUTPUT]
    return start(site, form, "suggest", partial(_work, request), title=f"Corrections for {rows.name}", words=words)


def _work(request: SuggestRequest, workspace: Workspace, folder: Path) -> JobResult:
    result = run_suggest(replace(request, output=folder / OUTPUT, page=folder / PAGE), workspace)
    table = workbook_table(folder / OUTPUT, title="Corrections", n_rows=len(result.table), arrange=_for_reading)
    findings = [Finding(one.kind, one.advice) if one.kind == "needs_trial" else one for one in result.findings]
    return JobResult(lines=[result.answer], findings=findings, tables=[table], downloads=TO_MAIL, page=PAGE)


def _for_reading(table: pd.DataFrame) -> pd.DataFrame:
    """What to do comes first, and in words."""
    leading = [*table.loc[:, :"status"].columns[:-1], *(name for name in LEADING if name in table)]
    ordered = table[[*leading, *(name for name in table if name not in leading)]]
    headings = {name: name.capitalize() for name in ("status", "change", "note")}
    return ordered.assign(status=table["status"].replace(STATUSES)).rename(columns=headings)
