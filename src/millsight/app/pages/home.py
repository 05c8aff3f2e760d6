"""The first page, which needs no library."""

from importlib.resources import files

from fastapi import APIRouter
from starlette.responses import Response

from millsight.app.site import Here

router = APIRouter()


@router.get("/")
def home(site: Here) -> Response:
    """Drop a file, or choose one from before."""
    return site.page("home.html")


@router.get("/base.css")
def base_style() -> Response:
    """The look that the app shares with the reports."""
    return Response((files("millsight.report.pages") / "templates" / "style.css").read_bytes(), media_type="text/css")
