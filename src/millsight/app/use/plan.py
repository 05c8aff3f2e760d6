"""Plan an experiment."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast, get_args

from starlette.responses import Response

from millsight.advise.plans.asking import Kind
from millsight.app.commands import option
from millsight.app.forms import Form
from millsight.app.jobs.record import JobResult
from millsight.app.site import Site
from millsight.app.tables import Table
from millsight.app.use import terms
from millsight.app.use.choosing import form_page
from millsight.app.use.results import start
from millsight.report.batch.fields import Field
from millsight.tables.formats import Format
from millsight.workflows.design_sample import DesignSampleRequest, run_design_sample
from millsight.workflows.workspace import Workspace

OUTPUT = "plan.xlsx"
FIRST_FACTORS = 3
MAX_FACTORS = 60
N_RESULTS = 3


def show(site: Site, form: Form, *, focus: int = 0) -> Response:
    """`focus` is the number of the factor that the cursor goes to."""
    return form_page(site, form, "plan", n_factors=_n_factors(form), n_results=N_RESULTS, focus=focus)


def submit(site: Site, form: Form) -> Response:
    """Start the job, or give the form another factor."""
    if form.fields.pop("add", None):
        form.fields["factors"] = [str(_n_factors(form) + 1)]
        return show(site, form, focus=_n_factors(form))
    factors, ranges = _read_factors(form)
    rules = terms.read_rules(form, factors)
    results = _read_results(form, [factor.name for factor in factors.values()])
    kind = form.text("kind")
    if kind not in get_args(Kind):
        form.errors["kind"] = "Choose one."
    request = DesignSampleRequest(
        ranges=ranges,
        kind=cast(Kind, kind),
        rows=form.whole_number("rows"),
        total=form.number("total") if kind == "mixture" else None,
        constraints=rules,
        centre_points=form.whole_number("centre-points", least=0),
        replicates=form.whole_number("replicates") or 1,
        blocks=form.whole_number("blocks") or 1,
        targets=results,
    )
    if not form.is_valid:
        return show(site, form)
    words = ["design", "sample", *option("--range", ranges), "--kind", kind, *option("--constraint", rules)]
    words += option("--total", [terms.as_text(request.total)])
    for name in ("rows", "centre-points", "replicates", "blocks"):
        words += option(f"--{name}", [form.whole_number(name, least=0)])
    words += [*option("--target", results), "-o", OUTPUT]
    return start(site, form, "plan", partial(_work, request), title=f"A plan for {results[0]}", words=words)


def _n_factors(form: Form) -> int:
    return min(form.whole_number("factors") or FIRST_FACTORS, MAX_FACTORS)


def _read_factors(form: Form) -> tuple[dict[str, Field], list[str]]:
    """Each by its number in the form, and as NAME=LOW:HIGH[:STEP] or NAME=A,B,C."""
    factors: dict[str, Field] = {}
    ranges = []
    for number in map(str, range(1, _n_factors(form) + 1)):
        prefix = f"factor{number}-"
        if not any(form.text(prefix + part) for part in ("name", "low", "high", "step", "values")):
            continue
        factor = Field(name=form.required(f"{prefix}name", "Name this factor."), format=Format(kind="number"))
        if factor.name and factor.name in (other.name for other in factors.values()):
            form.errors[f"{prefix}name"] = "Another factor has this name."
        bounds = terms.read_range(form, prefix, factor)
        values = _read_values(form, f"{prefix}values")
        if values and bounds:
            form.errors[f"{prefix}values"] = "Give either a range or a list."
        for end in () if values else ("low", "high"):
            form.required(prefix + end, "Type a number, or list the values.")
        factors[number] = factor
        ranges.append(f"{factor.name}={values or bounds}")
    if not factors:
        form.errors["factor1-name"] = "Name at least one factor."
    return factors, ranges


def _read_values(form: Form, name: str) -> str:
    """Between semicolons, a comma is a decimal mark."""
    text = form.text(name).replace("，", ",").replace("；", ";")
    values = text.replace(",", ".").split(";") if ";" in text else text.split(",")
    if ":" in text or "=" in text:
        form.errors[name] = "A value cannot hold : or =."
    return ",".join(filter(None, map(str.strip, values)))


def _read_results(form: Form, factors: list[str]) -> list[str]:
    results: list[str] = []
    form.required("result1", "Name what you will measure.")
    for field in (f"result{number}" for number in range(1, N_RESULTS + 1)):
        if name := form.text(field):
            if name in factors or name in results:
                form.errors[field] = "Another column has this name."
            results.append(name)
    return results


def _work(request: DesignSampleRequest, workspace: Workspace, folder: Path) -> JobResult:
    sheet = run_design_sample(replace(request, output=folder / OUTPUT), workspace)
    description, *findings = sheet.findings
    numbered = sheet.table.copy()
    numbered.insert(0, "Run", range(1, len(numbered) + 1), allow_duplicates=True)
    return JobResult(
        lines=[description.text],
        findings=findings,
        tables=[Table.of(numbered, title="The runs", download=OUTPUT)],
        values={"sheet": OUTPUT},
    )
