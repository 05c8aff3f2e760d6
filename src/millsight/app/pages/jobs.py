"""A job's progress and then its result, and the list of them all."""

import time

from fastapi import APIRouter
from starlette.responses import FileResponse, Response

from millsight.app.forms import Filled, Form
from millsight.app.site import Here, report_response
from millsight.app.use.mistakes import FAILED_JOB, belongs_on_its_form
from millsight.errors import UserError

MAX_LISTED_JOBS = 200

router = APIRouter(prefix="/jobs")


@router.get("")
def all_jobs(site: Here) -> Response:
    """The newest first."""
    return site.page("jobs.html", jobs=site.jobs.recent(MAX_LISTED_JOBS))


@router.get("/{job_id}")
def one_job(site: Here, job_id: str) -> Response:
    """Its progress, its result, or why it has none."""
    job = site.jobs.get(job_id)
    if belongs_on_its_form(job):
        return site.go(job.form_path, job.form_query, **{FAILED_JOB: job.id})
    result = site.jobs.result(job) if job.state == "done" else None
    asked = Form.parse(job.form_query)
    return site.page(job.template, job=job, result=result, form=asked, pace=site.jobs.pace(job), now=time.time())


@router.get("/{job_id}/progress")
def progress(site: Here, job_id: str) -> Response:
    """The part of the page that keeps itself fresh. At the end, the whole page is loaded again."""
    job = site.jobs.get(job_id)
    if not job.is_active:
        return Response(headers={"HX-Refresh": "true"})
    return site.page("progress.html", job=job, pace=site.jobs.pace(job), now=time.time())


@router.post("/{job_id}/cancel")
def cancel(site: Here, job_id: str) -> Response:
    """Stop it."""
    job = site.jobs.get(job_id)
    site.jobs.cancel(job)
    return site.go(job.path)


@router.get("/{job_id}/files/{name}")
def job_file(site: Here, form: Filled, job_id: str, name: str) -> Response:
    """A page or a figure is shown, unless `download` is asked for. Anything else is saved."""
    found = {file.name: file for file in site.jobs.folder(site.jobs.get(job_id)).iterdir()}
    if name not in found:
        raise UserError("That file is no longer here.")
    if name.endswith(".html") and not form.is_on("download"):
        return report_response(found[name].read_bytes())
    return FileResponse(found[name], filename=None if name.endswith(".png") else name)
