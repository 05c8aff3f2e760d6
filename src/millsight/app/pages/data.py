"""A table as it was read, what each column is, what could mislead, and the button that trains."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from fastapi import APIRouter
from starlette.responses import Response

from millsight.app import training
from millsight.app.choices import NAME, ROLES, SHEET, TARGET, Choices, command_for
from millsight.app.columns import describe, found_roles, listed_names
from millsight.app.examples import EXAMPLES, add_new_rows
from millsight.app.forms import Filled
from millsight.app.site import Here, Site
from millsight.app.tables import Table, workbook_response
from millsight.findings import Finding
from millsight.report import methods
from millsight.wording import series

if TYPE_CHECKING:
    from millsight.tables.source import Source
    from millsight.workflows.check import CheckResult

PATH = "/data"
PREVIEW_ROWS = 100
PREVIEW_CELLS = 3_000

router = APIRouter(prefix=PATH)


@router.get("")
def table_page(site: Here, form: Filled) -> Response:
    """It shows the table at once. The checks follow, as the page asks for them."""
    site.jobs.warm_up()
    choices = Choices(form)
    if form.remedied:
        return site.go(PATH, choices.form.query)
    return _page(site, choices, find=form.text("find"))


@router.post("")
def train(site: Here, form: Filled) -> Response:
    """Start training, or show the page again with what is wrong."""
    choices = Choices(form)
    request = choices.request(site.uploads)
    if not choices.targets:
        choices.form.errors[TARGET] = "First click Target beside the column to predict."
    if choices.form.text(NAME):
        site.libraries.wait_for_models()
        from millsight.tracking.model_names import check_name

        with choices.form.checking(NAME):
            check_name(choices.form.text(NAME))
    if not choices.form.is_valid:
        return _page(site, choices)
    if choices.form.text("example") in EXAMPLES:
        add_new_rows(choices.form.text("example"), site.uploads)
    command = command_for("train", request)
    job = site.jobs.start(
        partial(training.train, request, command),
        title=f"Training for {series(choices.targets, most=3)}, on {choices.title}",
        command=command,
        form=choices.form,
        form_path=PATH,
        section="data",
        template="trained.html",
        is_training=True,
    )
    return site.go(job.path)


@router.post("/check")
def check(site: Here, form: Filled) -> Response:
    """The parts of the page that follow from the choices. The address is brought up to date with them."""
    from millsight.workflows.check import CheckRequest, run_check, run_check_several

    site.jobs.warm_up()
    choices = Choices(form)
    request = choices.request(site.uploads)
    results: list[CheckResult] = []
    with choices.form.checking():
        if len(choices.targets) > 1:
            results = run_check_several(request, site.workspace())
        else:
            results = [run_check(CheckRequest(job=request.only_job()), site.workspace())]
    response = site.page(
        "checked.html",
        form=choices.form,
        choices=choices,
        results=results,
        findings=_findings([result.findings for result in results], targets=choices.targets),
        found=found_roles(results[0]) if results else {},
        listed=[name.removeprefix("role:") for name in form.fields if name.startswith("role:")],
        command=command_for("train" if choices.targets else "check", request),
    )
    response.headers["HX-Replace-Url"] = site.url(PATH, choices.form.query)
    return response


@router.get("/table.xlsx")
def table_as_read(site: Here, form: Filled) -> Response:
    """The whole table."""
    return workbook_response(_read(site, Choices(form)).table, "table as read.xlsx")


def _page(site: Site, choices: Choices, *, find: str = "") -> Response:
    from millsight.tables.sheets.workbooks import visible_sheets

    file = choices.form.text("file")
    is_example = choices.form.text("example") in EXAMPLES
    sheets = [] if is_example else visible_sheets(site.folder / site.uploads.path(file))
    source = None
    with choices.form.checking():
        source = _read(site, choices)
    if source is None:
        return site.page("unread.html", form=choices.form, choices=choices, sheets=sheets)
    table = source.table
    if not set(choices.roles) <= set(table.columns):
        return site.go(PATH, choices.among(table.columns).form.query)
    names = listed_names(table.columns.tolist(), chosen=choices.roles, find=find)
    told = " ".join(finding.message for finding in source.findings if finding.kind == "sheet")
    n_rows = min(PREVIEW_ROWS, max(1, PREVIEW_CELLS // len(names)))
    return site.page(
        "data.html",
        form=choices.form,
        choices=choices,
        roles=ROLES,
        columns=[describe(table[name]) for name in names],
        n_columns=table.shape[1],
        find=find,
        table=Table.of(
            table[names],
            title="The table as it was read",
            download=f"{PATH}/table.xlsx?{choices.form.query}",
            most=n_rows,
        ),
        findings=_findings([source.findings], targets=[]),
        sheets=sheets,
        sheet=next((name for name in sheets if repr(name) in told), choices.form.text(SHEET)),
        methods=methods,
        command=command_for("train" if choices.targets else "check", choices.request(site.uploads)),
    )


def _read(site: Site, choices: Choices) -> Source:
    """With the first target's settings, since a result's zeros are read otherwise than a sensor's."""
    from millsight.workflows.intake import read

    request = choices.request(site.uploads)
    job = request.job(choices.targets[0]) if len(choices.targets) > 1 else request.only_job()
    return read(job.settings.data, site.workspace())


def _findings(of_each: list[tuple[Finding, ...]], *, targets: list[str]) -> dict[str, list[Finding]]:
    """Under "" those that all targets share, and under each target the rest. Those that stop training come first."""
    shown = [[one for one in own if one.kind != "sheet"] for own in of_each]  # The page has a tab for each sheet.
    common = [one for own in shown[:1] for one in own if all(one in others for others in shown)]
    groups = {"": common}
    for target, own in zip(targets, shown, strict=False):
        groups[target] = [one for one in own if one not in common]
    return {name: sorted(own, key=lambda one: not one.blocking) for name, own in groups.items() if own}
