"""The first page, which needs no library."""

from importlib.resources import files

from fastapi import APIRouter
from starlette.responses import FileResponse, Response

from millsight.app.examples import EXAMPLES
from millsight.app.forms import Form
from millsight.app.site import Here

MAX_LISTED_FILES = 12
MAX_REMEMBERED_JOBS = 50

router = APIRouter()


@router.get("/")
def home(site: Here) -> Response:
    """Drop a file, or choose one from before."""
    asked = [job.form_query for job in site.jobs.recent(MAX_REMEMBERED_JOBS) if job.form_path == "/data"]
    last_choices = {Form.parse(query).text("file"): query for query in reversed(asked)}
    tables = {name: last_choices.get(name) for name in site.uploads.names()[:MAX_LISTED_FILES]}
    return site.page("home.html", files=tables, examples=EXAMPLES)


@router.get("/base.css")
def base_style() -> Response:
    """The look that the app shares with the reports."""
    return Response((files("millsight.report.pages") / "templates" / "base.css").read_bytes(), media_type="text/css")


@router.get("/chinese.otf")
def chinese_font() -> Response:
    """The figures' font, for a machine that has none of its own. A browser asks for it only if a page needs it."""
    from pylopdf_fonts_zh_cn import sans_path

    return FileResponse(sans_path(), media_type="font/otf", headers={"Cache-Control": "private, max-age=86400"})
