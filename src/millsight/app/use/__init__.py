"""The pages that put a model to use, and those of an experiment.

Each is a module here, with a template of the same name. Its `show` answers a GET and its `submit` a POST. A module is
imported when its page is first asked for, so it may import workflows at its top.
"""

import threading
from importlib import import_module
from importlib.resources import files
from types import ModuleType

from fastapi import APIRouter, HTTPException
from starlette.responses import Response

from millsight.app.forms import Filled
from millsight.app.site import Here
from millsight.app.use.menu import MENU, PAGES
from millsight.app.use.mistakes import FAILED_JOB, forget_another_files_reading, mark_mistake

router = APIRouter(prefix="/use")

_IMPORTING = threading.Lock()


@router.get("")
def overview(site: Here, form: Filled) -> Response:
    """What can be asked."""
    return site.page("use/overview.html", form=form, menu=MENU)


@router.get("/batch.css")
def batch_style() -> Response:
    """The look that the app shares with the operator's page."""
    return Response((files("millsight.report.pages") / "templates" / "batch.css").read_bytes(), media_type="text/css")


@router.get("/batch/workbook")
def batch_workbook(site: Here, form: Filled) -> Response:
    """One typed batch, with its answer."""
    return _module("batch").workbook(site, form)


@router.post("/runs/from/{job_id}")
def runs_from_a_job(site: Here, job_id: str) -> Response:
    """Go on to enter the results of the runs that a job proposed."""
    return _module("runs").take_up(site, job_id)


@router.get("/{name}")
def show(site: Here, form: Filled, name: str) -> Response:
    """A page's form, filled in from the address. After a job that failed, it shows why."""
    module = _module(name)
    for job_id in form.fields.pop(FAILED_JOB, []):
        mark_mistake(form, site.jobs.get(job_id))
    return module.show(site, form)


@router.post("/{name}")
def submit(site: Here, form: Filled, name: str) -> Response:
    """Its result, or the form again with its errors."""
    forget_another_files_reading(form)
    return _module(name).submit(site, form)


def _module(name: str) -> ModuleType:
    if name not in PAGES:
        raise HTTPException(404)
    with _IMPORTING:
        return import_module(f"{__name__}.{name}")
