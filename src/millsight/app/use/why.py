"""Why quality moved over time, or differs between two sets of rows."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
from starlette.responses import Response

from millsight.app.forms import Form
from millsight.app.jobs.record import JobResult
from millsight.app.site import Site
from millsight.app.use import terms
from millsight.app.use.choosing import Model, chosen_model, form_page, with_model
from millsight.app.use.results import PAGE, TO_MAIL, movement_tables, start
from millsight.errors import UserError
from millsight.monitoring.selections import FORMS, ROWS
from millsight.preparation.encoder import text_of
from millsight.workflows.origins import Origin
from millsight.workflows.why import WhyRequest, run_why
from millsight.workflows.workspace import Workspace

MAX_OFFERED_VALUES = 200
SIDES = ("first-", "second-")


def show(site: Site, form: Form) -> Response:
    """The fields of the two sets suit the column that is chosen."""
    model = chosen_model(site, form)
    table = _training_table(model)
    cells = table.get(form.text("column"))
    return form_page(site, form, "why", model=model, columns=list(table), rows=ROWS, **_described(cells))


@with_model(show)
def submit(site: Site, form: Form, model: Model) -> Response:
    """Start the job."""
    rows, file_words = terms.read_rows(site, form, model) if form.text("file") else (None, [])
    column = form.text("column")
    between = [f"{column}={_wanted(form, side)}" for side in SIDES] if column else []
    if not form.is_valid:
        return show(site, form)
    work = partial(_work, WhyRequest(model=model.reference, rows=rows, between=tuple(between)))
    words = ["why", model.reference, *file_words, *(["--between", *between] if between else []), "--page", "why.html"]
    title = f"Why {model.bundle.target} {f'differs by {column}' if column else 'moved'}"
    return start(site, form, "why", work, title=title, words=words)


def _training_table(model: Model | None) -> pd.DataFrame:
    """Without its target. It is empty if the run is lost, which the job then says."""
    origin = None if model is None else Origin.of(model.reference, model.workspace)
    if model is not None and origin is not None:
        with suppress(UserError):
            return origin.raw.drop(columns=model.bundle.target, errors="ignore")
    return pd.DataFrame()


def _described(cells: pd.Series | None) -> dict[str, object]:
    """Few names are offered one by one. Anything else takes a range."""
    if cells is None or cells.isna().all():
        return {"kind": "number", "values": [], "span": ""}
    if cells.dtype.kind == "M":
        return {"kind": "date", "values": [], "span": f"{cells.min():%Y-%m-%d} to {cells.max():%Y-%m-%d}"}
    if cells.dtype.kind in "fiu":
        return {"kind": "number", "values": [], "span": f"{text_of(cells.min())} to {text_of(cells.max())}"}
    values = [text_of(value) for value in cells.dropna().unique()]
    is_names = 2 * len(values) > cells.count()
    return {"kind": "names" if is_names else "levels", "values": sorted(values)[:MAX_OFFERED_VALUES], "span": ""}


def _wanted(form: Form, side: str) -> str:
    """VALUE or FIRST:LAST."""
    if form.text("kind") == "levels":
        return form.required(f"{side}value", "Choose one.")
    ends = [form.text(f"{side}low"), form.text(f"{side}high")]
    if not any(ends):
        form.errors[f"{side}low"] = "Give a start, an end, or both."
    if form.text("kind") == "number":
        ends = [terms.as_text(form.number(side + end)) for end in ("low", "high")]
    return ":".join(ends)


def _work(request: WhyRequest, workspace: Workspace, folder: Path) -> JobResult:
    try:
        result = run_why(replace(request, page=folder / PAGE), workspace)
    except UserError as error:  # How to write a selection is the command line's concern.
        raise UserError(error.message.removesuffix(FORMS).strip(), error.remedies) from error
    tables = movement_tables(result.movements, folder)
    findings = list(result.findings)
    return JobResult(lines=list(result.sentences), findings=findings, tables=tables, downloads=TO_MAIL, page=PAGE)
