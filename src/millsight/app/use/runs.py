"""Enter the results of an experiment, then get its next runs or analyse it."""

import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

from starlette.responses import Response

from millsight.app.commands import option
from millsight.app.forms import READING, Form
from millsight.app.jobs.record import JobResult
from millsight.app.site import Site
from millsight.app.use import terms
from millsight.app.use.choosing import form_page
from millsight.app.use.results import PAGE, TO_MAIL, shown_table, start
from millsight.app.use.sheet import CELL, RESULT, RunSheet
from millsight.dataset.proposals import ROUND
from millsight.errors import UserError
from millsight.workflows.design_next import MAX_COUNT, DesignNextRequest, run_design_next
from millsight.workflows.workspace import Workspace

OUTPUT = "runs.xlsx"
FACTORS_OF = "factors-of"  # The results' columns at the time when the factors were ticked.


def show(site: Site, form: Form) -> Response:
    """The sheet, with a field for each result."""
    sheet = _read(site, form) if form.text("file") else None
    if sheet is not None:
        results = [field.name for field in sheet.results]
        if form.texts(FACTORS_OF) != results:
            form.fields["--control"] = sheet.usual_factors
        form.fields |= {RESULT: results, FACTORS_OF: results}
    return form_page(site, form, "runs", sheet=sheet)


def submit(site: Site, form: Form) -> Response:
    """Whichever button was pressed, what was typed is saved first."""
    sheet = _read(site, form)
    if sheet is None:
        return show(site, form)
    on_the_page = replace(sheet, ticked=form.texts(FACTORS_OF))
    changes = on_the_page.typed(form)
    if not form.is_valid:
        return show(site, form)
    stale = (CELL, READING) if changes else CELL
    form.fields = {name: values for name, values in form.fields.items() if not name.startswith(stale)}
    if changes:
        form.fields["file"] = [on_the_page.save(site, changes)]
        sheet = RunSheet.read(site, form)
    if form.text("action") == "next":
        return _next_runs(site, form, sheet)
    if form.text("action") == "analyse":
        return _analyse(site, form, sheet)
    return site.go("/use/runs", form.query, saved=1)


def take_up(site: Site, job_id: str) -> Response:
    """A job's sheet joins the uploads, and the choices of its round are kept for the next."""
    job = site.jobs.get(job_id)
    name = site.jobs.result(job).values.get("sheet") if job.state == "done" else None
    if not isinstance(name, str):
        raise UserError("This result has no sheet of runs.")
    asked = Form.parse(job.form_query if job.form_path == "/use/runs" else "")
    asked.fields = {key: values for key, values in asked.fields.items() if not key.startswith(READING)}
    with site.uploads.draft(name) as draft:
        shutil.copyfile(site.jobs.folder(job) / name, draft)
        asked.fields["file"] = [site.uploads.keep(draft, name)]
    return site.go("/use/runs", asked.query)


def _read(site: Site, form: Form) -> RunSheet | None:
    with form.checking("file"):
        return RunSheet.read(site, form)
    return None


def _analyse(site: Site, form: Form, sheet: RunSheet) -> Response:
    """The Data page shows how the sheet was read, and trains on it."""
    results = [field.name for field in sheet.results if sheet.source.table[field.name].notna().any()]
    if not results:
        form.errors[sheet.rows[0].results[0][0]] = "Enter the results first."
        return show(site, form)
    empty = [field.name for field in sheet.results if field.name not in results]
    reading = Form((name, value) for name in form.fields if name.startswith(READING) for value in form.texts(name))
    return site.go("/data", reading.query, **{"file": sheet.name, "data.target": results, "data.ignore": empty})


def _next_runs(site: Site, form: Form, sheet: RunSheet) -> Response:
    target = next((field for field in sheet.results if field.name == form.text("target")), None)
    if target is None or form.texts(FACTORS_OF) != [field.name for field in sheet.results]:
        form.errors["target"] = "The results' columns have changed. Check these choices, and ask again."
        return show(site, form)
    aim, aim_words = terms.read_aim(form, target)
    controls, fixed = terms.read_controls(form, sheet.others)
    if not controls:
        form.errors["--control"] = "Tick at least one that may vary."
    candidates = None
    if form.text("candidates"):
        with form.checking("candidates"):
            candidates = site.uploads.path(form.text("candidates"))
    ignored = [name for name in sheet.usual_factors if name not in form.texts("--control")]
    limits = []
    for field in sheet.results:
        low, high = terms.read_ends(form, f"{field.key}-limit-", field)
        if field is target and (low or high):
            form.errors[f"{field.key}-limit-{'low' if low else 'high'}"] = "The result to improve takes no limits."
        elif low or high:
            limits.append(f"{field.name}={low}:{high}")
        elif field is not target:
            ignored.append(field.name)
    rules = terms.read_rules(form, terms.numeric(sheet.others))
    request = DesignNextRequest(
        table=sheet.path,
        target=target.name,
        aim=aim,
        candidates=candidates,
        count=terms.read_count(form, usual=DesignNextRequest.count, most=MAX_COUNT),
        controls=controls,
        fixed=fixed,
        limits=limits,
        constraints=rules,
        ignore=ignored,
        campaign=target.name,
        settings=sheet.settings,
    )
    if not form.is_valid:
        return show(site, form)
    words = ["design", "next", sheet.path, *form.overrides(), *option("--target", [target.name]), *aim_words]
    words += ["--rows", str(request.count), *option("--control", controls), *option("--fix", fixed)]
    words += option("--candidates", [candidates])
    words += [*option("--limit", limits), *option("--ignore", ignored), *option("--constraint", rules), "-o", OUTPUT]
    return start(site, form, "runs", partial(_work, request), title=f"The next runs for {target.name}", words=words)


def _work(request: DesignNextRequest, workspace: Workspace, folder: Path) -> JobResult:
    result = run_design_next(replace(request, output=folder / OUTPUT, page=folder / PAGE), workspace)
    return JobResult(
        lines=[result.answer],
        findings=list(result.findings),
        tables=[shown_table(result.table.drop(columns=ROUND), title="The next runs", download=OUTPUT)],
        downloads=TO_MAIL,
        page=PAGE,
        values={"sheet": OUTPUT},
    )
