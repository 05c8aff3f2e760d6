"""Put the pages together behind the guard, and serve them."""

import mimetypes
from collections.abc import Callable
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from millsight.app import use
from millsight.app.guard import Guard
from millsight.app.pages import data, home, jobs, mlflow_link, models, uploading
from millsight.app.site import Here, Site
from millsight.errors import ReadableError, UserError, disk_trouble

# Windows' registry may give other types, and the browser would then refuse the files.
STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
NO_PAGE = "There is no such page."
UNEXPECTED = (
    "Millsight met a fault of its own. Nothing was lost. The details are in the window that it was started from."
)


def _tables_loaded(site: Here) -> None:
    site.libraries.wait_for_tables()


def _models_loaded(site: Here) -> None:
    site.libraries.wait_for_models()


# Each router, with what its pages must wait for.
ROUTERS: list[tuple[APIRouter, Callable[[Site], None] | None]] = [
    (home.router, None),
    (jobs.router, None),
    (uploading.router, _tables_loaded),
    (data.router, _tables_loaded),
    (models.router, _models_loaded),
    (mlflow_link.router, _models_loaded),
    (use.router, _models_loaded),
]


def application(site: Site, *, secret: str, port: int) -> ASGIApp:
    """The whole app."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.site = site
    for router, wait in ROUTERS:
        app.include_router(router, dependencies=[Depends(wait)] if wait else [])
    for suffix, media_type in STATIC_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (ReadableError, HTTPException, Exception):
        app.add_exception_handler(kind, _problem_page)
    return Guard(app, secret=secret, port=port)


def _problem_page(request: Request, error: Exception) -> Response:
    """The details of an unexpected error go to the log, and never to the page."""
    if isinstance(error, ReadableError):
        problem, status = error, 400
    elif isinstance(error, HTTPException):
        problem, status = UserError(NO_PAGE), error.status_code
    else:
        problem, status = UserError(disk_trouble(error) or UNEXPECTED), 500
    template = "problem_part.html" if "hx-request" in request.headers else "problem.html"
    return request.app.state.site.page(template, problem=problem, status=status)
